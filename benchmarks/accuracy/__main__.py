"""The command."""

import argparse
import re
from pathlib import Path

from benchmarks.accuracy import ablations, corpora, officer
from benchmarks.accuracy.lab import Lab

PAGE = Path(__file__).parents[2] / "docs/accuracy.md"
TABLES = {
    part.__name__: part
    for part in (
        corpora.corpora,
        corpora.fairness,
        corpora.mixtures,
        officer.declared,
        officer.evidence,
        officer.unseen,
        ablations.tipin,
        ablations.autotail,
        ablations.pretrained,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.accuracy", description=f"Rewrites the tables of {PAGE.name}."
    )
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the corpora")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--work", type=Path, default=Path("build/accuracy"), help="delete it to train afresh")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    lab = Lab(options.data, options.work)
    for name in options.only:
        print(table := TABLES[name](lab), flush=True)
        before, opening, _, closing, after = re.split(
            rf"(<!-- {name} -->\n)(.*?)(<!-- end -->)", PAGE.read_text("utf-8"), flags=re.DOTALL
        )
        PAGE.write_text(f"{before}{opening}{table}\n{closing}{after}", "utf-8")


if __name__ == "__main__":
    main()
