"""The command."""

import argparse
from pathlib import Path

from benchmarks.accuracy import autotail, corpora, flag, forms, hybrid, officer, precedents, tipin
from benchmarks.accuracy.lab import Lab
from benchmarks.pages import DOCS, marked, rewrite

PAGE = DOCS / "accuracy.md"
MODULES = (corpora, hybrid, flag, officer, precedents, forms, tipin, autotail)
TABLES = {make.__name__: make for module in MODULES for make in module.TABLES}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.accuracy", description=f"Rewrites the tables of {PAGE.name}."
    )
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the corpora")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--work", type=Path, default=Path("build/accuracy"), help="keeps the trained models")
    parser.add_argument("--dev", action="store_true", help="score on dev, and only print: for making choices")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    lab = Lab(options.data, options.work, "dev" if options.dev else "test")
    for name in options.only:
        table = TABLES[name](lab)
        print(marked(name, table), flush=True)
        if not options.dev:
            rewrite(PAGE, name, table)


if __name__ == "__main__":
    main()
