"""Reads the visible sheets of a workbook.

calamine is quick, but holds every cell of a sheet's rectangle and knows no formats. So openpyxl reads
a sheet with a stray cell far outside its table, and a workbook that shows the number 123 as 000123.
"""

import re
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetVisibleEnum

from grantpath.errors import InputError
from grantpath.files.formats import xlsx_parts
from grantpath.files.formats.grids import Grid, Merge, Opener, Row
from grantpath.messages import say

_SMALL_RECTANGLE = 2**20  # cells
_LEAST_BYTES_A_CELL = 8  # of XML, where most cells are filled
_OFFICE_97_STREAMS = {"WordDocument": "Word", "PowerPoint Document": "PowerPoint"}


def sheets(opened: Opener, parts: list[str]) -> list[Grid]:
    """`parts` are the names in its ZIP, if it is one."""
    is_xlsx = "xl/workbook.xml" in parts
    try:
        if is_xlsx and _needs_openpyxl(opened):
            return _with_openpyxl(opened)
        return _with_calamine(opened, "xlsx" if is_xlsx else "other workbook" if parts else "xls")
    except PasswordError:
        raise InputError(say("password")) from None
    except CalamineError:
        raise InputError(_cause(opened)) from None


def _cause(opened: Opener) -> str:
    with opened() as stream:
        content = stream.read()
    if b"opendocument.text" in content[:100]:
        return say("not_a_table", kind="OpenDocument text")
    for name, kind in _OFFICE_97_STREAMS.items():
        if name.encode("utf-16-le") in content:
            return say("not_a_table", kind=kind)
    return say("damaged", kind="Excel")


def _needs_openpyxl(opened: Opener) -> bool:
    with opened() as stream, ZipFile(stream) as package:
        if (styles := xlsx_parts.styles_part(package)) and re.search(rb'Code="00+"', package.read(styles)):
            return True
        return any(_is_sparse(package, part) for part in xlsx_parts.sheet_parts(package).values())


def _is_sparse(package: ZipFile, part: str) -> bool:
    with package.open(part) as sheet:
        dimension = re.search(rb'dimension ref="([\w:]+)"', sheet.read(4096))
    size = package.getinfo(part).file_size
    if not dimension:  # it may be, and a small one is soon read either way
        return size < _SMALL_RECTANGLE
    extent = xlsx_parts.area(dimension[1].decode())
    return extent.last_row * (extent.last_column + 1) > max(_SMALL_RECTANGLE, size // _LEAST_BYTES_A_CELL)


def _with_calamine(opened: Opener, kind: Literal["xlsx", "xls", "other workbook"]) -> list[Grid]:
    def rows(sheet: Any) -> Iterator[Row]:
        margin = [""] * sheet.start[1]  # calamine leaves out empty columns on the left, but not empty rows
        for number, cells in enumerate(sheet.iter_rows(preserve_errors=True), 1):
            yield Row(number, margin + [cell.value if type(cell) is CellError else cell for cell in cells])

    def merges(sheet: Any) -> list[Merge]:
        ranges = sheet.merged_cell_ranges if has_merges else []
        return [Merge(top + 1, left, bottom + 1, right) for (top, left), (bottom, right) in ranges]

    has_merges = kind != "other workbook"
    hides = kind == "other workbook" and _may_hide(opened)
    with opened() as stream, CalamineWorkbook.from_filelike(stream) as book:
        shown = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        loaded = [book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in shown]
    return [
        Grid(kind, partial(rows, sheet), sheet.name, merges(sheet), workbook=opened, hides=hides)
        for sheet in loaded
        if sheet.start
    ]


def _may_hide(opened: Opener) -> bool:
    """An .ods file tells at a glance if nothing is hidden; an .xlsb file does not."""
    with opened() as stream, ZipFile(stream) as package:
        return "content.xml" not in package.namelist() or b"table:visibility=" in package.read("content.xml")


def _with_openpyxl(opened: Opener) -> list[Grid]:
    import openpyxl

    def shown(cell: Any) -> Any:
        if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
            return str(cell.value).zfill(len(cell.number_format))
        return "" if cell.value is None else cell.value

    def grid(sheet: Any, xml: bytes) -> Grid:
        sheet.reset_dimensions()
        rows = [Row(n, list(map(shown, cells))) for n, cells in enumerate(sheet.iter_rows(), 1) if cells]
        merges = [xlsx_parts.area(found.decode()) for found in re.findall(rb'mergeCell ref="([\w:]+)"', xml)]
        return Grid("xlsx", rows.__iter__, sheet.title, merges, workbook=opened)

    # Its warnings are about what it would lose in saving.
    with opened() as stream, ZipFile(stream) as package, warnings.catch_warnings(action="ignore"):
        parts = xlsx_parts.sheet_parts(package)
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return [grid(sheet, package.read(parts[sheet.title])) for sheet in visible]
