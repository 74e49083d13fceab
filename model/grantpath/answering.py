"""Probabilities to answers: paths, alternatives, the check of declared codes, and review."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from grantpath.answers import DECIMALS, Answer, LabelPath
from grantpath.decoding import PathChooser, Probabilities, likeliest
from grantpath.desks import Desks
from grantpath.experience import Experience
from grantpath.features.tokens import Texts
from grantpath.proposals import Proposal
from grantpath.review import Findings, Reviewer
from grantpath.scoring import Scores
from grantpath.slots import Slots
from grantpath.text_quality import assess, temper
from grantpath.thresholds import Thresholds
from grantpath.undeclared import UndeclaredFinder
from grantpath.verdicts import Judge, Prediction


class Query(NamedTuple):
    """A checked proposal, as the model reads it."""

    proposal: Proposal
    texts: Texts  # cleaned
    declared_codes: list[str]
    within: list[int]


class Answerer:
    def __init__(
        self,
        slots: Slots,
        experience: Experience,
        thresholds: Thresholds,
        model_id: str,
        desks: Desks | None = None,
    ) -> None:
        taxonomy = self._taxonomy = slots.taxonomy
        self._desks = desks
        self._thresholds, self._prior, self._model_id = thresholds, experience.prior, model_id
        self._chooser = PathChooser(slots, thresholds)
        self._judge = Judge(taxonomy, experience, thresholds.disagree)
        self._undeclared = UndeclaredFinder(taxonomy, experience, thresholds)
        self._reviewer = Reviewer(taxonomy, experience, thresholds)
        self._ancestors = np.array([path + (0,) * (taxonomy.depth - len(path)) for path in taxonomy.paths])
        self._levels = [
            [(level, taxonomy.codes[node], taxonomy.names[node]) for level, node in enumerate(path, 1)]
            for path in taxonomy.paths
        ]

    def __call__(self, queries: Sequence[Query], scores: Scores) -> list[Answer]:
        """The scores are used up."""
        qualities = assess([query.texts for query in queries], scores, self._thresholds)
        temper(scores, qualities, self._prior)
        nodes, endings = self._chooser.split(scores.slots)
        chosen = self._chooser.paths(nodes, endings, scores.flags)
        findings = []
        for row, (query, quality, ends) in enumerate(zip(queries, qualities, chosen, strict=True)):
            found = Findings(quality, [] if quality.is_unfamiliar else ends, query.within)
            findings.append(found)
            if query.declared_codes:  # first, since they are checked over the whole tree
                self._check(found, query.declared_codes, nodes[row], endings[row], scores.flags.item(row))
            if query.within and not quality.is_unfamiliar:
                own = slice(row, row + 1)
                self._restrict(found, nodes[own], endings[own], scores.flags[own])
        shown = self._label_paths(self._with_alternatives(queries, findings, endings), nodes, endings)
        answers = list(map(self._answer, queries, findings, shown, _rounded(scores.flags)))
        if self._desks:
            for row, answer in enumerate(answers):
                answer["desks"] = self._desks(findings[row].ends, nodes[row], endings[row])
        return answers

    def _check(
        self, found: Findings, codes: list[str], nodes: Probabilities, endings: Probabilities, flag: float
    ) -> None:
        taxonomy = self._taxonomy
        labels = taxonomy.label_set(found.ends) if found.quality.is_sound else set()
        found.declared, found.declared_wrong = self._judge(codes, Prediction(nodes, endings, labels))
        declared = [taxonomy.index[code] for code in codes if code in taxonomy.index]
        if not (declared and found.ends):
            return
        end, found.undeclared = self._undeclared(declared, nodes, endings, flag)
        if end is not None:
            along = _rounded(nodes[self._ancestors[end]])
            found.undeclared_path = self._label_path(end, round(endings.item(end), DECIMALS), along)
            discipline = taxonomy.paths[end][self._thresholds.flag_level - 1]
            found.is_flagged_for_undeclared = discipline in labels and self._chooser.spans_disciplines(
                found.ends
            )

    def _restrict(
        self, found: Findings, nodes: Probabilities, endings: Probabilities, flag: Probabilities
    ) -> None:
        """Each array holds this proposal's row alone, and is changed in place."""
        found.inside, flag[0] = self._chooser.restrict(nodes[0], endings[0], flag[0], found.within)
        [found.ends] = self._chooser.paths(nodes, endings, flag)

    def _with_alternatives(
        self, queries: Sequence[Query], findings: list[Findings], endings: Probabilities
    ) -> list[list[int]]:
        wanted = [
            len(found.ends) + query.proposal.top_k if found.ends else 0
            for query, found in zip(queries, findings, strict=True)
        ]
        shown = []
        for row, (found, ranked) in enumerate(
            zip(findings, likeliest(endings, max(1, *wanted)).tolist(), strict=True)
        ):
            others = [end for end in ranked if end not in found.ends and endings.item(row, end)]
            shown.append((found.ends + others)[: wanted[row]])
        return shown

    def _label_paths(
        self, shown: list[list[int]], nodes: Probabilities, endings: Probabilities
    ) -> list[list[LabelPath]]:
        # The whole batch's probabilities are looked up and rounded at once.
        rows = np.array([row for row, ends in enumerate(shown) for _ in ends], np.int64)
        all_ends = np.array([end for ends in shown for end in ends], np.int64)
        of_endings = iter(_rounded(endings[rows, all_ends]))
        of_levels = iter(_rounded(nodes[rows[:, None], self._ancestors[all_ends]]))
        return [[self._label_path(end, next(of_endings), next(of_levels)) for end in ends] for ends in shown]

    def _label_path(self, end: int, probability: float, of_levels: list[float]) -> LabelPath:
        return {
            "code": self._taxonomy.codes[end],
            "probability": probability,
            "levels": [
                {"level": level, "code": code, "name": name, "probability": own}
                for (level, code, name), own in zip(self._levels[end], of_levels, strict=False)
            ],
        }

    def _answer(self, query: Query, found: Findings, shown: list[LabelPath], flag: float) -> Answer:
        paths, alternatives = shown[: len(found.ends)], shown[len(found.ends) :]
        first_probability = paths[0]["probability"] if paths else 0.0
        reasons = self._reviewer.reasons(found, first_probability)
        # `within` may itself be wrong, and then so is the first path.
        first_wrong = 1 - first_probability * (1 if found.inside is None else found.inside)
        return {
            "id": query.proposal.id,
            "interdisciplinary": self._chooser.spans_disciplines(found.ends),
            "interdisciplinary_probability": flag,
            "paths": paths,
            "alternatives": alternatives,
            "needs_review": bool(reasons),
            "review_reasons": reasons,
            "review_priority": round(found.declared_wrong if found.declared else first_wrong, DECIMALS),
            "declared": found.declared,
            "undeclared_path": found.undeclared_path,
            "undeclared_probability": None if found.undeclared is None else round(found.undeclared, DECIMALS),
            "within_probability": None if found.inside is None else round(found.inside, DECIMALS),
            "model": self._model_id,
        }


def _rounded(probabilities: Probabilities) -> list[Any]:
    rounded: list[Any] = probabilities.astype(np.float64).round(DECIMALS).tolist()
    return rounded
