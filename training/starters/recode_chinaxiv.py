"""Gives ChinaXiv's papers the csl starter's codes: python recode_chinaxiv.py IN.parquet OUT.parquet"""

import sys
import tomllib
from pathlib import Path

import pyarrow
import pyarrow.parquet

ENTRIES = tomllib.loads(Path(__file__).with_name("class_numbers.toml").read_text("utf-8"))
CODES = {prefix: code for code, prefixes in ENTRIES.items() for prefix in prefixes.split()}


def recoded(numbers: list[str]) -> list[str]:
    longest = [max(filter(number.startswith, CODES), key=len, default=None) for number in numbers]
    # A paper that lost a number could look single when it is not, so it is left out whole.
    return [] if None in longest else list(dict.fromkeys(CODES[prefix] for prefix in longest))


if __name__ == "__main__":
    source, out = map(Path, sys.argv[1:])
    rows = [row | {"codes": recoded(row["codes"])} for row in pyarrow.parquet.read_table(source).to_pylist()]
    out.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row for row in rows if row["codes"]]), out)
