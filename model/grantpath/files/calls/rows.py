"""The fields of a proposal, out of a table's row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from grantpath.errors import InputError
from grantpath.files.cells import code_label, is_nothing, items, label, prose, text
from grantpath.files.formats.grids import Row
from grantpath.files.tables.headers import LEVEL_CODES
from grantpath.files.tables.table import Table, cells_of
from grantpath.messages import say
from grantpath.problems import usable_id
from grantpath.proposals import MAX_FIELD_CHARACTERS, split_items
from grantpath.taxonomy import Taxonomy


class DeclaredCodes(NamedTuple):
    codes: list[str]
    broken_paths: list[str]  # such as "08 > 0301", from columns for each level


def row_id(table: Table, row: Row) -> str | int | None:
    cell = table.cell(row, "id")
    # JSON's integers stay integers, as over HTTP; a workbook's are text, as in the same sheet's CSV.
    if type(cell) is int and usable_id(cell) is not None and table.grid.kind in ("json", "parquet"):
        return cell
    return label(cell) or None


def text_fields(table: Table, row: Row) -> dict[str, Any]:
    """The id and the four fields that a model reads; raises InputError."""
    if row.fault:
        raise InputError(row.fault)
    fields = {name: _joined(table.cells(row, name), name) for name in ("title", "abstract", "research_field")}
    for spare in table.spare_abstracts:
        fields["abstract"] = fields["abstract"] or _joined(cells_of(row, [spare]), "abstract")
    return {**fields, "id": row_id(table, row), "keywords": keywords(table.cells(row, "keywords"))}


def keywords(cells: Sequence[Any]) -> list[str]:
    found: list[str] = []
    for place, cell in enumerate(cells):
        if cell in cells[:place]:  # merged rows repeat it
            continue
        parts = items([cell])
        found += split_items(prose(cell, "keywords")) if parts == [cell] else filter(None, map(text, parts))
    return found


def codes(table: Table, row: Row, field: str, taxonomy: Taxonomy) -> list[str]:
    return codes_in(table.cells(row, field), field, taxonomy) if field in table.fields else []


def codes_in(cells: Sequence[Any], field: str, taxonomy: Taxonomy) -> list[str]:
    """The codes in these cells, and as typed whatever stands in the place of one."""
    return taxonomy.split(*(_typed(cell, field, taxonomy) for cell in items(cells)))


def declared_codes(table: Table, row: Row, taxonomy: Taxonomy) -> DeclaredCodes:
    """Those of the columns for whole codes, or else the one that is spread over a column for each level."""
    found = DeclaredCodes(codes(table, row, "declared_codes", taxonomy), [])
    if found.codes or table.fields.keys().isdisjoint(LEVEL_CODES):
        return found
    for line in row.lines:
        cells = [(table.cell(row._replace(lines=[line]), name), name) for name in LEVEL_CODES]
        if parts := [part for cell, name in cells if (part := _typed(cell, name, taxonomy))]:
            ends = _ends(parts, taxonomy)
            found.codes.extend(taxonomy.split(*ends))
            if len(ends) > 1:
                found.broken_paths.append(" > ".join(taxonomy.split(*ends)))
    return found


def _joined(cells: list[Any], field: str) -> str:
    if len(cells) < 2:
        return prose(cells[0], field) if cells else ""
    return "\n".join(dict.fromkeys(filter(None, (prose(cell, field) for cell in cells))))


def _typed(cell: Any, field: str, taxonomy: Taxonomy) -> str:
    typed = code_label(cell, field)
    if len(typed) > MAX_FIELD_CHARACTERS:
        raise InputError(say("too_long", field=field, limit=MAX_FIELD_CHARACTERS), field)
    if isinstance(cell, float) and "." in typed and f"{typed}0" in taxonomy.index:  # 1.10 became 1.1
        if typed in taxonomy.index:
            raise InputError(
                say("number_for_code", field=field, number=typed, codes=[typed, f"{typed}0"]), field
            )
        return f"{typed}0"
    return typed if typed in taxonomy.index or not is_nothing(typed) else ""


def _ends(parts: list[str], taxonomy: Taxonomy) -> list[str]:
    """The deepest code of the levels; or several, where a level does not lie under the one before."""
    ends = parts[:1]
    for part in parts[1:]:
        if (above := taxonomy.find(ends[-1])) is None:
            return parts[-1:]
        # A level's column has the whole code (0812) or only its own digits (12).
        readings = [part, taxonomy.codes[above] + part, taxonomy.codes[above] + part.zfill(2)]
        nodes = [node for node in map(taxonomy.find, readings) if node is not None]
        if below := [node for node in nodes if above in taxonomy.paths[node]]:
            ends[-1] = taxonomy.codes[max(below)]
        elif nodes:
            ends.append(part)
        else:
            ends[-1] = part
    return ends
