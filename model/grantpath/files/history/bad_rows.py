"""The rows of a history that cannot be used: listed in a refusal, or written to a file."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from grantpath.errors import InputError, listed
from grantpath.files.formats.grids import Row
from grantpath.files.results.added import distinct
from grantpath.files.results.saving import replacing
from grantpath.files.tables.table import Table, cells_of
from grantpath.files.writers import write_rows


class BadRow(NamedTuple):
    source: str
    table: Table
    row: Row
    faults: list[str]


def refusal(bad_rows: Sequence[BadRow]) -> InputError:
    parts: list[str] = []
    for source, own in groupby(bad_rows, lambda bad: bad.source):
        numbers = defaultdict(list)
        for bad in own:
            for fault in bad.faults:
                numbers[fault].append(bad.row.number)
        lines = [f"{_rows(found)}: {fault}" for fault, found in numbers.items()]
        advice = "" if parts else " (--skip-bad-rows FILE.csv goes on without them)"
        parts.append(f"{source}: these rows cannot be used{advice}:" + listed(lines))
    return InputError("\n".join(parts))


def save_bad_rows(out: Path, bad_rows: Sequence[BadRow], inputs: Sequence[Path]) -> None:
    """As CSV, each with its place and its fault, and then its cells under their headers."""
    records = []
    for source, table, row, faults in bad_rows:
        place = {"file": source, "row": row.number, "fault": "; ".join(faults)}
        names = distinct((column.name for column in table.columns.values()), taken=place)
        cells = [cells_of(row, [column]) for column in table.columns.values()]
        records.append(
            place | {n: own[0] if len(own) == 1 else own or None for n, own in zip(names, cells, strict=True)}
        )
    header = list(dict.fromkeys(["file", "row", "fault", *(name for record in records for name in record)]))
    with replacing(out, inputs) as stream:
        write_rows(stream, [header, *(list(map(record.get, header)) for record in records)])


def _rows(numbers: list[int], most: int = 5) -> str:
    shown = ", ".join(map(str, numbers[:most])) + (", …" if len(numbers) > most else "")
    return f"row {shown}" if len(numbers) == 1 else f"rows {shown} ({len(numbers)} rows)"
