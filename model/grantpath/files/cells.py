"""What a cell means, whether it holds text, a number or a list."""

import datetime
import re
from collections.abc import Iterable
from typing import Any

import orjson

from grantpath.errors import InputError

# What people and programs write for "nothing".
_NOTHING = {"-", "--", "—", "——", "/", "无", "暂无", "n/a", "#n/a", "na", "nan", "null", "none", "\\n", "[]"}
_QUOTED = r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)\""""
_DRESSED = re.compile(r"""="(.*)"|'(\d+)|(\d+)\.0+""")
_PRINTED_LIST = re.compile(rf"\[(?:\s*(?:{_QUOTED})\s*,?)++\s*\]")


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))


def is_nothing(typed: str) -> bool:
    return len(typed) < 5 and (not typed or typed.casefold() in _NOTHING)


def text(cell: Any) -> str:
    """The cell as a spreadsheet shows it, without the space around it."""
    match cell:
        case str():
            return cell.strip()
        case None:
            return ""
        case float() if cell != cell:
            return ""
        case float() if cell.is_integer():
            return str(int(cell))
        case list() if all(isinstance(item, str) for item in cell):
            return "; ".join(cell)
        case list() | dict():
            return orjson.dumps(cell, default=str).decode()
    return str(cell)


def prose(cell: Any, field: str) -> str:
    """The text of a title or an abstract."""
    if isinstance(cell, dict | list | bytes):
        raise InputError(f"{field}: it must be text", field)
    shown = text(cell)
    return "" if is_nothing(shown) else shown


def label(cell: Any, field: str) -> str:
    """An id or a code, without what spreadsheets add: the 0 of 812.0, or the guards of ="0812" and '0812."""
    if isinstance(cell, datetime.date) and field != "id":
        raise InputError(f"{field}: the spreadsheet made a date of it; format the column as text", field)
    shown = text(cell).strip("\u200b\ufeff")
    dressed = _DRESSED.fullmatch(shown)
    return dressed[dressed.lastindex or 0] if dressed else shown


def items(cells: Iterable[Any]) -> list[Any]:
    """The cells, with each list replaced by its items, also one that a program printed as ['a', 'b']."""
    found: list[Any] = []
    for cell in cells:
        if isinstance(cell, list):
            found += cell
        elif isinstance(cell, str) and _PRINTED_LIST.fullmatch(cell.strip()):
            found += [single or double for single, double in re.findall(_QUOTED, cell)]
        else:
            found.append(cell)
    return found
