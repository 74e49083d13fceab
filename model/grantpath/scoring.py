"""Text to probabilities: features, then the graph."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grantpath.bundle import INPUTS, Bundle
from grantpath.encoders.base import Encoder, Reading, load_encoder
from grantpath.features.tokens import Texts, Tokens, regroup
from grantpath.gpu_runs import GpuRuns, Outputs
from grantpath.runtime import Runtime, usable_cores
from grantpath.slots import Slots

# Rows × their longest text. In UTF-8 a byte is about as much work in Chinese as in English. On a CPU a run
# should stay within the cache; for a GPU this only keeps lengths alike, and GpuRuns sizes the runs.
_RUN_BYTES = {"cpu": 40_000, "cuda": 600_000}
_RUN_ROWS = 128
_SAMPLE = ["研究 research "] * 4


class Scores(NamedTuple):
    slots: NDArray[np.float32]  # [proposals, slots]
    flags: NDArray[np.float32]
    familiarity: NDArray[np.float64]
    known_tokens: NDArray[np.float64]  # about how many Chinese characters or English words the model knows

    def first(self, rows: int) -> "Scores":
        return Scores(self.slots[:rows], self.flags[:rows], self.familiarity[:rows], self.known_tokens[:rows])


def like_lengths(
    proposals: Sequence[Texts], most_bytes: int = _RUN_BYTES["cpu"], most_rows: int = _RUN_ROWS
) -> Iterator[list[int]]:
    """The rows in groups of like length, so that little of a run is padding."""
    lengths = [len("".join(texts).encode(errors="replace")) for texts in proposals]
    group: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) == most_rows or (len(group) + 1) * lengths[row] > most_bytes):
            yield group
            group = []
        group.append(row)
    if group:
        yield group


class Scorer:
    def __init__(self, bundle: Bundle, device: str, threads: int | None) -> None:
        self.slots = Slots(bundle.taxonomy)
        self.encoders = [load_encoder(name, bundle.files) for name in bundle.layout.encoders]
        self._read_as: list[int] = bundle.json(INPUTS)["read_fields_as"]
        gains_from_threads = any(encoder.gains_from_threads for encoder in self.encoders)
        threads = threads or usable_cores()
        sample = [own.tokens for own in self._read([_SAMPLE])]
        self.runtime = Runtime(
            bundle, device, threads if gains_from_threads else 1, _inputs(self.encoders, sample)
        )
        # A graph on one core leaves room for a second run beside it. More would wait for the GIL.
        self._overlaps_runs = threads > 1 and not gains_from_threads and self.runtime.device == "cpu"
        # It must not refer to this Scorer: in a cycle, a replaced model would keep its memory.
        self._run: Callable[[Sequence[Tokens]], Outputs] = partial(_run_graph, self.runtime, self.encoders)
        if self.runtime.device == "cuda":
            self.shape_runs_for_a_gpu()

    def shape_runs_for_a_gpu(self) -> None:
        """The largest run comes first, so that its memory is taken before any caller waits for it."""
        self._run = GpuRuns(self.encoders, self._run)
        for repeats, rows in ((256, _RUN_ROWS), *((2**power, 1) for power in range(9))):
            readings = self._read([[text * repeats for text in _SAMPLE]])
            self._run([own.tokens.take(np.zeros(rows, np.int64)) for own in readings])

    def __call__(self, proposals: Sequence[Texts], timings: dict[str, float] | None = None) -> Scores:
        count = len(proposals)
        scores = Scores(
            np.empty((count, len(self.slots)), np.float32),
            np.empty(count, np.float32),
            np.empty(count),
            np.empty(count),
        )

        def score(rows: list[int]) -> tuple[float, float]:
            started = perf_counter()
            readings = self._read([proposals[row] for row in rows])
            # A text is known as far as any encoder knows it.
            scores.familiarity[rows] = reduce(np.maximum, [own.familiarity for own in readings])
            scores.known_tokens[rows] = reduce(np.maximum, [own.known_tokens for own in readings])
            read = perf_counter()
            scores.slots[rows], scores.flags[rows] = self._run([own.tokens for own in readings])
            return read - started, perf_counter() - read

        most_rows = _RUN_ROWS if self.runtime.graph.takes_batches else 1
        runs = list(like_lengths(proposals, _RUN_BYTES[self.runtime.device], most_rows))
        if self._overlaps_runs and len(runs) > 2:
            with ThreadPoolExecutor(2) as pool:
                seconds = list(pool.map(score, runs))
        else:
            seconds = list(map(score, runs))
        if timings is not None:
            timings.update(features=sum(own[0] for own in seconds), model=sum(own[1] for own in seconds))
        return scores

    def outputs(self, texts: Texts, names: Sequence[str]) -> list[NDArray[Any]]:
        """Further outputs of the graph for one proposal, each of whose fields is read where it stands."""
        return self.runtime(
            _inputs(self.encoders, [own.read([texts]).tokens for own in self.encoders]), names
        )

    def _read(self, proposals: Sequence[Texts]) -> list[Reading]:
        regrouped = [regroup(texts, self._read_as) for texts in proposals]
        return [encoder.read(regrouped) for encoder in self.encoders]


def _run_graph(runtime: Runtime, encoders: Sequence[Encoder], batch: Sequence[Tokens]) -> Outputs:
    return runtime(_inputs(encoders, batch))


def _inputs(encoders: Sequence[Encoder], batch: Sequence[Tokens]) -> dict[str, NDArray[Any]]:
    inputs = {}
    for encoder, tokens in zip(encoders, batch, strict=True):
        inputs.update(tokens.named(encoder.name))
    return inputs
