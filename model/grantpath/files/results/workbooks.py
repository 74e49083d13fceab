"""Gives a workbook back with the answers beside its table, and with the worklist and the desks' sheets.

Only the XML of that sheet, its styles and its table or filter is edited. Every other part is copied as it is,
so charts, comments and pivot tables stay, and so do the values of formulae, which openpyxl would drop.
"""

import io
import shutil
from collections.abc import Iterable, Iterator
from heapq import merge
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree

from grantpath.errors import InputError
from grantpath.files.calls.summary import DOUBTS, marks
from grantpath.files.checking import Checked
from grantpath.files.formats.grids import parsing
from grantpath.files.formats.xlsx_parts import column_letters
from grantpath.files.results.added import AddedColumns
from grantpath.files.results.lists import Lists, Sheet
from grantpath.files.results.packages import Package
from grantpath.files.results.worksheets import MAX_COLUMNS, MAX_ROWS, Line, Worksheet, write_sheet
from grantpath.files.tables.own_headers import ADDED, COLUMNS, header
from grantpath.files.tables.table import Table
from grantpath.messages import say

_NOTE_ROWS = 4  # above the worklist, at most
_MOST_LINKS = 2000  # on a sheet; many more make it slow to open


def write(stream: BinaryIO, table: Table, checked: Iterable[Checked]) -> None:
    if table.last_number + _NOTE_ROWS > MAX_ROWS or table.width + len(ADDED) > MAX_COLUMNS:
        raise InputError(say("too_large_for_workbook"))
    if table.grid.kind == "xlsx" and table.grid.workbook:
        original, sheet, shift = table.grid.workbook(), str(table.grid.sheet), 0
    else:
        from grantpath.files.results.copies import copy_as_xlsx

        sheet, shift = copy_as_xlsx(original := io.BytesIO(), table)
    with original, ZipFile(original) as zipped, ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as out:
        with parsing("Excel"):
            workbook = _Workbook(Package(zipped), table, sheet, shift)
        workbook.write(out, checked)


class _Workbook:
    def __init__(self, package: Package, table: Table, sheet: str, shift: int) -> None:
        """The table is on the sheet of this name, `shift` rows further down than it was."""
        self._package, self._sheet, self._shift = package, sheet, shift
        self._headings = sorted({1} if shift else table.heading_rows())
        if package.drop("vbaProject"):
            table.notes.append(say("macros_dropped"))
        if table.added_places:
            package.drop("calcChain")  # it may list a formula that is overwritten, and Excel makes it again
        if replaced := [title for title in table.earlier_lists if title in package.sheet_parts]:
            table.notes.append(say("lists_replaced"))
        for title in replaced:
            package.remove_sheet(title, sheet)
        self._styles = package.add_styles()
        self._part = package.sheet_parts[sheet]
        self._worksheet = Worksheet(package.original, self._part, table.width, min(self._headings, default=1))
        self._added = AddedColumns(table, self._worksheet.start)
        if self._added.new:
            self._worksheet.add_columns([ADDED[name][2] for name in self._added.new])
            package.edited |= self._worksheet.widened_tables(self._added.header)
        if area := self._worksheet.filter_area:
            package.set_filter_area(sheet, area)
        self._lists = Lists(table, self._added)
        self._list_parts = package.add_sheets(self._lists.titles, like=sheet)

    def write(self, out: ZipFile, checked: Iterable[Checked]) -> None:
        package, added = self._package, self._added
        cells = [
            (place, name, self._styles.heading)
            for place, name in enumerate(added.header, self._worksheet.start)
        ]
        headings = (Line(number, cells) for number in self._headings)
        lines = merge(headings, self._answers(checked), key=lambda line: line.number)
        for name in dict.fromkeys(package.original.namelist()):
            if name in package.dropped:
                continue
            with out.open(name, "w", force_zip64=package.original.getinfo(name).file_size > 2**29) as target:
                if name == self._part:
                    self._worksheet.write(target, lines)
                elif name in package.edited:
                    target.write(etree.tostring(package.edited[name], xml_declaration=True, encoding="UTF-8"))
                else:
                    with parsing("Excel"), package.original.open(name) as source:
                        shutil.copyfileobj(source, target)
        sheets = self._lists.sheets(self._sheet, column_letters(added.places["decided_codes"]))
        namespace = str(etree.QName(package.workbook).namespace)
        for part, sheet in zip(self._list_parts, sheets, strict=True):
            widths = [COLUMNS[name][2] for name in sheet.columns]
            links: dict[str, str] = {}
            with out.open(part, "w") as target:
                write_sheet(target, namespace, widths, len(sheet.notes) + 1, self._list(sheet, links), links)

    def _answers(self, checked: Iterable[Checked]) -> Iterator[Line]:
        places, styles = self._added.places, self._styles
        for item in checked:
            answers, number = self._added.cells(item), item.row.number + self._shift
            self._lists.add(item, answers, number)
            decision = (places["decided_codes"], answers.pop("decided_codes"), styles.typed)
            style = 0 if marks(item.result).isdisjoint(DOUBTS) else styles.doubtful
            yield Line(number, [*((places[name], cell, style) for name, cell in answers.items()), decision])

    def _list(self, sheet: Sheet, links: dict[str, str]) -> Iterator[Line]:
        """`links` gets the cells that lead to a row of the table."""
        styles, top = self._styles, len(sheet.notes) + 1
        for number, note in enumerate(sheet.notes, 1):
            yield Line(number, [(0, note, 0)])
        columns = list(enumerate(sheet.columns))
        language = self._added.language
        yield Line(top, [(place, header(name, language), styles.heading) for place, name in columns])
        quoted = self._sheet.replace("'", "''")
        for number, record in enumerate(sheet.records, top + 1):
            cells = [(place, record.get(name), 0) for place, name in columns]
            if (row := record.get("source_row")) and len(links) < _MOST_LINKS:
                place = sheet.columns.index("source_row")
                cells[place] = (place, row, styles.link)
                links[f"{column_letters(place)}{number}"] = f"'{quoted}'!A{row}"
            yield Line(number, cells)
