"""Finds the table in a file: its sheet or separator, its header, and the rows below."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from grantpath.errors import InputError
from grantpath.files.cells import is_blank, text
from grantpath.files.formats import Grid, Row, grids
from grantpath.files.headers import Layout, fold

Source = str | os.PathLike[str] | bytes
_HEADER_WITHIN = 50
_REMEDY = "--column HEADER=FIELD"


class TooLarge(InputError):
    """A file is past a limit that its reader set."""


@dataclass
class Table:
    grid: Grid
    header: list[str]
    header_number: int
    fields: dict[str, list[int]]
    titles: list[Row]  # the rows above the header
    path: Path | None = None
    size: int = 0
    width: int = 0
    last_number: int = 0
    notes: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[Row]:
        """The rows that hold something, all equally wide. Each pass reads the file again."""
        for row in self._filled():
            if len(row.cells) != self.width:
                row = row._replace(cells=[*row.cells[: self.width], *[None] * (self.width - len(row.cells))])
            yield row

    def measure(self, max_rows: int | None) -> None:
        """Count the rows, and find the widest, so that no cell is lost."""
        self.size, self.width = 0, len(self.header)
        for row in self._filled():
            self.size, self.last_number = self.size + 1, row.number
            if max_rows and self.size > max_rows:
                raise TooLarge(f"it has more than {max_rows:,} rows")
            if not all(map(is_blank, row.cells[self.width :])):
                self.width = len(row.cells)

    def cells(self, row: Row, name: str) -> list[Any]:
        return [row.cells[place] for place in self.fields.get(name, ())]

    def cell(self, row: Row, name: str) -> Any:
        return row.cells[self.fields[name][0]] if name in self.fields else None

    @property
    def full_header(self) -> list[str]:
        return self.header + [""] * (self.width - len(self.header))

    @property
    def uses(self) -> list[tuple[str, str | None]]:
        """Each header, with the field that its column is read as."""
        used = {place: name for name, places in self.fields.items() for place in places}
        return [(header, used.get(place)) for place, header in enumerate(self.header) if header]

    @property
    def reading(self) -> str:
        """The same in words, for a person to check."""
        read = [name if header == name else f"{header} as {name}" for header, name in self.uses if name]
        rest = [header for header, name in self.uses if not name]
        return f"Columns read: {', '.join(read)}." + (f" Not read: {', '.join(rest[:30])}." if rest else "")

    def _filled(self) -> Iterator[Row]:
        named = len(self.header)
        for row in self.grid.rows():
            # Printed lists and joined files repeat their header.
            if row.number <= self.header_number or row.cells == self.header:
                continue
            if not row.fault and not all(map(is_blank, row.cells[named:])):
                yield row._replace(fault="it has more cells than the header; is a separator not in quotes?")
            elif row.fault or not all(map(is_blank, row.cells)):
                yield row


@contextmanager
def about(source: Source) -> Iterator[None]:
    """Name the file in the errors raised inside."""
    name = "the file" if isinstance(source, bytes) else os.fspath(source)
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}", error.field) from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None


def read_table(
    source: Source,
    layout: Layout,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    max_rows: int | None = None,
) -> Table:
    """Goes through the whole file once, so that a file that cannot be read fails before any work."""
    columns = columns or {}
    layout.check_fields(columns)

    def opened() -> BinaryIO:
        if isinstance(source, bytes):
            return io.BytesIO(source)
        if Path(source).is_fifo():
            raise InputError("a pipe cannot be read twice; save it as a file")
        return Path(source).open("rb")

    table = _choose(grids(opened), layout, columns, sheet)
    for name in columns:
        if fold(name) not in map(fold, table.header):
            raise InputError(f"it has no column {name}. {table.reading}", "column")
    for name, places in table.fields.items():
        if len(places) > 1 and name not in layout.repeatable:
            rivals = " and ".join(f"{table.header[place]} (column {place + 1})" for place in places)
            raise InputError(f"{rivals} could each be the {name}; rename one, or choose with {_REMEDY}")
    if (encoding := table.grid.encoding) and not encoding.startswith("utf"):
        table.notes.append(f"The file's encoding was taken to be {encoding}; if not, save it as UTF-8.")
    table.path = None if isinstance(source, bytes) else Path(source)
    table.measure(max_rows)
    return table


def _choose(ways: list[Grid], layout: Layout, columns: Mapping[str, str], sheet: str | None) -> Table:
    sheets = [way.sheet for way in ways if way.sheet]
    if sheet is not None:
        if sheet not in sheets:
            raise InputError(
                f"it has no sheet {sheet}; its sheets are: {', '.join(sheets) or 'none'}", "sheet"
            )
        ways = [way for way in ways if way.sheet == sheet]
    tables = [table for way in ways for table in _candidates(way, layout, columns)]
    # The header is the row that names the most fields; then the highest; then the one with the most cells.
    tables.sort(
        key=lambda t: (len(layout.missing(t.fields)), -len(t.fields), t.header_number, -len(t.header))
    )
    if not tables:
        raise InputError("it is empty")
    best = tables[0]
    if missing := layout.missing(best.fields):
        # The row's cells are not shown: without a header they are a proposal.
        seen = f" Found: {', '.join(best.fields)}." if best.fields else ""
        raise InputError(
            f"no header in the first {_HEADER_WITHIN} rows has a column for {'; nor for '.join(missing)}."
            f"{seen} Rename the columns, or map them with {_REMEDY}"
        )
    # A sheet of instructions may name one field; a second table names several, or as many.
    enough = min(2, len(best.fields))
    usable = [table for table in tables if len(table.fields) >= enough and not layout.missing(table.fields)]
    if len(rivals := list(dict.fromkeys(table.grid.sheet or "" for table in usable))) > 1:
        raise InputError(
            f"the sheets {', '.join(rivals)} each hold a table; save one of them as a file of its own "
            "(`grantpath infer` also takes --sheet)",
            "sheet",
        )
    if len(sheets) > 1:
        best.notes.append(f"Only the sheet {best.grid.sheet} was read.")
    return best


def _candidates(grid: Grid, layout: Layout, columns: Mapping[str, str]) -> Iterator[Table]:
    top = list(islice(grid.rows(), _HEADER_WITHIN))
    for place, row in enumerate(top):
        header = [text(cell) for cell in row.cells]
        if any(header):
            yield Table(grid, header, row.number, layout.match(header, columns), top[:place])
        if row.number == 0:  # keys are the header by definition
            return
