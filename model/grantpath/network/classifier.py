"""The one network above the encoders."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import torch
from torch import Tensor, nn

from grantpath.network.decoder import FlatHead, LevelDecoder
from grantpath.network.document import DocumentTransformer, mean_of_fields
from grantpath.network.encoder import Encoded, EncoderModule, combine
from grantpath.network.flag import FlagHead
from grantpath.network.mixup import MixUp
from grantpath.slots import Slots

Inputs = Sequence[Sequence[Tensor]]  # for each encoder, its tokens, their fields and their weights


class Logits(NamedTuple):
    slots: Tensor  # [B, S]
    flag: Tensor  # [B, 1]
    present: Tensor  # [B, F]: one where a field has text
    adjustable: Tensor | None  # [B, S]: a part of the slots' logits that calibration weighs anew
    exposed: tuple[Tensor, ...]


class Classifier(nn.Module):
    def __init__(
        self,
        encoders: Sequence[EncoderModule],
        slots: Slots,
        *,
        flag_level: int,
        width: int,
        heads: int,
        dropout: float,
        flat_head: bool,
        has_real_flags: bool,
        exclusive: bool,
    ) -> None:
        """`exclusive` says that a level's logits are trained under a softmax, not each under a sigmoid."""
        super().__init__()
        self.encoders = list(encoders)
        self.registered_encoders = nn.ModuleList(encoders)
        is_residual, depth = any(own.gives_direct for own in encoders), max(own.depth for own in encoders)
        self.document = DocumentTransformer(width, depth, heads, dropout, zero_init=not is_residual)
        self.decoder = (
            FlatHead(slots, width, residual=is_residual)
            if flat_head
            else LevelDecoder(slots, width, heads, dropout, residual=is_residual, exclusive=exclusive)
        )
        feature_count = max(own.flag_feature_count for own in encoders)
        self.flag = FlagHead(slots, flag_level, width, feature_count, by_subject=has_real_flags)

    def forward(
        self, inputs: Inputs, mixup: MixUp | None = None, true_history: Tensor | None = None
    ) -> Logits:
        """Training may give a MixUp, and the unmixed targets [B, S] to use as the label history."""
        parts = []
        for encoder, own in zip(self.encoders, inputs, strict=True):
            with nullcontext() if encoder.takes_half_precision else _single_precision(own[0]):
                parts.append(encoder(*own, mixup))
        with _single_precision(inputs[0][0]):
            return self._classify(combine(parts), mixup, true_history)

    def _classify(self, encoded: Encoded, mixup: MixUp | None, true_history: Tensor | None) -> Logits:
        present, direct, flag_features = encoded.present, encoded.direct, encoded.flag_features
        document = self.document(encoded.fields, present)
        if mixup and mixup.place == "document":
            document, present = mixup.blend(document), mixup.blend(present)
            direct = None if direct is None else mixup.blend(direct)
            flag_features = None if flag_features is None else mixup.blend(flag_features)
        history = None if true_history is None else self.decoder.history_of(true_history)
        if history and mixup:
            history = [mixup.blend(step) for step in history]  # Equation 9
        logits = self.decoder(document, present, direct, history)
        flag = self.flag(mean_of_fields(document, present), logits, flag_features)
        return Logits(logits, flag, present, encoded.adjustable, encoded.exposed)


def _single_precision(tensor: Tensor) -> AbstractContextManager[object]:
    """These layers are small, and take exponentials that overflow in half precision."""
    device = tensor.device.type
    return torch.autocast(device, enabled=False) if torch.is_autocast_enabled(device) else nullcontext()
