"""Labelled proposals as training sees them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from grantpath.experience import Experience
from grantpath.features.tokens import Texts
from grantpath.proposals import KEYWORD_JOINER, Proposal
from grantpath.slots import Slots
from grantpath.taxonomy import Taxonomy

# With fewer interdisciplinary rows than this, the flag's head has too little to learn from.
ENOUGH_INTERDISCIPLINARY = 30


@dataclass(frozen=True)
class Corpus:
    slots: Slots
    flag_level: int
    texts: list[Texts]
    ends: list[list[int]]
    # Each row's place among the proposals that were read; none for rows that training makes up
    numbers: list[int] = field(default_factory=list)
    # The numbers of rows whose source records one code at most, so that any may be interdisciplinary
    first_code_only: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: Self) -> Self:
        numbers = [*self._numbers, *other._numbers]
        return replace(self, texts=self.texts + other.texts, ends=self.ends + other.ends, numbers=numbers)

    def take(self, rows: Iterable[int]) -> Self:
        rows = list(rows)
        texts, ends = [self.texts[row] for row in rows], [self.ends[row] for row in rows]
        return replace(self, texts=texts, ends=ends, numbers=[self._numbers[row] for row in rows])

    def like(self, texts: list[Texts], ends: list[list[int]]) -> Self:
        return type(self)(self.slots, self.flag_level, texts, ends)

    def with_texts(self, texts: list[Texts]) -> Self:
        return replace(self, texts=texts)

    def proposals(self) -> list[Proposal]:
        return [
            Proposal.model_construct(title=title, keywords=[keywords], abstract=abstract, research_field=area)
            for title, keywords, abstract, area in self.texts
        ]

    def with_names_of_unseen_codes(self) -> Self:
        """A leaf without examples gets its name and keywords as one, so that it can be reached."""
        taxonomy = self.slots.taxonomy
        unseen = np.flatnonzero(taxonomy.is_leaf & (self.slot_counts[: len(taxonomy)] == 0)).tolist()
        names = label_texts(taxonomy)
        return self + self.like([names[node] for node in unseen], [[node] for node in unseen])

    @cached_property
    def flag_is_known(self) -> NDArray[np.bool_]:
        return np.array([number not in self.first_code_only for number in self._numbers], bool)

    @cached_property
    def _numbers(self) -> list[int]:
        return self.numbers or [-1] * len(self)

    @cached_property
    def disciplines(self) -> list[set[int]]:
        return [self.slots.taxonomy.disciplines(ends, self.flag_level) for ends in self.ends]

    @cached_property
    def flags(self) -> NDArray[np.bool_]:
        return np.array([len(disciplines) > 1 for disciplines in self.disciplines], bool)

    @property
    def has_real_flags(self) -> bool:
        return bool(self.flags.sum() >= ENOUGH_INTERDISCIPLINARY)

    @property
    def interdisciplinary_share(self) -> float:
        return float(self.flags.sum() / max(self.flag_is_known.sum(), 1))

    def experience(self) -> Experience:
        taxonomy = self.slots.taxonomy
        known = self.take(np.flatnonzero(self.flag_is_known) if self.has_real_flags else [])
        labels = indicators([taxonomy.label_set(ends) for ends in known.ends], len(taxonomy))
        together = (labels.T @ labels[:, taxonomy.level_slices[self.flag_level - 1]]).toarray()
        return Experience(
            self.slots, self.slot_counts[self.slots.endings].astype(np.int32), together.astype(np.int32)
        )

    @cached_property
    def slot_counts(self) -> NDArray[np.float32]:
        counts = np.zeros(len(self.slots), np.float32)
        for ends, rows in Counter(map(tuple, self.ends)).items():
            counts[self.slots.of(ends)] += rows
        return counts

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.array([sum(map(len, texts)) for texts in self.texts])


def indicators(nodes_by_row: Sequence[Collection[int]], nodes: int) -> sparse.csr_array:
    """[rows, nodes], with a one for each of a row's nodes."""
    columns = np.array([node for own in nodes_by_row for node in own], np.int64)
    starts = np.cumsum([0, *map(len, nodes_by_row)])
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), (len(nodes_by_row), nodes))


def drop_fields(texts: Texts, rng: np.random.Generator) -> Texts:
    """The proposal with a random part of its fields, at least one but not all, left empty."""
    present = [number for number, text in enumerate(texts) if text]
    if len(present) < 2:
        return texts
    kept = rng.permutation(present)[: rng.integers(1, len(present))]
    return [text if number in kept else "" for number, text in enumerate(texts)]


def single_fields(texts: Texts) -> list[Texts]:
    """The proposal with one field at a time."""
    return [
        [text if number == kept else "" for number, text in enumerate(texts)]
        for kept in range(len(texts))
        if texts[kept]
    ]


def label_texts(taxonomy: Taxonomy) -> list[Texts]:
    """Each node's name and keywords, as if they were a proposal."""
    return [(node.name, KEYWORD_JOINER.join(node.keywords), "", "") for node in taxonomy.nodes]
