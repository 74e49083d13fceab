"""How a batch is mixed with its partners (Equations 6 and 7). Training chooses the partners."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

Place = Literal["word", "cutmix", "manifold", "document"]


@dataclass(frozen=True)
class MixUp:
    partner: Tensor  # [B]
    share: Tensor  # [B]: λ, which is 1 for a row that is left alone
    place: Place
    layer: int = 0  # for manifold MixUp: mix after this many word-level layers

    def blend(self, values: Tensor) -> Tensor:
        """Equation 6, for any tensor whose first axis is the batch."""
        share = self.share.reshape(-1, *[1] * (values.dim() - 1))
        return share * values + (1 - share) * values[self.partner]

    def words(self, states: Tensor, present: Tensor, layer: int) -> tuple[Tensor, Tensor]:
        """Mix word states [B, T, H] and their mask [B, T], if this is the layer to do it at."""
        if self.place == "document" or layer != self.layer:
            return states, present
        if self.place != "cutmix":
            # Where only one of the two has a word, the word stays whole and the mask carries its share:
            # a layer norm would undo any scaling of the vector itself.
            mixed = self.blend(present)
            return self.blend(states * present[..., None]) / mixed[..., None].clamp(min=1e-12), mixed
        # A row keeps the first λ of its words, and the partner's words follow.
        own = torch.arange(present.shape[1], device=present.device) < (self.share * present.sum(1))[:, None]
        own |= (self.share == 1)[:, None]
        return states.where(own[..., None], states[self.partner]), present.where(own, present[self.partner])
