"""Prometheus metrics. Label values come from this code or from the bundle, never from a request."""

import collections
import os
from collections.abc import Iterable
from functools import cache
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from grantpath import Predictor
from grantpath.answers import Answer, ReviewReason, Verdict
from grantpath.problems import Failure
from grantpath_service.problems import STATUSES

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)

REQUESTS = Counter("grantpath_requests", "HTTP requests.", ["route", "status"])
ERRORS = Counter("grantpath_errors", "Failed requests, and bad proposals inside batches.", ["reason"])
REQUEST_SECONDS = Histogram("grantpath_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS)
STAGE_SECONDS = Histogram(
    "grantpath_stage_seconds", "A request's wait in the queue; a batch's stages.", ["stage"], buckets=_SECONDS
)
BATCH_SIZE = Histogram("grantpath_batch_size", "Proposals a model run.", buckets=[2**n for n in range(11)])
QUEUE_DEPTH = Gauge("grantpath_queue_depth", "Proposals not yet answered.", multiprocess_mode="livesum")
PREDICTIONS = Counter("grantpath_predictions", "Answers: IR, NIR, or unknown without a path.", ["kind"])
DISCIPLINES = Counter("grantpath_disciplines", "Answers in each top-level discipline.", ["code", "name"])
CONFIDENCE = Histogram(
    "grantpath_confidence", "The first path's probability.", buckets=[n / 10 for n in range(1, 11)]
)
REVIEWS = Counter("grantpath_reviews", "Answers marked needs_review.")
REVIEW_REASONS = Counter("grantpath_review_reasons", "Reasons given for a review.", ["reason"])
DECLARED = Counter("grantpath_declared_answers", "Answers to proposals with declared codes.")
VERDICTS = Counter("grantpath_verdicts", "Verdicts on declared codes.", ["verdict"])
DEV_IR_RATE = Gauge("grantpath_dev_ir_rate", "The model's IR rate on dev.", multiprocess_mode="livemax")
MODEL = Gauge(
    "grantpath_model_workers",
    "Workers by model and device.",
    ["model", "device"],
    multiprocess_mode="livesum",
)
RELOADS = Counter("grantpath_reloads", "Reloads, counted in each worker.", ["outcome"])

# rate() misses the first event of a series that did not start at zero.
for _counter, _values in [
    (ERRORS, tuple(STATUSES)),
    (PREDICTIONS, ("IR", "NIR", "unknown")),
    (REVIEW_REASONS, get_args(ReviewReason)),
    (VERDICTS, get_args(Verdict)),
    (RELOADS, ("loaded", "refused")),
]:
    for _value in _values:
        _counter.labels(_value)


def render() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest()
    all_workers = CollectorRegistry()
    MultiProcessCollector(all_workers)  # type: ignore[no-untyped-call]
    return generate_latest(all_workers)


@cache
def stage(name: str) -> Histogram:
    return STAGE_SECONDS.labels(name)


@cache
def _request_series(route: str, status: int) -> tuple[Counter, Histogram]:
    return REQUESTS.labels(route, status), REQUEST_SECONDS.labels(route)


def count_request(route: str, status: int, seconds: float) -> None:
    requests, durations = _request_series(route, status)
    requests.inc()
    durations.observe(seconds)


def show_model(predictor: Predictor, replaced: Predictor | None = None) -> None:
    if replaced:
        MODEL.labels(replaced.model_id, replaced.device).set(0)
    MODEL.labels(predictor.model_id, predictor.device).set(1)
    DEV_IR_RATE.set(predictor.dev_ir_rate)
    taxonomy = predictor.taxonomy
    for node in taxonomy.nodes[taxonomy.level_slices[predictor.flag_level - 1]]:
        DISCIPLINES.labels(node.code, node.name)


def count_batch(results: list[Answer | Failure], timings: dict[str, float], flag_level: int) -> None:
    BATCH_SIZE.observe(len(results))
    for name, seconds in timings.items():
        stage(name).observe(seconds)
    count_results(results, flag_level)


def count_duplicates(rows: int, for_no_other_reason: int) -> None:
    """They are marked after their answers have been counted."""
    REVIEW_REASONS.labels("duplicate").inc(rows)
    REVIEWS.inc(for_no_other_reason)


def count_results(results: Iterable[Answer | Failure], flag_level: int) -> None:
    """Tallies them first, since each change of a metric takes a lock."""
    tally: collections.Counter[tuple[Counter, tuple[str, ...]]] = collections.Counter()
    for result in results:
        if "error" in result:
            tally[ERRORS, ("invalid_input",)] += 1
            continue
        paths = result["paths"]
        tally[PREDICTIONS, ("IR" if result["interdisciplinary"] else "NIR" if paths else "unknown",)] += 1
        tally[REVIEWS, ()] += result["needs_review"]
        for reason in result["review_reasons"]:
            tally[REVIEW_REASONS, (reason,)] += 1
        if declared := result["declared"]:
            tally[DECLARED, ()] += 1
            for check in declared:
                tally[VERDICTS, (check["verdict"],)] += 1
        tops = [path["levels"][flag_level - 1] for path in paths if len(path["levels"]) >= flag_level]
        for discipline in {(top["code"], top["name"]) for top in tops}:
            tally[DISCIPLINES, discipline] += 1
        if paths:
            CONFIDENCE.observe(paths[0]["probability"])
    for (counter, labels), count in tally.items():
        (counter.labels(*labels) if labels else counter).inc(count)
