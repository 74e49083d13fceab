"""Probabilities to answers: paths, alternatives, the check of declared codes, and review."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from grantpath.answers import DECIMALS, Answer, Declared, LabelPath, ReviewReason
from grantpath.decoding import PathChooser, Probabilities, likeliest
from grantpath.experience import Experience
from grantpath.features.tokens import Texts
from grantpath.proposals import Proposal
from grantpath.scoring import Scores
from grantpath.slots import Slots
from grantpath.text_quality import TextQuality, assess, temper
from grantpath.thresholds import Thresholds
from grantpath.verdicts import ENOUGH_EXAMPLES, Judge

# A text that is likelier to lie outside `within` than inside is never passed as sure.
_SURELY_INSIDE = 0.5
_LEAST_INSIDE = 0.02


class Query(NamedTuple):
    """A checked proposal, as the model reads it."""

    proposal: Proposal
    texts: Texts  # cleaned
    declared_codes: list[str]
    within: list[int]


@dataclass(slots=True)
class _Draft:
    query: Query
    quality: TextQuality
    ends: list[int]
    declared: list[Declared] = field(default_factory=list)
    inside: float | None = None  # the chance that the text lies inside `within`


class Answerer:
    def __init__(self, slots: Slots, thresholds: Thresholds, model_id: str) -> None:
        taxonomy = self._taxonomy = slots.taxonomy
        self.thresholds, self.model_id = thresholds, model_id
        self.experience = Experience(slots, thresholds.examples)
        self._chooser = PathChooser(slots, thresholds)
        self._judge = Judge(taxonomy, self.experience, thresholds.disagree)
        self._ancestors = np.array([path + (0,) * (taxonomy.depth - len(path)) for path in taxonomy.paths])
        self._levels = [
            [(level, taxonomy.codes[node], taxonomy.names[node]) for level, node in enumerate(path, 1)]
            for path in taxonomy.paths
        ]

    def __call__(self, queries: Sequence[Query], scores: Scores) -> list[Answer]:
        """The scores are used up."""
        qualities = assess([query.texts for query in queries], scores, self.thresholds)
        temper(scores, qualities, self.experience.prior)
        nodes, endings = self._chooser.split(scores.slots)
        drafts = [
            _Draft(query, quality, [] if quality.is_unfamiliar else ends)
            for query, quality, ends in zip(
                queries, qualities, self._chooser.paths(nodes, endings, scores.flags), strict=True
            )
        ]
        for row, draft in enumerate(drafts):
            if codes := draft.query.declared_codes:
                ends = draft.ends if draft.quality.is_sound else []
                draft.declared = self._judge(codes, ends, nodes[row], endings[row])
            if draft.query.within and not draft.quality.is_unfamiliar:
                own = slice(row, row + 1)
                self._restrict(draft, nodes[own], endings[own], scores.flags[own])
        shown = self._label_paths(self._with_alternatives(drafts, endings), nodes, endings)
        return list(map(self._answer, drafts, shown, _rounded(scores.flags)))

    def _restrict(
        self, draft: _Draft, nodes: Probabilities, endings: Probabilities, flag: Probabilities
    ) -> None:
        """Each array holds this proposal's row alone, and is changed in place."""
        draft.inside, flag[0] = self._chooser.restrict(nodes[0], endings[0], flag[0], draft.query.within)
        [draft.ends] = self._chooser.paths(nodes, endings, flag)

    def _with_alternatives(self, drafts: list[_Draft], endings: Probabilities) -> list[list[int]]:
        wanted = [len(draft.ends) + draft.query.proposal.top_k if draft.ends else 0 for draft in drafts]
        shown = []
        for row, (draft, ranked) in enumerate(zip(drafts, likeliest(endings, max(1, *wanted)), strict=True)):
            others = [end for end in ranked if end not in draft.ends and endings.item(row, end)]
            shown.append((draft.ends + others)[: wanted[row]])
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

    def _answer(self, draft: _Draft, shown: list[LabelPath], flag: float) -> Answer:
        paths, alternatives = shown[: len(draft.ends)], shown[len(draft.ends) :]
        reasons = self._review_reasons(draft, paths)
        return {
            "id": draft.query.proposal.id,
            "interdisciplinary": self._chooser.spans_disciplines(draft.ends),
            "interdisciplinary_probability": flag,
            "paths": paths,
            "alternatives": alternatives,
            "needs_review": bool(reasons),
            "review_reasons": reasons,
            "declared": draft.declared,
            "within_probability": None if draft.inside is None else round(draft.inside, DECIMALS),
            "model": self.model_id,
        }

    def _review_reasons(self, draft: _Draft, paths: list[LabelPath]) -> list[ReviewReason]:
        reasons: list[ReviewReason] = []
        verdicts = {check["verdict"] for check in draft.declared}
        if not paths:
            reasons.append("unfamiliar_text")
        if draft.quality.is_thin:
            reasons.append("too_little_text")
        if not reasons:
            if self._is_outside_scope(draft):
                reasons.append("outside_scope")
            elif self._is_unsure(draft, paths[0]) or "cannot_judge" in verdicts:
                reasons.append("low_confidence")
        if "disagrees" in verdicts:
            reasons.append("declared_code_disagrees")
        if "unknown_code" in verdicts:
            reasons.append("unknown_code")
        return reasons

    def _is_outside_scope(self, draft: _Draft) -> bool:
        if draft.inside is None or draft.inside >= max(self.thresholds.disagree, _LEAST_INSIDE):
            return False
        return sum(self.experience.examples[root] for root in draft.query.within) >= ENOUGH_EXAMPLES

    def _is_unsure(self, draft: _Draft, first: LabelPath) -> bool:
        return (
            draft.quality.is_unusual
            or first["probability"] < self.thresholds.review
            or not self.experience.examples[draft.ends[0]]
            or (draft.inside is not None and draft.inside < _SURELY_INSIDE)
        )


def _rounded(probabilities: Probabilities) -> list[Any]:
    rounded: list[Any] = probabilities.astype(np.float64).round(DECIMALS).tolist()
    return rounded
