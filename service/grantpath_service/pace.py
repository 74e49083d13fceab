"""How long a model takes, which differs a thousandfold between recipes and devices."""

from itertools import cycle, islice
from time import perf_counter
from typing import Any, NamedTuple

from grantpath import Predictor, Proposal

_DECAY = 0.75  # the weight that the earlier batches keep
_MOST_SURPRISE = 4  # one stalled batch counts as no more than this many times its estimate
_EXPLAIN_ROWS = 5
_SIMILAR_ROWS = 10
_ROW_CHARACTERS = 200  # what a proposal costs apart from its text
_SAMPLE_CHARACTERS = 400


class Work(NamedTuple):
    rows: int
    characters: int


def work_of(item: Any) -> Work:
    """An estimate for an item that has not been checked yet."""
    fields = item if isinstance(item, dict) else vars(item) if isinstance(item, Proposal) else {}
    characters = _ROW_CHARACTERS
    for value in fields.values():
        if isinstance(value, str):
            characters += len(value)
        elif isinstance(value, list):
            characters += sum([len(part) for part in value if isinstance(part, str)])
    rows = _EXPLAIN_ROWS if fields.get("explain") is True else 1
    rows += _SIMILAR_ROWS if fields.get("similar") else 0
    return Work(rows, rows * characters)


class Pace:
    """A moving average over the recent batches."""

    def __init__(self, predictor: Predictor) -> None:
        """Times one proposal, so that even the first burst meets a queue of the right length."""
        names = " ".join(predictor.taxonomy.names)
        sample = {"abstract": "".join(islice(cycle(names), _SAMPLE_CHARACTERS))}
        # The better of two, since a GPU is slow on a shape that it has not seen.
        self._seconds = min(_time(predictor, sample), _time(predictor, sample))
        self._rows, self._characters = map(float, work_of(sample))

    @property
    def row_seconds(self) -> float:
        return self._seconds / self._rows

    def seconds(self, rows: int, characters: int) -> float:
        """The longer of two estimates: some models cost by the character, and others cut each text short."""
        return self._seconds * max(rows / self._rows, characters / self._characters)

    def record(self, scored: list[Work], seconds: float) -> None:
        """Refused proposals are left out, since they never reach the model."""
        if scored:
            rows, characters = map(sum, zip(*scored, strict=True))
            seconds = min(seconds, _MOST_SURPRISE * self.seconds(rows, characters))
            self._seconds = _DECAY * self._seconds + seconds
            self._rows = _DECAY * self._rows + rows
            self._characters = _DECAY * self._characters + characters


def _time(predictor: Predictor, proposal: dict[str, str]) -> float:
    started = perf_counter()
    predictor.predict_many([proposal], {})
    return perf_counter() - started
