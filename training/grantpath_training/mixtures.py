"""The rows that calibration and thresholds are fitted on: dev, and what dev lacks."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grantpath.features.tokens import Texts
from grantpath_training.corpus import Corpus, drop_fields
from grantpath_training.settings import Settings

_SENTENCE = re.compile(r".+?(?:[。！？；;!?]|\.(?![\d.A-Za-z])|$)", re.DOTALL)
_FEWEST_REAL = 10  # interdisciplinary dev rows


class Tuning(NamedTuple):
    corpus: Corpus  # dev's own rows come first
    weights: NDArray[np.float32]
    dev_rows: int
    real_rows: int  # dev, and then copies that lack fields; any mixtures follow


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


def tuning_rows(dev: Corpus, settings: Settings) -> Tuning:
    rng = np.random.default_rng([settings.seed, 3])
    several_fields = [row for row, texts in enumerate(dev.texts) if sum(map(bool, texts)) > 1]
    partial = dev.take(row for row in several_fields if rng.random() < settings.field_dropout / 2)
    texts = dev.texts + [drop_fields(own, rng) for own in partial.texts]
    mixed = mixtures_of(dev, min(max(len(dev), 100), 1000) if dev.flags.sum() < _FEWEST_REAL else 0, rng)
    share = settings.assumed_interdisciplinary_share
    weights = [1.0] * len(texts) + [len(texts) * share / (1 - share) / max(len(mixed), 1)] * len(mixed)
    corpus = dev.like(texts + mixed.texts, dev.ends + partial.ends + mixed.ends)
    return Tuning(corpus, np.array(weights, np.float32), len(dev), len(texts))
