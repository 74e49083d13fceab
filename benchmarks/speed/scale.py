"""The parts that time a national funder's whole year: a synthetic call on NSFC's tree, on two cores."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet

from benchmarks.speed.bench import Bench, Cost, unlabelled
from benchmarks.speed.figures import Figure
from benchmarks.speed.load import serving_grantpath
from benchmarks.speed.local import infer_file
from benchmarks.speed.served import batch_rate, infer_rate
from benchmarks.speed.synthetic import write_call
from benchmarks.speed.training import train
from grantpath.files.taxonomies import read_taxonomy

# The size of the TIPIN paper's call.
SIZES = {"tenth": 28_068, "full": 280_683}


def train_call(bench: Bench) -> Iterator[Figure]:
    tenth, full = (train(bench, f"call-{size}", call(bench, size), _tree(bench)) for size in SIZES)
    yield from _growth("`train`", tenth, full)


def _growth(what: str, tenth: Cost, full: Cost) -> Iterator[Figure]:
    yield Figure(f"{what} on a tenth", tenth.seconds, "s")
    yield Figure(f"{what} on the call", full.seconds, "s", [f"{what} on a tenth"])
    yield Figure("Peak memory on a tenth", tenth.megabytes, "MB")
    yield Figure("Peak memory on the call", full.megabytes, "MB")


def infer(bench: Bench) -> Iterator[Figure]:
    """One model labels both files, so that only the file's size differs."""
    tenth, full = (infer_file(bench, model(bench), call(bench, size), cores=2) for size in SIZES)
    yield from _growth("`infer`", tenth, full)


def large_tree(bench: Bench) -> Iterator[Figure]:
    """Each model gets text of its own kind, since an answer to unfamiliar text is empty, and cheap."""
    bundle, papers = model(bench), unlabelled(bench.rows("csl"))
    proposals = unlabelled(
        next(pyarrow.parquet.ParquetFile(call(bench, "tenth")).iter_batches(2000)).to_pylist()
    )
    shortened = [
        proposal | {"abstract": proposal["abstract"][: len(paper["abstract"] or "")]}
        for proposal, paper in zip(proposals, papers, strict=False)
    ]
    starter = "`/infer` with the starter"
    with serving_grantpath(bench, "csl") as server:
        yield Figure(starter, infer_rate(server, papers), "requests/s")
    with serving_grantpath(bench, bundle) as server:
        name = "`/infer` on the large tree, abstracts as long as the starter's"
        yield Figure(name, infer_rate(server, shortened), "requests/s", [starter])
        yield Figure("`/infer`, whole proposals", infer_rate(server, proposals), "requests/s", [starter])
        yield Figure("`/infer/batch`, whole proposals", batch_rate(server, proposals), "proposals/s")
        yield Figure("From start to ready", server.seconds_to_ready, "s")
        yield Figure("Resident memory after that load", server.megabytes, "MB")


def _tree(bench: Bench) -> str:
    """Thousands of codes are slow to train however few the rows, so a trial takes a small tree."""
    return "csl" if bench.trial else "nsfc-tree"


def call(bench: Bench, size: str) -> Path:
    rows = bench.size(SIZES[size])
    path = bench.path("inputs", f"call-{rows}.parquet")
    if not path.exists():
        draft = path.with_suffix(".part")
        write_call(read_taxonomy(bench.data / _tree(bench) / "taxonomy.csv"), rows, draft)
        draft.rename(path)
    return path


def model(bench: Bench) -> Path:
    if not (bundle := bench.path("bundles", "call-tenth")).is_dir():
        raise SystemExit("run the part train-call first")
    return bundle
