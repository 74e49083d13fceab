"""A weighted bag of n-grams that starts from a linear solution."""

from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from grantpath.encoders.ngrams import OUTPUTS
from grantpath.network.columns import pick
from grantpath.network.encoder import Encoded, EncoderModule, by_field
from grantpath.network.mixup import MixUp
from grantpath.slots import Slots

T = TypeVar("T")

_LEVEL_PACE = 6  # what a whole level shares has far more evidence, and may move that much faster


class Coefficients(NamedTuple, Generic[T]):
    """How a node's logit follows from the text. A level has its own, and each node adds to those."""

    score_weight: T
    mention_weight: T  # that the node's name occurs
    frequency_weight: T  # that it occurs often
    bias: T
    stop_weight: T  # how far a mention says that the path stops there


_INITIAL = Coefficients(score_weight=4.5, mention_weight=0.3, frequency_weight=0.3, bias=0.0, stop_weight=0.0)


class NgramTable(NamedTuple):
    """A weight matrix [V n-grams, columns], as a low-rank part plus a few residuals for each n-gram.

    So a proposal costs about the same on a tree of 80 nodes or 3,000. The columns are the nodes'
    scores, then each node's match with its own name and keywords, then the flag's features.
    """

    vectors: Tensor  # [V, rank] int8, to be multiplied by the basis
    residual_columns: Tensor  # [V, K]
    residual_values: Tensor  # [V, K] int8
    scales: Tensor  # [V, 1]


class NgramModule(EncoderModule):
    gives_direct = True
    exposed_names = OUTPUTS
    vectors: Tensor
    residual_columns: Tensor
    residual_values: Tensor
    scales: Tensor
    groups: Tensor
    parents: Tensor
    inner: Tensor

    def __init__(self, table: NgramTable, basis: Tensor, slots: Slots, counts: Tensor, width: int) -> None:
        """basis is [rank, nodes + flag features]; counts gives the training rows of each slot."""
        super().__init__()
        self.use(table)
        self.nodes = slots.nodes
        self.level_slices = slots.taxonomy.level_slices
        self.flag_feature_count = basis.shape[1] - self.nodes
        self.basis = nn.Parameter(basis)
        self.narrow = nn.Linear(len(basis), width)
        initial = torch.tensor(_INITIAL)[:, None] / _LEVEL_PACE
        self.by_level = nn.Parameter(initial.repeat(1, len(self.level_slices)))
        self.by_node = nn.Parameter(torch.zeros(len(initial), self.nodes))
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

    def embeddings(self) -> list[Tensor]:
        return [self.basis]

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return [self.basis]

    def forward(self, tokens: Tensor, fields: Tensor, weights: Tensor, mixup: MixUp | None = None) -> Encoded:
        present = by_field(fields, weights).sum(2).sign()
        exposed: tuple[Tensor, ...] = ()
        if not torch.compiler.is_exporting():  # a few rows at a time stay in the cache
            chunks = zip(*(torch.split(tensor, 8) for tensor in (tokens, fields, weights)), strict=True)
            totals = [self._add_up(*chunk) for chunk in chunks]
            sums, residuals = torch.cat([own[0] for own in totals]), torch.cat([own[1] for own in totals])
        else:
            sums, residuals, exposed = self._add_up(tokens, fields, weights)
        if mixup and mixup.place == "word":
            # Mixing two bags mixes their sums. Brought back to length one, that is like two whole texts;
            # left as it is, like half of each. Both must occur, or the flag would learn to spot long texts.
            squares = mixup.share**2 + (1 - mixup.share) ** 2
            length = (squares ** (torch.rand_like(squares) * 0.7).clamp(max=0.5))[:, None]
            sums, residuals = mixup.blend(sums) / length[..., None], mixup.blend(residuals) / length
            present = mixup.blend(present)
        low_rank = sums.sum(1) @ self.basis
        scores = low_rank[:, : self.nodes] + residuals[:, : self.nodes]
        direct = self._logits(scores, name_matches=residuals[:, self.nodes :])
        flag_features = torch.cat([scores - 0.5, low_rank[:, self.nodes :]], 1) * 4
        return Encoded([self.narrow(sums)], present, direct, flag_features, exposed=exposed)

    def _logits(self, scores: Tensor, name_matches: Tensor) -> Tensor:
        own = Coefficients(*(self.by_level[:, self.groups] * _LEVEL_PACE + self.by_node))
        mentioned = (name_matches * name_matches * 4).tanh()  # squared, so that half a name counts for little
        frequency = (name_matches / 3).tanh()
        local = own.score_weight * (scores - 1) + 2 * own.mention_weight * mentioned
        local = local + 2 * own.frequency_weight * frequency + own.bias
        # A node was only told from its relatives, so doubt about its parent carries over to it.
        levels = [local[:, self.level_slices[0]]]
        for above, level in enumerate(self.level_slices[1:]):
            doubt = nn.functional.softplus(-levels[-1]) * self.parent_pull[above]
            levels.append(local[:, level] - pick(doubt, self.parents[level] - self.level_slices[above].start))
        return torch.cat([*levels, self.stops + pick(own.stop_weight * mentioned, self.inner)], 1)

    def _add_up(
        self, ids: Tensor, fields: Tensor, weights: Tensor
    ) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
        """The fields' vectors [B, F, rank], the residuals [B, 2·nodes], and their terms."""
        scales, vectors, columns, values = (
            nn.functional.embedding(ids, table)  # [B, T, …]
            for table in (self.scales, self.vectors, self.residual_columns, self.residual_values)
        )
        weights = weights * scales.squeeze(2)
        residuals = weights.new_zeros(ids.shape[0], 2 * self.nodes).scatter_add(
            1, columns.flatten(1).long(), (values.float() * weights[..., None]).flatten(1)
        )
        return by_field(fields, weights) @ vectors.float(), residuals, (weights, vectors, columns, values)
