"""A table: the rows below a header. Each is given out, or is named as skipped."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from grantpath.files.cells import is_blank, is_nothing, text, word_count
from grantpath.files.formats.grids import Grid, Merge, Row
from grantpath.files.tables.header_rows import Header, HeaderFinder
from grantpath.files.tables.headers import Match, Rank, fold
from grantpath.files.tables.merges import continues_a_proposal, with_merges
from grantpath.files.tables.own_headers import ADDED, added_places, name_in
from grantpath.files.tables.remarks import HAS_REMARK, is_caption, is_merged_across, is_total_or_note
from grantpath.messages import Message, say, shortened, spans

if TYPE_CHECKING:
    from grantpath.files.checking import Checking

SAMPLE_CELLS = 50
_SHORT_CELL, _HEADER_WORDS = 100, 6


@dataclass(eq=False)
class Column:
    place: int
    header: str = ""
    match: Match | None = None
    sample: dict[int, Any] = field(default_factory=dict)  # its first cells that say something, by row

    @property
    def name(self) -> str:
        """For messages. A long header may be a proposal's title, in a table that lies on its side."""
        return self.header if self.header and word_count(self.header) <= _HEADER_WORDS else self.key

    @property
    def rank(self) -> Rank:
        return self.match.rank if self.match else Rank.LAST_RESORT

    @property
    def key(self) -> str:
        """How --column names it, whatever its header."""
        return f"#{self.place + 1}"


class Question(NamedTuple):
    """What only the user can settle about a table's columns."""

    message: Message
    columns: Sequence[Column] = ()
    suggestion: str | None = None  # the field that they may hold


