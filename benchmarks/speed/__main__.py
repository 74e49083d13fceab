"""The command."""

import argparse
import os
import shutil
from pathlib import Path

from benchmarks.speed import figures, local, scale, served, training
from benchmarks.speed.bench import Bench

PARTS = {
    "startup": served.startup,
    "http": served.http,
    "files": local.files,
    "python": local.python,
    "lengths": local.lengths,
    "train-annif": training.annif_on_nsf,
    "train-nsf": training.grantpath_on_nsf,
    "train-tenth": scale.train_tenth,
    "train-full": scale.train_full,
    "scale": scale.infer,
    "large-tree": scale.large_tree,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description="Times Grantpath beside a bare FastAPI echo and Annif, and prints Markdown tables of "
        "every part that the work folder has results for. Needs Linux, two idle cores, wrk and GNU time.",
    )
    add = parser.add_argument
    add("--data", type=Path, required=True, help="the folder that holds csl, csl-titles, nsf and nsfc-tree")
    add(
        "--only",
        nargs="*",
        choices=PARTS,
        default=list(PARTS),
        metavar="PART",
        help=f"of {', '.join(PARTS)}; with no part, it only prints the tables",
    )
    add("--work", type=Path, help="keeps inputs, bundles, logs and results (default: build/benchmarks)")
    add(
        "--annif",
        type=Path,
        default=Path.home() / ".cache/grantpath/annif",
        help="Annif's virtual environment, made on first use (default: ~/.cache/grantpath/annif)",
    )
    add("--trial", action="store_true", help="tiny inputs, in build/benchmarks-trial: checks that parts run")
    options = parser.parse_args()

    if missing := [tool for tool in ("wrk", "taskset", "time") if not shutil.which(tool)]:
        parser.error(f"install {' and '.join(missing)} first")
    if len(cores := sorted(os.sched_getaffinity(0))) < 2:
        parser.error("it needs two cores: one for the server and one for the load")
    if not (options.data / "csl/taxonomy.csv").is_file():
        parser.error(f"{options.data} does not hold the corpora")
    work = options.work or Path("build/benchmarks-trial" if options.trial else "build/benchmarks")
    bench = Bench(
        data=options.data.resolve(),
        work=work.resolve(),
        annif_environment=options.annif.resolve(),
        cores=(cores[0], cores[1]),
        trial=options.trial,
    )
    for name, part in PARTS.items():
        if name in options.only:
            figures.record(part(bench), bench.path("results", f"{name}.json"))
    if bench.trial:
        print("A trial on tiny inputs: these figures say nothing about the targets.\n")
    print(figures.tables([bench.path("results", f"{name}.json") for name in PARTS]))


if __name__ == "__main__":
    main()
