"""Cuts a batch into runs that suit a GPU: of few shapes, since each new one is slow, and of bounded size."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grantpath.encoders.base import Encoder
from grantpath.features.tokens import Tokens

Outputs = list[NDArray[Any]]

_FEWEST_TOKENS = 32
_OUT_OF_MEMORY = re.compile("failed to allocate|out of memory|alloc_failed", re.IGNORECASE)


class GpuRuns:
    """Rows and tokens are padded to powers of two. A batch has one Tokens for each encoder."""

    def __init__(self, encoders: Sequence[Encoder], run: Callable[[Sequence[Tokens]], Outputs]) -> None:
        self._encoders, self._run = encoders, run

    def __call__(self, batch: Sequence[Tokens]) -> Outputs:
        batch = [_lengthened(own, encoder) for own, encoder in zip(batch, self._encoders, strict=True)]
        fitting = min(
            encoder.tokens_in_a_gpu_run // own.ids.shape[1]
            for own, encoder in zip(batch, self._encoders, strict=True)
        )
        return self._in_runs(batch, _power_of_two(max(fitting, 1) + 1) // 2)

    def _in_runs(self, batch: Sequence[Tokens], rows: int) -> Outputs:
        starts = range(0, len(batch[0].ids), rows)
        runs = [self._padded([own.take(slice(start, start + rows)) for own in batch]) for start in starts]
        return [np.concatenate(parts) for parts in zip(*runs, strict=True)]

    def _padded(self, batch: Sequence[Tokens]) -> Outputs:
        count = len(batch[0].ids)
        rows = np.arange(_power_of_two(count)) % count
        try:
            return [output[:count] for output in self._run([own.take(rows) for own in batch])]
        except Exception as error:  # ONNX Runtime's errors share no base class
            if count == 1 or not _OUT_OF_MEMORY.search(str(error)):
                raise
        return self._in_runs(batch, len(rows) // 2)


def _lengthened(tokens: Tokens, encoder: Encoder) -> Tokens:
    length = tokens.ids.shape[1]
    wanted = max(_power_of_two(length), _FEWEST_TOKENS)
    extra = min(wanted, encoder.most_tokens or wanted) - length
    return Tokens._make(np.pad(part, ((0, 0), (0, extra))) for part in tokens)


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
