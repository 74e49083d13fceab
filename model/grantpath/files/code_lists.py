"""Finds the codes and names in a table of any layout in which agencies publish them."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from grantpath.errors import InputError, listed
from grantpath.files import contents, rows
from grantpath.files.cells import CODE, code_and_name, code_label, is_blank, is_nothing, items, text
from grantpath.files.grids import Row
from grantpath.files.headers import CODE_WORD, LEVELS, NAME_WORD, Rank, fold
from grantpath.files.tables import SAMPLE_CELLS, Column, Table, cells_of
from grantpath.messages import say, shortened, spans
from grantpath.taxonomy import Node

Pair = tuple[Column, Column | None]  # a level's codes, and their names


def listed_nodes(table: Table) -> list[Node]:
    """Those with a parent in the file have it as typed. Empty if the layout cannot be told."""
    for column in table.matched().get("code", ()):
        if column.rank > Rank.REMARKED and not contents.mostly(_is_code, contents.texts_of(column)):
            column.match = None  # such as Valid, which ends in "id"
    table.assign_by_header()
    pairs = _pairs(table)
    if not pairs:
        return _scanned(table)
    if faults := [f"row {row.number}: {row.fault}" for row in table if row.fault]:
        raise InputError("the taxonomy cannot be used:" + listed(faults))
    _refuse_decimals([cell for row in table for codes, _ in pairs for cell in cells_of(row, [codes])])
    if len(pairs) > 1:
        return _from_levels(table, pairs)
    _look_for_parents(table, pairs[0])
    nodes = [node for row in table for node in _with_children(table, row, pairs[0])]
    return _by_level(table, nodes) if "level" in table.fields and "parent" not in table.fields else nodes


def _pairs(table: Table) -> list[Pair]:
    """From the top level down."""
    fields, names = table.fields, table.matched().get("name", [])
    levels = [
        _named(table, fields[f"level{level}_code"][0], fields.get(f"level{level}_name", []))
        for level in LEVELS
        if f"level{level}_code" in fields
    ]
    if levels and ("code" not in fields or levels[0][0].rank == Rank.CHOSEN):
        return levels
    others = [_named(table, column, names, is_shared=True) for column in table.matched().get("code", [])]
    # A serial number is no level, nor is a code of another scheme: neither has names of its own.
    named = levels + [(codes, own) for codes, own in others if own and codes.sample and not _is_serial(codes)]
    own = _own_codes(table)
    if own and (
        (len(named) < 2 and not (levels and _is_serial(own[0]))) or "parent" in fields or _nest(table, own[0])
    ):
        return [own]
    return _nested(table, named) if len(named) > 1 else levels


def _own_codes(table: Table) -> Pair | None:
    """The one column that gives each row its code, if there is one."""
    codes = [column for column in table.fields.get("code", ()) if column.sample]
    if len(codes) > 1:
        codes = [column for column in codes if not _is_serial(column)]
    if len(codes) != 1 or len(codes[0].sample) < min(table.size, SAMPLE_CELLS) / 2:
        return None
    pair = _named(table, codes[0], table.fields.get("name", []))
    return pair if pair[1] or contents.mostly(code_and_name, contents.texts_of(codes[0])) else None


def _is_serial(column: Column) -> bool:
    return column.rank > Rank.REMARKED and _qualifier(column) in ("", "row", "serial")


def _nest(table: Table, codes: Column) -> bool:
    """Whether the upper levels have rows of their own, so that their columns only repeat them."""
    return any(
        code.startswith(before) and code != before for before, code in pairwise(sorted(_codes(table, codes)))
    )


def _codes(table: Table, column: Column) -> set[str]:
    return {text(cell) for row in table for cell in cells_of(row, [column])}


def _named(table: Table, codes: Column, names: Sequence[Column], *, is_shared: bool = False) -> Pair:
    """The names are under a header like that of the codes, or else are the text beside them."""
    free = [column for column in table.columns.values() if column.sample and not column.match]
    alike = [
        column
        for column in (*names, *free)
        if _qualifier(column) == _qualifier(codes) and _holds_names(column)
    ]
    beside = [
        column
        for step in (1, -1)
        for column in (*names, *free)
        if column.place == codes.place + step and _holds_names(column)
    ]
    sure = [column for column in names if column.rank <= Rank.REMARKED and not is_shared]
    return codes, next(iter([*sure, *alike, *([] if is_shared else names), *beside]), None)


def _qualifier(column: Column) -> str:
    """The "main" of mainCode and mainName."""
    return re.sub(f"({CODE_WORD}|{NAME_WORD})$", "", fold(column.header))


def _holds_names(column: Column) -> bool:
    return contents.mostly(_is_name, contents.texts_of(column))


def _is_code(typed: str) -> bool:
    return bool(re.search(r"\d", typed)) or (typed.isupper() and typed not in ("Y", "N"))


def _is_name(typed: str) -> bool:
    return bool(re.search(r"[^\W\d_]", typed)) and not re.fullmatch(CODE, typed)


def _nested(table: Table, pairs: list[Pair]) -> list[Pair]:
    """In the order of their levels; none, unless each has more codes than the one before, or longer ones."""
    found = {codes: _codes(table, codes) for codes, _ in pairs}
    sizes = {codes: (len(own), max(map(len, own), default=0)) for codes, own in found.items()}
    return sorted(pairs, key=lambda pair: sizes[pair[0]]) if len(set(sizes.values())) == len(pairs) else []


def _look_for_parents(table: Table, pair: Pair) -> None:
    """Under any header, a column that names other rows' codes holds the parents."""
    if "parent" in table.fields:
        return
    own = {row.number: _code(row, pair[0]) for row in table}
    known = set(own.values())
    for column in table.columns.values():
        if column.sample and not column.match and column not in pair:
            named = {number: text(cell) for number, cell in column.sample.items()}
            # A column of levels or ranks names every row, and in a list of small numbers may seem to.
            has_roots = len(named) < min(table.size, SAMPLE_CELLS) or min(own) not in named
            if has_roots and all(typed in known and typed != own[n] for n, typed in named.items()):
                table.fields["parent"] = [column]
                return


