"""Which columns of a code list hold each level's codes, their names, and the parents."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from grantpath.files.cells import CODE, code_and_name, label
from grantpath.files.code_lists.parents import by_prefix
from grantpath.files.tables.contents import mostly, texts_of
from grantpath.files.tables.headers import CODE_WORD, LEVELS, NAME_WORD, Rank, fold
from grantpath.files.tables.table import SAMPLE_CELLS, Column, Table, cells_of

LONGEST_CODE_CELL = 500  # with its name


class Level(NamedTuple):
    codes: Column
    names: Column | None  # None if they follow the codes in their cells, or are missing


def levels_of(table: Table) -> list[Level]:
    """From the top down; one, if each row has one code; none, if the headers do not tell."""
    for column in table.matched().get("code", ()):
        if column.rank > Rank.REMARKED and not mostly(_may_be_code, texts_of(column)):
            column.match = None  # such as Valid, which ends in "id"
    table.assign_by_header()
    levels = _by_header(table)
    if not levels or "parent" in table.fields:
        return levels
    if len(levels) == 1:
        _look_for_parents(table, levels[0])
        if "parent" in table.fields or _nest(table, levels[0].codes):
            return levels
    return [*_above(table, levels), *levels]


def parent_names(table: Table) -> Column | None:
    """Such as ParentDiscipline, beside ParentDisciplineNumber."""
    others = [column for column in table.matched().get("parent", ()) if not table.field_of(column)]
    return next(filter(_holds_names, others), None)


def row_ids(table: Table) -> Column | None:
    """In the export of a database, parents are given by a column of ids that are not the codes."""
    return next(filter(_is_serial, table.matched().get("code", ())), None)


def is_name(typed: str) -> bool:
    return bool(re.search(r"[^\W\d_]", typed)) and not re.fullmatch(CODE, typed)


def _by_header(table: Table) -> list[Level]:
    fields, matched = table.fields, table.matched()
    numbered = [
        _named(table, fields[f"level{level}_code"][0], fields.get(f"level{level}_name", []))
        for level in LEVELS
        if f"level{level}_code" in fields
    ]
    if numbered and ("code" not in fields or numbered[0].codes.rank == Rank.CHOSEN):
        return numbered
    others = [
        _named(table, codes, matched.get("name", []), is_shared=True) for codes in matched.get("code", [])
    ]
    levels = numbered + [level for level in others if _has_names(level) and not _is_serial(level.codes)]
    own = _own_level(table)
    if own and numbered and _is_serial(own.codes):
        own = None
    # Where the upper levels have rows of their own, other columns repeat them or are of another scheme.
    if own and (len(levels) < 2 or "parent" in fields or _nest(table, own.codes)):
        return [own]
    return _in_order(table, levels) if len(levels) > 1 else numbered


def _own_level(table: Table) -> Level | None:
    """The one column that gives each row its code, if there is one."""
    codes = [column for column in table.fields.get("code", ()) if column.sample]
    if len(codes) > 1:
        codes = [column for column in codes if not _is_serial(column)]
    if len(codes) != 1 or len(codes[0].sample) < min(table.size, SAMPLE_CELLS) / 2:
        return None
    level = _named(table, codes[0], table.fields.get("name", []))
    return level if _has_names(level) else None


def _named(table: Table, codes: Column, names: Sequence[Column], *, is_shared: bool = False) -> Level:
    """The names are under a header like that of the codes, or else are the text beside them.

    `is_shared` says that some of `names` may belong to other codes.
    """
    own = [] if is_shared else names
    if sure := [column for column in own if column.rank <= Rank.REMARKED]:
        return Level(codes, sure[0])
    if _holds_both(codes):
        return Level(codes, None)
    texts = list(filter(_holds_names, [*names, *_free(table)]))
    alike = [column for column in texts if _qualifier(column) == _qualifier(codes)]
    beside = [column for step in (1, -1) for column in texts if column.place == codes.place + step]
    return Level(codes, next(iter([*alike, *own, *beside]), None))


def _in_order(table: Table, levels: list[Level]) -> list[Level]:
    """None, unless each has more codes than the one before, or longer ones."""
    found = {level: _codes(table, level.codes) for level in levels}
    sizes = {level: (len(codes), max(map(len, codes), default=0)) for level, codes in found.items()}
    return sorted(levels, key=sizes.__getitem__) if len(set(sizes.values())) == len(levels) else []


def _above(table: Table, levels: list[Level]) -> list[Level]:
    """Under any header, such as Panel, a column whose codes start those beside them is a level above."""
    below = {number: _bare(cell) for number, cell in levels[0].codes.sample.items()}
    found = []
    for column in _free(table):
        pairs = [(_bare(cell), below[number]) for number, cell in column.sample.items() if number in below]
        if pairs and all(code.startswith(start) and code != start for start, code in pairs):
            found.append(_named(table, column, table.matched().get("name", []), is_shared=True))
    taken = {level.names for level in levels}
    return _in_order(table, [Level(codes, None if names in taken else names) for codes, names in found])


def _look_for_parents(table: Table, level: Level) -> None:
    """Under any header, a column that names other rows' codes holds the parents."""
    own = {row.number: _bare(cell) for row in table for cell in cells_of(row, [level.codes])}
    known = set(own.values())
    for column in _free(table):
        named = {number: _bare(cell) for number, cell in column.sample.items()}
        # A column of ranks names every row, and in a list of small numbers may seem to name codes.
        has_roots = len(named) < min(table.size, SAMPLE_CELLS) or min(own, default=0) not in named
        if has_roots and all(code in known and code != own.get(number) for number, code in named.items()):
            table.fields["parent"] = [column]
            return


def _free(table: Table) -> list[Column]:
    return [column for column in table.columns.values() if column.sample and not column.match]


def _nest(table: Table, column: Column) -> bool:
    """Whether some codes lie under others. PE1_10 does not lie under PE1_1."""
    return any(by_prefix(sorted(_codes(table, column))).values())


def _codes(table: Table, column: Column) -> set[str]:
    return {_bare(cell) for row in table for cell in cells_of(row, [column])}


def _bare(cell: object) -> str:
    typed = unicodedata.normalize("NFKC", label(cell)[:LONGEST_CODE_CELL])
    return (code_and_name(typed) or [typed])[0]


def _qualifier(column: Column) -> str:
    """The "main" of mainCode and mainName."""
    return re.sub(f"({CODE_WORD}|{NAME_WORD})$", "", fold(column.header))


def _is_serial(column: Column) -> bool:
    return column.rank > Rank.REMARKED and _qualifier(column) in ("", "row", "serial")


def _may_be_code(typed: str) -> bool:
    return bool(re.search(r"\d", typed)) or (typed.isupper() and typed not in ("Y", "N"))


def _has_names(level: Level) -> bool:
    return bool(level.codes.sample) and (level.names is not None or _holds_both(level.codes))


def _holds_both(column: Column) -> bool:
    return mostly(code_and_name, texts_of(column))


def _holds_names(column: Column) -> bool:
    return mostly(is_name, texts_of(column)) and not _holds_both(column)
