"""What a cell means, whether it holds text, a number or a list."""

import ast
import datetime
import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from grantpath.cleaning.characters import INVISIBLE, visible
from grantpath.cleaning.edits import edited
from grantpath.cleaning.layout import gaps_in_chinese
from grantpath.errors import InputError
from grantpath.filler import IDEOGRAPHS
from grantpath.messages import say

HAN = re.compile(f"[{IDEOGRAPHS}]")
# What people and programs write for "nothing".
_NOTHING = {"", "-", "--", "—", "——", "/", "无", "暂无", "n/a", "na", "nan", "null", "none", "\\n", "[]"}
_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
_DRESSED = re.compile(r"""="(.*)"|'(\d+)|(\d+)\.0+""")
CODE = r"[A-Za-z]{0,4}[._-]?\d+(?:[A-Z]|[._-]?[A-Z]?\d+)*+|[A-Z]{1,3}"
_BEFORE_NAME = r"[.:、)]?\s[\s–—-]*|[.:、-]?(?=[^\x00-\x7f年])"  # 2027年 starts a title
_NAMED_CODE = re.compile(rf"({CODE})(?:{_BEFORE_NAME})(\d*[^\W\d].*)", re.DOTALL)
_LONGEST_PRINTED_LIST = 10_000
_BLANK = re.compile(rf"[\s{INVISIBLE}]*")
_CONTROLS = re.compile("[\x00-\x1f\ud800-\udfff]")


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and _BLANK.fullmatch(cell) is not None)


def count_filled(cells: Iterable[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def is_nothing(typed: str) -> bool:
    return len(typed) < 8 and visible(typed).strip().casefold() in _NOTHING


def is_error(typed: str) -> bool:
    """A formula's error, which a CSV export has as text."""
    return len(typed) < 8 and typed in _ERRORS


def word_count(typed: str) -> float:
    """A Chinese word has about two characters."""
    return len(HAN.findall(typed)) / 2 + len(re.findall(rf"[^\W\d_{IDEOGRAPHS}]+", typed))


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
            return json.dumps(cell, ensure_ascii=False, separators=(",", ":"), default=text)
    try:
        return str(cell)
    except (ValueError, OverflowError):  # Parquet's times in nanoseconds, which only Arrow can show
        return str(cell.cast("string")) if hasattr(cell, "value") else repr(cell.type)


def one_line(name: str) -> str:
    """A name as it was meant, though it was wrapped in its cell or padded by an export."""
    unwrapped = edited(shown := visible(name), gaps_in_chinese(shown))
    return " ".join(_CONTROLS.sub(" ", unwrapped).split())


def prose(cell: Any, field: str) -> str:
    """The text of a title or an abstract."""
    if isinstance(cell, dict | list | bytes):
        raise InputError(say("not_text", field=field), field)
    shown = _sound(text(cell), field)
    return "" if is_nothing(shown) else shown


def label(cell: Any) -> str:
    """An id or a code, without what spreadsheets add: the 0 of 812.0, or the guards of ="0812" and '0812."""
    shown = visible(text(cell)).strip()
    dressed = _DRESSED.fullmatch(shown)
    return dressed[dressed.lastindex or 0] if dressed else shown


def code_label(cell: Any, field: str) -> str:
    if isinstance(cell, datetime.date | datetime.time):
        raise InputError(say("date_for_code", field=field), field)
    return _sound(label(cell), field)


def code_and_name(typed: str) -> tuple[str, str] | None:
    """Cut "A01 数学" or "1.1 Mathematics" in two, where there is no taxonomy yet to find the code in it."""
    found = _NAMED_CODE.fullmatch(unicodedata.normalize("NFKC", typed[:60]) + typed[60:])
    return (found[1], found[2].strip()) if found else None


def items(cells: Iterable[Any]) -> list[Any]:
    """The cells, with each list replaced by its items, also one that a program printed as ['a', 'b']."""
    found: list[Any] = []
    for cell in cells:
        if isinstance(cell, str) and cell.startswith(("['", '["')) and len(cell) < _LONGEST_PRINTED_LIST:
            with suppress(ValueError, TypeError, SyntaxError, RecursionError):
                cell = ast.literal_eval(cell)
        found += cell if isinstance(cell, list) else [cell]
    return found


def _sound(shown: str, field: str) -> str:
    if is_error(shown):
        raise InputError(say("error_cell", field=field, error=shown), field)
    return shown
