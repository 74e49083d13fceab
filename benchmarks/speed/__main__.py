"""The command."""

import argparse
import os
import shutil
from pathlib import Path

from benchmarks.pages import DOCS, marked, rewrite
from benchmarks.speed import archive, encoders, local, scale, served, training
from benchmarks.speed.bench import Bench
from benchmarks.speed.figures import measured

PAGE = DOCS / "performance.md"
PARTS = {
    "startup": served.startup,
    "http": served.http,
    "features": served.features,
    "files": local.files,
    "python": local.python,
    "lengths": local.lengths,
    "encoders": encoders.encoders,
    "train-nsf": training.on_nsf,
    "train-call": scale.train_call,
    "scale": scale.infer,
    "large-tree": scale.large_tree,
    "archive": archive.archive,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=f"Times Grantpath beside its peers, and rewrites the tables of {PAGE.name}. "
        "Needs Linux, two idle cores, wrk, GNU time and the extra `peers`.",
    )
    add = parser.add_argument
    add("--data", type=Path, required=True, help="the folder that holds the corpora")
    add(
        "--only",
        nargs="+",
        choices=PARTS,
        default=list(PARTS),
        metavar="PART",
        help=f"of {', '.join(PARTS)}",
    )
    add("--work", type=Path, help="keeps inputs, bundles and logs (default: build/benchmarks)")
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
    for name in filter(options.only.__contains__, PARTS):
        table = measured(PARTS[name](bench))
        print(marked(name, table), flush=True)
        if not bench.trial:
            rewrite(PAGE, name, table)


if __name__ == "__main__":
    main()
