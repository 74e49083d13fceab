"""What every encoder is given, and what it gives the graph."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Texts = Sequence[str]  # one proposal's fields, in the order of FIELDS


class Tokens(NamedTuple):
    """An encoder's three inputs to the graph, each [proposals, tokens]. Padding has a weight of zero."""

    ids: NDArray[np.int64]
    fields: NDArray[np.int64]
    weights: NDArray[np.float32]

    @classmethod
    def blank(cls, rows: int, length: int) -> "Tokens":
        shape = (rows, max(length, 1))
        return cls(np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros(shape, np.float32))

    def take(self, rows: slice | NDArray[np.int64]) -> "Tokens":
        return Tokens(self.ids[rows], self.fields[rows], self.weights[rows])

    def named(self, encoder: str) -> dict[str, NDArray[Any]]:
        return {
            f"{encoder}_ids": self.ids,
            f"{encoder}_fields": self.fields,
            f"{encoder}_weights": self.weights,
        }


def regroup(texts: Texts, read_as: Sequence[int]) -> Texts:
    """Move each field's text into the field that it is read as: a model must not be shown a
    field that it was never trained on, nor lose its text."""
    grouped = [""] * len(texts)
    for text, field in zip(texts, read_as, strict=True):
        if text:
            grouped[field] = f"{grouped[field]}; {text}" if grouped[field] else text
    return grouped
