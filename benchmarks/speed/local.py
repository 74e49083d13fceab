"""The parts that time the command line and the Python API."""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.speed.bench import GRANTPATH, Bench, Cost, Row, declaring, unlabelled
from benchmarks.speed.figures import Figure
from benchmarks.speed.inputs import write_proposals
from benchmarks.speed.served import ECHO, echo
from grantpath.proposals import MAX_FIELD_CHARACTERS

_STARTERS = {"csl": "Chinese", "nsf": "English"}
# Each format that is read, with the one that is written.
_FORMATS = [
    ("csv", "jsonl"),
    ("gbk.csv", "csv"),
    ("tsv", "tsv"),
    ("xlsx", "xlsx"),
    ("json", "json"),
    ("parquet", "parquet"),
]


def infer_file(bench: Bench, model: str | Path, file: Path, suffix: str = "jsonl", cores: int = 1) -> Cost:
    """`grantpath infer` exits with 1 on any bad row, so a run that is timed has answered them all."""
    output = bench.path("inputs", f"answers.{suffix}")
    command = [GRANTPATH, "infer", file, "--model", model, "--device", "cpu", "-o", output]
    cost = bench.run("infer", command, cores)
    output.unlink()
    return cost


def files(bench: Bench) -> Iterator[Figure]:
    """Whole commands, start-up included."""

    def infer(model: str, rows: list[Row], read: str, written: str, cores: int = 1) -> Figure:
        file = write_proposals(rows, bench.path("inputs", f"{model}.{read}"))
        name = f"`infer`, {len(rows):,} {_STARTERS[model]} rows, {read} to {written}"
        name += ", two cores" if cores == 2 else ""
        seconds = infer_file(bench, model, file, written, cores).seconds
        return Figure(name, len(rows) / seconds, "proposals/s", [ECHO])

    yield echo(bench)
    for cores in (1, 2):
        yield infer("csl", unlabelled(bench.rows("csl", repeated_to=40_000)), "jsonl", "jsonl", cores)
    rows = declaring(bench.rows("csl", repeated_to=8000))
    for read, written in _FORMATS:
        yield infer("csl", rows, read, written)
    for cores in (1, 2):
        yield infer("nsf", unlabelled(bench.rows("nsf", "test")), "parquet", "jsonl", cores)
    for model, language in _STARTERS.items():
        rows = bench.rows(model, "test", repeated_to=1200)
        file = write_proposals(rows, bench.path("inputs", f"{model}-labelled.parquet"))
        command = [GRANTPATH, "evaluate", file, "--model", model, "--device", "cpu"]
        name, report = f"`evaluate`, {len(rows):,} {language} rows", ["--report", file.with_suffix(".html")]
        yield Figure(name, bench.run("evaluate", command).seconds, "s")
        yield Figure(f"{name}, `--report`", bench.run("evaluate", command + report).seconds, "s")


def python(bench: Bench) -> Iterator[Figure]:
    for model, language in _STARTERS.items():
        rows, alone = bench.rows(model, "test"), f"{language}, one at a time"
        yield Figure(alone, 1000 * _api(bench, model, unlabelled(rows)).seconds, "ms")
        explained = _api(bench, model, unlabelled(rows, explain=True))
        yield Figure(f"{alone}, `explain`", 1000 * explained.seconds, "ms", [alone])
        batched = _api(bench, model, unlabelled(rows), batch=256)
        yield Figure(f"{language}, 256 at a time", 1 / batched.seconds, "proposals/s")


def lengths(bench: Bench) -> Iterator[Figure]:
    """An abstract at a tenth of the field limit and at the limit, made of one discipline's real ones."""
    sizes = MAX_FIELD_CHARACTERS // 10, MAX_FIELD_CHARACTERS
    for (model, language), explain in product(_STARTERS.items(), (False, True)):
        rows = bench.rows(model, "train")
        [(code, _)] = Counter(row["codes"][0] for row in rows).most_common(1)
        text = " ".join(row["abstract"] or "" for row in rows if row["codes"][0] == code)
        short, long = (_api(bench, model, _cut(text, size, explain)) for size in sizes)
        tenth, limit = (f"{language}, {size:,} characters{', `explain`' * explain}" for size in sizes)
        yield Figure(tenth, 1000 * short.seconds, "ms")
        yield Figure(limit, 1000 * long.seconds, "ms", [tenth])
        yield Figure(f"{tenth}: peak memory", short.megabytes, "MB")
        yield Figure(f"{limit}: peak memory", long.megabytes, "MB", [f"{tenth}: peak memory"])


def _cut(text: str, size: int, explain: bool) -> list[Row]:
    text *= 1 + size // len(text)  # there may be too few abstracts
    starts = range(0, len(text) - size + 1, size)[:20]
    return [{"abstract": text[start : start + size], "explain": explain} for start in starts]


def _api(bench: Bench, model: str, proposals: list[Row], batch: int = 1) -> Cost:
    """The seconds for each proposal, in a process of its own so that its memory is known."""
    file = write_proposals(proposals, bench.path("inputs", "api.json"))
    cost = bench.run("api", [sys.executable, "-m", "benchmarks.speed.api", model, file, str(batch)])
    return cost._replace(seconds=float(bench.path("logs", "api.out").read_text()))
