"""Reads what portals export under the name .xls: a web page, or the XML of Excel 2003."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from lxml import etree

from grantpath.errors import InputError
from grantpath.files.formats.grids import Grid, Merge, Row
from grantpath.messages import say

_EXCEL_2003 = "urn:schemas-microsoft-com:office:spreadsheet"
_LONGEST_SPAN = 1000  # HTML's own limit


class _Cell(NamedTuple):
    text: str
    rows: int
    columns: int
    place: int = 0  # its column, where the file skips some


def markup_grids(text: str) -> list[Grid]:
    if f'"{_EXCEL_2003}"' in text[:5000] and "Workbook" in text[:5000]:
        found = list(_worksheets(text))
    else:
        found = [_grid(None, _html_rows(text))]
    if not any(next(grid.rows(), None) for grid in found):
        raise InputError(say("page_without_table"))
    hides = bool(re.search(r'<(Column|col|t[dh])\b[^<>]*(Hidden="1"|display: ?none)', text))
    return [replace(grid, hides=hides) for grid in found]


def _html_rows(text: str) -> Iterator[list[_Cell]]:
    """The rows of all tables as one, since pages often keep the header in a table of its own."""
    page: Any = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    if page is None:
        return
    etree.strip_elements(page, "script", "style", etree.Comment, with_tail=False)
    for block in page.iter("br", "p", "div", "li"):
        block.tail = f"\n{block.tail or ''}"
    for row in page.xpath("//tr[not(.//table)]"):
        yield [
            _Cell("".join(cell.itertext()), _number(cell.get("rowspan"), 1), _number(cell.get("colspan"), 1))
            for cell in row.iter("td", "th")
        ]


def _worksheets(text: str) -> Iterator[Grid]:
    def number(element: Any, name: str) -> int:
        return _number(element.get(f"{{{_EXCEL_2003}}}{name}"), 0)

    def rows(sheet: Any) -> Iterator[list[_Cell]]:
        for row in sheet.iter("{*}Row"):
            yield [
                _Cell(
                    "".join(part for data in cell.iterchildren("{*}Data") for part in data.itertext()),
                    number(cell, "MergeDown") + 1,
                    number(cell, "MergeAcross") + 1,
                    number(cell, "Index") - 1,
                )
                for cell in row.iterchildren("{*}Cell")
            ]

    try:
        parser = etree.XMLParser(encoding="utf-8", resolve_entities=False)
        book = etree.fromstring(text.strip().encode(), parser)
    except etree.XMLSyntaxError:
        raise InputError(say("damaged", kind="Excel 2003 XML")) from None
    for sheet in book.iter("{*}Worksheet"):
        if sheet.find(".//{*}Visible") is None:  # only a hidden sheet has it
            yield _grid(sheet.get(f"{{{_EXCEL_2003}}}Name"), rows(sheet))


def _number(attribute: str | None, least: int) -> int:
    digits = (attribute or "").strip()[:9]
    return min(max(int(digits), least), _LONGEST_SPAN) if digits.isdecimal() else least


def _grid(name: str | None, lines: Iterable[list[_Cell]]) -> Grid:
    rows, merges = [], []
    covered_until: dict[int, int] = {}  # for a column, the last row of the cell that reaches into it
    for number, line in enumerate(lines, 1):
        cells: list[str] = []
        for cell in line:
            while len(cells) < cell.place or covered_until.get(len(cells), 0) >= number:
                cells.append("")
            if cell.rows > 1 or cell.columns > 1:
                merge = Merge(number, len(cells), number + cell.rows - 1, len(cells) + cell.columns - 1)
                covered_until |= dict.fromkeys(range(len(cells), merge.last_column + 1), merge.last_row)
                merges.append(merge)
            cells += [cell.text.strip(), *[""] * (cell.columns - 1)]
        rows.append(Row(number, cells))
    return Grid("markup", rows.__iter__, name, merges)
