"""What a model answered on labelled proposals, beside the truth. Every score starts from this."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from grantpath.answers import Answer
from grantpath.errors import InputError
from grantpath.problems import Failure
from grantpath.proposals import Proposal
from grantpath.taxonomy import Taxonomy

if TYPE_CHECKING:
    from grantpath import Predictor

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]

_BATCH = 1024


@dataclass(frozen=True, eq=False)
class Pairs:
    """The cells that are set in a table of rows by nodes, which is too sparse to store whole."""

    rows: Integers
    nodes: Integers

    @classmethod
    def of(cls, nodes_by_row: Sequence[Sequence[int] | set[int]]) -> Pairs:
        rows = np.repeat(np.arange(len(nodes_by_row)), [len(nodes) for nodes in nodes_by_row])
        return cls(rows, np.array([node for nodes in nodes_by_row for node in nodes], dtype=np.int64))


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One entry a proposal. Ends are the node numbers at which paths end, likeliest first."""

    taxonomy: Taxonomy
    flag_level: int
    true_ends: list[list[int]]
    predicted_ends: list[list[int]]
    first_probability: Floats
    flag_probability: Floats
    needs_review: Flags

    def __len__(self) -> int:
        return len(self.true_ends)

    @cached_property
    def interdisciplinary(self) -> Flags:
        return self._span_disciplines(self.true_ends)

    @cached_property
    def flagged(self) -> Flags:
        return self._span_disciplines(self.predicted_ends)

    @cached_property
    def correct(self) -> Flags:
        """Whether the first path is a true path."""
        rows = zip(self.predicted_ends, self.true_ends, strict=True)
        return np.array([bool(predicted) and predicted[0] in true for predicted, true in rows], dtype=bool)

    @cached_property
    def classes(self) -> Pairs:
        """A proposal belongs to the class of each of its true ends."""
        return Pairs.of(self.true_ends)

    @cached_property
    def labels(self) -> tuple[Pairs, Pairs, Pairs]:
        """The label sets: those both true and predicted, the predicted, and the true."""
        predicted = [self.taxonomy.label_set(ends) for ends in self.predicted_ends]
        true = [self.taxonomy.label_set(ends) for ends in self.true_ends]
        shared = [first & second for first, second in zip(predicted, true, strict=True)]
        return Pairs.of(shared), Pairs.of(predicted), Pairs.of(true)

    @cached_property
    def label_counts(self) -> Floats:
        """The sizes of `labels`, shaped (3, levels, rows)."""
        depth, level = self.taxonomy.depth, self.taxonomy.levels - 1
        cells = [level[pairs.nodes] * len(self) + pairs.rows for pairs in self.labels]
        counts = [np.bincount(cell, minlength=depth * len(self)) for cell in cells]
        return np.array(counts, dtype=np.float64).reshape(3, depth, len(self))

    def _span_disciplines(self, ends_by_row: list[list[int]]) -> Flags:
        disciplines = self.taxonomy.disciplines
        spans = [len(ends) > 1 and len(disciplines(ends, self.flag_level)) > 1 for ends in ends_by_row]
        return np.array(spans, dtype=bool)


def answers_to(
    predictor: Predictor, proposals: Sequence[Proposal], declared: Sequence[list[str]] | None = None
) -> Iterator[Answer]:
    """From the text, and these declared codes alone: their own, and `within`, could give the truth away."""
    plain = {"within": [], "top_k": 0, "explain": False, "similar": 0}
    for start in range(0, len(proposals), _BATCH):
        batch = [
            proposal.model_copy(update=plain | {"declared_codes": declared[row] if declared else []})
            for row, proposal in enumerate(proposals[start : start + _BATCH], start)
        ]
        yield from map(_answered, predictor.predict_many(batch))


def outcomes_of(predictor: Predictor, proposals: Sequence[Proposal], true_ends: list[list[int]]) -> Outcomes:
    ends: list[list[int]] = []
    figures = np.zeros((3, len(proposals)))
    for row, answer in enumerate(answers_to(predictor, proposals)):
        paths = answer["paths"]
        ends.append([predictor.taxonomy.index[path["code"]] for path in paths])
        first = paths[0]["probability"] if paths else 0.0
        figures[:, row] = first, answer["interdisciplinary_probability"], answer["needs_review"]
    first_probability, flag_probability, review = figures
    return Outcomes(
        predictor.taxonomy,
        predictor.flag_level,
        true_ends,
        ends,
        first_probability,
        flag_probability,
        review > 0,
    )


def _answered(result: Answer | Failure) -> Answer:
    if "error" in result:
        raise InputError(f"proposal {result['id']}: {cast(Failure, result)['error']['detail']}")
    return result
