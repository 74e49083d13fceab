"""Writes checked rows: JSON has the answers, and a table has the file's own cells with the answers added."""

import codecs
import csv
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import orjson

from grantpath.errors import InputError
from grantpath.files.added import COLUMNS, AddedColumns, distinct
from grantpath.files.cells import text
from grantpath.files.checking import Checked
from grantpath.files.tables import Table, about
from grantpath.files.workbooks import write_workbook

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


def write_delimited(stream: BinaryIO, table: Table, checked: Iterable[Checked], separator: str = ",") -> None:
    # Without a byte-order mark, Chinese Excel reads UTF-8 as GBK.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(stream), delimiter=separator)
    added = AddedColumns(table)
    writer.writerows(map(_inert, row.cells) for row in table.titles)
    writer.writerow(map(_inert, table.full_header + added.header))
    last = table.header_number
    for row, _, result in checked:
        if table.header_number:  # blank rows stay, so a row has the same number in both files
            writer.writerows([()] * (row.number - last - 1))
        writer.writerow(map(_inert, [*row.cells, *added.cells(result)]))
        last = row.number


def write_parquet(stream: BinaryIO, table: Table, checked: Iterable[Checked]) -> None:
    import pyarrow
    import pyarrow.parquet

    added = AddedColumns(table, for_people=False)
    arrow = {str: pyarrow.string(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    typed = table.grid.schema is not None  # other formats may mix types in a column, so theirs become text
    types = table.grid.schema.types if typed else [arrow[str]] * table.width
    types += [arrow[kind] for kind, _, _ in COLUMNS.values()]
    names = distinct([name or "column" for name in table.full_header] + added.header)
    schema = pyarrow.schema(zip(names, types, strict=True))
    rows: Iterator[list[Any]] = (
        [*(row.cells if typed else map(_as_text, row.cells)), *added.cells(result)]
        for row, _, result in checked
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
    target = Path(out).resolve()
    with about(out):
        if table.path and target.exists() and target.samefile(table.path):
            raise InputError("this is the input file; choose another name")
        with TemporaryDirectory(prefix=".grantpath-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as stream:
                write(stream, table, checked)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def _as_text(cell: Any) -> str | None:
    return cell if cell is None or isinstance(cell, str) else text(cell)


def _inert(cell: Any) -> str:
    """CSV has no types, so text that a spreadsheet would run as a formula gets an apostrophe."""
    shown = cell if isinstance(cell, str) else text(cell)
    return f"'{shown}" if _FORMULA.match(shown) else shown
