"""The parts that time training on real proposals, on two cores."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.annif import Annif
from benchmarks.speed.bench import GRANTPATH, Bench, Cost
from benchmarks.speed.figures import Figure
from benchmarks.speed.inputs import write_proposals


def train(bench: Bench, name: str, file: Path, tree: str, *options: str | Path) -> Cost:
    """With default settings, into bundles/NAME."""
    taxonomy, bundle = bench.data / tree / "taxonomy.csv", bench.path("bundles", name)
    command = [GRANTPATH, "train", file, "--taxonomy", taxonomy, "--out", bundle, *options]
    # A run that resumed from an interrupted one would look faster than it is.
    shutil.rmtree(bundle.with_suffix(".checkpoint"), ignore_errors=True)
    if bench.trial:
        config = bench.path("inputs", "trial.toml")
        config.write_text("epochs = 1\nmin_steps = 0\n")
        command += ["--config", config]
    return bench.run(f"train-{name}", [*command, "--device", "cpu"], cores=2)


def on_nsf(bench: Bench) -> Iterator[Figure]:
    peer = Annif(bench, "nsf", "en").train()
    yield Figure("Annif's training", peer.seconds, "s")
    yield Figure("Annif's peak memory", peer.megabytes, "MB")
    file, dev = (
        write_proposals(bench.rows("nsf", split), bench.path("inputs", f"nsf-{split}.parquet"))
        for split in ("train", "dev")
    )
    cost = train(bench, "nsf", file, "nsf", "--dev", dev)
    yield Figure("`train` on `nsf`", cost.seconds, "s", ["Annif's training"])
    yield Figure("Its peak memory", cost.megabytes, "MB", ["Annif's peak memory"])
