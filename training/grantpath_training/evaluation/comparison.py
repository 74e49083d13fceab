"""How far a score can be trusted, and whether one model is really better than another."""

from collections.abc import Callable
from typing import TypedDict

import numpy as np

from grantpath.errors import InputError
from grantpath_training.evaluation.outcomes import Flags, Floats, Outcomes
from grantpath_training.evaluation.scores import Score, headline

RESAMPLES = 1000


class Interval(TypedDict):
    """A value with its 95% percentile bootstrap interval."""

    value: float
    low: float
    high: float


class McNemar(TypedDict):
    """The rows that only one model gets right, and the two-sided chance of so uneven a split."""

    only_first: int
    only_second: int
    p_value: float


Intervals = dict[str, Interval | None]


class Comparison(TypedDict):
    differences: Intervals
    mcnemar: McNemar


def intervals(outcomes: Outcomes, *, resamples: int = RESAMPLES, seed: int = 0) -> Intervals:
    """Each headline score with its interval."""
    return _bootstrap(lambda weights: headline(outcomes, weights), len(outcomes), resamples, seed)


def compare(first: Outcomes, second: Outcomes, *, resamples: int = RESAMPLES, seed: int = 0) -> Comparison:
    """The first model's headline scores minus the second's, both on the same resampled rows."""
    if _truth(first) != _truth(second):
        raise InputError("the models cannot be compared: they give these rows different true paths or flags")

    def differences(weights: Floats) -> dict[str, Score]:
        theirs = headline(second, weights)
        return {name: _minus(score, theirs[name]) for name, score in headline(first, weights).items()}

    return Comparison(
        differences=_bootstrap(differences, len(first), resamples, seed),
        mcnemar=mcnemar(first.correct, second.correct),
    )


def mcnemar(first_correct: Flags, second_correct: Flags) -> McNemar:
    """The exact test: were the models equally good, each disagreement would be a fair coin's toss."""
    only_first = int((first_correct & ~second_correct).sum())
    only_second = int((second_correct & ~first_correct).sum())
    tosses, k = only_first + only_second, np.arange(1, min(only_first, only_second) + 1)
    log_binomials = np.append(0.0, np.log((tosses - k + 1) / k).cumsum())
    tail = np.exp(log_binomials - tosses * np.log(2)).sum()
    return McNemar(only_first=only_first, only_second=only_second, p_value=min(1.0, float(2 * tail)))


def _bootstrap(
    measure: Callable[[Floats], dict[str, Score]], rows: int, resamples: int, seed: int
) -> Intervals:
    random = np.random.default_rng(seed)
    draws = (np.bincount(random.integers(rows, size=rows), minlength=rows) for _ in range(resamples))
    samples = [measure(draw.astype(np.float64)) for draw in draws]
    found: Intervals = {}
    for name, value in measure(np.ones(rows)).items():
        defined = [score for sample in samples if (score := sample[name]) is not None]
        found[name] = None
        if value is not None and defined:
            low, high = np.quantile(defined, [0.025, 0.975]).tolist()
            found[name] = Interval(value=value, low=low, high=high)
    return found


def _minus(first: Score, second: Score) -> Score:
    return None if first is None or second is None else first - second


def _truth(outcomes: Outcomes) -> tuple[list[set[str]], list[bool]]:
    """In codes, since a newer tree may number the same nodes differently."""
    tree = outcomes.taxonomy
    labels = [{tree.codes[node] for node in tree.label_set(ends)} for ends in outcomes.true_ends]
    return labels, outcomes.interdisciplinary.tolist()
