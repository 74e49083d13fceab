"""The queue between the event loop and the model's thread.

Whatever is waiting when the model falls free is the next batch, so an idle service adds no delay. Requests
share the model by self-clocked fair queueing: each proposal is due when its request has had its share of the
work. A short request therefore overtakes a long one, and the long one still advances.
"""

import asyncio
import heapq
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from time import perf_counter, thread_time
from typing import Any

from grantpath import Predictor, Proposal
from grantpath.answers import Answer
from grantpath.problems import Failure
from grantpath_service import metrics
from grantpath_service.problems import overloaded

Result = Answer | Failure

MOST_PROPOSALS = 256  # in one batch
BATCH_SECONDS = 0.05  # batches are sized to take this long, which is what a newcomer waits at most
_PROPOSAL_WORK = 200  # work is counted in characters; this is that of a proposal without any
_EXPLAIN_FACTOR = 5


@dataclass(slots=True)
class _Job:
    predictor: Predictor  # kept, so that one model answers the whole request even across a reload
    items: Sequence[Any]
    answered: asyncio.Future[list[Result]]
    arrived: float = field(default_factory=perf_counter)
    taken: int = 0
    results: list[Result] = field(default_factory=list)


class Batcher:
    """All of its state belongs to the event loop; the thread only runs the model."""

    def __init__(self, max_queue: int) -> None:
        self._max_queue = max_queue
        # Proposals of single and of bulk requests are bounded apart, so bulk cannot shut out the rest.
        self._held = {False: 0, True: 0}
        self._due: list[tuple[int, int, int, _Job]] = []  # a heap of (when, tie-break, work, job)
        self._clock = 0
        self._order = count()
        self._batch_work = 0.0
        self._thread = ThreadPoolExecutor(1, "model")
        self._runner: asyncio.Task[None] | None = None

    def require_room(self, *, bulk: bool) -> None:
        if self._held[bulk] >= self._max_queue:
            raise overloaded()

    def submit(self, predictor: Predictor, items: Sequence[Any]) -> asyncio.Future[list[Result]]:
        """Queue at least one item. Once the future is cancelled, what is left of them is skipped."""
        bulk = len(items) > 1
        self.require_room(bulk=bulk)
        loop = asyncio.get_running_loop()
        job = _Job(predictor, items, loop.create_future())
        self._hold(bulk, len(items))
        job.answered.add_done_callback(lambda _: self._hold(bulk, -len(items)))
        self._schedule(job)
        if not self._runner or self._runner.done():
            self._runner = loop.create_task(self._run())
        return job.answered

    def _hold(self, bulk: bool, proposals: int) -> None:
        self._held[bulk] += proposals
        metrics.QUEUE_DEPTH.inc(proposals)

    def _schedule(self, job: _Job) -> None:
        work = _work(job.items[job.taken])
        heapq.heappush(self._due, (self._clock + work, next(self._order), work, job))

    async def _run(self) -> None:
        """One batch for each turn of the loop at most: in a flood, probes and refusals come first."""
        loop = asyncio.get_running_loop()
        while self._due:
            jobs, items, work = self._next_batch()
            if jobs:
                results, seconds = await loop.run_in_executor(self._thread, _timed, jobs[0].predictor, items)
                # From the last batch's pace, which differs a thousandfold between recipes and devices.
                self._batch_work = work * BATCH_SECONDS / max(seconds, 1e-4)
                _deliver(jobs, results)

    def _next_batch(self) -> tuple[list[_Job], list[Any], int]:
        """The items that are due first, the job of each, and their work."""
        jobs: list[_Job] = []
        items: list[Any] = []
        total = 0
        while self._due and len(items) < MOST_PROPOSALS:
            when, _, work, job = self._due[0]
            if job.answered.done():
                heapq.heappop(self._due)
                continue
            if jobs and (total + work > self._batch_work or job.predictor is not jobs[0].predictor):
                break
            heapq.heappop(self._due)
            self._clock = when
            if not job.taken:
                metrics.stage("queue").observe(perf_counter() - job.arrived)
            jobs.append(job)
            items.append(job.items[job.taken])
            total += work
            job.taken += 1
            if job.taken < len(job.items):
                self._schedule(job)
        return jobs, items, total


def _timed(predictor: Predictor, items: list[Any]) -> tuple[Sequence[Result | Exception], float]:
    """By the thread's own clock: by the wall's, a busy loop would shrink batches when they must be large."""
    started = thread_time()
    return _predict(predictor, items), thread_time() - started


def _predict(predictor: Predictor, items: list[Any]) -> Sequence[Result | Exception]:
    timings: dict[str, float] = {}
    try:
        results = predictor.predict_many(items, timings)
        metrics.count_batch(results, timings, predictor.flag_level)
    except Exception as error:
        # One by one, so that a fault fails only the request that causes it.
        return [_predict(predictor, [item])[0] for item in items] if len(items) > 1 else [error]
    return results


def _deliver(jobs: list[_Job], results: Sequence[Result | Exception]) -> None:
    for job, result in zip(jobs, results, strict=True):
        if job.answered.done():
            continue
        if isinstance(result, Exception):
            job.answered.set_exception(result)
        else:
            job.results.append(result)
            if len(job.results) == len(job.items):
                job.answered.set_result(job.results)


def _work(item: Any) -> int:
    """An estimate for an item that has not been checked yet."""
    fields = vars(item) if isinstance(item, Proposal) else item
    if not isinstance(fields, dict):
        return _PROPOSAL_WORK
    work = _PROPOSAL_WORK + sum([len(value) for value in fields.values() if isinstance(value, str)])
    return work * _EXPLAIN_FACTOR if fields.get("explain") is True else work
