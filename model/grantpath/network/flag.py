"""The interdisciplinary flag's own head: spanning two fields is not the same as hesitating between them."""

import torch
from torch import Tensor, nn

from grantpath.network.attention import feed_forward
from grantpath.slots import Slots


class FlagHead(nn.Module):
    """Reads how strong the leading disciplines are, the encoder's clues, and which nodes are likely,
    since some fields are shared far more often than others. It does not train the layers below it."""

    def __init__(self, slots: Slots, flag_level: int, width: int, clue_count: int) -> None:
        super().__init__()
        self.disciplines = slots.taxonomy.level_slices[flag_level - 1]
        self.ranks = min(3, self.disciplines.stop - self.disciplines.start)
        self.from_evidence = feed_forward(width + self.ranks + clue_count, 32, 1, silent=True)
        self.from_nodes = nn.Parameter(torch.zeros(len(slots), 1))

    def forward(self, summary: Tensor, logits: Tensor, clues: Tensor | None) -> Tensor:
        logits = logits.detach()
        best = logits[:, self.disciplines].topk(self.ranks).values
        evidence = torch.cat([summary / 4, best / 2, *([] if clues is None else [clues])], 1).detach()
        flag: Tensor = self.from_evidence(evidence) + logits.sigmoid() @ self.from_nodes - 2
        return flag
