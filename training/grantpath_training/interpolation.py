"""Selective interpolation: who is mixed with whom (Equations 4 and 5), and how much (Equation 6)."""

from collections import Counter
from itertools import permutations

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from grantpath.network.mixup import MixUp
from grantpath_training.corpus import Corpus
from grantpath_training.recipe import InterpolationSettings

EPSILON = 1e-12


class PartnerScores:
    """Equation 4, between the first paths of two proposals."""

    def __init__(self, corpus: Corpus) -> None:
        taxonomy = corpus.slots.taxonomy
        self._paths = np.array([path + (-1,) * (taxonomy.depth - len(path)) for path in taxonomy.paths])
        self._counts = np.bincount([end for ends in corpus.ends for end in ends], minlength=len(taxonomy))
        self._rows = len(corpus)
        self._together = sparse.dok_array((len(taxonomy), len(taxonomy)))
        self._together.update(Counter(pair for ends in corpus.ends for pair in permutations(ends, 2)))
        self._together = self._together.tocsr()

    def __call__(self, ends: NDArray[np.int64]) -> NDArray[np.float64]:
        """s[i, j] for a batch."""
        # A node has one depth, so the edit distance of two paths is the levels at which they differ.
        distance = (self._paths[ends][:, None] != self._paths[ends][None]).sum(2)
        frequency = self._counts[ends] / self._rows
        # Add-one smoothing: most pairs never occur together, and would all score 1/ε.
        together = (self._together[ends][:, ends].toarray() + 1) / (self._counts[ends][:, None] + 1)
        scores: NDArray[np.float64] = distance / (frequency[None] * together + EPSILON)
        return scores


def partner_probabilities(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Equation 5, on log(1 + s): on s itself, which runs to millions, the softmax is an arg-max."""
    logits = np.log1p(scores)
    np.fill_diagonal(logits, -np.inf)
    probabilities: NDArray[np.float64] = softmax(logits, axis=1)
    return probabilities


class Interpolator:
    def __init__(self, corpus: Corpus, settings: InterpolationSettings, word_layers: int) -> None:
        self._settings = settings
        self._word_layers = word_layers
        self._is_needed = settings.mixtures_teach == "labels" or not corpus.has_real_flags
        self._scores = PartnerScores(corpus) if settings.partner == "selective" else None

    def draw(self, batch: Corpus, rng: np.random.Generator, device: torch.device) -> MixUp | None:
        settings, rows = self._settings, len(batch)
        if settings.interpolation == "none" or rows < 2 or not self._is_needed:
            return None
        first_ends = np.array([ends[0] for ends in batch.ends])
        chances = partner_probabilities(self._scores(first_ends) if self._scores else np.zeros((rows, rows)))
        partner = rng.multinomial(1, chances).argmax(1)
        mixed = rng.random(rows) < settings.mixed_share
        share = np.where(mixed, rng.beta(settings.alpha, settings.alpha, rows), 1)
        return MixUp(
            partner=torch.tensor(np.where(mixed, partner, np.arange(rows)), device=device),
            share=torch.tensor(share, dtype=torch.float32, device=device),
            place=settings.interpolation,
            layer=int(rng.integers(self._word_layers)) + 1 if settings.interpolation == "manifold" else 0,
        )
