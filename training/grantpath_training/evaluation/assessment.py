"""One model on one labelled file. Each part is worked out when it is first asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from grantpath.errors import InputError, listed
from grantpath.proposals import Proposal
from grantpath_training.evaluation.comparison import compare
from grantpath_training.evaluation.declared import Catches, Omissions
from grantpath_training.evaluation.flag_trade import FlagTrade
from grantpath_training.evaluation.outcomes import Outcomes, outcomes_of
from grantpath_training.evaluation.scores import scores

if TYPE_CHECKING:
    from grantpath import Predictor

# These move with the flag rate, so two models are also compared on them at one rate.
_FAIRNESS_SCORES = ("f1", "ir_f1", "drop")


@dataclass(frozen=True)
class Assessment:
    predictor: Predictor
    proposals: Sequence[Proposal]
    true_ends: list[list[int]]

    @cached_property
    def outcomes(self) -> Outcomes:
        return outcomes_of(self.predictor, self.proposals, self.true_ends)

    @cached_property
    def trade(self) -> FlagTrade:
        return FlagTrade.of(self.predictor, self.proposals, self.true_ends)

    @cached_property
    def catches(self) -> Catches:
        return Catches.of(self.predictor, self.proposals, self.true_ends)

    @cached_property
    def omissions(self) -> Omissions | None:
        has_any = self.outcomes.interdisciplinary.any()
        return Omissions.of(self.predictor, self.proposals, self.true_ends) if has_any else None

    @cached_property
    def scores(self) -> dict[str, Any]:
        counts = self.predictor.card["examples_per_code"]
        about = {"model": self.predictor.model_id, "calibrated": self.predictor.is_calibrated}
        undeclared = (
            self.omissions.scores()
            if self.omissions
            else dict.fromkeys(["undeclared_ap", "undeclared_named"])
        )
        return about | scores(self.outcomes, counts) | undeclared

    def against(self, predictor: Predictor) -> dict[str, Any]:
        """Another model's scores on these rows, and this model's minus those, ready for JSON."""
        rival = self.of_rival(predictor)
        found = {"scores": rival.scores, **compare(self.outcomes, rival.outcomes), "at_same_flag_rate": None}
        if self.scores["ir_rows"]:
            matched = rival.trade.at(self.scores["flag_rate"])
            differences = compare(self.outcomes, matched)["differences"]
            theirs = scores(matched)
            found["at_same_flag_rate"] = {
                "scores": {name: theirs[name] for name in _FAIRNESS_SCORES},
                "differences": {name: differences[name] for name in _FAIRNESS_SCORES},
            }
        return found

    def of_rival(self, other: Predictor) -> Assessment:
        codes, index = self.predictor.taxonomy.codes, other.taxonomy.index
        if missing := sorted({codes[end] for ends in self.true_ends for end in ends} - index.keys()):
            raise InputError(
                f"the models cannot be compared: {other.model_id} lacks codes:" + listed(missing)
            )
        return Assessment(
            other, self.proposals, [[index[codes[end]] for end in ends] for ends in self.true_ends]
        )
