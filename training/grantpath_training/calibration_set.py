"""The rows that calibration and thresholds are fitted on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grantpath.thresholds import FEWEST_FOR_RECALL
from grantpath_training.corpus import Corpus, single_fields
from grantpath_training.recipe import TrainingSettings

_VIEWED_ROWS, _VIEW_WEIGHT = 1000, 0.4


class CalibrationSet(NamedTuple):
    dev: Corpus
    corpus: Corpus  # dev, and then some of its rows one field at a time, since any may be missing in use
    weights: NDArray[np.float32]
    has_real_flags: bool  # enough to measure the flag by
    interdisciplinary_share: float  # on dev; or else in training; or else assumed


def calibration_set(train: Corpus, dev: Corpus, settings: TrainingSettings) -> CalibrationSet:
    viewed = np.random.default_rng([settings.seed, 3]).permutation(len(dev))[:_VIEWED_ROWS]
    views = [(row, view) for row in viewed if len(own := single_fields(dev.texts[row])) > 1 for view in own]
    corpus = dev + dev.take(row for row, _ in views).with_texts([view for _, view in views])
    weights = np.array([1] * len(dev) + [_VIEW_WEIGHT] * len(views), np.float32)
    if dev.flags.sum() >= FEWEST_FOR_RECALL:
        return CalibrationSet(dev, corpus, weights, True, dev.interdisciplinary_share)
    share = (
        train.interdisciplinary_share if train.has_real_flags else settings.assumed_interdisciplinary_share
    )
    return CalibrationSet(dev, corpus, weights, False, share)
