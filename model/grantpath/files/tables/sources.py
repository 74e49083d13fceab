"""Opens a file, and finds the table on each of its sheets."""

import io
import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby, islice, zip_longest
from pathlib import Path
from typing import IO, get_args

from grantpath.errors import InputError
from grantpath.files.cells import count_filled, is_blank, text
from grantpath.files.formats.detection import grids
from grantpath.files.formats.grids import Grid, Opener
from grantpath.files.tables.header_rows import HEADER_WITHIN, Header, HeaderFinder, is_place
from grantpath.files.tables.headers import Layout, Match, Rank, fold
from grantpath.files.tables.own_headers import heads_a_list, name_in
from grantpath.files.tables.table import Column, Table
from grantpath.messages import Language, Message, as_message, say, shortened, translated

Source = str | os.PathLike[str] | bytes
_ENCODING_NAMES = {"cp950": "Big5", "cp932": "Shift-JIS"}


@dataclass(frozen=True)
class Options:
    """How to read a file, where it does not tell by itself."""

    columns: Mapping[str, str] = field(default_factory=dict)  # a header, or #3, with its field or ""
    sheet: str | None = None
    encoding: str | None = None
    max_rows: int | None = None
    max_bytes: int | None = None  # unpacked


def name_of(source: Source) -> str:
    return "the file" if isinstance(source, bytes) else os.fspath(source)


@contextmanager
def about(source: Source) -> Iterator[None]:
    """Name the file in the errors raised inside."""
    try:
        yield
    except InputError as error:
        message = as_message(str(error), "invalid_input")
        raise type(error)(message.reworded(f"{name_of(source)}: {message}"), error.field) from None
    except OSError as error:
        raise InputError(f"{name_of(source)}: {error.strerror or error}") from None


def opener(source: Source) -> Opener:
    def opened() -> IO[bytes]:
        if isinstance(source, bytes):
            return io.BytesIO(source)
        if Path(source).is_fifo():
            raise InputError(say("pipe"))
        return Path(source).open("rb")

    return opened


def read_tables(source: Source, layout: Layout, options: Options) -> list[Table]:
    """A measured table for each sheet that has a header or rows. Their fields are not yet assigned."""
    layout.check_fields(options.columns)
    finder = HeaderFinder(layout, options.columns)
    tables = []
    for _, readings in groupby(
        grids(opener(source), options.encoding, options.max_bytes), lambda grid: grid.name
    ):
        found = [(grid, finder.find(grid)) for grid in readings]
        tables.append(Table(*min(found, key=lambda pair: _merit(finder, *pair)), finder))
    tables = _without_earlier_lists(tables)
    for table in tables:
        table.path = None if isinstance(source, bytes) else Path(source)
        table.measure(options.max_rows)
        for column in table.columns.values():
            if column.key in options.columns:
                column.match = Match(options.columns[column.key], Rank.CHOSEN)
    if not (tables := [table for table in tables if table.columns]):
        raise InputError(say("empty_file"))
    return tables


def _without_earlier_lists(tables: list[Table]) -> list[Table]:
    """The sheets that a check added repeat its table's proposals. One that was written on is kept."""
    lists = [table for table in tables if heads_a_list(table.header.names)]
    if not (checked := [table for table in tables if table.added_places and table not in lists]):
        return tables
    written_on = list(filter(_is_written_on, lists))
    for table in checked:
        table.lists_written_on = sheet_names(written_on)
    if len(checked) == 1:
        checked[0].earlier_lists = [str(own.grid.sheet) for own in lists if own not in written_on]
    return [table for table in tables if table not in lists]


def _is_written_on(added: Table) -> bool:
    """In a column of the user's own, or where a row's status is shown."""
    names = list(map(name_in, added.header.names))
    decided = tuple(translated("decided", {"codes": ""}, language) for language in get_args(Language))
    for row in added.grid.rows():
        for name, cell in zip_longest(names, row.cells if row.number > added.header.number else ()):
            if (
                name in (None, "status")
                and not is_blank(cell)
                and not (name and text(cell).startswith(decided))
            ):
                return True
    return not all(name or not typed for name, typed in zip(names, added.header.names, strict=True))


def on_sheet(tables: Sequence[Table], sheet: str | None) -> list[Table]:
    """The table on the sheet of this name; without a name, all."""
    named = [table for table in tables if sheet in (None, table.grid.name)]
    if not named:
        raise InputError(say("no_sheet", sheet=sheet or "", sheets=sheet_names(tables) or ["none"]), "sheet")
    return named


def sheet_names(tables: Sequence[Table]) -> list[str]:
    return shortened(table.grid.name for table in tables if table.grid.name)


def check_columns(present: Collection[Column], columns: Mapping[str, str]) -> None:
    """A misspelt --column must not pass unnoticed."""
    keys, headers = {column.key for column in present}, {fold(column.header) for column in present}
    for name in columns:
        if name not in keys and (is_place(name) or fold(name) not in headers):
            raise InputError(say("no_column", column=name), "column")


def source_notes(read: Sequence[Table], found: Sequence[Table]) -> list[Message]:
    """What was taken for granted about the file, and which of its sheets were passed over."""
    notes = []
    if (encoding := read[0].grid.encoding) and not encoding.startswith("utf"):
        notes.append(say("encoding_taken", encoding=_ENCODING_NAMES.get(encoding, encoding)))
    if unread := [table for table in found if table not in read and table.size]:
        notes.append(say("only_sheet", sheet=sheet_names(read), others=sheet_names(unread)))
    if sheets := read[0].lists_written_on:
        notes.append(say("lists_written_on", sheets=sheets))
    return notes


def _merit(finder: HeaderFinder, grid: Grid, header: Header) -> tuple[int, ...]:
    """The separator is the one whose header names the most fields, or else that gives the most even rows."""
    if header.fields:
        return *finder.merit(header), header.rows[0].number, -len(header.names)
    widths = Counter(len(row.cells) for row in islice(grid.rows(), HEADER_WITHIN) if count_filled(row.cells))
    usual, rows = max(widths.items(), key=lambda item: item[1], default=(0, 0))
    is_even = usual > 1 and rows >= 0.8 * widths.total()
    return len(finder.layout.needs), 0, not is_even
