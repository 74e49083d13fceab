"""Chooses every threshold on dev, from the exported graph's own probabilities."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from grantpath.decoding import Decoder
from grantpath.scoring import Scores
from grantpath.thresholds import FEW_NGRAMS, NEVER, Thresholds
from grantpath_training.mixtures import Tuning

PASSED_ACCURACY = 0.9
TRUE_CODES_DOUBTED = 0.05
_FURTHER_PATHS = (NEVER, 0.6, 0.5, 0.45, 0.4, 0.35, 0.3, 0.25)
_QUANTILES = np.linspace(0, 1, 501)
_MOST_ROWS = 8000


def choose_thresholds(tuning: Tuning, scores: Scores, can_stop: list[bool]) -> Thresholds:
    corpus, real = tuning.corpus, slice(tuning.real_rows)
    flags = scores.flags.astype(np.float64)
    familiarity = scores.familiarity[: tuning.dev_rows]
    true_chances = [scores.slots[row, end] for row, ends in enumerate(corpus.ends[real]) for end in ends]
    thresholds = Thresholds(
        flag_level=corpus.flag_level,
        can_stop=can_stop,
        flag=_flag_threshold(tuning, flags),
        further_paths=[0.5] * len(can_stop),
        review=NEVER,
        disagree=min(float(np.quantile(true_chances, TRUE_CODES_DOUBTED)), 0.1),
        unusual=min(float(np.quantile(familiarity, 0.02)), 0.7 * float(np.median(familiarity))),
        unfamiliar=min(0.5 * float(np.quantile(familiarity, 0.02)), 0.3 * float(np.median(familiarity))),
        flag_quantiles=np.quantile(flags[: tuning.dev_rows], _QUANTILES).tolist(),
        interdisciplinary_quantiles=np.quantile(flags[corpus.flags], _QUANTILES).tolist()
        if corpus.flags.any()
        else [],
    )
    nodes, endings = Decoder(corpus.slots, thresholds).split(scores.slots[real])
    firsts = endings.argmax(1)
    right = np.array([first in ends for first, ends in zip(firsts, corpus.ends, strict=False)])
    eligible = (scores.familiarity[real] >= thresholds.unusual) & (scores.known_ngrams[real] >= FEW_NGRAMS)
    thresholds = replace(thresholds, review=review_threshold(endings.max(1)[eligible], right[eligible]))

    sample = slice(min(tuning.dev_rows, _MOST_ROWS))
    label_set = corpus.slots.taxonomy.label_set
    true_sets = [label_set(ends) for ends in corpus.ends[sample]]

    def f1(candidate: Thresholds) -> float:
        paths = Decoder(corpus.slots, candidate).paths(nodes[sample], endings[sample], scores.flags[sample])
        sets = list(zip(map(label_set, paths), true_sets, strict=True))
        return (
            2
            * sum(len(found & true) for found, true in sets)
            / sum(len(found) + len(true) for found, true in sets)
        )

    for level in reversed(range(len(can_stop))):
        now = thresholds.further_paths
        options = [
            replace(thresholds, further_paths=[*now[:level], at, *now[level + 1 :]]) for at in _FURTHER_PATHS
        ]
        thresholds = max(options, key=f1)  # of equals, the strictest
    return thresholds


def _flag_threshold(tuning: Tuning, flags: NDArray[np.float64]) -> float:
    threshold = best_f1_threshold(flags, tuning.corpus.flags, tuning.weights)
    # Mixtures may choose it, but not so as to flag more real proposals than they were assumed to stand for.
    assumed = float(tuning.weights[tuning.real_rows :].sum() / tuning.weights.sum())
    return max(threshold, float(np.quantile(flags[: tuning.dev_rows], 1 - assumed))) if assumed else threshold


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
