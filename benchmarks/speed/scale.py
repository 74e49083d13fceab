"""The parts that time a national funder's whole year: a synthetic call on NSFC's tree, on two cores."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet

from benchmarks.speed.bench import Bench, unlabelled
from benchmarks.speed.figures import Figure, Target
from benchmarks.speed.load import serving_grantpath
from benchmarks.speed.local import infer_file
from benchmarks.speed.served import batch_rate, infer_rate
from benchmarks.speed.synthetic import write_call
from benchmarks.speed.training import train
from grantpath.files.taxonomies import read_taxonomy

# The size of the TIPIN paper's call.
SIZES = {"tenth": 28_068, "full": 280_683}
_TENTH_TIME, _TENTH_MEMORY = "`train` on a tenth", "Peak memory of `train` on a tenth"


def train_tenth(bench: Bench) -> Iterator[Figure]:
    cost = train(bench, "call-tenth", _call(bench, "tenth"), _tree(bench))
    yield Figure(_TENTH_TIME, cost.seconds, "s")
    yield Figure(_TENTH_MEMORY, cost.megabytes, "MB")


def train_full(bench: Bench) -> Iterator[Figure]:
    cost = train(bench, "call-full", _call(bench, "full"), _tree(bench))
    yield Figure("`train` on the call", cost.seconds, "s", [Target(most=1800), Target(_TENTH_TIME, most=10)])
    yield Figure("Its peak memory", cost.megabytes, "MB", [Target(most=8000), Target(_TENTH_MEMORY, most=10)])


def infer(bench: Bench) -> Iterator[Figure]:
    """One model labels both files, so that only the file's size differs."""
    bundle = _bundle(bench)
    tenth, full = (infer_file(bench, bundle, _call(bench, size), cores=2) for size in SIZES)
    time, memory = "`infer` on a tenth", "Peak memory of `infer` on a tenth"
    yield Figure(time, tenth.seconds, "s")
    yield Figure(memory, tenth.megabytes, "MB")
    name = f"`infer` on the call, with `{bundle.name}`"
    yield Figure(name, full.seconds, "s", [Target(most=180), Target(time, most=10)])
    # Memory must not grow with the file; the margin is for the allocator.
    yield Figure("Its peak memory", full.megabytes, "MB", [Target(memory, most=1.2)])


def large_tree(bench: Bench) -> Iterator[Figure]:
    """Each model gets text of its own kind, since an answer to unfamiliar text is empty, and cheap."""
    bundle, papers = _bundle(bench), unlabelled(bench.rows("csl"))
    call = unlabelled(next(pyarrow.parquet.ParquetFile(_call(bench, "tenth")).iter_batches(2000)).to_pylist())
    shortened = [
        proposal | {"abstract": proposal["abstract"][: len(paper["abstract"] or "")]}
        for proposal, paper in zip(call, papers, strict=False)
    ]
    starter = "`/infer` with the starter"
    with serving_grantpath(bench, "csl") as server:
        yield Figure(starter, infer_rate(server, papers), "requests/s")
    with serving_grantpath(bench, bundle) as server:
        name = f"`/infer` with `{bundle.name}`, abstracts as long as the starter's"
        yield Figure(name, infer_rate(server, shortened), "requests/s", [Target(starter, least=0.5)])
        yield Figure("`/infer`, whole proposals", infer_rate(server, call), "requests/s", [Target(starter)])
        yield Figure("`/infer/batch`, whole proposals", batch_rate(server, call), "proposals/s")
        yield Figure("From start to ready", server.seconds_to_ready, "s")
        yield Figure("Resident memory after that load", server.megabytes, "MB")


def _tree(bench: Bench) -> str:
    """Thousands of codes are slow to train however few the rows, so a trial takes a small tree."""
    return "csl" if bench.trial else "nsfc-tree"


def _call(bench: Bench, size: str) -> Path:
    rows = bench.size(SIZES[size])
    path = bench.path("inputs", f"call-{rows}.parquet")
    if not path.exists():
        draft = path.with_suffix(".part")
        write_call(read_taxonomy(bench.data / _tree(bench) / "taxonomy.csv"), rows, draft)
        draft.rename(path)
    return path


def _bundle(bench: Bench) -> Path:
    """The model of the full call, or failing that of the tenth. The figures name the one used."""
    for size in ("full", "tenth"):
        if (bundle := bench.path("bundles", f"call-{size}")).is_dir():
            return bundle
    raise SystemExit("run the part train-full or train-tenth first")
