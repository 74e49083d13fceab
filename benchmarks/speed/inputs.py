"""Writes proposals in each format that Grantpath reads."""

import csv
from pathlib import Path

import orjson
import pyarrow.parquet
import xlsxwriter

from benchmarks.speed.bench import Row


def write_proposals(rows: list[Row], path: Path) -> Path:
    """The suffix gives the format. A name that ends in .gbk.csv is encoded as Chinese Excel would."""
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif path.suffix == ".json":
        path.write_bytes(orjson.dumps(rows))
    elif path.suffix == ".jsonl":
        path.write_bytes(b"".join(orjson.dumps(row) + b"\n" for row in rows))
    elif path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
            sheet = book.add_worksheet()
            for number, cells in enumerate(_cells(rows)):
                sheet.write_row(number, 0, cells)
    else:
        with path.open("w", encoding="gb18030" if ".gbk" in path.suffixes else "utf-8", newline="") as file:
            csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(_cells(rows))
    return path


def _cells(rows: list[Row]) -> list[list[str]]:
    body = [["; ".join(cell) if isinstance(cell, list) else cell for cell in row.values()] for row in rows]
    return [list(rows[0]), *body]
