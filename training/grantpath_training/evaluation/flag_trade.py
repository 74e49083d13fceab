"""What a model would answer at any flag rate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from grantpath.errors import InputError
from grantpath.proposals import Proposal
from grantpath.thresholds import NEVER
from grantpath_training.evaluation.outcomes import Outcomes, outcomes_of

if TYPE_CHECKING:
    from grantpath import Predictor


@dataclass(frozen=True)
class FlagTrade:
    """A row's paths depend only on whether it is flagged, so two passes cover every rate."""

    none_flagged: Outcomes
    all_flagged: Outcomes

    @classmethod
    def of(cls, predictor: Predictor, proposals: Sequence[Proposal], true_ends: list[list[int]]) -> FlagTrade:
        never, always = map(predictor.with_flag_threshold, (NEVER, 0.0))
        return cls(outcomes_of(never, proposals, true_ends), outcomes_of(always, proposals, true_ends))

    def at(self, rate: float) -> Outcomes:
        """Flag this share of the rows, likeliest first. Ties go to the earlier row."""
        if not 0 <= rate <= 1:
            raise InputError("the flag rate must lie between 0 and 1")
        off, on = self.none_flagged, self.all_flagged
        # A row without an answer cannot be flagged, so it must not use up a place.
        ranking = np.lexsort((-on.flag_probability, ~on.flagged))
        chosen = np.zeros(len(on), dtype=bool)
        chosen[ranking[: round(rate * len(on))]] = True
        rows = zip(chosen.tolist(), on.predicted_ends, off.predicted_ends, strict=True)
        return replace(
            off,
            predicted_ends=[flagged if flag else plain for flag, flagged, plain in rows],
            first_probability=np.where(chosen, on.first_probability, off.first_probability),
            needs_review=np.where(chosen, on.needs_review, off.needs_review),
        )


def at_flag_rate(
    predictor: Predictor, proposals: Sequence[Proposal], true_ends: list[list[int]], rate: float
) -> Outcomes:
    """The outcomes when exactly this share of these rows is flagged, to compare methods fairly."""
    return FlagTrade.of(predictor, proposals, true_ends).at(rate)