class Table:
    """Its columns are those of its header, and then the new ones of any further headers below."""

    checking: "Checking"  # from `check`

    def __init__(self, grid: Grid, header: Header, finder: HeaderFinder) -> None:
        self.grid, self.header, self.layout = grid, header, finder.layout
        self.columns = {
            place: Column(place, name, match)
            for place, (name, match) in enumerate(zip(header.names, header.matches, strict=True))
            if name
        }
        self.added_places = added_places(header.names)  # by an earlier check
        own = ADDED.keys() & set(map(name_in, header.names))
        self._added_names = own if "predicted_codes" in own else set(self.added_places)
        self.earlier_lists: list[str] = []  # the sheets that it added, which the next one replaces
        self.lists_written_on: list[str] = []  # and those that it keeps
        self.fields: dict[str, list[Column]] = {}
        self.spare_abstracts: list[Column] = []  # for the rows whose abstract is empty
        self.questions: list[Question] = []
        self.notes: list[str] = []
        self.skipped: dict[int, tuple[str, Row]] = {}  # with the code of the message that says why
        self.path: Path | None = None
        self.size = self.last_number = 0
        self.width = len(header.names)
        self._finder = finder
        self._is_measured = False
        self._cue = re.compile(self.layout.cue)
        self._layouts: dict[int, list[int]] = {}  # for a further header's row, its cells' columns

    def __iter__(self) -> Iterator[Row]:
        """Each pass reads the file again."""
        held: Row | None = None
        for row, kind in self._classified():
            if kind == "skipped_merged" and held:
                held = held._replace(lines=[*held.lines, *row.lines])
            if kind == "skipped_header" and held and len(self.header.names) > 1 and is_caption(held, row):
                self.skipped[held.number] = ("skipped_remark", held)
                held = None
            if kind:
                self.skipped[row.number] = (kind, row)
                continue
            if held:
                yield held
            held = row
        if held:
            yield held

    def measure(self, max_rows: int | None) -> None:
        """Count the rows, to one past `max_rows`, and sample the columns. A broken file fails here."""
        sampled: set[int] = set()
        for row in self:
            self.size, self.last_number = self.size + 1, row.number
            if max_rows and self.size > max_rows:
                break
            self._widen(row)
            for place, cell in enumerate(() if row.fault else row.lines[0]):
                if place not in sampled and cell not in ("", None) and not is_nothing(text(cell)):
                    sample = self.columns.setdefault(place, Column(place)).sample
                    sample[row.number] = cell
                    if len(sample) == SAMPLE_CELLS:
                        sampled.add(place)
        for _, row in self.skipped.values():
            self._widen(row)
        self.columns = dict(sorted(self.columns.items()))
        self._is_measured = True

    def matched(self) -> dict[str, list[Column]]:
        """For each field, the columns whose headers name it."""
        found = defaultdict(list)
        for column in self.columns.values():
            if column.match and column.match.field:
                found[column.match.field].append(column)
        return found

    def assign_by_header(self) -> None:
        """For a code list or a code map: each field gets the columns whose headers name it best."""
        for name, columns in self.matched().items():
            best = min(column.rank for column in columns)
            self.fields[name] = [column for column in columns if column.rank == best]

    def cells(self, row: Row, name: str) -> list[Any]:
        """The filled cells of a field."""
        return cells_of(row, self.fields[name]) if name in self.fields else []

    def cell(self, row: Row, name: str) -> Any:
        return next(iter(self.cells(row, name)), None) if name in self.fields else None

    @property
    def headers(self) -> list[str]:
        return shortened(column.name for column in self.columns.values())

    def has_filled(self, *names: str) -> bool:
        """Whether any column of these fields holds anything."""
        return any(column.sample for name in names for column in self.fields.get(name, ()))

    def is_added(self, column: Column) -> bool:
        """Whether it holds a model's answers, which are never taken for an applicant's codes or text."""
        return name_in(column.header) in self._added_names

    def own_columns(self) -> list[Column]:
        """Without the answers of an earlier check."""
        return [own for own in self.columns.values() if self.field_of(own) or not self.is_added(own)]

    def field_of(self, column: Column) -> str | None:
        return next((name for name, columns in self.fields.items() if column in columns), None)

    def heading_rows(self) -> set[int]:
        """The rows in which a written table names the added columns: its header, and any further ones."""
        further = {number for number, (kind, _) in self.skipped.items() if kind == "skipped_header"}
        return further | {row.number for row in self.header.rows[-1:]}

    def skip_notes(self) -> list[Message]:
        numbers = defaultdict(list)
        for number, (kind, _) in sorted(self.skipped.items()):
            numbers[kind].append(number)
        if len(self.header.rows) > 1:
            numbers["header_rows"] = [row.number for row in self.header.rows]
        return [say(kind, rows=spans(found)) for kind, found in numbers.items()]

    def _widen(self, row: Row) -> None:
        if not all(map(is_blank, row.cells[self.width :])):
            self.width = max(place for place, cell in enumerate(row.cells, 1) if not is_blank(cell))

    def _classified(self) -> Iterator[tuple[Row, str | None]]:
        """Each row that holds something, and why it is skipped, if it is."""
        header, places = self.header, None
        own_rows = {row.number for row in header.rows}
        has_keys = self.grid.kind in ("json", "parquet")
        is_delimited = self.grid.kind == "text" and bool(header.rows)
        for row, cells, merges in with_merges(self.grid):
            if row.number in own_rows or (not row.fault and all(map(is_blank, row.cells))):
                continue
            if has_keys:
                yield Row(row.number, cells, row.fault, (cells,)), None
                continue
            if row.number < self.header.number:
                yield row, "skipped_above"
                continue
            # Once the table is measured, only the rows that were skipped need another look.
            labels = _labels(row) if not self._is_measured or row.number in self.skipped else ""
            if labels and (further := self._as_header(row, labels, header)):
                header, places = further, self._places(further)
                yield row, "skipped_header"
                continue
            fault = row.fault
            if is_delimited and not all(map(is_blank, cells[len(header.names) :])):
                fault = fault or say("extra_cells")
            kind = self._kind(row, labels, header, merges)
            yield Row(row.number, row.cells, fault, (_arranged(cells, places),)), kind

    def _kind(self, row: Row, labels: str, header: Header, merges: list[Merge]) -> str | None:
        if HAS_REMARK.search(labels):
            needed_cells = self._finder.needed_cells(header, list(map(text, row.cells)))
            if is_total_or_note(row, needed_cells):
                return "skipped_remark"
        if merges and is_merged_across(row, header, merges):
            return "skipped_remark"
        return "skipped_merged" if merges and continues_a_proposal(row, header, merges) else None

    def _as_header(self, row: Row, labels: str, current: Header) -> Header | None:
        """Printed lists and joined files repeat their header, and a sheet may hold several tables."""
        if any(row.cells == own.cells for own in current.rows):
            return current
        return self._finder.further(row) if self._cue.search(labels) else None

    def _places(self, header: Header) -> list[int] | None:
        """The table's column for each of a further header's: the one of that name, or a new one."""
        if header.names == self.header.names:
            return None
        if header.number not in self._layouts:
            places: list[int] = []
            for name, match in zip(header.names, header.matches, strict=True):
                known = (
                    p for p, c in self.columns.items() if p not in places and fold(c.header) == fold(name)
                )
                place = next(known, max([*self.columns, len(self.header.names) - 1]) + 1)
                self.columns.setdefault(place, Column(place, name, match))
                places.append(place)
            self._layouts[header.number] = places
        return self._layouts[header.number]


def cells_of(row: Row, columns: Sequence[Column]) -> list[Any]:
    return [
        cell
        for line in row.lines
        for column in columns
        if column.place < len(line) and not is_blank(cell := line[column.place])
    ]


def _labels(row: Row) -> str:
    """Its short texts, to search at once."""
    short = [cell.strip() for cell in row.cells if type(cell) is str and 0 < len(cell) < _SHORT_CELL]
    return "\n".join(short).lower()


def _arranged(cells: Sequence[Any], places: list[int] | None) -> Sequence[Any]:
    if places is None:
        return cells
    by_place = dict(zip(places, cells, strict=False))
    return [by_place.get(place) for place in range(max(places) + 1)]