def _code(row: Row, column: Column) -> str:
    try:
        return unicodedata.normalize("NFKC", code_label(next(iter(cells_of(row, [column])), None), "code"))
    except InputError as error:
        raise InputError(f"row {row.number}: {error}") from None


def _node(table: Table, row: Row, pair: Pair) -> Node:
    code = _code(row, pair[0])
    name = text(next(iter(cells_of(row, [pair[1]])), None)) if pair[1] else ""
    if not name and (both := code_and_name(code)):
        code, name = both
    parent = _code(row, table.fields["parent"][0]) if "parent" in table.fields else ""
    if code and not name and not parent and pair[1]:  # most often a note under the table, and no discipline
        raise InputError(f"row {row.number}: the name is empty")
    keywords = tuple(rows.keywords(table.cells(row, "keywords")))
    return Node(code, name or code, parent or None, keywords, row.number)


def _with_children(table: Table, row: Row, pair: Pair, parent: str | None = None) -> Iterator[Node]:
    """In JSON a node may hold its children, which have the keys that it has."""
    node = _node(table, row, pair)
    yield replace(node, parent=parent) if parent else node
    for record in items(table.cells(row, "children")):
        if isinstance(record, dict):
            cells = [record.get(name) for name in table.header.names]
            yield from _with_children(table, Row(row.number, cells, None, [cells]), pair, node.code)


def _from_levels(table: Table, pairs: list[Pair]) -> list[Node]:
    nodes: dict[tuple[str, str | None], Node] = {}
    path: dict[int, str] = {}  # kept from row to row, since merged cells are blank below their first row
    for row in table:
        filled = [level for level, pair in enumerate(pairs) if _has_code(row, pair, path.values())]
        if not filled:
            raise InputError(f"row {row.number}: the code is empty")
        for level in filled:
            path = {above: code for above, code in path.items() if above < level}
            parent = path[max(path)] if path else None
            code = _code(row, pairs[level][0])
            if (code, parent) not in nodes:
                node = _node(table, row, pairs[level])
                keywords = node.keywords if level == filled[-1] else ()
                nodes[code, parent] = replace(node, parent=parent, keywords=keywords)
            path[level] = nodes[code, parent].code
    # A path that stops early may repeat its last code in the columns below.
    return [node for node in nodes.values() if node.code != node.parent]


