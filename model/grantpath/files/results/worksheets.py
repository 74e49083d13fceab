"""Adds columns to the XML of one worksheet, a row at a time."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from html import escape
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

from lxml import etree

from grantpath.errors import InputError
from grantpath.files.formats.xlsx_parts import area, column_letters, column_number, parsed, related
from grantpath.messages import say

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_GAP = "new"  # a comment that marks where the new XML goes
_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'


class Line(NamedTuple):
    """The cells that one row gains."""

    number: int
    cells: Sequence[Any]
    style: int


def child(parent: Any, name: str, /, **attributes: object) -> Any:
    tag = etree.QName(etree.QName(parent).namespace, name)
    return etree.SubElement(parent, tag, {key: str(value) for key, value in attributes.items()})


class Worksheet:
    _frame: Any  # the sheet without its rows, once they have been gone through

    def __init__(self, package: ZipFile, part: str, width: int, header_row: int) -> None:
        """The new columns start after `width`, and after any formula or merged cell beside the table."""
        self._package, self._part, self._header_row = package, part, header_row
        for _, row in self._rows():
            for formula in row.iter("{*}f"):
                width = max(width, _place(formula.getparent()) + 1)
        merges = (area(merge.get("ref")) for merge in self._frame.iter("{*}mergeCell"))
        self.start = max(
            [width, *(merge.last_column + 1 for merge in merges if merge.last_row >= header_row)]
        )
        self._letters: list[str] = []

    def add_columns(self, widths: Sequence[int]) -> None:
        end = self.start + len(widths)
        if end > MAX_COLUMNS:
            raise InputError(say("too_large_for_workbook"))
        self._letters = [column_letters(place) for place in range(self.start, end)]
        self._set_widths(widths)
        for dimension in self._frame.findall("{*}dimension"):
            extent = area(dimension.get("ref", ""))
            if extent.last_column < end:
                dimension.set("ref", f"A1:{self._letters[-1]}{extent.last_row}")
        for own_filter in self._frame.findall("{*}autoFilter"):
            self._widen(own_filter)

    @property
    def filter_area(self) -> str | None:
        return next((own.get("ref") for own in self._frame.findall("{*}autoFilter")), None)

    def widened_tables(self, header: Sequence[str]) -> dict[str, Any]:
        """The sheet's Excel table, taking in the new columns: else sorting it would leave them behind."""
        edited = {}
        for part in related(self._package, self._part, "table").values():
            table = parsed(self._package, part)
            extent, columns = area(table.get("ref")), table.find("{*}tableColumns")
            is_beside = extent.first_row == self._header_row and extent.last_column == self.start - 1
            if is_beside and table.get("tableType", "worksheet") == "worksheet":
                for element in (table, *table.findall("{*}autoFilter")):
                    self._widen(element)
                for number, name in enumerate(header, max(int(column.get("id")) for column in columns) + 1):
                    child(columns, "tableColumn", id=number, name=name)
                columns.set("count", str(len(columns)))
                edited[part] = table
        return edited

    def write(self, stream: IO[bytes], lines: Iterator[Line]) -> None:
        """`lines` rise by their number."""
        self._frame.find("{*}sheetData").append(etree.Comment(_GAP))
        head, tail = _around_gap(self._frame)
        stream.write(_DECLARATION + head)
        line = next(lines, None)
        # Written alone, a row repeats the sheet's namespaces, which XML allows.
        for number, row in self._rows():
            if line and line.number == number:
                self._make_room(row)
                stream.write(self._cells(line, row.prefix).join(_around_gap(row)))
                line = next(lines, None)
            else:
                stream.write(etree.tostring(row, encoding="UTF-8", with_tail=False))
        if line:
            raise InputError(say("damaged", kind="Excel"))
        stream.write(tail)

    def _rows(self) -> Iterator[tuple[int, Any]]:
        with self._package.open(self._part) as xml:
            number = 0
            events: Any = etree.iterparse(xml, tag="{*}row", resolve_entities=False)
            for _, row in events:
                if row.getparent().tag.endswith("sheetData"):  # a drawing's anchor has a row too
                    number = int(row.get("r") or number + 1)
                    yield number, row
                    row.clear()
                    row.getparent().remove(row)
        self._frame = events.root

    def _make_room(self, row: Any) -> None:
        """What stands to the right of the table is only formatted, or blank. It gives way."""
        row.attrib.pop("spans", None)
        row.append(gap := etree.Comment(_GAP))
        while (cell := next(gap.itersiblings(etree.Element, preceding=True), None)) is not None:
            is_cell = cell.tag.endswith("}c")
            if is_cell and _place(cell) < self.start:
                break
            if is_cell and _place(cell) < self.start + len(self._letters):
                row.remove(cell)
            else:
                gap.addnext(cell)

    def _cells(self, line: Line, prefix: str | None) -> bytes:
        """As text, which is quicker than elements. A string cell never becomes a formula."""
        x = f"{prefix}:" if prefix else ""
        cells = []
        for letters, value in zip(self._letters, line.cells, strict=True):
            start = f'<{x}c r="{letters}{line.number}" s="{line.style}"'
            if isinstance(value, bool):
                cells.append(f'{start} t="b"><{x}v>{value:d}</{x}v></{x}c>')
            elif isinstance(value, float):
                cells.append(f"{start}><{x}v>{value}</{x}v></{x}c>")
            elif value:
                shown = escape(value[:MAX_CELL_CHARACTERS], quote=False)
                cells.append(f'{start} t="inlineStr"><{x}is><{x}t>{shown}</{x}t></{x}is></{x}c>')
            elif line.style:
                cells.append(f"{start}/>")
        return _NOT_XML.sub("\ufffd", "".join(cells)).encode()

    def _widen(self, element: Any) -> None:
        extent = area(element.get("ref", ""))
        if extent.last_column < self.start + len(self._letters):
            corner = f"{column_letters(extent.first_column)}{extent.first_row}"
            element.set("ref", f"{corner}:{self._letters[-1]}{extent.last_row}")

    def _set_widths(self, widths: Sequence[int]) -> None:
        """A range of columns that reaches into the new ones, and may hide them, is cut around them."""
        if (listing := self._frame.find("{*}cols")) is None:
            self._frame.find("{*}sheetData").addprevious(listing := child(self._frame, "cols"))
        first, last = self.start + 1, self.start + len(widths)  # these count from 1
        ranges = list(listing.iter("{*}col"))
        listing.clear()

        def keep(least: int, most: int) -> None:
            for own in ranges:
                low, high = max(least, int(own.get("min"))), min(most, int(own.get("max")))
                if low <= high:
                    listing.append(part := deepcopy(own))
                    part.attrib.update({"min": str(low), "max": str(high)})

        keep(1, first - 1)
        for number, width in enumerate(widths, first):
            child(listing, "col", min=number, max=number, width=width, customWidth=1)
        keep(last + 1, MAX_COLUMNS)


def _around_gap(element: Any) -> tuple[bytes, bytes]:
    xml: bytes = etree.tostring(element, encoding="UTF-8", with_tail=False)
    before, _, after = xml.rpartition(f"<!--{_GAP}-->".encode())
    return before, after


def _place(cell: Any) -> int:
    """A cell need not say where it is."""
    return column_number(cell.get("r")) if cell.get("r") else int(cell.getparent().index(cell))
