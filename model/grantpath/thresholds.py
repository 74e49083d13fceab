"""The cut-offs that training chose on dev: a bundle's calibration.json."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from grantpath.errors import InputError

NEVER = 2.0  # no probability reaches it
FEWEST_FOR_RECALL = 10  # real interdisciplinary dev rows


class UndeclaredWeights(NamedTuple):
    """Of the log-odds of an undeclared discipline. The defaults are near those fitted on three corpora."""

    log_odds_of_discipline: float = 0.62
    log_rate_with_declared: float = 0.4
    log_odds_of_flag: float = 0.35
    several_declared: float = -0.7  # they may be all that the flag has seen
    bias: float = -0.2


class Thresholds(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    flag_level: int
    can_stop: list[bool]  # for each level, whether a path may end at one of its inner nodes
    flag: float
    further_paths: list[float]  # for each level, the probability at which one more node is taken
    review: float  # a first path below this probability is low_confidence
    disagree: float  # a declared code below this probability disagrees
    unusual: float  # text less familiar than this is low_confidence
    unfamiliar: float  # text less familiar than this gets no paths
    # Evenly spaced quantiles of the flag's probability on dev: on all rows, and on the truly
    # interdisciplinary ones if there were enough.
    flag_quantiles: list[float]
    interdisciplinary_quantiles: list[float]
    interdisciplinary_share: float  # of proposals: measured, or else assumed
    undeclared: UndeclaredWeights

    def flag_for(self, rate: float | None, recall: float | None) -> float:
        """The flag's threshold at the operating point asked for; by default, the one chosen on dev."""
        if rate is not None and recall is not None:
            raise InputError("ask for a flag rate or a flag recall, not both")
        share = rate if recall is None else recall
        if share is None:
            return self.flag
        if not 0 <= share <= 1:
            raise InputError("a flag rate or recall is a share between 0 and 1")
        quantiles = self.flag_quantiles if recall is None else self.interdisciplinary_quantiles
        if not self.flag_quantiles:
            raise InputError("this model had no dev set, so its flag cannot be set to a rate or a recall")
        if not quantiles:
            raise InputError(
                "this model's flag recall was never measured, as its dev set had fewer than "
                f"{FEWEST_FOR_RECALL} interdisciplinary proposals: use --flag-rate (flag_rate in Python)"
            )
        if share == 0:
            return NEVER
        return 0.0 if share == 1 else float(np.quantile(quantiles, 1 - share))

    def flag_rate_on_dev(self, threshold: float) -> float:
        return float(np.mean(np.array(self.flag_quantiles or [0]) >= max(threshold, 1e-12)))
