"""Code maps, which move the examples of an earlier edition of a taxonomy to today's codes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from grantpath.errors import InputError, listed
from grantpath.files.cells import code_and_name, code_label, items
from grantpath.files.headers import CODE_MAP
from grantpath.files.sources import Options, Source, about, check_columns, read_tables, sheet_names
from grantpath.files.tables import Table
from grantpath.messages import say
from grantpath.taxonomy import Node, Taxonomy

EVERY_ROW = "all"
_YEARS = re.compile(r"(\d{4})|(?=.*\d)(\d{4})?[-–](\d{4})?")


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

    def covers(self, table: Table, year: int | None) -> bool | None:
        """None if that depends on the year, and there is none."""
        if self.scope in (None, EVERY_ROW):
            return True
        scope = str(self.scope)
        if years := _YEARS.fullmatch(scope):
            first, last = years[1] or years[2] or 0, years[1] or years[3] or 9999
            return None if year is None else int(first) <= year <= int(last)
        path = table.path or Path()
        is_inside = path.resolve().is_relative_to(Path(scope).resolve())
        return is_inside or any(fnmatch(name, scope) for name in (str(path), path.name, table.grid.name))


class Edition:
    """The codes that rows in a map's scope may have. A mapped code is an old one, even if it was reused."""

    def __init__(self, taxonomy: Taxonomy, code_map: CodeMap) -> None:
        self.code_map = code_map
        self.moves: dict[str, list[str]] = {}
        for old, new in code_map.moves.items():
            known = taxonomy.find(old)
            self.moves.setdefault(old if known is None else taxonomy.codes[known], []).extend(
                taxonomy.split(*new)
            )
        if lost := [
            f"{old} → {c}" for old, new in self.moves.items() for c in new if c not in taxonomy.index
        ]:
            raise InputError(f"{code_map.name} leads to codes that are not in the taxonomy:" + listed(lost))
        self.moves = {old: new for old, new in self.moves.items() if set(new) != {old}}
        gone = [old for old in self.moves if old not in taxonomy.index]
        # Old codes are typed as loosely as new ones, so both are looked up in one tree.
        self.known = Taxonomy([*taxonomy.nodes, *(Node(old, "") for old in gone)])

    def moved(self, code: str) -> list[str] | None:
        """Excel may have dropped an old code's zeros from the map, as from a row."""
        return self.moves.get(code if code in self.known.index else code.lstrip("0"))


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
