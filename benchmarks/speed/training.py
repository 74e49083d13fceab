"""The parts that time training on real proposals, on two cores."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.annif import Annif
from benchmarks.speed.bench import GRANTPATH, Bench, Cost
from benchmarks.speed.figures import Figure, Target
from benchmarks.speed.inputs import write_proposals

_ANNIF = "Annif's training"


def train(bench: Bench, name: str, file: Path, tree: str, *options: str | Path) -> Cost:
    """With default settings, into bundles/NAME."""
    taxonomy, bundle = bench.data / tree / "taxonomy.csv", bench.path("bundles", name)
    command = [GRANTPATH, "train", file, "--taxonomy", taxonomy, "--out", bundle, *options]
    # A run that resumed from an interrupted one would look faster than it is.
    bundle.with_suffix(".checkpoint").unlink(missing_ok=True)
    if bench.trial:
        config = bench.path("inputs", "trial.toml")
        config.write_text("epochs = 1\nmin_steps = 0\n")
        command += ["--config", config]
    # The targets are for two cores, so a GPU must not help.
    return bench.run(f"train-{name}", ["env", "CUDA_VISIBLE_DEVICES=", *command], cores=2)


def annif_on_nsf(bench: Bench) -> Iterator[Figure]:
    cost = Annif(bench, "nsf", "en").train()
    yield Figure(_ANNIF, cost.seconds, "s")
    yield Figure("Annif's peak memory", cost.megabytes, "MB")


def grantpath_on_nsf(bench: Bench) -> Iterator[Figure]:
    file, dev = (
        write_proposals(bench.rows("nsf", split), bench.path("inputs", f"nsf-{split}.parquet"))
        for split in ("train", "dev")
    )
    cost = train(bench, "nsf", file, "nsf", "--dev", dev)
    yield Figure("`train` on `nsf`", cost.seconds, "s", [Target(_ANNIF, most=1)])
    yield Figure("Its peak memory", cost.megabytes, "MB", [Target("Annif's peak memory")])
