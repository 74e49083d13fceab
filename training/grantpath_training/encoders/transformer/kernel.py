"""Scores every node from a sentence vector: kernel ridge regression on landmarks, and the nodes' names."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import normalize

from grantpath.taxonomy import Taxonomy

MOST_LANDMARKS = 2048
_ROWS_A_LANDMARK = 4
_FEWEST_IN_A_LANDMARK = 3  # a landmark is a mean, and never one proposal's own vector
_RIDGE = 0.25
_LINEAR_SHARE = 0.3
_PARENT_SHARE = 0.25
_CHUNK = 4096


class KernelScorer(nn.Module):
    """The kernel is exp(cos - 1), between vectors whose dimensions are standardised."""

    mean: Tensor
    spread: Tensor
    landmarks: Tensor
    weights: Tensor
    names: Tensor

    def __init__(self, vectors: Tensor, name_vectors: Tensor, taxonomy: Taxonomy) -> None:
        """Without training rows, it knows only the names."""
        super().__init__()
        width, has_rows = name_vectors.shape[1], len(vectors) > 1
        spread = vectors.std(0) if has_rows else torch.ones(width)
        self.register_buffer("mean", vectors.mean(0) if has_rows else torch.zeros(width))
        self.register_buffer("spread", spread.clamp(min=0.3 * spread.median() + 1e-9))
        self.register_buffer("landmarks", _landmarks(self.standardised(vectors)))
        self.register_buffer("weights", torch.zeros(len(self.landmarks) + width, len(taxonomy)))
        # Names are all short and abstract, so they are compared by how they differ from each other.
        names = (name_vectors - name_vectors.mean(0)) / self.spread
        names = normalize(names) if has_rows else names
        parents = torch.tensor(taxonomy.parents)
        self.register_buffer("names", names + _PARENT_SHARE * names[parents] * (parents >= 0)[:, None])

    def standardised(self, vectors: Tensor) -> Tensor:
        return normalize((vectors - self.mean) / self.spread)

    def forward(self, standardised: Tensor) -> Tensor:
        """Each node's score: about its probability, less its share of the training rows."""
        return self._features(standardised) @ self.weights

    def name_scores(self, standardised: Tensor) -> Tensor:
        """How near each node's name is, in standard deviations over the nodes."""
        near = standardised @ self.names.T
        return near / near.square().mean(1, keepdim=True).clamp(min=1e-12).sqrt()

    def fit(self, standardised: Tensor, labels: sparse.csr_array) -> Tensor:
        """Returns each row's leverage, from which its score without it follows."""
        shares = torch.tensor(labels.mean(0), dtype=torch.float64)
        size = len(self.weights)
        gram, moments = torch.zeros(size, size, dtype=torch.float64), torch.zeros(self.weights.shape).double()
        for start in range(0, len(standardised), _CHUNK):
            features = self._features(standardised[start : start + _CHUNK]).double()
            gram += features.T @ features
            moments += torch.from_numpy(labels[start : start + _CHUNK].T @ features.numpy()).T
            moments -= torch.outer(features.sum(0), shares)
        among_landmarks = (self.landmarks @ self.landmarks.T - 1).exp()
        penalty = torch.block_diag(among_landmarks, torch.eye(size - len(self.landmarks))).double()  # type: ignore[no-untyped-call]
        factor = torch.linalg.cholesky(gram + _RIDGE * penalty + 1e-4 * torch.eye(size))
        self.weights = torch.cholesky_solve(moments, factor).float()
        whitening = torch.linalg.solve_triangular(factor, torch.eye(size).double(), upper=False).T.float()
        chunks = torch.split(standardised, _CHUNK)
        return torch.cat([(self._features(chunk) @ whitening).square().sum(1) for chunk in chunks])

    def _features(self, standardised: Tensor) -> Tensor:
        return torch.cat([(standardised @ self.landmarks.T - 1).exp(), _LINEAR_SHARE * standardised], 1)


def _landmarks(vectors: Tensor) -> Tensor:
    """The centres of spherical k-means, after one at the origin that stands for a bias."""
    origin = torch.zeros(1, vectors.shape[1])
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: 16 * MOST_LANDMARKS]]
    centres = sample[: min(MOST_LANDMARKS, len(vectors) // _ROWS_A_LANDMARK)]
    if not len(centres):
        return origin
    for _ in range(4):
        nearest = torch.cat([(chunk @ centres.T).argmax(1) for chunk in torch.split(sample, _CHUNK)])
        centres = normalize(torch.zeros_like(centres).index_add_(0, nearest, sample))
    return torch.cat([origin, centres[nearest.bincount(minlength=len(centres)) >= _FEWEST_IN_A_LANDMARK]])
