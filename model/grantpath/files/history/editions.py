"""Tells which edition of the taxonomy a past proposal was filed under, and moves its codes to today's."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path

from grantpath.errors import InputError, listed
from grantpath.files.cells import text
from grantpath.files.formats.grids import Row
from grantpath.files.history.code_maps import EVERY_ROW, CodeMap
from grantpath.files.tables.table import Table
from grantpath.messages import say
from grantpath.taxonomy import Node, Taxonomy

_Reader = Callable[[Table, Row, Taxonomy], list[str]]

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_YEARS = re.compile(r"(\d{4})|(?=.*\d)(\d{4})?[-–](\d{4})?")


class Ambiguous(InputError):
    """No fault of one row, so it cannot be skipped."""


class Editions:
    def __init__(self, taxonomy: Taxonomy, code_maps: Sequence[CodeMap]) -> None:
        self._today = taxonomy
        self._old = [_Edition(taxonomy, code_map) for code_map in code_maps]
        self._covering: set[_Edition] = set()
        self.moved: Counter[str] = Counter()  # rows, by the map's name
        self.all_codes = _with_old_codes(taxonomy, [old for edition in self._old for old in edition.moves])

    def codes(self, table: Table, row: Row, read: _Reader, *, is_counted: bool = True) -> list[str]:
        """Today's codes for those that `read` finds in the row, by the tree of the row's edition."""
        if not (edition := self._edition(table, row, read) if self._old else None):
            return read(table, row, self._today)
        codes = read(table, row, edition.known)
        if not any(map(edition.moved, codes)):
            return codes
        name = edition.code_map.name
        reused = [code for code in codes if code in edition.moves and code in self._today.index]
        if reused and edition.code_map.scope is None:
            raise Ambiguous(
                f"{name} moves {reused[0]}, which is a code of today's taxonomy too, so the row may be of "
                f"either edition. Say which rows are old: --code-map {name}@-2020 for years, {name}@FILE "
                f"for a file, folder or sheet, or {name}@all"
            )
        self.moved[name] += is_counted
        return [new for code in codes for new in edition.moved(code) or [code]]

    def check_scopes(self) -> None:
        """A misspelt scope must not leave old rows where they were."""
        for code_map in (edition.code_map for edition in self._old if edition not in self._covering):
            raise InputError(f"{code_map.name} is given for {code_map.scope}, but no row is from there")

    def _edition(self, table: Table, row: Row, read: _Reader) -> "_Edition | None":
        covering = []
        for edition in self._old:
            covers = edition.covers(table, row)
            if covers is None and any(map(edition.moved, read(table, row, edition.known))):
                raise InputError(say("no_year"))
            if covers:
                covering.append(edition)
        if len(covering) > 1:
            names = " and ".join(edition.code_map.name for edition in covering)
            raise Ambiguous(f"{names} both apply; give each map its own years or files, as in MAP@2016-2020")
        self._covering.update(covering)
        return covering[0] if covering else None


class _Edition:
    """In a map's scope, a mapped code is an old one, even if today's tree uses it again."""

    def __init__(self, taxonomy: Taxonomy, code_map: CodeMap) -> None:
        self.code_map = code_map
        moves: dict[str, list[str]] = {}
        for old, new in code_map.moves.items():
            node = taxonomy.find(old)
            moves.setdefault(old if node is None else taxonomy.codes[node], []).extend(taxonomy.split(*new))
        if lost := [f"{old} → {c}" for old, new in moves.items() for c in new if c not in taxonomy.index]:
            raise InputError(f"{code_map.name} leads to codes that are not in the taxonomy:" + listed(lost))
        self.moves = {old: new for old, new in moves.items() if set(new) != {old}}
        self.known = _with_old_codes(taxonomy, list(self.moves))
        self._named: dict[Table, bool] = {}

    def moved(self, code: str) -> list[str] | None:
        """Excel may have dropped an old code's zeros from the map, as from a row."""
        return self.moves.get(code if code in self.known.index else code.lstrip("0"))

    def covers(self, table: Table, row: Row) -> bool | None:
        """None if that depends on the year, and there is none."""
        scope = self.code_map.scope or EVERY_ROW
        if years := _YEARS.fullmatch(scope):
            first, last, year = years[1] or years[2] or 0, years[1] or years[3] or 9999, _year(table, row)
            return None if year is None else int(first) <= year <= int(last)
        if table not in self._named:
            path = table.path or Path()
            is_inside = scope == EVERY_ROW or path.resolve().is_relative_to(Path(scope).resolve())
            names = (str(path), path.name, table.grid.name)
            self._named[table] = is_inside or any(fnmatch(name, scope) for name in names)
        return self._named[table]


def _with_old_codes(taxonomy: Taxonomy, codes: Sequence[str]) -> Taxonomy:
    """Old codes are typed as loosely as new ones, so both are looked up in one tree."""
    gone = [Node(code, "") for code in dict.fromkeys(codes) if code not in taxonomy.index]
    return Taxonomy([*taxonomy.nodes, *gone]) if gone else taxonomy


def _year(table: Table, row: Row) -> int | None:
    """From the row's own cell, or else from the name of its sheet, file or folder."""
    path = table.path or Path()
    names = [table.grid.name, path.name, path.parent.name]
    for name in [text(table.cell(row, "year"))] if "year" in table.fields else names:
        if years := set(_YEAR.findall(name)):
            return int(years.pop()) if len(years) == 1 else None
    return None
