"""Probabilities to answers: paths, alternatives, the check of declared codes, and review."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grantpath.answers import Answer, Declared, LabelPath, ReviewReason, Verdict
from grantpath.decoding import Decoder, Probabilities, likeliest
from grantpath.proposals import Proposal
from grantpath.scoring import Scores
from grantpath.slots import Slots
from grantpath.thresholds import FEW_NGRAMS, Thresholds

DECIMALS = 4


class Answerer:
    def __init__(self, slots: Slots, thresholds: Thresholds, model_id: str) -> None:
        taxonomy = self._taxonomy = slots.taxonomy
        self.thresholds, self._model_id = thresholds, model_id
        self._decoder = Decoder(slots, thresholds)
        self._ancestors = np.array([path + (0,) * (taxonomy.depth - len(path)) for path in taxonomy.paths])
        self._levels = [
            [(level, taxonomy.codes[node], taxonomy.names[node]) for level, node in enumerate(path, 1)]
            for path in taxonomy.paths
        ]

    def __call__(
        self, proposals: Sequence[Proposal], withins: Sequence[list[int]], scores: Scores
    ) -> list[Answer]:
        """withins holds each proposal's `within`, as nodes. The scores are used up."""
        decoder, thresholds = self._decoder, self.thresholds
        nodes, endings = decoder.split(scores.slots)
        unfamiliar = (scores.familiarity < thresholds.unfamiliar) | (scores.known_ngrams == 0)
        thin = ((scores.familiarity < thresholds.unusual) | (scores.known_ngrams < FEW_NGRAMS)).tolist()
        flags = np.where(unfamiliar, np.float32(0), scores.flags)
        chosen = decoder.paths(nodes, endings, flags)
        declared: list[list[Declared]] = []
        for row, (proposal, within, strange) in enumerate(
            zip(proposals, withins, unfamiliar.tolist(), strict=True)
        ):
            if strange:
                chosen[row] = []
            codes = self._taxonomy.split(*proposal.declared_codes)
            declared.append([self._check(code, chosen[row], nodes[row]) for code in codes])
            if within and not strange:
                flags[row] = decoder.restrict(nodes[row], endings[row], flags[row], within)
                [chosen[row]] = decoder.paths(
                    nodes[row : row + 1], endings[row : row + 1], flags[row : row + 1]
                )

        ranked = likeliest(
            endings, max(1, *(len(ends) + own.top_k for ends, own in zip(chosen, proposals, strict=True)))
        )
        shown = [
            ends + [end for end in best if end not in ends and endings.item(row, end)][: own.top_k]
            if ends
            else []
            for row, (ends, best, own) in enumerate(zip(chosen, ranked, proposals, strict=True))
        ]
        paths = self._paths(shown, nodes, endings)
        answers: list[Answer] = []
        for row, flag in enumerate(_rounded(flags)):
            ends = chosen[row]
            reasons: list[ReviewReason] = []
            if not ends:
                reasons.append("unfamiliar_text")
            elif thin[row] or endings.item(row, ends[0]) < thresholds.review:
                reasons.append("low_confidence")
            if declared[row] and any(check["verdict"] == "disagrees" for check in declared[row]):
                reasons.append("declared_code_disagrees")
            answers.append(
                {
                    "id": proposals[row].id,
                    "interdisciplinary": decoder.spans_disciplines(ends),
                    "interdisciplinary_probability": flag,
                    "paths": paths[row][: len(ends)],
                    "alternatives": paths[row][len(ends) :],
                    "needs_review": bool(reasons),
                    "review_reasons": reasons,
                    "declared": declared[row],
                    "model": self._model_id,
                }
            )
        return answers

    def _paths(
        self, shown: list[list[int]], nodes: Probabilities, endings: Probabilities
    ) -> list[list[LabelPath]]:
        rows = np.repeat(np.arange(len(shown)), [len(ends) for ends in shown])
        flat = np.array([end for ends in shown for end in ends], np.int64)
        own = iter(_rounded(endings[rows, flat]))
        along = iter(_rounded(nodes[rows[:, None], self._ancestors[flat]]))
        return [
            [
                {
                    "code": self._taxonomy.codes[end],
                    "probability": next(own),
                    "levels": [
                        {"level": level, "code": code, "name": name, "probability": probability}
                        for (level, code, name), probability in zip(
                            self._levels[end], next(along), strict=False
                        )
                    ],
                }
                for end in ends
            ]
            for ends in shown
        ]

    def _check(self, typed: str, ends: list[int], nodes: Probabilities) -> Declared:
        taxonomy = self._taxonomy
        node = taxonomy.find(typed)
        if node is None:
            return Declared(
                code=typed, name=None, probability=None, verdict="unknown_code", parts_at_level=None
            )
        verdict: Verdict = "plausible"  # also when the text is unfamiliar, and the model has no opinion
        probability = parts_at = None
        if ends:
            predicted, chance = taxonomy.label_set(ends), nodes.item(node)
            parts_at = next(
                (k for k, step in enumerate(taxonomy.paths[node], 1) if step not in predicted), None
            )
            probability = round(chance, DECIMALS)
            if parts_at is None or chance < self.thresholds.disagree:
                verdict = "disagrees" if parts_at else "agrees"
        code, name = taxonomy.codes[node], taxonomy.names[node]
        return Declared(
            code=code, name=name, probability=probability, verdict=verdict, parts_at_level=parts_at
        )


def _rounded(probabilities: Probabilities) -> list[Any]:
    rounded: list[Any] = probabilities.astype(np.float64).round(DECIMALS).tolist()
    return rounded
