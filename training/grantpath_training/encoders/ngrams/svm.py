"""Many linear SVMs on the same rows at once.

liblinear visits the rows once for each class. Here the classes are columns of one matrix, so one
visit serves them all, and the work is done by dense kernels.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

BLOCK_ROWS = 256
INNER_STEPS = 14


class Rows:
    """A sparse matrix that multiplies dense ones with torch's embedding kernel."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self._columns = torch.from_numpy(matrix.indices.astype(np.int32, copy=False))
        self._starts = torch.from_numpy(matrix.indptr[:-1].astype(np.int32, copy=False))
        self._values = torch.from_numpy(matrix.data)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return embedding_bag(self._columns, dense, self._starts, mode="sum", per_sample_weights=self._values)


class _Block(NamedTuple):
    rows: slice
    forward: Rows
    features: Tensor  # those that occur in these rows
    backward: Rows
    gram: Tensor
    curvature: Tensor  # [rows, 1]: bounds the Gram matrix, so that a gradient step is safe


class Solver:
    """Block coordinate ascent on the dual of the squared-hinge SVM. Rows must come shuffled."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        # Weights are kept only for the features that occur, and in this order.
        occurs = np.zeros(matrix.shape[1], bool)
        occurs[matrix.indices] = True
        self.features = np.flatnonzero(occurs)
        places = occurs.cumsum(dtype=np.int32) - 1
        self._blocks = []
        for start in range(0, matrix.shape[0], BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            block = matrix[rows]
            block.indices = places[block.indices]
            transposed = block.T.tocsr()
            gram = torch.from_numpy((block @ transposed).toarray())
            features = np.flatnonzero(np.diff(transposed.indptr))
            transposed = transposed[features]
            curvature = gram.sum(1, keepdim=True)
            self._blocks.append(
                _Block(rows, Rows(block), torch.from_numpy(features), Rows(transposed), gram, curvature)
            )

    def solve(self, signs: Tensor, cost: float, epochs: int) -> Tensor:
        """Weights [features, columns] for signs [rows, columns] of 1, -1, or 0 to leave a row out.

        The bias is fixed at -1, so a class's weights stay zero for features that say nothing of it.
        """
        weights = torch.zeros(len(self.features), signs.shape[1])
        duals = torch.zeros(signs.shape)
        ridge = 0.5 / cost
        rng = np.random.default_rng(0)
        for _ in range(epochs):
            for number in rng.permutation(len(self._blocks)):
                block = self._blocks[number]
                sign, old = signs[block.rows].float(), duals[block.rows]
                pull = sign + 1 - block.forward @ weights + block.gram @ old
                step = 1 / (block.curvature + ridge)
                keep = (1 - step * ridge).flatten().diag() - step * block.gram
                pull *= step
                new = ahead = old
                for inner in range(INNER_STEPS):  # projected gradient with Nesterov's momentum
                    last, new = new, torch.addmm(pull, keep, ahead).mul_(sign).relu_().mul_(sign)
                    ahead = torch.lerp(last, new, 1 + inner / (inner + 3))
                weights.index_add_(0, block.features, block.backward @ (new - old))
                duals[block.rows] = new
        return weights

    def totals(self, amounts: Tensor) -> Tensor:
        """The transposed matrix times amounts [rows, columns]."""
        totals = torch.zeros(len(self.features), amounts.shape[1])
        for block in self._blocks:
            totals.index_add_(0, block.features, block.backward @ amounts[block.rows])
        return totals
