"""Selective interpolation: who is mixed with whom (Equations 4 and 5), and how much (Equation 6)."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import softmax

from grantpath.network.mixup import MixUp
from grantpath_training.corpus import Corpus, indicators
from grantpath_training.recipe import InterpolationSettings

EPSILON = 1e-12


class PartnerScores:
    """Equation 4. A proposal with several paths has their mean frequency and mean co-occurrence."""

    def __init__(self, corpus: Corpus) -> None:
        self._taxonomy = corpus.slots.taxonomy
        ends = indicators(corpus.ends, len(self._taxonomy))
        self._counts, self._rows = ends.sum(0), len(corpus)
        self._together = (ends.T @ ends).tocsr()

    def __call__(self, batch: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        """s[i, j] for the ends of a batch's proposals."""
        ends = indicators(batch, len(self._taxonomy))
        used = np.unique(ends.indices)
        shares = (ends[:, used] / ends.sum(1)[:, None]).toarray()
        frequency = shares @ self._counts[used] / self._rows
        # Add-one smoothing: most pairs never occur together, and would all score 1/ε.
        given = (self._together[used][:, used].toarray() + 1) / (self._counts[used, None] + 1)
        scores: NDArray[np.float64] = self._distances(batch) / (
            frequency * (shares @ given @ shares.T) + EPSILON
        )
        return scores

    def _distances(self, batch: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        """The edit distance: on each level, the labels that must be changed, added or removed."""
        labels = indicators([self._taxonomy.label_set(ends) for ends in batch], len(self._taxonomy)).toarray()
        distances = np.zeros((len(batch), len(batch)))
        for level in self._taxonomy.level_slices:
            sizes = labels[:, level].sum(1)
            distances += np.maximum.outer(sizes, sizes) - labels[:, level] @ labels[:, level].T
        return distances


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
        chances = partner_probabilities(self._scores(batch.ends) if self._scores else np.zeros((rows, rows)))
        partner = rng.multinomial(1, chances).argmax(1)
        mixed = rng.random(rows) < settings.mixed_share
        share = np.where(mixed, rng.beta(settings.alpha, settings.alpha, rows), 1)
        return MixUp(
            partner=torch.tensor(np.where(mixed, partner, np.arange(rows)), device=device),
            share=torch.tensor(share, dtype=torch.float32, device=device),
            place=settings.interpolation,
            layer=int(rng.integers(self._word_layers)) + 1 if settings.interpolation == "manifold" else 0,
        )
