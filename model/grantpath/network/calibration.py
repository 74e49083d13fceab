"""Logits to probabilities that agree with the tree. Its few parameters are fitted on dev."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from grantpath.network.columns import pick
from grantpath.proposals import FIELDS
from grantpath.slots import Slots

T = TypeVar("T")

_LIMIT = 40.0  # keeps exp() finite in single precision
_INNER, _LEAF, _STOP = range(3)  # the kinds of slot


class Coefficients(NamedTuple, Generic[T]):
    """Each has one value for each kind of slot on each level, so that a small dev set can fit them."""

    # Going up: a slot's score
    logit_weight: T
    children_weight: T
    score_bias: T
    # Going down: its log-odds, given its parent
    score_weight: T
    rivals_weight: T
    log_empty_rival: T  # a third of it: the mass of "none of these"
    flag_weight: T
    odds_bias: T
    damping: T  # labels are noisy, so certainty comes slower than doubt


_INITIAL = Coefficients(
    logit_weight=1.0,
    children_weight=0.3,
    score_bias=0.0,
    score_weight=1.0,
    rivals_weight=0.7,
    log_empty_rival=-2.0,
    flag_weight=0.0,
    odds_bias=0.0,
    damping=0.2,
)


class _Level(NamedTuple):
    coefficients: Coefficients[Tensor]  # each [slots of the level]
    parents: Tensor  # each slot's parent, by its place in the level above
    possible: Tensor  # zero for an ending that cannot be


class Calibration(nn.Module):
    """Going up, each node gathers its children's evidence, so that a whole path decides and not its
    first step. Going down, it is weighed against its siblings, which gives P(node | parent). The
    product along a path never rises.
    """

    by_level: Tensor
    by_slot: Tensor
    groups: Tensor
    parents: Tensor
    possible: Tensor

    def __init__(
        self, slots: Slots, flag_level: int, can_end: NDArray[np.bool_], *, has_flag_head: bool = True
    ) -> None:
        """can_end says for each node whether a path may end there. Without a trained head, the flag
        follows the second likeliest discipline alone."""
        super().__init__()
        # Within, the slots are in order of level: each level's nodes, then the stop labels beside them.
        by_level = np.argsort(slots.levels, kind="stable")
        by_slot = np.argsort(by_level)
        self.sizes = np.bincount(slots.levels)[1:].tolist()
        level_starts = np.concatenate([[0, 0], np.cumsum(self.sizes)])
        parents = np.where(slots.parents < 0, 0, by_slot[slots.parents] - level_starts[slots.levels - 1])
        kinds = np.full(len(slots), _STOP)
        kinds[: slots.nodes] = np.where(slots.taxonomy.is_leaf, _LEAF, _INNER)
        possible = np.ones(len(slots), np.float32)
        possible[slots.endings] = can_end
        self.register_buffer("by_level", torch.tensor(by_level))
        self.register_buffer("by_slot", torch.tensor(by_slot))
        self.register_buffer("groups", torch.tensor((3 * (slots.levels - 1) + kinds)[by_level]))
        self.register_buffer("parents", torch.tensor(parents[by_level]))
        self.register_buffer("possible", torch.tensor(possible[by_level]))
        self.disciplines = slots.taxonomy.level_slices[flag_level - 1]

        initial = Coefficients(*(torch.full((3 * len(self.sizes),), value) for value in _INITIAL))
        initial.logit_weight[_INNER::3] -= _INITIAL.children_weight
        self.coefficients = nn.Parameter(torch.stack(initial))
        self.flag_head_weight = nn.Parameter(torch.tensor(0.6 if has_flag_head else 0.0))
        self.flag_runner_up_weight = nn.Parameter(torch.tensor(0.3 if has_flag_head else 0.8))
        self.flag_bias = nn.Parameter(torch.tensor(0.0))
        # With fewer fields the logits are weaker, but hardly less often right.
        self.field_log_scale = nn.Parameter(torch.zeros(len(FIELDS), 1))
        self.field_bias = nn.Parameter(torch.zeros(len(FIELDS), 1))
        self.adjustment = nn.Parameter(torch.tensor(0.0))
        self.field_adjustment = nn.Parameter(torch.zeros(len(FIELDS), 1))

    def flatten(self) -> None:
        """Without dev to fit on: one softmax over the leaves, which favours no branch for being small."""
        own = Coefficients(*self.coefficients.detach())
        own.logit_weight[_INNER::3] = 0
        own.children_weight.fill_(1)
        own.rivals_weight.fill_(1)
        own.log_empty_rival.fill_(-_LIMIT)
        own.damping.fill_(0)

    def forward(
        self, logits: Tensor, flag_logit: Tensor, present: Tensor, adjustable: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The probability of each slot [B, S], and of the flag [B]."""
        if adjustable is not None:
            logits = logits + adjustable * (self.adjustment + present @ self.field_adjustment)
        logits = logits * (present @ self.field_log_scale).exp() + present @ self.field_bias
        levels = self._levels()
        given_parent = self._given_parent(
            levels, self._split(pick(logits, self.by_level)), flag_logit.sigmoid()
        )
        chain = given_parent[:1]
        for level, own in zip(levels[1:], given_parent[1:], strict=True):
            chain.append(own * pick(chain[-1], level.parents))
        probabilities = pick(torch.cat(chain, 1), self.by_slot)
        return probabilities, self._flag(probabilities[:, self.disciplines], flag_logit[:, 0])

    def _split(self, values: Tensor) -> tuple[Tensor, ...]:
        return torch.split(values, self.sizes, -1)

    def _levels(self) -> list[_Level]:
        parts = map(self._split, (self.coefficients[:, self.groups], self.parents, self.possible))
        return [
            _Level(Coefficients(*coefficients), parents, possible)
            for coefficients, parents, possible in zip(*parts, strict=True)
        ]

    def _given_parent(
        self, levels: list[_Level], logits: tuple[Tensor, ...], flagged: Tensor
    ) -> list[Tensor]:
        """P(slot | its parent) on each level, worked out from the deepest level up."""
        found: list[Tensor] = []
        family_mass = None  # of the level below: for each slot here, the total of its children
        for depth in reversed(range(len(levels))):
            own, parents, possible = levels[depth]
            score = logits[depth] * own.logit_weight + own.score_bias
            if family_mass is not None:
                has_children = torch.zeros_like(possible).index_fill(0, levels[depth + 1].parents, 1)
                score = score + family_mass.clamp(min=1e-20).log() * (own.children_weight * has_children)
            mass = _exp(score) * possible
            family_mass = mass.new_zeros(mass.shape[0], self.sizes[depth - 1] if depth else 1)
            family_mass = family_mass.scatter_add(1, parents.expand(mass.shape[0], -1), mass)
            # A little of the slot's own mass stays in, or rounding would decide what a clear winner gets.
            rivals = pick(family_mass, parents) - mass * 0.999 + _exp(3 * own.log_empty_rival)
            odds = score * own.score_weight - rivals.log() * own.rivals_weight
            odds = odds + flagged * own.flag_weight + own.odds_bias
            found.insert(0, (odds - odds.relu() * own.damping).sigmoid() * possible)
        return found

    def _flag(self, disciplines: Tensor, flag_logit: Tensor) -> Tensor:
        if disciplines.shape[1] < 2:
            return torch.zeros_like(flag_logit)
        second = disciplines.topk(2).values[:, 1] * 0.9998 + 1e-4
        odds = self.flag_head_weight * flag_logit + self.flag_runner_up_weight * (second / (1 - second)).log()
        return (odds + self.flag_bias).sigmoid()


def _exp(values: Tensor) -> Tensor:
    return values.clamp(-_LIMIT, _LIMIT).exp()


class Calibrated(nn.Module):
    """What is exported."""

    def __init__(self, network: nn.Module, calibration: Calibration) -> None:
        super().__init__()
        self.network, self.calibration = network, calibration

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        """Three inputs for each encoder."""
        logits = self.network([inputs[start : start + 3] for start in range(0, len(inputs), 3)])
        return (
            *self.calibration(logits.slots, logits.flag, logits.present, logits.adjustable),
            *logits.exposed,
        )
