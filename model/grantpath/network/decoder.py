"""The level-wise decoder (Equations 8 to 12), and the flat head of the paper's ablation."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from grantpath.network.attention import Attention, feed_forward
from grantpath.network.document import mean_of_fields
from grantpath.slots import Slots


def readout(labels: Tensor, embeddings: Tensor) -> Tensor:
    """Equation 8: the mean embedding of a label set [B, nodes], which may be soft."""
    return labels @ embeddings / labels.sum(1, keepdim=True).clamp(min=1e-6)


def _head(width: int, labels: int, *, residual: bool) -> nn.Sequential:
    """Alone, it starts at the chance of a random label. Else the encoder is bent to learning just that."""
    head = feed_forward(width, (2 if residual else 4) * width, labels, zero_init=residual)
    if not residual:
        nn.init.constant_(head.get_parameter("2.bias"), -math.log(labels))
    return head


class LevelDecoder(nn.Module):
    """Step k scores the nodes of level k, and the stop labels of the nodes of level k - 1."""

    def __init__(
        self, slots: Slots, width: int, heads: int, dropout: float, *, residual: bool, exclusive: bool
    ) -> None:
        super().__init__()
        self.exclusive = exclusive
        self.level_slices = slots.taxonomy.level_slices
        steps = range(1, len(self.level_slices) + 1)
        self.labels = nn.Parameter(torch.randn(slots.nodes, width) * 0.3)
        self.positions = nn.Parameter(torch.randn(len(steps), width) * 0.3)
        self.self_attention = Attention(width, heads, dropout)
        self.cross_attention = Attention(width, heads, dropout)
        if not residual:  # all that is known of the text comes this way, so it starts as a plain mean
            nn.init.eye_(self.cross_attention.value.weight)
            with torch.no_grad():
                self.cross_attention.out.weight.copy_(2 * torch.eye(width))
        self.heads = nn.ModuleList(
            _head(width, int(np.sum(slots.levels == step)), residual=residual) for step in steps
        )

    def forward(
        self, document: Tensor, present: Tensor, direct: Tensor | None, known: list[Tensor] | None = None
    ) -> Tensor:
        """Slot logits [B, S]. The history is `known` (true labels, read out) or else the soft prediction."""
        history = self.positions[:1].expand(document.shape[0], 1, -1)  # [B, k, H]
        nodes, stops = [], []
        for step, (level, head) in enumerate(zip(self.level_slices, self.heads, strict=True)):
            # Only the last element of Equations 10 and 11 is ever used, so only it is computed.
            state = self.self_attention(history[:, -1:], history)
            logits = head(self.cross_attention(state, document, present)[:, 0])
            size = level.stop - level.start
            nodes.append(logits[:, :size] if direct is None else logits[:, :size] + direct[:, level])
            if step > 0:
                stops.append(logits[:, size:])
            if step + 1 < len(self.heads):
                chosen = known[step] if known else readout(self._chances(nodes[-1]), self.labels[level])
                history = torch.cat([history, (chosen + self.positions[step + 1])[:, None]], 1)
        if stops and direct is not None:
            stops = [torch.cat(stops, 1) + direct[:, self.level_slices[-1].stop :]]
        return torch.cat(nodes + stops, 1)

    def _chances(self, logits: Tensor) -> Tensor:
        """As the loss reads them. A softmax of sigmoid logits would make 98% and 2% of two sure labels."""
        return logits.softmax(1) if self.exclusive else logits.sigmoid()

    def history_of(self, targets: Tensor) -> list[Tensor]:
        return [readout(targets[:, level], self.labels[level]) for level in self.level_slices]


class FlatHead(nn.Module):
    """Scores every slot at once, with no history."""

    def __init__(self, slots: Slots, width: int, *, residual: bool) -> None:
        super().__init__()
        self.head = _head(width, len(slots), residual=residual)

    def forward(
        self, document: Tensor, present: Tensor, direct: Tensor | None, known: list[Tensor] | None = None
    ) -> Tensor:
        logits: Tensor = self.head(mean_of_fields(document, present))
        return logits if direct is None else logits + direct

    def history_of(self, targets: Tensor) -> list[Tensor]:
        return []
