"""Runs one batch through the model, and says how long the model took."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Executor
from time import perf_counter, thread_time
from typing import Any, NamedTuple

from grantpath import Predictor
from grantpath_service import metrics
from grantpath_service.lanes import Result


class Run(NamedTuple):
    results: Sequence[Result | Exception]
    seconds: float  # by the wall's clock, since the thread's own misses its helpers and a GPU
    least_seconds: float  # those in which the thread or the GPU was certainly at work


def run_here(predictor: Predictor, items: list[Any]) -> Run:
    timings: dict[str, float] = {}
    started, cpu_started = perf_counter(), thread_time()
    results = _predict(predictor, items, timings)
    on_gpu = 0 if predictor.device == "cpu" else timings.get("model", 0)
    return Run(results, perf_counter() - started, max(thread_time() - cpu_started, on_gpu))


async def run_in(thread: Executor, predictor: Predictor, items: list[Any]) -> Run:
    """Leaves out the wait for a busy loop's GIL, which would shrink batches just when they must be large."""
    loop_started = thread_time()
    run = await asyncio.get_running_loop().run_in_executor(thread, run_here, predictor, items)
    loop_seconds = thread_time() - loop_started
    return run._replace(seconds=max(run.seconds - loop_seconds, run.least_seconds))


def _predict(
    predictor: Predictor, items: list[Any], timings: dict[str, float]
) -> Sequence[Result | Exception]:
    try:
        results = predictor.predict_many(items, timings)
        metrics.count_batch(results, timings, predictor.flag_level)
    except Exception as error:
        # One by one, so that a fault fails only the request that causes it.
        return [_predict(predictor, [item], {})[0] for item in items] if len(items) > 1 else [error]
    return results
