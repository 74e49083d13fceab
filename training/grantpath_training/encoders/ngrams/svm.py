"""Many linear SVMs on the same rows at once.

liblinear visits the rows once for each class. Here the classes are columns of one matrix, so one
visit serves them all, and the work is done by dense kernels.
"""

from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

BLOCK_ROWS = 256  # at most, so that a byte can number them
INNER_STEPS = 14
_COMMON = 16  # rows of a block
_LANES = 16  # the kernels are quicker on a multiple of this many columns


class Rows(NamedTuple):
    """A sparse matrix that multiplies dense ones with torch's embedding kernel."""

    columns: Tensor
    starts: Tensor
    values: Tensor

    @classmethod
    def of(cls, matrix: sparse.csr_array, rows: slice = slice(None)) -> Self:
        """It shares the matrix's memory."""
        first, end, _ = rows.indices(matrix.shape[0])
        entries = slice(matrix.indptr[first], matrix.indptr[end])
        parts = matrix.indices[entries], matrix.indptr[first:end] - entries.start, matrix.data[entries]
        return cls(*map(torch.from_numpy, parts))

    def __matmul__(self, dense: Tensor) -> Tensor:
        columns, starts = self.columns.int(), self.starts.int()
        return embedding_bag(columns, dense, starts, mode="sum", per_sample_weights=self.values)


class _Room(NamedTuple):
    """What the blocks keep, in a few large arrays: many small ones would not be returned to the system."""

    rows: NDArray[np.uint8]
    values: NDArray[np.float32]
    grams: NDArray[np.float32]


class _Block(NamedTuple):
    rows: slice
    forward: Rows
    features: Tensor  # those that occur in these rows
    backward: Rows
    gram: Tensor
    curvature: Tensor  # [rows, 1]: bounds the Gram matrix, so that a gradient step is safe

    @classmethod
    def of(cls, matrix: sparse.csr_array, room: _Room, start: int) -> Self:
        rows = slice(start, start + BLOCK_ROWS)
        block, first = matrix[rows], matrix.indptr[start]
        by_feature = block.T.tocsr()
        counts = np.diff(by_feature.indptr)
        features = np.flatnonzero(counts).astype(np.int32)
        entries = slice(first, first + block.nnz)
        room.rows[entries], room.values[entries] = by_feature.indices, by_feature.data
        backward = Rows(
            *map(torch.from_numpy, (room.rows[entries], by_feature.indptr[features], room.values[entries]))
        )
        # The few common features are most of a sparse product's work, and little for a dense one.
        common = torch.from_numpy(by_feature[np.flatnonzero(counts > _COMMON)].toarray())
        rare = by_feature[np.flatnonzero((counts > 0) & (counts <= _COMMON))]
        gram = torch.from_numpy(room.grams[rows, : block.shape[0]])
        gram.copy_(common.T @ common + torch.from_numpy((rare.T @ rare).toarray()))
        curvature = gram.sum(1, keepdim=True)
        return cls(rows, Rows.of(matrix, rows), torch.from_numpy(features), backward, gram, curvature)

    def ascend(self, signs: Tensor, duals: Tensor, weights: Tensor, ridge: float) -> Tensor:
        """The block's new duals, by projected gradient with Nesterov's momentum."""
        used = signs.any(1).nonzero()[:, 0]
        sign, old, gram = (
            signs[used].float(),
            duals[used],
            self.gram.index_select(0, used).index_select(1, used),
        )
        step = 1 / (self.curvature[used] + ridge)
        pull = (sign + 1 - (self.forward @ weights)[used] + gram @ old) * step
        keep = (1 - step * ridge).flatten().diag() - step * gram
        new = ahead = old
        for inner in range(INNER_STEPS):
            last, new = new, torch.addmm(pull, keep, ahead).mul_(sign).relu_().mul_(sign)
            ahead = torch.lerp(last, new, 1 + inner / (inner + 3))
        return duals.index_copy(0, used, new)


class Solver:
    """Block coordinate ascent on the dual of the squared-hinge SVM. Rows must come shuffled."""

    def __init__(self, matrix: sparse.csr_array, pool: Executor) -> None:
        # Weights are kept only for the features that occur, and in this order.
        occurs = np.zeros(matrix.shape[1], bool)
        occurs[matrix.indices] = True
        self.features = np.flatnonzero(occurs)
        if not occurs.all():
            places = (occurs.cumsum(dtype=np.int32) - 1)[matrix.indices]
            matrix = sparse.csr_array((matrix.data, places, matrix.indptr), (matrix.shape[0], occurs.sum()))
        self._matrix = matrix
        grams = np.empty((matrix.shape[0], BLOCK_ROWS), np.float32)
        room = _Room(np.empty(matrix.nnz, np.uint8), np.empty(matrix.nnz, np.float32), grams)
        self._blocks = list(pool.map(partial(_Block.of, matrix, room), range(0, len(grams), BLOCK_ROWS)))

    def solve(self, signs: Tensor, cost: float, epochs: int) -> Tensor:
        """Weights [features, columns] for signs [rows, columns] of 1, -1, or 0 to leave a row out.

        The bias is fixed at -1, so a class's weights stay zero for features that say nothing of it.
        """
        columns = signs.shape[1]
        signs = pad(signs, (0, -columns % _LANES))
        weights = torch.zeros(len(self.features), signs.shape[1])
        duals = torch.zeros(signs.shape)
        rng = np.random.default_rng(0)
        for _ in range(epochs):
            for number in rng.permutation(len(self._blocks)):
                block = self._blocks[number]
                new = block.ascend(signs[block.rows], duals[block.rows], weights, ridge=0.5 / cost)
                weights.index_add_(0, block.features.long(), block.backward @ (new - duals[block.rows]))
                duals[block.rows] = new
        return weights[:, :columns]

    def totals(self, members: NDArray[np.bool_]) -> Tensor:
        """[features, columns]: the sum of the rows that are members [rows, columns] of each column."""
        return torch.from_numpy((sparse.csr_array(members.T, dtype=np.float32) @ self._matrix).toarray().T)
