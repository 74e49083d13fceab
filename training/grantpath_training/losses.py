"""The level-wise loss (TIPIN's Equations 13 and 14), with AutoTail's two terms in per-level form."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from grantpath.slots import Slots
from grantpath_training.recipe import TrainingSettings


def imbalance(counts: Tensor) -> float:
    """1 - entropy / log K: what AutoTail's gate compares with γ."""
    if len(counts) < 2 or not counts.any():
        return 0.0
    return 1 - float(torch.special.entr(counts / counts.sum()).sum()) / math.log(len(counts))


def tail_prior(counts: Tensor, settings: TrainingSettings) -> Tensor:
    """τ·log π for the classes at or below the median non-zero count, if the gate is open."""
    if not settings.tail_prior or not counts.any() or imbalance(counts) < settings.tail_gate:
        return torch.zeros_like(counts)
    smoothed = counts + settings.count_smoothing
    is_tail = counts <= counts[counts > 0].quantile(0.5)
    return settings.tail_strength * (smoothed / smoothed.sum()).log() * is_tail


class LevelLoss(nn.Module):
    """Each level is one classification, with its own counts and gate. On a flat tree with one
    label and loss = "softmax", that is AutoTail-BSFGM as published."""

    prior: Tensor
    balance: Tensor
    stop_owners: Tensor
    has_examples: Tensor

    def __init__(self, slots: Slots, counts: Tensor, settings: TrainingSettings) -> None:
        super().__init__()
        self.settings = settings
        self.levels = slots.taxonomy.level_slices
        self.nodes = slots.nodes
        self.register_buffer(
            "prior", torch.cat([tail_prior(counts[level], settings) for level in self.levels])
        )
        log_counts = (counts + settings.count_smoothing).log()
        # Centring changes nothing under a softmax, and keeps sigmoids from all shifting one way.
        centred = torch.cat([log_counts[level] - log_counts[level].mean() for level in self.levels])
        self.register_buffer("balance", settings.balanced_strength * centred)
        self.register_buffer("has_examples", (counts > 0) | (torch.arange(len(slots)) >= slots.nodes))
        self.register_buffer("stop_owners", torch.tensor(slots.parents[slots.nodes :]))

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        """The loss of each proposal; logits and targets are [B, S]."""
        settings = self.settings
        # That a code has no examples yet is no reason to learn never to give it.
        logits = logits.where(self.has_examples | (targets > 0), logits.detach())
        # Whether a path stops at a node is only known for the nodes that it reaches.
        reached = targets[:, self.stop_owners]
        stopped = targets[:, self.nodes :] / reached.clamp(min=1e-6)
        total = binary_cross_entropy_with_logits(
            logits[:, self.nodes :], stopped, reached, reduction="none"
        ).sum(1)
        for level in self.levels:
            scores, wanted = logits[:, level], targets[:, level]
            total = total + self._criterion(scores + self.prior[level], wanted, settings.label_smoothing)
            if settings.balanced_softmax:
                total = total + settings.balanced_weight * self._criterion(
                    scores + self.balance[level], wanted, 0
                )
        return total

    def _criterion(self, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        labels = targets.sum(1, keepdim=True)
        targets = targets * (1 - smoothing) + smoothing * labels / targets.shape[1]
        if self.settings.loss == "sigmoid":
            return binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(1)
        return cross_entropy(logits, targets / labels.clamp(min=1), reduction="none")
