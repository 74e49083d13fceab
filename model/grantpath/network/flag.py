"""The interdisciplinary flag's own head: spanning two fields is not the same as hesitating between them."""

import numpy as np
import torch
from torch import Tensor, nn

from grantpath.network.attention import feed_forward
from grantpath.slots import Slots

_PACE = 3  # the head starts from nothing, unlike the layers that it shares a learning rate with


class FlagHead(nn.Module):
    """Reads how strong the leading disciplines and their children are. It does not train the layers below.

    With `by_subject` it also reads what the proposal is about, since some fields are shared far more
    often than others. Synthetic mixtures cannot teach that: they would only teach how they were drawn.
    """

    members: Tensor

    def __init__(
        self, slots: Slots, flag_level: int, width: int, feature_count: int, *, by_subject: bool
    ) -> None:
        super().__init__()
        taxonomy = slots.taxonomy
        self.disciplines = taxonomy.level_slices[flag_level - 1]
        self.finer = taxonomy.level_slices[min(flag_level, taxonomy.depth - 1)]
        owners = np.array([path[flag_level - 1] for path in taxonomy.paths[self.finer]])
        members = owners[:, None] == np.arange(len(taxonomy))[self.disciplines]
        self.register_buffer("members", torch.tensor(members).float())
        self.nodes = slots.nodes
        self.ranks = min(4, *members.shape)
        self.from_evidence = feed_forward(
            3 * self.ranks + (width + feature_count) * by_subject, 64, 1, zero_init=True
        )
        self.from_nodes = nn.Parameter(torch.zeros(len(slots), 1)) if by_subject else None

    def forward(self, summary: Tensor, logits: Tensor, features: Tensor | None) -> Tensor:
        logits = logits.detach()
        scores = logits if features is None else features
        finer = scores[:, self.finer]
        # For each discipline, a soft maximum of its children: [B, disciplines].
        by_children = ((2 * finer).clamp(-30, 30).exp() @ self.members).clamp(min=1e-12).log() / 2
        ranked = [part.topk(self.ranks).values for part in (scores[:, self.disciplines], by_children, finer)]
        evidence = [torch.cat(ranked, 1) / (4 if features is None else 1)]
        offset: Tensor | float = -2.0
        if self.from_nodes is not None:
            evidence += [summary / 4, *([] if features is None else [features[:, self.nodes :]])]
            offset = logits.sigmoid() @ self.from_nodes + offset
        flag: Tensor = _PACE * self.from_evidence(torch.cat(evidence, 1).detach()) + offset
        return flag
