"""The fields of a proposal, out of a table's row."""

from typing import Any

from grantpath.errors import InputError
from grantpath.files.cells import is_nothing, items, label, prose, text
from grantpath.files.formats import Row
from grantpath.files.headers import LEVELS
from grantpath.files.tables import Table
from grantpath.problems import usable_id
from grantpath.proposals import split_items
from grantpath.taxonomy import Taxonomy

LEVEL_CODES = [f"level{level}_code" for level in LEVELS]


def row_id(table: Table, row: Row) -> str | int | None:
    cell = table.cell(row, "id")
    # JSON's integers stay integers, as over HTTP; a workbook's are text, as in the same sheet's CSV.
    if type(cell) is int and usable_id(cell) is not None and not table.grid.sheet:
        return cell
    return label(cell, "id") or None


def text_fields(table: Table, row: Row) -> dict[str, Any]:
    """The id and the four fields that a model reads; raises InputError."""
    if row.fault:
        raise InputError(row.fault)
    fields = {name: prose(table.cell(row, name), name) for name in ("title", "abstract", "research_field")}
    return {**fields, "id": row_id(table, row), "keywords": keywords(table, row)}


def keywords(table: Table, row: Row) -> list[str]:
    found: list[str] = []
    for cell in table.cells(row, "keywords"):
        parts = items([cell])
        if parts == [cell]:
            found += split_items(prose(cell, "keywords"))
        else:
            found += filter(None, map(text, parts))
    return found


def codes(table: Table, row: Row, field: str, taxonomy: Taxonomy) -> list[str]:
    """The codes in a field's columns, as typed."""
    if field not in table.fields:
        return []
    typed = [label(item, field) for item in items(table.cells(row, field))]
    filled = [cell for cell in typed if cell in taxonomy.index or not is_nothing(cell)]
    return [code for cell in filled for code in taxonomy.split(cell)]


def declared_codes(table: Table, row: Row, taxonomy: Taxonomy) -> list[str]:
    """Those of the columns for whole codes, or else the one that is spread over a column for each level."""
    whole = codes(table, row, "declared_codes", taxonomy)
    spread = [label(table.cell(row, name), name) for name in LEVEL_CODES if name in table.fields]
    spread = [part for part in spread if not is_nothing(part)]
    if whole or not spread:
        return list(dict.fromkeys(whole))
    code = spread[0]
    for part in spread[1:]:
        if (above := taxonomy.find(code)) is None:
            return [spread[-1]]
        # A level's column has the whole code (0812) or only its own digits (12).
        readings = [part, taxonomy.codes[above] + part, taxonomy.codes[above] + part.zfill(2)]
        nodes = [node for node in map(taxonomy.find, readings) if node is not None]
        below = [node for node in nodes if above in taxonomy.paths[node]]
        if nodes and not below:
            raise InputError(
                f"{taxonomy.codes[nodes[0]]} is not under {taxonomy.codes[above]}", "declared_codes"
            )
        code = taxonomy.codes[max(below)] if below else part
    return [code]
