"""The seam that the three word-level encoders fill."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from grantpath.network.mixing import Mixing
from grantpath.proposals import FIELDS


class Encoded(NamedTuple):
    fields: list[Tensor]  # [B, F, H] for each layer of the document-level Transformer
    present: Tensor  # [B, F], above zero where a field has text
    direct: Tensor | None = None  # [B, S]: slot logits, to which the upper layers add a residual
    # [B, nodes + clue_count]: for the flag, node scores that no node has yet crowded out, and further clues
    clues: Tensor | None = None
    exposed: tuple[Tensor, ...] = ()  # tensors from which a word's weight can be read


class Encoder(nn.Module):
    depth = 1  # the length of Encoded.fields
    word_layers = 0  # the layers after which manifold MixUp can mix
    clue_count = 0
    gives_direct = False
    exposed_names: tuple[str, ...] = ()

    def forward(self, ids: Tensor, fields: Tensor, weights: Tensor, mixing: Mixing | None = None) -> Encoded:
        """Each input is [B, T]; padding has a weight of zero."""
        raise NotImplementedError

    @property
    def embedding(self) -> Tensor:
        """The parameter that FGM moves."""
        raise NotImplementedError

    def pretrained_parameters(self) -> list[nn.Parameter]:
        """Those that are fine-tuned at the encoder's own, lower learning rate."""
        return []


def by_field(fields: Tensor, weights: Tensor) -> Tensor:
    """The tokens' weights, each in its field's row: [B, F, T]."""
    numbers = torch.arange(len(FIELDS), device=fields.device)[:, None]
    return (fields[:, None] == numbers).to(weights.dtype) * weights[:, None]
