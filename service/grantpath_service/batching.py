"""Feeds the model. Whatever is waiting when it falls free is the next batch, so idleness adds no delay.

Single proposals and bulk requests wait in two lanes. Each is bounded by itself and gets half of the model's
time while both are busy, so that neither can shut the other out.
"""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

from grantpath import Predictor
from grantpath_service.lanes import Batch, Job, Lane, Result
from grantpath_service.pace import Pace, work_of
from grantpath_service.problems import overloaded
from grantpath_service.running import run_here, run_in

__all__ = ["Batcher", "Result"]

MOST_PROPOSALS = 1024  # in one batch
BATCH_SECONDS = 0.05  # batches are sized to take this long, which is what a newcomer waits at most
INLINE_SECONDS = 0.01  # handing a shorter batch to the thread would cost more than it frees the loop
_FLOODED_ROWS = 16  # to which a slow model's batch may grow in a flood
_TURNS_TO_SUBMIT = 2  # of the loop, from a readable socket to its proposal in the queue


class Batcher:
    """All of its state belongs to the event loop; the thread only runs the model."""

    def __init__(self, max_queue: int, max_wait: float) -> None:
        self._max_queue = max_queue
        self._max_wait = max_wait
        self._singles, self._bulk = Lane(patience=2 * max_wait), Lane(patience=2 * max_wait)
        self._singles_lead = 0.0  # the seconds that they have had more than bulk, while both were busy
        self._paces: WeakKeyDictionary[Predictor, Pace] = WeakKeyDictionary()
        self._thread = ThreadPoolExecutor(1, "model")
        self._runner: asyncio.Task[None] | None = None

    def measure(self, predictor: Predictor) -> None:
        """Once for each model, before its first request, and in the thread that loaded it."""
        self._paces[predictor] = Pace(predictor)

    def require_room(self, *, bulk: bool) -> None:
        own, other = (self._bulk, self._singles) if bulk else (self._singles, self._bulk)
        wait = own.backlog_seconds() * (2 if other else 1)
        if own.held >= self._max_queue or wait > self._max_wait:
            raise overloaded()

    def submit(self, predictor: Predictor, items: Sequence[Any]) -> asyncio.Future[list[Result]]:
        """Queue at least one item. Once the future is cancelled, what is left of them is skipped."""
        bulk = len(items) > 1
        self.require_room(bulk=bulk)
        loop = asyncio.get_running_loop()
        works = [work_of(item) for item in items]
        job = Job(
            predictor, self._paces[predictor], items, works, loop.create_future(), arrived=perf_counter()
        )
        (self._bulk if bulk else self._singles).add(job)
        if not self._runner or self._runner.done():
            self._runner = loop.create_task(self._run())
        return job.answered

    async def _run(self) -> None:
        most_seconds = BATCH_SECONDS
        while self._singles or self._bulk:
            started = perf_counter()
            if not (self._singles and self._bulk):
                self._singles_lead = 0
            singles_turn = bool(self._singles) and self._singles_lead <= 0
            batch = (self._singles if singles_turn else self._bulk).take(most_seconds, MOST_PROPOSALS)
            if not batch.items:
                continue
            seconds = await self._answer(batch)
            self._singles_lead += seconds if singles_turn else -seconds
            if singles_turn and len(batch.items) > 1:
                await self._gather_singles()
            most_seconds = _batch_seconds(batch.jobs[0].pace, idle=perf_counter() - started - seconds)

    async def _gather_singles(self) -> None:
        """Under load, lets the loop read what has already come: a run costs as much as several proposals."""
        while (backlog := self._singles.backlog_seconds()) < INLINE_SECONDS:
            for _ in range(_TURNS_TO_SUBMIT):
                await asyncio.sleep(0)
            if self._singles.backlog_seconds() <= backlog:
                return

    async def _answer(self, batch: Batch) -> float:
        """Gives the seconds that it took. The loop gets a turn for each batch, so probes are answered."""
        predictor, pace = batch.jobs[0].predictor, batch.jobs[0].pace
        inline = predictor.device == "cpu" and batch.expected_seconds <= INLINE_SECONDS
        if inline:
            run = run_here(predictor, batch.items)
        else:
            run = await run_in(self._thread, predictor, batch.items)
        scored = [isinstance(result, dict) and "paths" in result for result in run.results]
        pace.record(list(compress(batch.works, scored)), run.seconds)
        _deliver(batch.jobs, run.results)
        if inline:
            await asyncio.sleep(0)
        return run.seconds


def _batch_seconds(pace: Pace, idle: float) -> float:
    """A flood of refusals keeps the model waiting for the loop. A slow one then works as long as it waited.

    A quick one does not: its many answers would lengthen the loop's turns, and probes would wait.
    """
    return max(BATCH_SECONDS, min(idle, _FLOODED_ROWS * pace.row_seconds))


def _deliver(jobs: list[Job], results: Sequence[Result | Exception]) -> None:
    for job, result in zip(jobs, results, strict=True):
        if job.answered.done():
            continue
        if isinstance(result, Exception):
            job.answered.set_exception(result)
        else:
            job.results.append(result)
            if len(job.results) == len(job.items):
                job.answered.set_result(job.results)
