"""Reads code maps, which move the examples of an earlier edition of a taxonomy to today's codes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from grantpath.errors import InputError, listed
from grantpath.files.cells import code_and_name, code_label, items
from grantpath.files.tables.headers import CODE_MAP
from grantpath.files.tables.sources import Options, Source, about, check_columns, read_tables, sheet_names
from grantpath.files.tables.table import Table
from grantpath.messages import say

EVERY_ROW = "all"


@dataclass(frozen=True)
class CodeMap:
    """`scope` is years (2016-2020, -2020), a file, folder, sheet or pattern, or "all"; None if not given."""

    moves: Mapping[str, list[str]]
    name: str = "the code map"
    scope: str | None = EVERY_ROW

    @classmethod
    def from_option(cls, option: str, columns: Mapping[str, str] | None = None) -> "CodeMap":
        """From FILE or FILE@SCOPE."""
        name, _, scope = (option, "", "") if Path(option).exists() else option.rpartition("@")
        name, scope = (name, scope) if name else (option, "")
        return cls(read_code_map(name, columns=columns), name, scope or None)


def read_code_map(path: Source, *, columns: Mapping[str, str] | None = None) -> dict[str, list[str]]:
    """Old codes with their new ones, as typed. One that was split has several rows, or several in a cell."""
    with about(path):
        table = _table(read_tables(path, CODE_MAP, Options(columns or {})), columns or {})
        moves: dict[str, list[str]] = {}
        faults = []
        for row in table:
            try:
                old = code_label(table.cell(row, "old"), "old")
                new = [code_label(cell, "new") for cell in items(table.cells(row, "new"))]
                if row.fault or not old or not new:
                    raise InputError(row.fault or "it needs an old code and a new one")
            except InputError as error:
                faults.append(f"row {row.number}: {error}")
                continue
            old = (code_and_name(old) or [old])[0]
            moves[old] = list(dict.fromkeys(moves.get(old, []) + new))
        if faults:
            raise InputError("these rows cannot be used:" + listed(faults))
        if not moves:
            raise InputError(say("no_rows"))
        return moves


def _table(tables: list[Table], columns: Mapping[str, str]) -> Table:
    check_columns([column for table in tables for column in table.columns.values()], columns)
    for table in tables:
        table.assign_by_header()
    usable = [table for table in tables if not CODE_MAP.lacks(table.fields)]
    if len(usable) > 1:
        raise InputError(f"the sheets {', '.join(sheet_names(usable))} each hold a map; save one by itself")
    if not usable or len(usable[0].fields["old"]) > 1:
        raise InputError(
            "it needs one column of old codes, and one of new codes; name them with --column HEADER=old and "
            f"--column HEADER=new. Its headers are: {', '.join((usable or tables)[0].headers)}"
        )
    return usable[0]
