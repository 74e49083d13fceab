"""What the network asks of an encoder's module."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor, nn

from grantpath.network.mixup import MixUp
from grantpath.proposals import FIELDS


class Encoded(NamedTuple):
    fields: list[Tensor]  # [B, F, H] for each layer of the document-level Transformer
    present: Tensor  # [B, F]: one where a field has text, and a fraction in a mixture
    direct: Tensor | None = None  # [B, S]: slot logits, to which the upper layers add a residual
    # [B, nodes + flag_feature_count]: node scores that no other node has crowded out, then further features
    flag_features: Tensor | None = None
    # [B, S]: the part of `direct` whose weight dev has the last word on, as training may have misjudged it
    adjustable: Tensor | None = None
    exposed: tuple[Tensor, ...] = ()  # tensors from which a term's weight can be read


class EncoderModule(nn.Module):
    depth = 1  # the length of Encoded.fields
    word_layers = 0  # the layers after which manifold MixUp can mix
    flag_feature_count = 0
    gives_direct = False
    takes_half_precision = False  # in training
    exposed_names: tuple[str, ...] = ()

    def forward(self, tokens: Tensor, fields: Tensor, weights: Tensor, mixup: MixUp | None = None) -> Encoded:
        """Each input is [B, T]; padding has a weight of zero."""
        raise NotImplementedError

    def embeddings(self) -> list[Tensor]:
        """The parameters that FGM moves."""
        return []

    def pretrained_parameters(self) -> list[nn.Parameter]:
        """Those that are fine-tuned at the encoder's own, lower learning rate."""
        return []


def combine(parts: Sequence[Encoded]) -> Encoded:
    """Several encoders as one: their vectors and logits add up."""
    depth = max(len(part.fields) for part in parts)
    return Encoded(
        fields=[
            _total([part.fields[layer] for part in parts if layer < len(part.fields)])
            for layer in range(depth)
        ],
        present=reduce(torch.maximum, [part.present for part in parts]),
        direct=_total_if_any([part.direct for part in parts]),
        adjustable=_total_if_any([part.adjustable for part in parts]),
        flag_features=next((part.flag_features for part in parts if part.flag_features is not None), None),
        exposed=tuple(tensor for part in parts for tensor in part.exposed),
    )


def by_field(fields: Tensor, weights: Tensor) -> Tensor:
    """The tokens' weights, each in its field's row: [B, F, T]."""
    numbers = torch.arange(len(FIELDS), device=fields.device)[:, None]
    return (fields[:, None] == numbers).to(weights.dtype) * weights[:, None]


def _total(tensors: list[Tensor]) -> Tensor:
    return sum(tensors[1:], tensors[0].float())


def _total_if_any(tensors: list[Tensor | None]) -> Tensor | None:
    given = [tensor for tensor in tensors if tensor is not None]
    return _total(given) if given else None
