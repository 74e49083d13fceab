"""Tells the rows that are no data: totals, notes under a table, and captions."""

import re
from collections.abc import Sequence

from grantpath.files.cells import count_filled, is_blank, text
from grantpath.files.formats.grids import Merge, Row
from grantpath.files.tables.header_rows import Header

_COUNT = (
    r"(?:\s|[:：])*+[\d,.一两二三四五六七八九十]*+\s*+(?:[项条个份]|万?元|rows?|items?|projects?|proposals?)?"
)
_TOTAL = r"[合总小共累]\s*[计計]|总数|共(?=\s*[\d一两二三四五六七八九十])|(?:grand |sub-?)?totals?"
_NOTE = r"注|备注|附注|说明|制表人?|填表人|审核人?|导出\w\w|数据来源|\w{0,8}[签盖][字名章]|notes?|source"
_REMARK = rf"(?:{_TOTAL}){_COUNT}(?:[(（].{{0,20}}[)）])?|(?:{_NOTE})\s*[:：].*|以下空白|```\w*|[-=:]{{3,}}"
_IS_REMARK = re.compile(_REMARK, re.IGNORECASE | re.DOTALL)
# For a row's cells with a line each, where a space must not reach into the next cell.
HAS_REMARK = re.compile(rf"^(?:{_REMARK})$".replace(r"\s", r"[^\S\n]"), re.MULTILINE)


def is_total_or_note(row: Row, needed_cells: Sequence[str]) -> bool:
    """It starts with such a word, and has no other text where a proposal or a code would stand."""
    first = next(filter(None, map(text, row.cells)), "")
    leads = any(map(_IS_REMARK.fullmatch, [first, *needed_cells]))
    return leads and all(_IS_REMARK.fullmatch(cell) or re.fullmatch(_COUNT, cell) for cell in needed_cells)


def is_merged_across(row: Row, header: Header, merges: Sequence[Merge]) -> bool:
    """Its one cell spans several of the header's columns."""
    spanned = (header.names[merge.first_column : merge.last_column + 1] for merge in merges)
    return count_filled(row.cells) == 1 and any(count_filled(names) > 1 for names in spanned)


def is_caption(row: Row, header_row: Row) -> bool:
    """A lone cell in the first column, just above a wider header."""
    is_alone = count_filled(row.cells) == 1 < count_filled(header_row.cells) and not is_blank(row.cells[0])
    return is_alone and row.number == header_row.number - 1
