"""Reads a taxonomy file."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace

from grantpath.errors import InputError, listed
from grantpath.files import rows
from grantpath.files.cells import is_nothing, label, text
from grantpath.files.formats import Row
from grantpath.files.headers import LEVELS, TAXONOMY
from grantpath.files.tables import Source, Table, about, read_table
from grantpath.taxonomy import Node, Taxonomy

_ROOT_MARKS = {"0", "-1", "root"}


def read_taxonomy(path: Source) -> Taxonomy:
    """The tree comes from a parent column, from a pair of columns for each level, or from code prefixes."""
    with about(path):
        table = read_table(path, TAXONOMY)
        if faults := [f"row {row.number}: {row.fault}" for row in table if row.fault]:
            raise InputError("the taxonomy cannot be used:" + listed(faults))
        if "children" in table.fields and "parent" not in table.fields:
            raise InputError("nested children are not read; give each code a row, with its parent")
        if not {"code", "name"} <= table.fields.keys():
            return Taxonomy(_from_levels(table))
        nodes = [_node(table, row, "code", "name") for row in table]
        return Taxonomy(_with_parents(nodes) if "parent" in table.fields else _from_prefixes(nodes))


def _code(table: Table, row: Row, field: str) -> str:
    try:
        return unicodedata.normalize("NFKC", label(table.cell(row, field), field))
    except InputError as error:
        raise InputError(f"row {row.number}: {error}") from None


def _node(table: Table, row: Row, code_field: str, name_field: str) -> Node:
    code = _code(table, row, code_field)
    name = text(table.cell(row, name_field))
    parent = _code(table, row, "parent")
    if code and not name and not parent:  # most often a note under the table, and no discipline
        raise InputError(f"row {row.number}: the name is empty")
    return Node(code, name or code, parent or None, tuple(rows.keywords(table, row)), row.number)


def _with_parents(nodes: list[Node]) -> list[Node]:
    """Parents may be typed as loosely as any other code."""
    flat = {node.code: replace(node, parent=None) for node in nodes if node.code}
    if not flat:
        return nodes
    known = Taxonomy(flat.values())

    def resolved(parent: str) -> str | None:
        if (number := known.find(parent)) is not None:
            return known.codes[number]
        return None if is_nothing(parent) or parent.casefold() in _ROOT_MARKS else parent

    return [replace(node, parent=resolved(node.parent or "")) for node in nodes]


def _from_levels(table: Table) -> list[Node]:
    nodes: dict[tuple[str, str | None], Node] = {}
    path: dict[int, str] = {}  # kept from row to row, since merged cells are blank below their first row
    for row in table:
        filled = [level for level in LEVELS if not is_nothing(_code(table, row, f"level{level}_code"))]
        if not filled:
            raise InputError(f"row {row.number}: the code is empty")
        for level in filled:
            path = {above: code for above, code in path.items() if above < level}
            parent = path[max(path)] if path else None
            path[level] = code = _code(table, row, f"level{level}_code")
            if (code, parent) not in nodes:
                node = _node(table, row, f"level{level}_code", f"level{level}_name")
                keywords = node.keywords if level == filled[-1] else ()
                nodes[code, parent] = replace(node, parent=parent, keywords=keywords)
    return list(nodes.values())


def _from_prefixes(nodes: list[Node]) -> list[Node]:
    codes = {node.code for node in nodes}
    dotted = not all(map(str.isalnum, codes))

    def above(code: str) -> list[str]:
        # In a code with dots or dashes, a level ends only at one of them: 1.1 is not above 1.10.
        marks = [mark.start() for mark in re.finditer(r"[\W_]", code)]
        ends = marks if marks or (dotted and code.isdigit()) else range(1, len(code))
        return [code[:end] for end in ends if end and code[:end] in codes]

    ancestors = {code: above(code) for code in codes}
    lengths = defaultdict(set)
    for code in codes:
        lengths[len(ancestors[code])].add(len(code))
    lost_zeros = all(re.fullmatch(r"[1-9]\d*", code) for code in codes) and any(
        len(found) > 1 for found in lengths.values()
    )
    counted = any(
        code[-2:] == "10" and code[:-1] in ancestors[code] and f"{code[:-2]}9" in codes for code in codes
    )
    if any(ancestors.values()) and (lost_zeros or counted):
        raise InputError(
            "the codes do not show the tree: they are plain numbers, or have lost their leading zeros. "
            "Add a parent column (empty for the top level), or save the codes as text"
        )
    return [replace(node, parent=max(ancestors[node.code], default=None)) for node in nodes]
