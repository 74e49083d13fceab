"""An archive of the synthetic call, and the search for near-copies in it, at a tenth and at full size.

python -m benchmarks.speed.archive MODEL TENTH.parquet FULL.parquet

The model and the files are those that the parts `train-tenth` and `scale` leave in their work folder.
Times are CPU times on one core, and each step runs in a process of its own, so that its memory is known.
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow.parquet

from benchmarks.accuracy.lab import table
from grantpath import Predictor
from grantpath.archive import FILE
from grantpath.files.calls.duplicates import Duplicates
from grantpath.files.checking import read_call
from grantpath_cli.main import main

_QUERIES = 300


def archive(model: Path, *calls: Path) -> str:
    rows: list[list[object]] = []
    for call in calls:
        with TemporaryDirectory() as folder:
            building, building_peak = _apart(_build, model, call, folder)
            size = Path(folder, FILE).stat().st_size / 1e6
            (median, slow), serving_peak = _apart(_query, model, call, folder)
        copies, copies_peak = _apart(_near_copies, call)
        rows.append(
            [
                f"{pyarrow.parquet.read_metadata(call).num_rows:,}",
                f"{building:.0f} s; {building_peak:,.0f} MB",
                f"{size:,.0f} MB",
                f"{1000 * median:.1f} ms; {1000 * slow:.1f} ms; {serving_peak:,.0f} MB",
                f"{copies:.1f} s; {copies_peak:,.0f} MB",
            ]
        )
    header = ["Proposals", "`index`: time; peak memory", "On disk"]
    return table(
        [
            *header,
            "An answer with five precedents: median; 95th percentile; peak memory",
            "Near-copies: time; peak memory",
        ],
        rows,
    )


def _apart(step: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(step, *arguments).result(), pool.submit(_peak_megabytes).result()


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def _build(model: Path, call: Path, folder: str) -> float:
    main(
        ["index", str(call), "--model", str(model), "--device", "cpu", "--out", folder], standalone_mode=False
    )
    return time.process_time()


def _query(model: Path, call: Path, folder: str) -> list[float]:
    predictor = Predictor(model, device="cpu", threads=1, archive=folder)
    seconds = []
    for proposal in next(pyarrow.parquet.ParquetFile(call).iter_batches(_QUERIES)).to_pylist():
        started = time.process_time()
        predictor.predict(proposal | {"similar": 5})
        seconds.append(time.process_time() - started)
    return np.quantile(seconds, [0.5, 0.95]).tolist()


def _near_copies(call: Path) -> float:
    proposals = read_call(call)
    started = time.process_time()
    Duplicates(proposals)
    return time.process_time() - started


if __name__ == "__main__":
    print(archive(*map(Path, sys.argv[1:])))
