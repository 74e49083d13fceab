"""The `fast` recipe's word level: a weighted bag of n-grams that starts from a linear solution."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from grantpath.evidence import NGRAM_OUTPUTS
from grantpath.network.encoder import Encoded, Encoder, by_field
from grantpath.network.mixing import Mixing
from grantpath.slots import Slots


class NgramTable(NamedTuple):
    """A weight matrix [V n-grams, columns], as a low-rank part plus a few exceptions for each n-gram.

    So a proposal costs about the same on a tree of 80 nodes or 3,000. The columns are the nodes'
    scores, then each node's match with its own name and keywords, then the clues for the flag.
    """

    vectors: Tensor  # [V, rank] int8, to be multiplied by the basis
    exception_columns: Tensor  # [V, K]
    exception_values: Tensor  # [V, K] int8
    scales: Tensor  # [V]


class NgramEncoder(Encoder):
    gives_direct = True
    exposed_names = NGRAM_OUTPUTS
    vectors: Tensor
    exception_columns: Tensor
    exception_values: Tensor
    scales: Tensor
    groups: Tensor
    parents: Tensor

    def __init__(self, table: NgramTable, basis: Tensor, slots: Slots, counts: Tensor, width: int) -> None:
        """basis is [rank, nodes + clues]; counts gives the training rows of each slot."""
        super().__init__()
        self.use(table)
        self.nodes = slots.nodes
        self.level_slices = slots.taxonomy.level_slices
        self.clue_count = basis.shape[1] - self.nodes
        self.basis = nn.Parameter(basis)
        self.narrow = nn.Linear(len(basis), width)
        # How far a level, and then each node in it, trusts its score and its name, and their offset.
        self.by_level = nn.Parameter(torch.tensor([[2.5], [0.3], [0.0]]).repeat(1, len(self.level_slices)))
        self.by_node = nn.Parameter(torch.zeros(3, self.nodes))
        self.parent_pull = nn.Parameter(torch.full((len(self.level_slices),), 0.5))
        self.register_buffer("groups", torch.tensor(slots.taxonomy.levels - 1))
        self.register_buffer("parents", torch.tensor(slots.taxonomy.parents))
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
        if mixing and mixing.place != "document":
            ids, fields, weights = _mix_bags(ids, fields, weights, mixing)
        weights = weights * nn.functional.embedding(ids, self.scales[:, None])[..., 0]
        vectors, columns, values = (
            nn.functional.embedding(ids, table)  # [B, T, …]
            for table in (self.vectors, self.exception_columns, self.exception_values)
        )
        members = by_field(fields, weights)
        sums = members @ vectors.float()  # [B, F, rank]
        exceptions = weights.new_zeros(ids.shape[0], 2 * self.nodes).scatter_add(
            1, columns.flatten(1).long(), (values.float() * weights[..., None]).flatten(1)
        )
        dense = sums.sum(1) @ self.basis
        scores, names = dense[:, : self.nodes] + exceptions[:, : self.nodes], exceptions[:, self.nodes :]
        trust, name_trust, offset = self.by_level[:, self.groups] * 2 + self.by_node
        local = trust * (scores - 1) + 3 * name_trust * names.tanh() + offset
        levels = [local[:, self.level_slices[0]]]
        for number, level in enumerate(self.level_slices[1:]):
            doubt = nn.functional.softplus(-levels[-1]) * self.parent_pull[number]
            above = self.parents[level] - self.level_slices[number].start
            levels.append(local[:, level] - doubt.index_select(1, above))
        direct = torch.cat([*levels, self.stops.expand(ids.shape[0], -1)], 1)
        clues = dense[:, self.nodes :] * 4 if self.clue_count else None
        return Encoded(
            [self.narrow(sums)], members.sum(2), direct, clues, (weights, vectors, columns, values)
        )


def _mix_bags(ids: Tensor, fields: Tensor, weights: Tensor, mixing: Mixing) -> tuple[Tensor, Tensor, Tensor]:
    """MixUp scales both bags; CutMix keeps a random share of each. The result has length one again."""
    own = mixing.share[:, None]
    if mixing.place == "cutmix":
        own = (torch.rand_like(weights) < own).float()
    mixed = torch.cat([weights * own, weights[mixing.partner] * (1 - own)], 1)
    length = mixing.blend(weights.norm(dim=1, keepdim=True))
    mixed = nn.functional.normalize(mixed) * length
    return torch.cat([ids, ids[mixing.partner]], 1), torch.cat([fields, fields[mixing.partner]], 1), mixed
