"""Gives a workbook back with the answers beside its table.

Only the XML of that sheet, its styles and its table or filter is edited. Every other part is copied as it is,
so charts, comments and pivot tables stay, and so do the values of formulae, which openpyxl would drop.
"""

import io
import re
import shutil
from collections.abc import Iterable, Iterator
from copy import deepcopy
from heapq import merge
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree

from grantpath.errors import InputError
from grantpath.files.calls.summary import DOUBTS, marks
from grantpath.files.checking import Checked
from grantpath.files.formats import xlsx_parts
from grantpath.files.formats.grids import parsing
from grantpath.files.results.added import COLUMNS, AddedColumns
from grantpath.files.results.worksheets import MAX_COLUMNS, MAX_ROWS, Line, Worksheet, child
from grantpath.files.tables.table import Table
from grantpath.messages import say

_PLAIN_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_MACROS = re.compile("vbaProject", re.IGNORECASE)


def write(stream: BinaryIO, table: Table, checked: Iterable[Checked]) -> None:
    if table.last_number >= MAX_ROWS + bool(table.header.number) or table.width + len(COLUMNS) > MAX_COLUMNS:
        raise InputError(say("too_large_for_workbook"))
    if table.grid.kind == "xlsx" and table.grid.workbook:
        original, sheet, shift = table.grid.workbook(), str(table.grid.sheet), 0
    else:
        from grantpath.files.results.copies import copy_as_xlsx

        sheet, shift = copy_as_xlsx(original := io.BytesIO(), table)
    with original, ZipFile(original) as package, ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as out:
        added = AddedColumns(table)
        headings = {1} if shift else table.heading_rows()
        with parsing("Excel"):
            part = xlsx_parts.sheet_parts(package)[sheet]
            edited = _without_macros(package, table)
            heading, doubtful = _add_styles(package, edited)
            worksheet = Worksheet(package, part, table.width, min(headings, default=1))
            worksheet.add_columns([width for _, _, width in COLUMNS.values()])
            edited |= worksheet.widened_tables(added.header)
            edited |= _with_filter_area(package, sheet, worksheet.filter_area)
        lines = merge(
            (Line(number, added.header, heading) for number in sorted(headings)),
            _answers(checked, added, shift, doubtful),
            key=lambda line: line.number,
        )
        for name in dict.fromkeys(package.namelist()):
            if _MACROS.search(name):
                continue
            with out.open(name, "w", force_zip64=package.getinfo(name).file_size > 2**29) as target:
                if name == part:
                    worksheet.write(target, lines)
                elif name in edited:
                    target.write(etree.tostring(edited[name], xml_declaration=True, encoding="UTF-8"))
                else:
                    with parsing("Excel"), package.open(name) as source:
                        shutil.copyfileobj(source, target)


def _answers(checked: Iterable[Checked], added: AddedColumns, shift: int, doubtful: int) -> Iterator[Line]:
    for row, _, result in checked:
        style = 0 if marks(result).isdisjoint(DOUBTS) else doubtful
        yield Line(row.number + shift, added.cells(result), style)


def _without_macros(package: ZipFile, table: Table) -> dict[str, Any]:
    """Excel refuses a file named .xlsx that says it is a template, or has macros."""
    workbook = xlsx_parts.workbook_part(package)
    listings = ("[Content_Types].xml", xlsx_parts.relationships_part(workbook))
    edited = {name: xlsx_parts.parsed(package, name) for name in listings}
    for listing in edited.values():
        for entry in list(listing):
            if entry.get("PartName") == f"/{workbook}":
                entry.set("ContentType", _PLAIN_WORKBOOK)
            elif _MACROS.search(entry.get("PartName") or entry.get("Target") or ""):
                listing.remove(entry)
    if any(map(_MACROS.search, package.namelist())):
        table.notes.append(say("macros_dropped"))
    return edited


def _with_filter_area(package: ZipFile, sheet: str, area: str | None) -> dict[str, Any]:
    """LibreOffice takes a filter's area from a hidden name, and would sort the rows without their answers."""
    part = xlsx_parts.workbook_part(package)
    workbook = xlsx_parts.parsed(package, part)
    number = [own.get("name") for own in workbook.iter("{*}sheet")].index(sheet)
    for name in workbook.iter("{*}definedName") if area else ():
        if (name.get("name"), name.get("localSheetId")) == ("_xlnm._FilterDatabase", str(number)):
            absolute = re.sub(r"([A-Z]+)(\d+)", r"$\1$\2", str(area))
            name.text = f"{name.text.rpartition('!')[0]}!{absolute}"
            return {part: workbook}
    return {}


def _add_styles(package: ZipFile, edited: dict[str, Any]) -> tuple[int, int]:
    """The numbers of two new styles, for headings and for doubtful rows; 0 in a workbook without styles."""
    if not (part := xlsx_parts.styles_part(package)):
        return 0, 0
    styles = edited[part] = xlsx_parts.parsed(package, part)
    fonts, fills, formats = (styles.find(f"{{*}}{name}") for name in ("fonts", "fills", "cellXfs"))
    if any(found is None or not len(found) for found in (fonts, fills, formats)):
        return 0, 0
    fonts.append(bold := deepcopy(fonts[0]))
    if bold.find("{*}b") is None:
        bold.insert(0, child(bold, "b"))
    while len(fills) < 2:  # Excel keeps the first two for itself
        child(child(fills, "fill"), "patternFill", patternType="gray125")
    for colour, font in (("FFE8EEF4", len(fonts) - 1), ("FFFFF3D6", 0)):
        child(child(child(fills, "fill"), "patternFill", patternType="solid"), "fgColor", rgb=colour)
        child(
            formats,
            "xf",
            numFmtId=0,
            fontId=font,
            fillId=len(fills) - 1,
            borderId=0,
            applyFont=1,
            applyFill=1,
        )
    for listing in (fonts, fills, formats):
        listing.set("count", str(len(listing)))
    return len(formats) - 2, len(formats) - 1
