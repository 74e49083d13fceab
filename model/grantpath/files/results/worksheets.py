"""The XML of one worksheet, a row at a time: the user's own with more columns, or a new one."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # Excel reads _x0041_ as A
_GAP = "new"  # a comment that marks where the new XML goes
_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'


class Line(NamedTuple):
    """The cells that one row gains."""

    number: int
    cells: Sequence[tuple[int, Any, int]]  # each one's place, value and style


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
        self._end = self.start

    def add_columns(self, widths: Sequence[int]) -> None:
        end = self._end = self.start + len(widths)
        if end > MAX_COLUMNS:
            raise InputError(say("too_large_for_workbook"))
        self._set_widths(widths)
        for dimension in self._frame.findall("{*}dimension"):
            extent = area(dimension.get("ref", ""))
            if extent.last_column < end:
                dimension.set("ref", f"A1:{column_letters(end - 1)}{extent.last_row}")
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
                stream.write(_with_cells(row, _cells(line, row.prefix)))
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

    def _widen(self, element: Any) -> None:
        extent = area(element.get("ref", ""))
        if extent.last_column < self._end:
            corner = f"{column_letters(extent.first_column)}{extent.first_row}"
            element.set("ref", f"{corner}:{column_letters(self._end - 1)}{extent.last_row}")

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


def write_sheet(
    stream: IO[bytes],
    namespace: str,
    widths: Sequence[int],
    frozen_rows: int,
    lines: Iterable[Line],
    links: Mapping[str, str],
) -> None:
    """`links` leads from cells to places in the workbook. It may be filled while the lines are given."""
    sheet = etree.Element(f"{{{namespace}}}worksheet", nsmap={None: namespace})  # type: ignore[dict-item]
    view = child(child(sheet, "sheetViews"), "sheetView", workbookViewId=0)
    child(
        view,
        "pane",
        ySplit=frozen_rows,
        topLeftCell=f"A{frozen_rows + 1}",
        activePane="bottomLeft",
        state="frozen",
    )
    columns = child(sheet, "cols")
    for number, width in enumerate(widths, 1):
        child(columns, "col", min=number, max=number, width=width, customWidth=1)
    child(sheet, "sheetData").append(etree.Comment(_GAP))
    stream.write(_DECLARATION + _around_gap(sheet)[0])
    for line in lines:
        stream.write(_encoded([f'<row r="{line.number}">', *_cells(line).values(), "</row>"]))
    listing = child(sheet, "hyperlinks") if links else None
    for cell, location in links.items():
        child(listing, "hyperlink", ref=cell, location=location)
    stream.write(_around_gap(sheet)[1])


def _cells(line: Line, prefix: str | None = None) -> dict[int, str]:
    """By their place, as text, which is quicker than elements. A string cell never becomes a formula."""
    x = f"{prefix}:" if prefix else ""
    cells = {}
    for place, value, style in line.cells:
        if value is None or value == "":
            cells[place] = f'<{x}c r="{column_letters(place)}{line.number}" s="{style}"/>' if style else ""
            continue
        start = f'<{x}c r="{column_letters(place)}{line.number}" s="{style}"'
        if isinstance(value, str):
            shown = escape(value[:MAX_CELL_CHARACTERS], quote=False)
            shown = _ESCAPE.sub("_x005F_", shown) if "_x" in shown else shown
            cells[place] = f'{start} t="inlineStr"><{x}is><{x}t>{shown}</{x}t></{x}is></{x}c>'
        elif isinstance(value, bool):
            cells[place] = f'{start} t="b"><{x}v>{value:d}</{x}v></{x}c>'
        else:
            cells[place] = f"{start}><{x}v>{value}</{x}v></{x}c>"
    return cells


def _with_cells(row: Any, cells: dict[int, str]) -> bytes:
    """What stands in their places is blank, or an earlier answer. It gives way."""
    first = min(cells, default=MAX_COLUMNS)
    row.attrib.pop("spans", None)
    row.append(gap := etree.Comment(_GAP))
    while (cell := next(gap.itersiblings(etree.Element, preceding=True), None)) is not None:
        if not cell.tag.endswith("}c"):
            gap.addnext(cell)
        elif (place := _place(cell)) < first:
            break
        else:
            if place not in cells:
                cells[place] = etree.tostring(cell, encoding="unicode", with_tail=False)
            row.remove(cell)
    return _encoded([cells[place] for place in sorted(cells)]).join(_around_gap(row))


def _encoded(pieces: list[str]) -> bytes:
    return _NOT_XML.sub("\ufffd", "".join(pieces)).encode()


def _around_gap(element: Any) -> tuple[bytes, bytes]:
    xml: bytes = etree.tostring(element, encoding="UTF-8", with_tail=False)
    before, _, after = xml.rpartition(f"<!--{_GAP}-->".encode())
    return before, after


def _place(cell: Any) -> int:
    """A cell need not say where it is."""
    return column_number(cell.get("r")) if cell.get("r") else int(cell.getparent().index(cell))
