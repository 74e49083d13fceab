"""The terms that tell a path from its rivals."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from grantpath.answers import DECIMALS, Evidence
from grantpath.cleaning import Origins
from grantpath.decoding import likeliest
from grantpath.encoders.base import Inquiry, Place
from grantpath.features.tokens import Texts
from grantpath.proposals import FIELDS
from grantpath.scoring import Scorer
from grantpath.terms import TermFinder

MOST_TERMS = 10
_RIVALS = 5
_RIVALS_WEIGHT = 0.7


class Explainer:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._taxonomy = scorer.slots.taxonomy
        self.terms = TermFinder(self._taxonomy)

    def __call__(
        self, sent: Texts, texts: Texts, ends: Sequence[int], slots: NDArray[np.float32]
    ) -> list[list[Evidence]]:
        """For each path, its strongest terms, each at its first place in the text as it was sent.
        Weights are shares of all that speaks for the path."""
        places: defaultdict[str, list[Place]] = defaultdict(list)
        for field, text in enumerate(texts):
            for start, end in self.terms(text):
                places[text[start:end].lower()].append((field, start, end))
        terms = list(places.values())
        if not terms:
            return [[] for _ in ends]
        inquiry = Inquiry(
            texts,
            terms,
            ends,
            self._contrasts(ends, slots),
            outputs=lambda names: self._scorer.outputs(texts, names),
            score=lambda variants: self._scorer(variants).slots,
        )
        votes = sum(_shares(encoder.weigh_terms(inquiry)) for encoder in self._scorer.encoders)
        shares = _shares(np.maximum(votes, 0)).round(DECIMALS)
        origins = [
            Origins(own) if text and text != own else None for own, text in zip(sent, texts, strict=True)
        ]
        found: list[list[Evidence]] = [[] for _ in ends]
        for evidence, share in zip(found, shares, strict=True):
            for number in np.argsort(-share, kind="stable")[: min(MOST_TERMS, np.count_nonzero(share))]:
                field, start, end = terms[number][0]
                word = texts[field][start:end]
                if origin := origins[field]:
                    word, start, end = origin(start, end)
                weight = float(share[number])
                evidence.append(Evidence(word=word, field=FIELDS[field], start=start, end=end, weight=weight))
        return found

    def _contrasts(self, ends: Sequence[int], slots: NDArray[np.float32]) -> NDArray[np.float32]:
        """For each path, weights on the nodes: its own, less those of the likeliest other paths."""
        endings = slots[self._scorer.slots.endings]
        endings[list(ends)] = 0
        rivals = likeliest(endings[None], _RIVALS)[0]
        against = np.zeros(len(self._taxonomy), np.float32)
        for rival, share in zip(rivals, endings[rivals] / max(endings[rivals].sum(), 1e-12), strict=True):
            against += _RIVALS_WEIGHT * share * self._along(rival)
        return np.array([self._along(end) - against for end in ends])

    def _along(self, end: int) -> NDArray[np.float32]:
        weights = np.zeros(len(self._taxonomy), np.float32)
        weights[list(self._taxonomy.paths[end])] = 0.5
        weights[end] = 1
        return weights


def _shares(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scaled so that what speaks for each path adds up to one."""
    shares: NDArray[np.float64] = weights / np.maximum(np.maximum(weights, 0).sum(1, keepdims=True), 1e-12)
    return shares
