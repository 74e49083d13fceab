"""Logits to probabilities that agree with the tree. Its few parameters are fitted on dev."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from grantpath.network.columns import pick
from grantpath.proposals import FIELDS
from grantpath.slots import Slots

_LIMIT = 40.0  # keeps exp() finite in single precision
# own logit, children's evidence, offset | score, rivals, the empty rival, flag, offset, damping
_START = (0.7, 0.3, 0.0, 1.0, 0.7, -2.0, 0.0, 0.0, 0.2)


class Calibration(nn.Module):
    """Going up, each node gathers its children's evidence, so that a whole path decides and not its
    first step. Going down, it is weighed against its siblings, which gives P(node | parent). The
    product along a path never rises. Parameters are shared by the inner nodes, the leaves and the
    stop labels of each level, so that a small dev set can fit them.
    """

    order: Tensor
    restore: Tensor
    groups: Tensor
    owners: Tensor
    possible: Tensor

    def __init__(self, slots: Slots, flag_level: int, can_end: NDArray[np.bool_]) -> None:
        """can_end says for each node whether a path may end there."""
        super().__init__()
        order = np.argsort(
            slots.levels, kind="stable"
        )  # each level's nodes, then the stop labels beside them
        restore = np.argsort(order)
        self.sizes = np.bincount(slots.levels)[1:].tolist()
        starts = np.concatenate([[0, 0], np.cumsum(self.sizes)])
        kinds = np.full(len(slots), 2)
        kinds[: slots.nodes] = slots.taxonomy.is_leaf
        owners = np.where(slots.parents < 0, 0, restore[slots.parents] - starts[slots.levels - 1])
        possible = np.ones(len(slots), np.float32)
        possible[slots.endings] = can_end
        self.register_buffer("order", torch.tensor(order))
        self.register_buffer("restore", torch.tensor(restore))
        self.register_buffer("groups", torch.tensor((3 * (slots.levels - 1) + kinds)[order]))
        self.register_buffer("owners", torch.tensor(owners[order]))
        self.register_buffer("possible", torch.tensor(possible[order]))
        start = torch.tensor(_START)[:, None].repeat(1, 3 * len(self.sizes))
        start[0, 1::3] = start[0, 2::3] = 1
        self.shared = nn.Parameter(start)
        self.flag = nn.Parameter(torch.tensor([0.3, 0.7, 0.0]))  # its own head, the second discipline, offset
        # With fewer fields the scores are weaker, but hardly less often right. Each has a scale and lift.
        self.by_field = nn.Parameter(torch.zeros(len(FIELDS), 2))
        self.disciplines = slots.taxonomy.level_slices[flag_level - 1]

    def forward(self, logits: Tensor, flag_logit: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """The probability of each slot [B, S], and of the flag [B]."""
        rows = logits.shape[0]
        own, from_children, offset, gain, rivalry, empty, flag_gain, shift, damping = (
            values.split(self.sizes) for values in self.shared[:, self.groups]
        )
        owners, possible = self.owners.split(self.sizes), self.possible.split(self.sizes)  # type: ignore[no-untyped-call]
        scale, lift = (present.sign() @ self.by_field).split(1, 1)  # type: ignore[no-untyped-call]
        logits = logits * scale.exp() + lift
        levels = pick(logits, self.order).split(self.sizes, 1)  # type: ignore[no-untyped-call]
        flagged = flag_logit.sigmoid()
        given_parent: list[Tensor] = []
        families = None
        for k in reversed(range(len(levels))):
            score = levels[k] * own[k] + offset[k]
            if families is not None:
                has_children = torch.zeros_like(own[k]).index_fill(0, owners[k + 1], 1)
                score = score + families.clamp(min=1e-20).log() * (from_children[k] * has_children)
            mass = score.clamp(-_LIMIT, _LIMIT).exp() * possible[k]
            index = owners[k].expand(rows, -1)
            families = mass.new_zeros(rows, self.sizes[k - 1] if k else 1).scatter_add(1, index, mass)
            # A little of the node's own mass stays in, or rounding would decide what a clear winner gets.
            rivals = pick(families, owners[k]) - mass * 0.999 + (3 * empty[k]).clamp(-_LIMIT, _LIMIT).exp()
            odds = score * gain[k] - rivals.log() * rivalry[k] + flagged * flag_gain[k] + shift[k]
            odds = odds - odds.relu() * damping[k]  # labels are noisy, so certainty comes slower than doubt
            given_parent.insert(0, odds.sigmoid() * possible[k])
        chain = given_parent[:1]
        for k in range(1, len(levels)):
            chain.append(given_parent[k] * pick(chain[-1], owners[k]))
        probabilities = pick(torch.cat(chain, 1), self.restore)
        return probabilities, self._flag(probabilities[:, self.disciplines], flag_logit[:, 0])

    def _flag(self, disciplines: Tensor, flag_logit: Tensor) -> Tensor:
        if disciplines.shape[1] < 2:
            return torch.zeros_like(flag_logit)
        best = disciplines.topk(2).values
        second = best[:, 1] * 0.9998 + 1e-4
        odds = self.flag[0] * flag_logit + self.flag[1] * (second / (1 - second)).log() + self.flag[2]
        # Two chances that add up to more than one must overlap by at least the excess.
        return odds.sigmoid().maximum(best.sum(1) - 1)


class Calibrated(nn.Module):
    """What is exported."""

    def __init__(self, network: nn.Module, calibration: Calibration) -> None:
        super().__init__()
        self.network, self.calibration = network, calibration

    def forward(self, ids: Tensor, fields: Tensor, weights: Tensor) -> tuple[Tensor, ...]:
        logits = self.network(ids, fields, weights)
        return (*self.calibration(logits.slots, logits.flag, logits.present), *logits.exposed)
