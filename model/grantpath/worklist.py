"""A call in the order in which to read it, and how many mistakes its first rows should hold."""

from array import array
from collections.abc import Iterable
from math import ceil

import numpy as np
from numpy.typing import NDArray

from grantpath.answers import Answer
from grantpath.messages import Message, say
from grantpath.problems import Failure
from grantpath.verdicts import MISTAKE_RATE

DEFAULT_SHARE = 0.2  # of a call, if staff have not said how many rows they can read
_PRIOR_CODES = 20  # a small call's rate of mistakes stays near the assumed one, as if by this many codes
_EM_STEPS = 100
_ERROR = -1


class Worklist:
    """Keeps eleven bytes for each result, in the order in which they were added."""

    def __init__(self, results: Iterable[Answer | Failure] = (), *, is_calibrated: bool = True) -> None:
        self._is_calibrated = is_calibrated
        self._priorities = array("d")
        self._code_counts = array("h")  # the declared codes of each row
        self._is_suggested = array("b")  # whether the first of them lies on a predicted path
        self._has_verdicts = False
        for result in results:
            self.add(result)

    def add(self, result: Answer | Failure) -> None:
        if "error" in result:
            self._priorities.append(0)
            self._code_counts.append(_ERROR)
            self._is_suggested.append(False)
            return
        self._priorities.append(result["review_priority"])
        self._code_counts.append(len(result["declared"]))
        suggested = (level["code"] for path in result["paths"] for level in path["levels"])
        self._is_suggested.append(bool(result["declared"]) and result["declared"][0]["code"] in suggested)
        if not self._has_verdicts:
            self._has_verdicts = any(check["probability"] is not None for check in result["declared"])

    def order(self) -> list[int]:
        """The results' numbers: those with an error first, and then by falling review_priority.

        Codes that the model cannot judge all have one priority, so those that it would not suggest go first.
        """
        is_answered = np.array(self._code_counts) != _ERROR
        numbers: list[int] = np.lexsort(
            (np.array(self._is_suggested), -np.array(self._priorities), is_answered)
        ).tolist()
        return numbers

    def chances(self) -> NDArray[np.float64] | None:
        """Each result's review_priority at this call's own rate of mistakes, and 0 for an error.

        None if they would mean nothing: the model is not calibrated, or could judge none of the codes.
        """
        priorities, counts = np.array(self._priorities).clip(0, 1), np.array(self._code_counts)
        # An unknown code is certainly wrong, and says nothing of how often a known one is.
        in_doubt = (counts > 0) & (priorities < 1)
        if not self._is_calibrated or (in_doubt.any() and not self._has_verdicts):
            return None
        priorities[in_doubt] = _at_own_rate(priorities[in_doubt], counts[in_doubt])
        return priorities

    def estimate(self, budget: int | None = None) -> list[Message]:
        """What reading the first `budget` answered rows should catch. Each message has the figures too."""
        if (chances := self.chances()) is None:
            return [say("no_estimate" if self._is_calibrated else "uncalibrated")]
        counts, order = np.array(self._code_counts), np.array(self.order(), np.int64)
        answered = order[counts[order] != _ERROR]
        first = answered[: ceil(DEFAULT_SHARE * len(answered)) if budget is None else budget]
        messages = []
        for code, is_of_kind in (("worklist_declared", counts > 0), ("worklist_suggested", counts == 0)):
            if is_of_kind.any():
                own = chances * is_of_kind
                messages.append(
                    say(code, rows=len(first), caught=round(own[first].sum()), of=round(own.sum()))
                )
        return messages


def _at_own_rate(priorities: NDArray[np.float64], code_counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """EM for a shifted prior (Saerens, Latinne and Decaestecker, 2002), on rows of one or more codes."""

    def prior(rate: float) -> NDArray[np.float64]:
        return 1 - (1 - rate) ** code_counts

    if_wrong, if_right = priorities / prior(MISTAKE_RATE), (1 - priorities) / (1 - prior(MISTAKE_RATE))
    rate = MISTAKE_RATE
    for _ in range(_EM_STEPS):
        wrong = prior(rate)
        chances: NDArray[np.float64] = wrong * if_wrong / (wrong * if_wrong + (1 - wrong) * if_right)
        wrong_codes = (chances * code_counts * rate / wrong).sum()
        rate = (wrong_codes + _PRIOR_CODES * MISTAKE_RATE) / (code_counts.sum() + _PRIOR_CODES)
    return chances
