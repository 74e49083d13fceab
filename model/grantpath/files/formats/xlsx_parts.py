"""Finds the parts of an .xlsx file, which is a ZIP of XML."""

import posixpath
import re
from functools import cache
from typing import Any
from zipfile import ZipFile

from lxml import etree

from grantpath.files.formats.grids import Merge


def parsed(package: ZipFile, part: str) -> Any:
    return etree.fromstring(package.read(part), etree.XMLParser(resolve_entities=False))


def relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def related(package: ZipFile, part: str, kind: str) -> dict[str, str]:
    """The parts of this kind that a part refers to, by their ids. The package itself is the part ""."""
    names = {name.lower(): name for name in package.namelist()}
    if (listing := names.get(relationships_part(part).lower())) is None:
        return {}
    targets = {
        link.get("Id"): posixpath.normpath(
            posixpath.join("/", posixpath.dirname(part), link.get("Target", ""))
        )
        for link in parsed(package, listing)
        if link.get("Type", "").endswith(f"/{kind}")
    }
    return {key: name for key, target in targets.items() if (name := names.get(target[1:].lower()))}


def workbook_part(package: ZipFile) -> str:
    return next(iter(related(package, "", "officeDocument").values()), "xl/workbook.xml")


def styles_part(package: ZipFile) -> str | None:
    return next(iter(related(package, workbook_part(package), "styles").values()), None)


def sheet_parts(package: ZipFile) -> dict[str, str]:
    """Each worksheet's part, by the sheet's name."""
    workbook = workbook_part(package)
    parts = related(package, workbook, "worksheet")
    return {
        sheet.get("name"): parts[value]
        for sheet in parsed(package, workbook).iter("{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id") and value in parts
    }


def column_number(reference: str) -> int:
    """0 for A1, 27 for AB3."""
    number = 0
    for letter in reference.rstrip("0123456789"):
        number = 26 * number + ord(letter) - 64
    return number - 1


@cache
def column_letters(number: int) -> str:
    return (column_letters(number // 26 - 1) if number >= 26 else "") + chr(65 + number % 26)


def area(reference: str) -> Merge:
    """From A1:C5, or A1 alone."""
    corners = re.findall(r"([A-Z]{1,3})\$?(\d{1,7})", reference) or [("A", "1")]
    (left, top), (right, bottom) = corners[0], corners[-1]
    return Merge(int(top), column_number(left), int(bottom), column_number(right))