def _has_code(row: Row, pair: Pair, known: Container[str]) -> bool:
    """NA is a code if it has a name, here or in an earlier row."""
    code = _code(row, pair[0])
    has_name = pair[1] is not None and not all(is_nothing(text(cell)) for cell in cells_of(row, [pair[1]]))
    return not is_nothing(code) or (code.isalpha() and (has_name or code in known))


def _by_level(table: Table, nodes: list[Node]) -> list[Node]:
    """With a column of levels, a code lies under the last one of the level above."""
    levels = [text(table.cell(row, "level")) for row in table]
    if len(levels) != len(nodes) or not all(map(str.isdecimal, levels)):
        return nodes
    numbers = list(map(int, levels))
    # Sorted by level, the rows do not show who is under whom.
    if numbers == sorted(numbers) or any(later > earlier + 1 for earlier, later in pairwise(numbers)):
        return nodes
    last: dict[int, str] = {}
    for place, (node, level) in enumerate(zip(nodes, numbers, strict=True)):
        nodes[place], last[level] = replace(node, parent=last.get(level - 1)), node.code
    return nodes


def _scanned(table: Table) -> list[Node]:
    """Without headers to go by: each code that is followed by its name, in the next cell or in its own."""
    filled = [row for row in table.grid.rows() if not all(map(is_blank, row.cells))]
    # One list has one habit, so a title such as "1297.0 Research classification" is no code.
    readings = [{row.number: _row_nodes(row, in_one_cell) for row in filled} for in_one_cell in (False, True)]
    found = max(readings, key=lambda reading: sum(map(bool, reading.values())))
    first = min((number for number, nodes in found.items() if nodes), default=0)
    missed = [number for number, nodes in found.items() if not nodes and number > first]
    if sum(map(bool, found.values())) < max(2, 4 * len(missed)):
        return []
    _refuse_decimals([cell for row in filled for cell in row.cells])
    table.skipped = {row.number: ("skipped_above", row) for row in filled if row.number < first}
    table.notes += [say("skipped_remark", rows=spans(missed))] * bool(missed)
    return list({(node.code, node.name): node for nodes in found.values() for node in nodes}.values())


def _row_nodes(row: Row, in_one_cell: bool) -> list[Node]:
    """Empty if a code is left over: the row then says more than this can read."""
    cells = [unicodedata.normalize("NFKC", text(cell)) for cell in row.cells if not is_blank(cell)]
    pairs = []
    while cells:
        cell = cells.pop(0)
        if re.fullmatch(CODE, cell):
            if in_one_cell or not cells or not _is_name(cells[0]):
                return []
            pairs.append((cell, cells.pop(0)))
        elif in_one_cell and (both := code_and_name(cell)):
            pairs.append(both)
    return [Node(code, name, row=row.number) for code, name in pairs]


def _refuse_decimals(cells: Sequence[Any]) -> None:
    """As numbers, 1.10 and 1.1 are one. They are safe only if all have one decimal, and none follows x.9."""
    decimals = [text(cell) for cell in cells if isinstance(cell, float) and not cell.is_integer()]
    decimals = [typed for typed, before in zip(decimals, ["", *decimals], strict=False) if typed != before]
    is_mixed = len({len(typed.partition(".")[2]) for typed in decimals}) > 1
    doubtful = [
        typed
        for place, typed in enumerate(decimals)
        if typed[-2] == "." and (is_mixed or (place > 0 and decimals[place - 1] == f"{typed[:-1]}9"))
    ]
    if doubtful:
        raise InputError(
            f"the codes are stored as numbers, so {', '.join(shortened(dict.fromkeys(doubtful), 5))} "
            "may have lost a zero, as 1.10 becomes 1.1. Format the column as text, and type them again"
        )
