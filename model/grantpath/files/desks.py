"""Reads a table of desks: codes, and who handles them."""

import re
import unicodedata
from os import PathLike

from grantpath.errors import InputError, listed
from grantpath.files.calls import rows
from grantpath.files.cells import is_nothing, items, label, one_line, prose, text
from grantpath.files.formats.grids import Row
from grantpath.files.tables import contents
from grantpath.files.tables.headers import DESKS
from grantpath.files.tables.sources import Options, about, read_tables, sheet_names
from grantpath.files.tables.table import Column, Table, cells_of
from grantpath.messages import say
from grantpath.taxonomy import Taxonomy

_LONGEST_NAME = 100
_RANGE = re.compile(r"(?<![\w.])([A-Za-z0-9.]+) *(?:[-–—~〜至到]+|\.\.+| to ) *([A-Za-z0-9.]+)", re.ASCII)
_EXCEPTION = re.compile(r"除|不含|不包|\b(except|excluding|without|but)\b", re.IGNORECASE)
_HEADERS = "head the two columns `code` and `desk` (代码 and 分管)"


def read_desks(path: str | PathLike[str], taxonomy: Taxonomy) -> dict[str, str]:
    """Each code that the file lists, with its desk. Raises one InputError that lists every faulty row."""
    with about(path):
        table = _table(read_tables(path, DESKS, Options()), taxonomy)
        assigned: dict[str, tuple[str, int]] = {}
        faults = []
        for row in _rows(table, taxonomy):
            try:
                desk, codes = _desk(table, row), _codes(table, row, taxonomy)
            except InputError as error:
                faults.append(f"row {row.number}: {error}")
                continue
            for code in codes:
                earlier, number = assigned.setdefault(code, (desk, row.number))
                if earlier != desk:
                    faults.append(f"row {row.number}: {code} has another desk in row {number}")
        if faults:
            raise InputError("these rows cannot be used:" + listed(faults))
        if not assigned:
            raise InputError(say("no_rows"))
        return {code: desk for code, (desk, _) in assigned.items()}


def _table(tables: list[Table], taxonomy: Taxonomy) -> Table:
    for table in tables:
        _assign(table, taxonomy)
    usable = [table for table in tables if all(table.fields.values())]
    if len(usable) > 1:
        raise InputError(f"the sheets {', '.join(sheet_names(usable))} each hold desks; save one by itself")
    if not usable:
        raise InputError(f"it needs a column of this model's codes and one of desks: {_HEADERS}")
    if len(desks := usable[0].fields["desk"]) > 1:
        raise InputError(f"{', '.join(column.name for column in desks)} could each be the desk: {_HEADERS}")
    return usable[0]


def _assign(table: Table, taxonomy: Taxonomy) -> None:
    """By header; or else the codes by what they are, and the desks as the one column that is left."""

    def holds_codes(column: Column) -> bool:
        texts = contents.texts_of(column)
        return not column.match and contents.mostly(lambda typed: _starts_with_code(typed, taxonomy), texts)

    def may_hold_desks(column: Column) -> bool:
        is_left = column.sample and not column.match and column not in codes
        return bool(is_left) and not contents.mostly(str.isdecimal, contents.texts_of(column))

    table.assign_by_header()
    columns = table.columns.values()
    others = [column for column in columns if column not in table.fields.get("desk", ())]
    codes = table.fields.get("code") or list(filter(holds_codes, others))
    desks = table.fields.get("desk") or list(filter(may_hold_desks, columns))
    if len(desks) > 1 or "desk" not in table.fields:
        names = set(taxonomy.names)
        desks = [own for own in desks if not contents.mostly(names.__contains__, contents.texts_of(own))]
    table.fields = {"code": codes, "desk": desks}


def _rows(table: Table, taxonomy: Taxonomy) -> list[Row]:
    """In a file without a header, the first lines may have been taken for a title and a header."""
    above = [*table.header.rows, *(row for kind, row in table.skipped.values() if kind == "skipped_above")]
    above = [row._replace(lines=[row.cells]) for row in sorted(above)]
    return [*(row for row in above if _starts_with_code(text(table.cell(row, "code")), taxonomy)), *table]


def _starts_with_code(typed: str, taxonomy: Taxonomy) -> bool:
    first = re.match(r"[\w.]+", unicodedata.normalize("NFKC", typed), re.ASCII)
    return bool(first and taxonomy.find(first[0]) is not None)


def _desk(table: Table, row: Row) -> str:
    if row.fault:
        raise InputError(row.fault)
    name = one_line(prose(table.cell(row, "desk"), "desk"))
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"it needs a desk, with a name of at most {_LONGEST_NAME} characters")
    return name


def _codes(table: Table, row: Row, taxonomy: Taxonomy) -> list[str]:
    """Columns for each level give a code and its parents, and then the deepest is meant."""
    by_column = []
    for column in table.fields["code"]:
        cells = [_spelt_out(cell, taxonomy) for cell in items(cells_of(row, [column]))]
        by_column.append(rows.codes_in(cells, "code", taxonomy))
    codes = [code for own in by_column for code in own]
    if unknown := [code for code in codes if code not in taxonomy.index]:
        raise InputError(say("unknown_label", code=unknown[0][:40]))
    if not codes:
        raise InputError(say("no_code"))
    if sum(map(bool, by_column)) == 1:
        return codes
    return [taxonomy.codes[node] for node in taxonomy.deepest([taxonomy.index[code] for code in codes])]


def _spelt_out(cell: object, taxonomy: Taxonomy) -> object:
    """C0101-C0105 stands for all the codes of their level from the one to the other."""

    def between(found: re.Match[str]) -> str:
        first, last = map(taxonomy.find, found.groups())
        if found[0] in taxonomy.index or (first is None and last is None):
            return found[0]
        if last is None and not any(map(str.isdigit, found[2])):  # a code and its name
            return found[0]
        level = taxonomy.codes[taxonomy.level_slices[len(taxonomy.paths[first or 0]) - 1]]
        level.sort(key=lambda code: re.sub(r"\d+", lambda number: number[0].zfill(12), code))
        ends = [
            level.index(taxonomy.codes[end])
            for end in (first, last)
            if end is not None and taxonomy.codes[end] in level
        ]
        if len(ends) < 2 or ends[0] > ends[1]:
            raise InputError(
                f"{found[0][:40]} is no range of this model's codes on one level; list its codes"
            )
        return f";{';'.join(level[ends[0] : ends[1] + 1])};"

    if not isinstance(cell, str) or is_nothing(cell) or label(cell) in taxonomy.index:
        return cell
    typed = unicodedata.normalize("NFKC", label(cell)).replace("*", "")
    if len(taxonomy.split(typed)) > 1 and _EXCEPTION.search(typed):
        raise InputError("to leave a code out of a subtree, give it a row with its own desk")
    return _RANGE.sub(between, typed)
