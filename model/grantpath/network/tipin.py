"""The one network. A recipe chooses its encoder and its sizes."""

from typing import NamedTuple

from torch import Tensor, nn

from grantpath.network.decoder import FlatHead, LevelDecoder
from grantpath.network.document import DocumentTransformer, mean_of_fields
from grantpath.network.encoder import Encoder
from grantpath.network.flag import FlagHead
from grantpath.network.mixing import Mixing
from grantpath.slots import Slots


class Logits(NamedTuple):
    slots: Tensor  # [B, S]
    flag: Tensor  # [B, 1]
    present: Tensor  # [B, F], above zero where a field has text
    exposed: tuple[Tensor, ...]


class Tipin(nn.Module):
    def __init__(
        self,
        encoder: Encoder,
        slots: Slots,
        *,
        flag_level: int,
        width: int,
        heads: int,
        dropout: float,
        flat_head: bool,
        has_real_flags: bool,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.document = DocumentTransformer(width, encoder.depth, heads, dropout)
        self.decoder = (
            FlatHead(slots, width, residual=encoder.gives_direct)
            if flat_head
            else LevelDecoder(slots, width, heads, dropout, residual=encoder.gives_direct)
        )
        self.flag = FlagHead(slots, flag_level, width, encoder.clue_count, by_subject=has_real_flags)

    def forward(
        self,
        ids: Tensor,
        fields: Tensor,
        weights: Tensor,
        mixing: Mixing | None = None,
        true_history: Tensor | None = None,
    ) -> Logits:
        """Training may give a mixing, and the unmixed targets [B, S] to use as the label history."""
        encoded = self.encoder(ids, fields, weights, mixing)
        present, direct, clues = encoded.present, encoded.direct, encoded.clues
        document = self.document(encoded.fields, present)
        if mixing and mixing.place == "document":
            document, present = mixing.blend(document), mixing.blend(present)
            direct, clues = (None if part is None else mixing.blend(part) for part in (direct, clues))
        known = None if true_history is None else self.decoder.history_of(true_history)
        if known and mixing:
            known = [mixing.blend(step) for step in known]  # Equation 9
        logits = self.decoder(document, present, direct, known)
        return Logits(
            logits, self.flag(mean_of_fields(document, present), logits, clues), present, encoded.exposed
        )
