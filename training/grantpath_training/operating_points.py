"""Chooses every threshold on dev, from the exported graph's own probabilities."""

import numpy as np
from numpy.typing import NDArray

from grantpath.decoding import PathChooser
from grantpath.scoring import Scores
from grantpath.text_quality import assess
from grantpath.thresholds import FEWEST_FOR_RECALL, NEVER, Thresholds
from grantpath_training.calibration_set import CalibrationSet

PASSED_ACCURACY = 0.9
TRUE_CODES_DOUBTED = 0.05
_FURTHER_PATHS = (NEVER, 0.6, 0.5, 0.45, 0.4, 0.35, 0.3, 0.25)
_QUANTILES = np.linspace(0, 1, 501)


def choose_thresholds(
    held_out: CalibrationSet, scores: Scores, can_stop: list[bool], examples: list[int]
) -> Thresholds:
    corpus, dev, whole = held_out.corpus, slice(held_out.dev_rows), slice(held_out.whole_rows)
    flags, truth = scores.flags[whole].astype(np.float64), corpus.flags[whole]
    flag = best_f1_threshold(flags, truth, held_out.weights[whole])
    if assumed := 1 - held_out.dev_rows / held_out.weights[whole].sum(dtype=np.float64):
        # Mixtures may choose it, but they are easy to spot, so their verdict is bounded: the flags that
        # fall on dev's single-discipline rows may be at most half of the share that was assumed.
        flag = max(flag, float(np.quantile(flags[dev], 1 - assumed / 2)))
    rare, usual = np.quantile(scores.familiarity[dev], [0.02, 0.5]).tolist()
    true_chances = [scores.slots[row, end] for row, ends in enumerate(corpus.ends[dev]) for end in ends]
    thresholds = Thresholds(
        flag_level=corpus.flag_level,
        can_stop=can_stop,
        flag=flag,
        further_paths=[0.5] * len(can_stop),
        review=NEVER,
        disagree=min(float(np.quantile(true_chances, TRUE_CODES_DOUBTED)), 0.1),
        unusual=min(rare, 0.7 * usual),
        unfamiliar=min(0.5 * rare, 0.3 * usual),
        flag_quantiles=np.quantile(flags[dev], _QUANTILES).tolist(),
        interdisciplinary_quantiles=np.quantile(flags[truth], _QUANTILES).tolist()
        if truth[dev].sum() >= FEWEST_FOR_RECALL
        else [],
        examples=examples,
    )
    nodes, endings = PathChooser(corpus.slots, thresholds).split(scores.slots)
    right = np.array([first in ends for first, ends in zip(endings.argmax(1), corpus.ends, strict=True)])
    may_pass = held_out.is_real & [quality.is_sound for quality in assess(corpus.texts, scores, thresholds)]
    thresholds = thresholds.model_copy(
        update={"review": review_threshold(endings.max(1)[may_pass], right[may_pass])}
    )

    label_set = corpus.slots.taxonomy.label_set
    true_sets = [label_set(ends) for ends in corpus.ends[dev]]

    def f1(candidate: Thresholds) -> float:
        paths = PathChooser(corpus.slots, candidate).paths(nodes[dev], endings[dev], scores.flags[dev])
        sets = list(zip(map(label_set, paths), true_sets, strict=True))
        return 2 * sum(len(found & true) for found, true in sets) / sum(len(a) + len(b) for a, b in sets)

    for level in reversed(range(len(can_stop))):
        now = thresholds.further_paths
        options = [[*now[:level], at, *now[level + 1 :]] for at in _FURTHER_PATHS]  # the strictest wins ties
        thresholds = max(
            (thresholds.model_copy(update={"further_paths": option}) for option in options), key=f1
        )
    return thresholds


def best_f1_threshold(
    chances: NDArray[np.float64], truth: NDArray[np.bool_], weights: NDArray[np.float32]
) -> float:
    """For the flag's own F1. Overall F1 would hardly ever flag. The curve is jagged where positives
    are few, so each candidate is judged with its neighbours."""
    if not truth.any():
        return NEVER
    candidates = np.geomspace(0.02, 0.95, 60)
    taken = (chances >= candidates[:, None]) * weights
    f1 = 2 * taken @ truth / (taken.sum(1) + weights @ truth)
    return float(candidates[np.convolve(np.pad(f1, 4, "edge"), np.hanning(11)[1:-1], "valid").argmax()])


def review_threshold(chances: NDArray[np.float32], right: NDArray[np.bool_]) -> float:
    """The lowest at which the passed rows are right often enough. That is judged half by the
    facts and half by the calibrated probabilities, so that no lucky or unlucky streak on dev sets it."""
    order = np.argsort(-chances, kind="stable")
    passed = np.arange(1, len(order) + 1)
    accuracy = (right[order].cumsum() + chances[order].cumsum(dtype=np.float64)) / passed / 2
    good = np.flatnonzero(accuracy >= PASSED_ACCURACY)
    return float(chances[order[good[-1]]]) if len(good) else NEVER
