"""Writes checked rows: JSON has the answers, and a table has the file's own cells with the answers added."""

import codecs
import csv
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from heapq import merge
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from grantpath.errors import InputError
from grantpath.files.cells import text
from grantpath.files.checking import Checked
from grantpath.files.results.added import AddedColumns, distinct
from grantpath.files.results.saving import replacing
from grantpath.files.tables.own_headers import ADDED
from grantpath.files.tables.table import Table

Writer = Callable[[BinaryIO, Table, Iterable[Checked]], None]
_PARQUET_GROUP_ROWS = 4096
_FORMULA = re.compile(r"(?![+-]?\d+\.?\d*\Z)(?:\s*[=+\-@＝＋－＠]|[\t\r])")


def write_json_lines(stream: BinaryIO, _table: Table, checked: Iterable[Checked]) -> None:
    stream.writelines(orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE) for *_, result in checked)


def write_json(stream: BinaryIO, _table: Table, checked: Iterable[Checked]) -> None:
    stream.write(b"[")
    for place, (*_, result) in enumerate(checked):
        stream.write((b",\n" if place else b"\n") + orjson.dumps(result))
    stream.write(b"\n]\n")


def write_rows(stream: BinaryIO, rows: Iterable[Sequence[Any]], separator: str = ",") -> None:
    # Without a byte-order mark, Chinese Excel reads UTF-8 as GBK.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(stream), delimiter=separator)
    writer.writerows(map(_inert, cells) for cells in rows)


def write_delimited(stream: BinaryIO, table: Table, checked: Iterable[Checked], separator: str = ",") -> None:
    write_rows(stream, _lines(table, checked), separator)


def write_workbook(stream: BinaryIO, table: Table, checked: Iterable[Checked]) -> None:
    from grantpath.files.results import workbooks

    workbooks.write(stream, table, checked)


def write_parquet(stream: BinaryIO, table: Table, checked: Iterable[Checked]) -> None:
    import pyarrow
    import pyarrow.parquet

    arrow = {str: pyarrow.string(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    width = max(table.width, max(table.columns) + 1)
    added = AddedColumns(table, width, "en")
    typed = table.grid.schema is not None  # other formats may mix types in a column, so theirs become text
    types = table.grid.schema.types if typed else [arrow[str]] * width
    types += [None] * len(added.new)
    for name, place in added.places.items():
        types[place] = arrow[ADDED[name][0]]
    own = [column.header if (column := table.columns.get(place)) else "" for place in range(width)]
    names = distinct([name or "column" for name in own] + added.header)
    schema = pyarrow.schema(zip(names, types, strict=True))
    rows: Iterator[list[Any]] = (
        added.beside(item.row.cells if typed else _as_texts(item.row.lines, width), item) for item in checked
    )
    with pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        while group := list(islice(rows, _PARQUET_GROUP_ROWS)):
            writer.write_batch(pyarrow.record_batch(list(map(list, zip(*group, strict=True))), schema=schema))


WRITERS: dict[str, Writer] = {
    ".xlsx": write_workbook,
    ".csv": write_delimited,
    ".tsv": partial(write_delimited, separator="\t"),
    ".parquet": write_parquet,
    ".json": write_json,
    ".jsonl": write_json_lines,
    ".ndjson": write_json_lines,
}


def writer_for(out: Path) -> Writer:
    if out.suffix.lower() not in WRITERS:
        raise InputError(f"{out}: the name must end in one of {', '.join(WRITERS)}")
    return WRITERS[out.suffix.lower()]


def save(out: str | os.PathLike[str], table: Table, checked: Iterable[Checked]) -> None:
    """Write in the format of the name's suffix. A file of that name is replaced only by a whole new one."""
    write = writer_for(Path(out))
    if not hasattr(table, "checking"):  # a generator of the caller's has yet to call `check`
        checked = chain(list(islice(checked := iter(checked), 1)), checked)
    with replacing(out, table.checking.sources) as stream:
        write(stream, table, checked)


def _lines(table: Table, checked: Iterable[Checked]) -> Iterator[list[Any]]:
    """Every row of the file, blank and skipped ones too, so that a row has the same number in both."""
    added = AddedColumns(table, table.width)
    headings = table.heading_rows()
    passed = sorted([*table.header.rows, *(row for _, row in table.skipped.values())], key=lambda row: row[0])
    others = (
        (row, _padded(row.cells, table.width) + added.header * (row.number in headings)) for row in passed
    )
    answered = ((item.row, added.beside(_padded(item.row.cells, table.width), item)) for item in checked)
    if not table.header.rows:
        yield [*[None] * table.width, *added.header]
    last = 0
    for row, cells in merge(others, answered, key=lambda pair: pair[0].number):
        if table.header.number:
            yield from [[]] * (row.number - last - 1)
        yield cells
        last = row.number


def _padded(cells: Sequence[Any], width: int) -> list[Any]:
    return [*cells[:width], *[None] * (width - len(cells))]


def _as_texts(lines: Sequence[Sequence[Any]], width: int) -> list[str | None]:
    """The cells of merged rows become one, with a line for each."""
    columns = zip(*(_padded(line, width) for line in lines), strict=True)
    shown = [
        [cell if isinstance(cell, str) else text(cell) for cell in own if cell is not None] for own in columns
    ]
    return ["\n".join(dict.fromkeys(filter(None, own))) if own else None for own in shown]


def _inert(cell: Any) -> str:
    """CSV has no types, so text that a spreadsheet would run as a formula gets an apostrophe."""
    shown = cell if isinstance(cell, str) else text(cell)
    return f"'{shown}" if _FORMULA.match(shown) else shown
