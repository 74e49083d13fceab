"""Makes an .xlsx workbook of a file that is none, so that the answers can be added to it."""

import datetime
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache
from io import StringIO
from tempfile import TemporaryDirectory
from traceback import clear_frames
from typing import Any, BinaryIO

import xlsxwriter

from grantpath.errors import InputError
from grantpath.files.cells import text
from grantpath.files.formats.grids import Opener, parsing
from grantpath.files.results.added import language_of
from grantpath.files.results.worksheets import MAX_CELL_CHARACTERS
from grantpath.files.tables.table import Table
from grantpath.messages import say

_EXACT_BELOW = 10**15  # Excel rounds longer numbers
_DATE_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
}


def copy_as_xlsx(stream: BinaryIO, table: Table) -> tuple[str, int]:
    """Gives the name of the table's sheet, and by how many rows it moved down to make room for a header."""
    if table.grid.kind == "xls" and table.grid.workbook:
        with parsing("Excel"), xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
            _copy_xls(book, table.grid.workbook)
        table.notes.append(say("xls_copied"))
        return str(table.grid.sheet), 0
    # Rows are spooled to disk only for a file that came from there: the service writes nothing.
    with TemporaryDirectory(ignore_cleanup_errors=True) if table.path else nullcontext() as folder:
        options = {"constant_memory": True, "tmpdir": folder} if folder else {"in_memory": True}
        book = xlsxwriter.Workbook(stream, options | {"use_zip64": True})
        copy = _PlainCopy(book, table)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            [cause] = error.args  # the OSError says why
            clear_frames(cause.__traceback__)  # they hold an open ZIP, which would complain at exit
            raise cause from None
    return copy.sheet.name, copy.shift


class _PlainCopy:
    """The table's values, with a heading that stays in view and a filter."""

    def __init__(self, book: Any, table: Table) -> None:
        self.sheet = book.add_worksheet("核对结果" if language_of(table) == "zh" else "Checked")
        self.shift = 0 if table.header.number else 1
        self._dates = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
        self._cut: list[int] = []
        heading = book.add_format({"bold": True, "bg_color": "#E8EEF4"})
        headings = table.heading_rows()
        top = table.header.number + self.shift
        self._set_columns(table)
        self.sheet.write_blank(top - 1, 0, None, heading)
        for row in table.grid.rows():
            line = row.number + self.shift - 1
            if row.fault:
                self.sheet.write_blank(line, 0, None, book.formats[0])  # so that its row exists
            self._write(line, row.cells[: table.width], heading if row.number in headings else None)
        self.sheet.freeze_panes(top, 0)
        self.sheet.autofilter(top - 1, 0, table.last_number + self.shift - 1, table.width - 1)
        if self._cut:
            row_number = str(self._cut[0])
            table.notes.append(
                say("cells_cut", limit=MAX_CELL_CHARACTERS, count=len(self._cut), row=row_number)
            )

    def _set_columns(self, table: Table) -> None:
        for place in range(table.width):
            is_read = place in table.columns and table.field_of(table.columns[place])
            self.sheet.set_column(place, place, 18, None, {"hidden": table.grid.hides and not is_read})
        if table.grid.kind == "other workbook":
            table.notes.append(say("values_copied"))
        if table.grid.hides:
            table.notes.append(say("unread_hidden"))

    def _write(self, line: int, cells: Sequence[Any], style: Any) -> None:
        for place, cell in enumerate(cells):
            if cell is None or cell == "":
                continue
            if isinstance(cell, bool):
                self.sheet.write_boolean(line, place, cell, style)
            elif isinstance(cell, int | float) and abs(cell) < _EXACT_BELOW:
                self.sheet.write_number(line, place, cell, style)
            elif type(cell) in self._dates and not getattr(cell, "tzinfo", None):
                self.sheet.write_datetime(line, place, cell, self._dates[type(cell)])
            else:
                shown = cell if isinstance(cell, str) else text(cell)
                if len(shown) > MAX_CELL_CHARACTERS:
                    self._cut.append(line + 1)
                    shown = shown[: MAX_CELL_CHARACTERS - 1] + "…"
                _write_text(self.sheet, line, place, shown, style)


def _write_text(sheet: Any, line: int, place: int, shown: str, style: Any) -> None:
    """Always as a string, so that nothing becomes a formula or a link."""
    if shown.startswith("<r>") and shown.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and put it in the file unescaped.
        sheet.write_rich_string(line, place, shown[0], shown[1], shown[2:])
    else:
        sheet.write_string(line, place, shown, style)


def _copy_xls(book: Any, opened: Opener) -> None:
    import xlrd

    try:
        with opened() as stream:
            old = xlrd.open_workbook(file_contents=stream.read(), formatting_info=True, logfile=StringIO())
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError):
        raise InputError(say("damaged", kind="Excel")) from None
    book.date_1904 = bool(old.datemode)
    style = cache(lambda number: book.add_format(_xls_format(old, old.xf_list[number])))
    for source in old.sheets():
        sheet = book.add_worksheet(source.name)
        if source.visibility:
            sheet.hide()
        elif not any(earlier.visibility == 0 for earlier in old.sheets()[: source.number]):
            sheet.activate()
        _copy_xls_layout(source, sheet)
        for line in range(source.nrows):
            for place, cell in enumerate(source.row(line)):
                if cell.ctype == xlrd.XL_CELL_TEXT:
                    _write_text(sheet, line, place, cell.value, style(cell.xf_index))
                elif cell.ctype == xlrd.XL_CELL_ERROR:
                    _write_text(
                        sheet, line, place, xlrd.error_text_from_code[cell.value], style(cell.xf_index)
                    )
                elif cell.ctype != xlrd.XL_CELL_EMPTY:
                    value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
                    sheet.write(line, place, value, style(cell.xf_index))


def _copy_xls_layout(source: Any, sheet: Any) -> None:
    for place, column in source.colinfo_map.items():
        sheet.set_column(place, place, column.width / 256, None, {"hidden": bool(column.hidden)})
    for line, row in source.rowinfo_map.items():
        height = row.height / 20 if row.height_mismatch else None
        sheet.set_row(line, height, None, {"hidden": bool(row.hidden)})
    for top, below, left, right in source.merged_cells:
        if (below - top) * (right - left) > 1:
            sheet.merge_range(top, left, below - 1, right - 1, "")
    if source.panes_are_frozen:
        sheet.freeze_panes(source.horz_split_pos, source.vert_split_pos)


def _xls_format(old: Any, style: Any) -> dict[str, Any]:
    def colour(number: int) -> str | None:
        rgb = old.colour_map.get(number)
        return f"#{bytes(rgb).hex()}" if rgb else None

    font, alignment, fill = old.font_list[style.font_index], style.alignment, style.background
    properties = {
        "num_format": old.format_map[style.format_key].format_str or style.format_key,
        "font_name": font.name,
        "font_size": font.height / 20,
        "font_color": colour(font.colour_index),
        "bold": font.weight >= 700,
        "italic": font.italic,
        "font_strikeout": font.struck_out,
        "bg_color": fill.fill_pattern and colour(fill.pattern_colour_index),
        "text_h_align": alignment.hor_align,
        "text_v_align": alignment.vert_align + 1,
        "text_wrap": alignment.text_wrapped,
        **{side: getattr(style.border, f"{side}_line_style") for side in ("left", "right", "top", "bottom")},
    }
    return {name: value for name, value in properties.items() if value}
