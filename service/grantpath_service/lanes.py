"""A queue of requests, from which batches are taken one proposal at a time.

A proposal is due once as much other work has been taken as it is itself. A short request therefore overtakes
a long one, and the long one waits no longer than it takes.
"""

import asyncio
import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from time import perf_counter
from typing import Any

from grantpath import Predictor
from grantpath.answers import Answer
from grantpath.problems import Failure
from grantpath_service import metrics
from grantpath_service.pace import Pace, Work
from grantpath_service.problems import overloaded

Result = Answer | Failure


@dataclass(slots=True)
class Job:
    predictor: Predictor  # kept, so that one model answers the whole request even across a reload
    pace: Pace
    items: Sequence[Any]
    works: list[Work]
    answered: asyncio.Future[list[Result]]
    arrived: float
    taken: int = 0
    results: list[Result] = field(default_factory=list)


@dataclass(slots=True)
class Batch:
    """Items for one model, each with its job and its work."""

    jobs: list[Job] = field(default_factory=list)
    items: list[Any] = field(default_factory=list)
    works: list[Work] = field(default_factory=list)
    expected_seconds: float = 0


class Lane:
    def __init__(self, patience: float) -> None:
        self.held = 0  # the proposals of the requests that are not yet answered
        self._patience = patience
        self._waiting_rows = 0
        self._due: list[tuple[int, int, Job]] = []  # a heap of (when, tie-break, job)
        self._clock = 0  # the characters taken so far
        self._order = count()

    def __bool__(self) -> bool:
        return bool(self._due)

    def backlog_seconds(self) -> float:
        return self._waiting_rows * self._due[0][2].pace.row_seconds if self._due else 0

    def add(self, job: Job) -> None:
        self.held += len(job.items)
        self._waiting_rows += sum([work.rows for work in job.works])
        metrics.QUEUE_DEPTH.inc(len(job.items))
        job.answered.add_done_callback(lambda _: self._release(job))
        self._schedule(job)

    def take(self, most_seconds: float, most_items: int) -> Batch:
        """The items that are due first. The batch is empty only if the lane is."""
        batch, rows, characters, now = Batch(), 0, 0, perf_counter()
        while len(batch.items) < most_items and (job := self._next_job(now)):
            work = job.works[job.taken]
            rows += work.rows
            characters += work.characters
            seconds = job.pace.seconds(rows, characters)
            if batch.jobs and (seconds > most_seconds or job.predictor is not batch.jobs[0].predictor):
                break
            batch.jobs.append(job)
            batch.items.append(job.items[job.taken])
            batch.works.append(work)
            batch.expected_seconds = seconds
            self._advance(job, now)
        return batch

    def _next_job(self, now: float) -> Job | None:
        """Passes over callers who left, and refuses those whom a wrong estimate has kept waiting."""
        while self._due:
            job = self._due[0][2]
            if not job.answered.done():
                if job.taken or now - job.arrived <= self._patience:
                    return job
                job.answered.set_exception(overloaded())
            heapq.heappop(self._due)
        return None

    def _advance(self, job: Job, now: float) -> None:
        heapq.heappop(self._due)
        if not job.taken:
            metrics.stage("queue").observe(now - job.arrived)
        self._clock += job.works[job.taken].characters
        self._waiting_rows -= job.works[job.taken].rows
        job.taken += 1
        if job.taken < len(job.items):
            self._schedule(job)

    def _schedule(self, job: Job) -> None:
        heapq.heappush(self._due, (self._clock + job.works[job.taken].characters, next(self._order), job))

    def _release(self, job: Job) -> None:
        self.held -= len(job.items)
        self._waiting_rows -= sum([work.rows for work in job.works[job.taken :]])
        metrics.QUEUE_DEPTH.dec(len(job.items))
