"""The part that times an archive of the synthetic call, on one core."""

from collections.abc import Iterator

import pyarrow.parquet

from benchmarks.speed import scale
from benchmarks.speed.bench import GRANTPATH, Bench, unlabelled
from benchmarks.speed.figures import Figure
from benchmarks.speed.load import serving_grantpath


def archive(bench: Bench) -> Iterator[Figure]:
    model, call, folder = scale.model(bench), scale.call(bench, "full"), bench.path("archives", "call")
    cost = bench.run(
        "index", [GRANTPATH, "index", call, "--model", model, "--device", "cpu", "--out", folder]
    )
    yield Figure("`index` on the call", cost.seconds, "s")
    yield Figure("Its peak memory", cost.megabytes, "MB")
    yield Figure("The archive on disk", sum(file.stat().st_size for file in folder.iterdir()) / 1e6, "MB")
    proposals = unlabelled(next(pyarrow.parquet.ParquetFile(call).iter_batches(500)).to_pylist(), similar=5)
    with serving_grantpath(bench, model, "--archive", folder) as server:
        alone = server.load(server.posts("/infer", proposals), connections=1)
        yield Figure("`/infer` alone, with five precedents", alone.median_ms, "ms")
        yield Figure("Resident memory after that", server.megabytes, "MB")
