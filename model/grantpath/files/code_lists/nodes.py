"""The codes and names in a table, in any of the layouts in which agencies publish them."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from grantpath.errors import InputError, listed
from grantpath.files.calls import rows
from grantpath.files.cells import CODE, code_and_name, code_label, is_blank, is_nothing, items, text
from grantpath.files.code_lists.levels import (
    LONGEST_CODE_CELL,
    Level,
    is_name,
    levels_of,
    parent_names,
    row_ids,
)
from grantpath.files.formats.grids import Row
from grantpath.files.tables.table import Column, Table, cells_of
from grantpath.messages import say, shortened, spans
from grantpath.taxonomy import Node


def listed_nodes(table: Table) -> list[Node]:
    """Those with a parent in the file have it as typed. Empty if the layout cannot be told."""
    levels = levels_of(table)
    if not levels:
        return _scanned(table)
    if faults := [f"row {row.number}: {row.fault}" for row in table if row.fault]:
        raise InputError("the taxonomy cannot be used:" + listed(faults))
    _refuse_decimals([cell for level in levels for row in table for cell in cells_of(row, [level.codes])])
    if len(levels) > 1:
        return _from_levels(table, levels)
    nodes = [node for row in table for node in _with_children(table, row, levels[0])]
    if "parent" in table.fields:
        return _with_named_parents(table, _by_row_id(table, nodes))
    return _by_level(table, nodes) if "level" in table.fields else nodes


def _code(row: Row, column: Column) -> str:
    try:
        typed = code_label(next(iter(cells_of(row, [column])), None), "code")
        if len(typed) > LONGEST_CODE_CELL:
            raise InputError(say("too_long", field="code", limit=LONGEST_CODE_CELL))
    except InputError as error:
        raise InputError(f"row {row.number}: {error}") from None
    return re.sub(r"(?<=\d)\.$", "", unicodedata.normalize("NFKC", typed))


def _name(row: Row, column: Column | None) -> str:
    return text(next(iter(cells_of(row, [column])), None)) if column else ""


def _node(table: Table, row: Row, level: Level) -> Node:
    code, name = _code(row, level.codes), _name(row, level.names)
    if both := code_and_name(code):
        code, name = both[0], name or both[1]
    parent = _code(row, table.fields["parent"][0]) if "parent" in table.fields else ""
    if code and not name and not parent and level.names:  # most often a note under the table
        raise InputError(f"row {row.number}: the name is empty")
    keywords = tuple(rows.keywords(table.cells(row, "keywords")))
    return Node(code, name or code, parent or None, keywords, row.number)


def _by_row_id(table: Table, nodes: list[Node]) -> list[Node]:
    if not (ids := row_ids(table)) or table.field_of(ids):
        return nodes
    codes = {node.row: node.code for node in nodes}
    by_id = {_code(row, ids): codes[row.number] for row in table}
    parents = {node.parent for node in nodes}
    if len(parents & by_id.keys()) <= len(parents & set(codes.values())):
        return nodes
    return [replace(node, parent=by_id.get(node.parent or "", node.parent)) for node in nodes]


def _with_named_parents(table: Table, nodes: list[Node]) -> list[Node]:
    """The top level may have no rows of its own, if its names stand beside its codes as parents."""
    column = parent_names(table)
    names = {row.number: _name(row, column) for row in table}
    known = {node.code for node in nodes} | {node.name for node in nodes}
    unlisted = {
        node.parent: Node(node.parent, names[node.row], row=node.row)
        for node in reversed(nodes)
        if node.parent
        and not is_nothing(names[node.row])
        and known.isdisjoint((node.parent, names[node.row]))
    }
    return [*sorted(unlisted.values(), key=lambda node: node.row), *nodes]


def _with_children(table: Table, row: Row, level: Level, parent: str | None = None) -> Iterator[Node]:
    """In JSON a node may hold its children, which have the keys that it has."""
    node = _node(table, row, level)
    yield replace(node, parent=parent) if parent else node
    for record in items(table.cells(row, "children")):
        if isinstance(record, dict):
            cells = [record.get(name) for name in table.header.names]
            yield from _with_children(table, Row(row.number, cells, None, [cells]), level, node.code)


def _from_levels(table: Table, levels: list[Level]) -> list[Node]:
    nodes: dict[tuple[str, str | None], Node] = {}
    path: dict[int, str] = {}  # kept from row to row, since merged cells are blank below their first row
    for row in table:
        filled = [depth for depth, level in enumerate(levels) if _has_code(row, level, path.values())]
        if not filled:
            raise InputError(f"row {row.number}: the code is empty")
        for depth in filled:
            path = {above: code for above, code in path.items() if above < depth}
            parent = path[max(path)] if path else None
            typed = _code(row, levels[depth].codes)
            if (typed, parent) not in nodes:
                node = _node(table, row, levels[depth])
                keywords = node.keywords if depth == filled[-1] else ()
                nodes[typed, parent] = replace(node, parent=parent, keywords=keywords)
            path[depth] = nodes[typed, parent].code
    # A path that stops early may repeat its last code in the columns below.
    return [node for node in nodes.values() if node.code != node.parent]


def _has_code(row: Row, level: Level, known: Container[str]) -> bool:
    """NA is a code if it has a name, here or in an earlier row."""
    code = _code(row, level.codes)
    return not is_nothing(code) or (
        code.isalpha() and (code in known or not is_nothing(_name(row, level.names)))
    )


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
            if in_one_cell or not cells or not is_name(cells[0]):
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
