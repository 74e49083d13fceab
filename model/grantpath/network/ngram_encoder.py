"""The `fast` recipe's word level: a weighted bag of n-grams that starts from a linear solution."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from grantpath.evidence import NGRAM_OUTPUTS
from grantpath.network.columns import pick
from grantpath.network.encoder import Encoded, Encoder, by_field
from grantpath.network.mixing import Mixing
from grantpath.slots import Slots

_LEVEL_PACE = 6  # what a whole level shares has far more evidence, and may move that much faster


class NgramTable(NamedTuple):
    """A weight matrix [V n-grams, columns], as a low-rank part plus a few exceptions for each n-gram.

    So a proposal costs about the same on a tree of 80 nodes or 3,000. The columns are the nodes'
    scores, then each node's match with its own name and keywords, then the clues for the flag.
    """

    vectors: Tensor  # [V, rank] int8, to be multiplied by the basis
    exception_columns: Tensor  # [V, K]
    exception_values: Tensor  # [V, K] int8
    scales: Tensor  # [V, 1]


class NgramEncoder(Encoder):
    gives_direct = True
    exposed_names = NGRAM_OUTPUTS
    vectors: Tensor
    exception_columns: Tensor
    exception_values: Tensor
    scales: Tensor
    groups: Tensor
    parents: Tensor
    inner: Tensor

    def __init__(self, table: NgramTable, basis: Tensor, slots: Slots, counts: Tensor, width: int) -> None:
        """basis is [rank, nodes + clues]; counts gives the training rows of each slot."""
        super().__init__()
        self.use(table)
        self.nodes = slots.nodes
        self.level_slices = slots.taxonomy.level_slices
        self.clue_count = basis.shape[1] - self.nodes
        self.basis = nn.Parameter(basis)
        self.narrow = nn.Linear(len(basis), width)
        # How far a level, and then each node in it, trusts its score, a mention of its name, and
        # many mentions; their offset; and how far a mention says that the path stops there.
        start = torch.tensor([[4.5], [0.3], [0.3], [0.0], [0.0]]) / _LEVEL_PACE
        self.by_level = nn.Parameter(start.repeat(1, len(self.level_slices)))
        self.by_node = nn.Parameter(torch.zeros(len(start), self.nodes))
        self.parent_pull = nn.Parameter(torch.full((len(self.level_slices),), 0.5))
        self.register_buffer("groups", torch.tensor(slots.taxonomy.levels - 1))
        self.register_buffer("parents", torch.tensor(slots.taxonomy.parents))
        self.register_buffer("inner", torch.tensor(slots.parents[self.nodes :]))
        stopped, reached = counts[self.nodes :], counts[slots.parents[self.nodes :]]
        self.stops = nn.Parameter(((stopped + 0.1) / (reached - stopped + 1)).log())

    def use(self, table: NgramTable) -> None:
        """Training reads the folds' tables; the exported model has the one solved on all rows."""
        for name, values in table._asdict().items():
            self.register_buffer(name, values, persistent=False)

    @property
    def embedding(self) -> Tensor:
        return self.basis

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return [self.basis]

    def forward(self, ids: Tensor, fields: Tensor, weights: Tensor, mixing: Mixing | None = None) -> Encoded:
        present = by_field(fields, weights).sum(2)
        if self.training:  # a few rows at a time stay in the cache
            parts = zip(*(tensor.split(8) for tensor in (ids, fields, weights)), strict=True)  # type: ignore[no-untyped-call]
            sums, exceptions = map(torch.cat, zip(*(self._add_up(*part)[:2] for part in parts), strict=True))
            exposed: tuple[Tensor, ...] = ()
        else:
            sums, exceptions, exposed = self._add_up(ids, fields, weights)
        if mixing and mixing.place == "word":
            # Mixing two bags mixes their sums. Brought back to length one, that is like two whole texts;
            # left as it is, like half of each. Both must occur, or the flag would learn to spot long texts.
            squares = mixing.share**2 + (1 - mixing.share) ** 2
            length = (squares ** (torch.rand_like(squares) * 0.7).clamp(max=0.5))[:, None]
            sums, exceptions = mixing.blend(sums) / length[..., None], mixing.blend(exceptions) / length
            present = mixing.blend(present)
        dense = sums.sum(1) @ self.basis
        scores, names = dense[:, : self.nodes] + exceptions[:, : self.nodes], exceptions[:, self.nodes :]
        trust, once, often, offset, stop_trust = self.by_level[:, self.groups] * _LEVEL_PACE + self.by_node
        mentioned = (names * names * 4).tanh()  # squared, so that half a name counts for little
        local = trust * (scores - 1) + 2 * once * mentioned + 2 * often * (names / 3).tanh() + offset
        levels = [local[:, self.level_slices[0]]]
        for number, level in enumerate(self.level_slices[1:]):
            doubt = nn.functional.softplus(-levels[-1]) * self.parent_pull[number]
            above = self.parents[level] - self.level_slices[number].start
            levels.append(local[:, level] - pick(doubt, above))
        direct = torch.cat([*levels, self.stops + pick(stop_trust * mentioned, self.inner)], 1)
        clues = torch.cat([scores - 0.5, dense[:, self.nodes :]], 1) * 4
        return Encoded([self.narrow(sums)], present, direct, clues, exposed)

    def _add_up(
        self, ids: Tensor, fields: Tensor, weights: Tensor
    ) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
        """The fields' vectors [B, F, rank], the exceptions [B, 2·nodes], and their terms."""
        scales, vectors, columns, values = (
            nn.functional.embedding(ids, table)  # [B, T, …]
            for table in (self.scales, self.vectors, self.exception_columns, self.exception_values)
        )
        weights = weights * scales.squeeze(2)
        exceptions = weights.new_zeros(ids.shape[0], 2 * self.nodes).scatter_add(
            1, columns.flatten(1).long(), (values.float() * weights[..., None]).flatten(1)
        )
        return by_field(fields, weights) @ vectors.float(), exceptions, (weights, vectors, columns, values)
