"""The document-level Transformer (Equation 3)."""

import torch
from torch import Tensor, nn

from grantpath.network.attention import TransformerLayer
from grantpath.proposals import FIELDS


class DocumentTransformer(nn.Module):
    def __init__(self, width: int, layers: int, heads: int, dropout: float, *, zero_init: bool) -> None:
        """With zero_init it starts by passing the fields on as they are."""
        super().__init__()
        self.types = nn.Parameter(torch.randn(len(FIELDS), width) * 0.1)
        self.layers = nn.ModuleList(
            TransformerLayer(width, heads, dropout, zero_init=zero_init) for _ in range(layers)
        )

    def forward(self, fields: list[Tensor], present: Tensor) -> Tensor:
        """Each layer adds that layer's word-level vectors to the fields, then relates them: [B, F, H]."""
        document: Tensor = self.types
        for layer, words in zip(self.layers, fields, strict=True):
            document = layer(document + words, present)
        return document


def mean_of_fields(document: Tensor, present: Tensor) -> Tensor:
    """[B, H], over the fields that have text."""
    weights = present[..., None]
    return (document * weights).sum(1) / weights.sum(1).clamp(min=1)
