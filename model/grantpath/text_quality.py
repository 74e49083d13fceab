"""Whether a text gives the model enough to go on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grantpath.features.tokens import Texts
from grantpath.filler import substance
from grantpath.scoring import Scores
from grantpath.thresholds import Thresholds

ENOUGH = 5  # Chinese characters that say something; an English word counts as one and a half
_NEVER_ALL_FILLER = 45  # known tokens


class TextQuality(NamedTuple):
    is_unfamiliar: bool  # nonsense, or another language
    is_unusual: bool  # far less familiar than the proposals on dev
    substance: float

    @property
    def is_thin(self) -> bool:
        return self.substance < ENOUGH and not self.is_unfamiliar

    @property
    def is_sound(self) -> bool:
        return not (self.is_unfamiliar or self.is_unusual or self.substance < ENOUGH)


def assess(proposals: Sequence[Texts], scores: Scores, thresholds: Thresholds) -> list[TextQuality]:
    return [
        TextQuality(
            is_unfamiliar=familiarity < thresholds.unfamiliar or not known,
            is_unusual=familiarity < thresholds.unusual or known < ENOUGH,
            substance=substance(texts) if known < _NEVER_ALL_FILLER else known,
        )
        for texts, familiarity, known in zip(
            proposals, scores.familiarity.tolist(), scores.known_tokens.tolist(), strict=True
        )
    ]


def temper(scores: Scores, qualities: Sequence[TextQuality], prior: NDArray[np.float32]) -> None:
    """Calibration saw whole proposals, and is too sure of a word or two: move those toward the prior."""
    for row, quality in enumerate(qualities):
        if quality.is_thin or quality.is_unfamiliar:
            trust = 0.0 if quality.is_unfamiliar else min(1.0, (quality.substance + 0.5) / ENOUGH)
            scores.slots[row] = trust * scores.slots[row] + (1 - trust) * prior
            scores.flags[row] = 0
