"""The parts that time the HTTP service."""

import statistics
import sys
import time
from collections.abc import Iterator

from benchmarks.accuracy.forms import FORMS
from benchmarks.speed.annif import Annif
from benchmarks.speed.bench import GRANTPATH, Bench, Row, declaring, unlabelled
from benchmarks.speed.figures import Figure
from benchmarks.speed.inputs import write_proposals
from benchmarks.speed.load import Server, serving, serving_grantpath
from grantpath.bundle import Bundle

ECHO = "FastAPI echo"
BATCH = 64


def startup(bench: Bench) -> Iterator[Figure]:
    helps = [bench.run("help", [GRANTPATH, "--help"]).seconds for _ in range(5)]
    yield Figure("`grantpath --help`", statistics.median(helps), "s")
    for starter in ("csl", "nsf"):
        starts = []
        for _ in range(3):
            with serving_grantpath(bench, starter) as server:
                starts.append((server.seconds_to_ready, server.megabytes))
        seconds, megabytes = map(statistics.median, zip(*starts, strict=True))
        yield Figure(f"From start to ready, `{starter}`", seconds, "s")
        yield Figure(f"Resident memory when ready, `{starter}`", megabytes, "MB")


def echo(bench: Bench) -> Figure:
    command = [sys.executable, "-m", "uvicorn", "benchmarks.speed.echo:app", "--no-access-log"]
    with serving(bench, "serve-echo", command, "/openapi.json") as server:
        return Figure(ECHO, infer_rate(server, unlabelled(bench.rows("csl"))), "requests/s")


def infer_rate(server: Server, proposals: list[Row]) -> float:
    return server.load(server.posts("/infer", proposals)).per_second


def batch_rate(server: Server, proposals: list[Row]) -> float:
    starts = range(0, len(proposals) - BATCH + 1, BATCH)
    requests = server.posts("/infer/batch", [{"proposals": proposals[k : k + BATCH]} for k in starts])
    # A batch of refused proposals is a 200 too, which wrk would count.
    if any("error" in result for result in server.answer(requests[0]).json()["results"]):
        raise SystemExit("/infer/batch refuses the benchmark's proposals")
    return BATCH * server.load(requests, connections=4).per_second


def http(bench: Bench) -> Iterator[Figure]:
    """Rates are at 32 connections, and times are medians at one."""
    rows = bench.rows("csl")
    annif = Annif(bench, "csl", "zh")
    with annif.serving() as server:
        requests = annif.posts(server, rows)
        yield Figure("Annif alone", server.load(requests, connections=1).median_ms, "ms")
        yield Figure("Annif", server.load(requests).per_second, "requests/s")
    yield echo(bench)
    with serving_grantpath(bench, "csl") as server:
        plain = unlabelled(rows)
        yield Figure("`/infer`", infer_rate(server, plain), "requests/s", ["Annif", ECHO])
        yield from _alone(server, rows, "", ["Annif alone"])
        yield Figure("`/infer/batch`", batch_rate(server, plain), "proposals/s", [ECHO])
        yield Figure("Resident memory after that load", server.megabytes, "MB")
        yield from _uploads(server, declaring(bench.rows("csl", repeated_to=5000)))
    with serving_grantpath(bench, "nsf") as server:
        rows = bench.rows("nsf", "test")
        yield Figure("English: `/infer`", infer_rate(server, unlabelled(rows)), "requests/s", [ECHO])
        yield from _alone(server, rows, "English: ", [])
        yield Figure("English: `/infer/batch`", batch_rate(server, unlabelled(rows)), "proposals/s", [ECHO])


def features(bench: Bench) -> Iterator[Figure]:
    """What each option, and each untidy form of text, costs beside a plain `/infer`."""
    rows, archive = bench.rows("csl"), bench.path("archives", "csl")
    past = write_proposals(bench.rows("csl", "train"), bench.path("inputs", "past.parquet"))
    bench.run("index", [GRANTPATH, "index", past, "--device", "cpu", "--out", archive])
    variants = {
        "`declared_codes`": declaring(rows),
        "`within`": unlabelled(rows, within=["07", "08"]),
        "`explain`": unlabelled(rows, explain=True),
        "`similar`": unlabelled(rows, similar=5),
        "Titles only": unlabelled(bench.rows("csl-titles")),
    }
    for form in ("Traditional characters", "HTML from Word", "A PDF's line breaks and hyphens"):
        variants[form] = [row | {"abstract": FORMS[form](row["abstract"] or "")} for row in unlabelled(rows)]
    with serving_grantpath(bench, "csl", "--archive", archive) as server:
        yield Figure("Plain", infer_rate(server, unlabelled(rows)), "requests/s")
        for name, proposals in variants.items():
            yield Figure(name, infer_rate(server, proposals), "requests/s", ["Plain"])
    tops = [node for node in Bundle.read("csl").taxonomy.nodes if not node.parent]
    desks = write_proposals(
        [{"code": top.code, "desk": top.name} for top in tops], bench.path("inputs", "desks.csv")
    )
    with serving_grantpath(bench, "csl", "--desks", desks) as server:
        yield Figure("`--desks`", infer_rate(server, unlabelled(rows)), "requests/s", ["Plain"])


def _alone(server: Server, rows: list[Row], prefix: str, beside: list[str]) -> Iterator[Figure]:
    plain, explained = (
        server.load(server.posts("/infer", unlabelled(rows, **options)), connections=1).median_ms
        for options in ({}, {"explain": True})
    )
    name = f"{prefix}`/infer` alone"
    yield Figure(name, plain, "ms", beside)
    yield Figure(f"{name}, `explain`", explained, "ms", [name])


def _uploads(server: Server, rows: list[Row]) -> Iterator[Figure]:
    for suffix in ("csv", "xlsx"):
        file = write_proposals(rows, server.bench.path("inputs", f"upload.{suffix}"))
        request = server.client.build_request(
            "POST", f"/infer/file?format={suffix}", content=file.read_bytes()
        )
        start = time.perf_counter()
        server.answer(request)
        rate = len(rows) / (time.perf_counter() - start)
        yield Figure(f"`/infer/file`, {len(rows):,} rows, {suffix} to {suffix}", rate, "proposals/s", [ECHO])
