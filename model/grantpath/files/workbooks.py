"""Writes checked rows as an Excel workbook."""

import datetime
import io
from collections.abc import Iterable, Sequence
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from grantpath.errors import InputError
from grantpath.files.added import COLUMNS, AddedColumns
from grantpath.files.cells import text
from grantpath.files.checking import DOUBTS, Checked, marks
from grantpath.files.tables import Table

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's
_EXACT_BELOW = 10**15  # Excel rounds longer numbers
_DATE_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
}


def write_workbook(stream: BinaryIO, table: Table, checked: Iterable[Checked]) -> None:
    import xlsxwriter

    if table.last_number >= MAX_ROWS or table.width + len(COLUMNS) > MAX_COLUMNS:
        raise InputError("the table is too large for a workbook; write CSV or Parquet")
    if isinstance(stream, io.BytesIO):  # the service may have no disk to write on
        with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
            _Sheet(book, table).fill(checked)
        return
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        _Sheet(book, table).fill(checked)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError inside says why


class _Sheet:
    def __init__(self, book: Any, table: Table) -> None:
        self.table = table
        self.added = AddedColumns(table)
        self.sheet = book.add_worksheet("核对结果" if self.added.chinese else "Checked")
        self.dates = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
        self.heading = book.add_format({"bold": True, "bg_color": "#E8EEF4", "bottom": 1, "text_wrap": True})
        self.doubtful = book.add_format({"bg_color": "#FFF3D6"})
        self.cut: list[int] = []

    def fill(self, checked: Iterable[Checked]) -> None:
        table, sheet = self.table, self.sheet
        sheet.set_column(0, table.width - 1, 18)
        for place, (_, _, width) in enumerate(COLUMNS.values(), table.width):
            sheet.set_column(place, place, width)
        for row in table.titles:
            self._write(row.number - 1, 0, row.cells)
        line = top = len(table.titles)
        self._write(top, 0, table.full_header + self.added.header, self.heading)
        for row, _, result in checked:
            # Blank rows stay, so a row has the same number in both files.
            line = row.number - 1 if table.header_number else line + 1
            self._write(line, 0, row.cells)
            style = self.doubtful if marks(result).intersection(DOUBTS) else None
            self._write(line, table.width, self.added.cells(result), style)
        sheet.freeze_panes(top + 1, 0)
        sheet.autofilter(top, 0, line, table.width + len(COLUMNS) - 1)
        if self.cut:
            table.notes.append(
                f"Excel holds {MAX_CELL_CHARACTERS:,} characters in a cell, so {len(self.cut)} longer cells "
                f"were cut, the first in row {self.cut[0]}. CSV and Parquet keep them whole."
            )

    def _write(self, line: int, start: int, cells: Sequence[Any], style: Any = None) -> None:
        for place, cell in enumerate(cells, start):
            if cell is None or cell == "":
                if style:
                    self.sheet.write_blank(line, place, None, style)
            elif isinstance(cell, bool):
                self.sheet.write_boolean(line, place, cell, style)
            elif isinstance(cell, int | float) and abs(cell) < _EXACT_BELOW:
                self.sheet.write_number(line, place, cell, style)
            elif type(cell) in self.dates and not getattr(cell, "tzinfo", None):
                self.sheet.write_datetime(line, place, cell, self.dates[type(cell)])
            else:
                self._write_text(line, place, cell if isinstance(cell, str) else text(cell), style)

    def _write_text(self, line: int, place: int, shown: str, style: Any) -> None:
        """Always as a string, so that nothing becomes a formula or a link."""
        if len(shown) > MAX_CELL_CHARACTERS:
            self.cut.append(line + 1)
            shown = shown[: MAX_CELL_CHARACTERS - 1] + "…"
        if shown.startswith("<r>") and shown.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and put it in the file unescaped.
            self.sheet.write_rich_string(line, place, shown[0], shown[1], shown[2:])
        else:
            self.sheet.write_string(line, place, shown, style)
