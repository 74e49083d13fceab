"""Text to probabilities: features, then the graph."""

from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grantpath.bundle import Bundle
from grantpath.features.lexicon import Lexicon
from grantpath.features.tokens import Featurizer, Texts, regroup
from grantpath.runtime import Runtime, usable_cores
from grantpath.slots import Slots

# Rows × their longest text, in characters. On a CPU a run should stay within the cache.
_RUN_CHARACTERS = {"cpu": 16_000, "cuda": 200_000}
_RUN_ROWS = 128


class Scores(NamedTuple):
    slots: NDArray[np.float32]  # [proposals, slots]
    flags: NDArray[np.float32]
    familiarity: NDArray[np.float64]
    known_tokens: NDArray[np.float64]  # about how many Chinese characters or English words the model knows


def like_lengths(
    proposals: Sequence[Texts], characters: int, most_rows: int = _RUN_ROWS
) -> Iterator[list[int]]:
    """The rows in groups of like length, so that little of a run is padding."""
    lengths = [sum(map(len, texts)) for texts in proposals]
    group: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) == most_rows or (len(group) + 1) * lengths[row] > characters):
            yield group
            group = []
        group.append(row)
    if group:
        yield group


class Scorer:
    def __init__(self, bundle: Bundle, device: str, threads: int | None) -> None:
        self.slots = Slots(bundle.taxonomy)
        self.lexicon = Lexicon.load(bundle.files)
        self._featurizer = _own_featurizer(bundle)
        self._read_as: list[int] = bundle.json("inputs.json")["read_fields_as"]
        # The n-gram graph is so small that a second thread costs more than it saves.
        threads = (threads or usable_cores()) if self._featurizer else 1
        self.runtime = Runtime(
            bundle, device, threads, (self._featurizer or self.lexicon)([["研究 research"] * 4])
        )

    def __call__(self, proposals: Sequence[Texts], timings: dict[str, float] | None = None) -> Scores:
        count = len(proposals)
        scores = Scores(
            np.empty((count, len(self.slots)), np.float32),
            np.empty(count, np.float32),
            np.empty(count),
            np.empty(count),
        )
        started, in_model = perf_counter(), 0.0
        # int8 scales come from all of a run's activations, so there each proposal runs alone, unpadded.
        most_rows = 1 if self.runtime.is_quantized else _RUN_ROWS
        for rows in like_lengths(proposals, _RUN_CHARACTERS[self.runtime.device], most_rows):
            texts = [regroup(proposals[row], self._read_as) for row in rows]
            bags = self.lexicon.read(texts)
            tokens = self._featurizer(texts) if self._featurizer else bags.padded()
            before = perf_counter()
            scores.slots[rows], scores.flags[rows] = self.runtime(tokens)
            in_model += perf_counter() - before
            scores.familiarity[rows] = bags.familiarity
            scores.known_tokens[rows] = bags.sizes / 2.6
        if timings is not None:
            timings.update(features=perf_counter() - started - in_model, model=in_model)
        return scores


def _own_featurizer(bundle: Bundle) -> Featurizer | None:
    """None for `fast`, whose input is the lexicon's n-grams. The others' libraries load only if needed."""
    if "words.json" in bundle.files:
        from grantpath.features.words import WordFeaturizer

        return WordFeaturizer.load(bundle.files)
    if "subwords.json" in bundle.files:
        from grantpath.features.subwords import SubwordFeaturizer

        return SubwordFeaturizer.load(bundle.files)
    return None
