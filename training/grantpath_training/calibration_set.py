"""The rows that calibration and thresholds are fitted on: dev, and what dev lacks."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grantpath.features.tokens import Texts
from grantpath.thresholds import FEWEST_FOR_RECALL
from grantpath_training.corpus import Corpus, single_fields
from grantpath_training.recipe import TrainingSettings

_SENTENCE = re.compile(r".+?(?:[。！？；;!?]|\.(?![\d.A-Za-z])|$)", re.DOTALL)
_VIEWED_ROWS, _VIEW_WEIGHT = 1000, 0.4


class CalibrationSet(NamedTuple):
    corpus: Corpus  # dev, then any mixtures, then single fields of both
    weights: NDArray[np.float32]
    dev_rows: int
    whole_rows: int  # dev and the mixtures
    is_real: NDArray[np.bool_]  # not from a mixture


def shuffle_together(first: Texts, second: Texts, rng: np.random.Generator) -> Texts:
    """Field by field, the sentences of both in random order: there is no seam at a fixed place."""
    fields = [
        _SENTENCE.findall(own) + _SENTENCE.findall(other) for own, other in zip(first, second, strict=True)
    ]
    return [" ".join(sentences[number] for number in rng.permutation(len(sentences))) for sentences in fields]


def mixtures_of(corpus: Corpus, count: int, rng: np.random.Generator) -> Corpus:
    """Up to `count` synthetic interdisciplinary proposals, each from two of different disciplines."""
    disciplines = corpus.disciplines
    drawn = rng.integers(len(corpus), size=(4 * count, 2)).tolist()
    pairs = [(a, b) for a, b in drawn if disciplines[a] - disciplines[b] and disciplines[b] - disciplines[a]][
        :count
    ]
    return corpus.like(
        [shuffle_together(corpus.texts[a], corpus.texts[b], rng) for a, b in pairs],
        [corpus.slots.taxonomy.deepest(corpus.ends[a] + corpus.ends[b]) for a, b in pairs],
    )


def calibration_set(dev: Corpus, settings: TrainingSettings) -> CalibrationSet:
    rng = np.random.default_rng([settings.seed, 3])
    mixed = mixtures_of(dev, min(max(len(dev), 100), 1000) if dev.flags.sum() < FEWEST_FOR_RECALL else 0, rng)
    share = settings.assumed_interdisciplinary_share
    whole = dev.like(dev.texts + mixed.texts, dev.ends + mixed.ends)
    weights = [1.0] * len(dev) + [len(dev) * share / (1 - share) / max(len(mixed), 1)] * len(mixed)
    # Any field may be missing in use, so some rows are also shown one field at a time.
    viewed = [*rng.permutation(len(dev))[:_VIEWED_ROWS], *range(len(dev), len(whole), 4)]
    views = [(row, view) for row in viewed if len(own := single_fields(whole.texts[row])) > 1 for view in own]
    weights += [_VIEW_WEIGHT * weights[row] * (1 if row < len(dev) else 4) for row, _ in views]
    sources = np.array([*range(len(whole)), *(row for row, _ in views)])
    corpus = dev.like(whole.texts + [texts for _, texts in views], [whole.ends[row] for row in sources])
    return CalibrationSet(corpus, np.array(weights, np.float32), len(dev), len(whole), sources < len(dev))
