"""Selecting columns quickly."""

from torch import Tensor


def pick(values: Tensor, columns: Tensor) -> Tensor:
    """values[:, columns]. That would export as Gather, which copies each number by its own call and
    is the slowest part on a large tree; this exports as GatherElements."""
    return values.gather(1, columns.expand(values.shape[0], -1))
