"""Reads a taxonomy file."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from grantpath.errors import InputError
from grantpath.files.cells import is_nothing, one_line
from grantpath.files.code_lists.nodes import listed_nodes
from grantpath.files.code_lists.parents import parents_of, with_zeros
from grantpath.files.code_lists.skos import is_skos, skos_nodes
from grantpath.files.tables.headers import TAXONOMY
from grantpath.files.tables.sources import (
    Options,
    Source,
    about,
    check_columns,
    on_sheet,
    opener,
    read_tables,
    sheet_names,
    source_notes,
)
from grantpath.files.tables.table import Table
from grantpath.messages import shortened
from grantpath.taxonomy import Node, Taxonomy

_ROOT_MARKS = {"0", "-1", "root"}
_SKOS_WITHIN = 2**14  # bytes


def read_taxonomy(
    path: Source,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    notes: list[str] | None = None,
) -> Taxonomy:
    """The tree comes from parents, from columns for each level, or from the codes themselves.

    `notes` gets what was passed over in the file.
    """
    with about(path):
        with opener(path)() as stream:
            if is_skos(start := stream.read(_SKOS_WITHIN)):
                return _taxonomy(skos_nodes(start + stream.read()))
        tables = read_tables(path, TAXONOMY, Options(columns or {}, sheet, encoding))
        check_columns([column for table in tables for column in table.columns.values()], columns or {})
        table, nodes = _choose(on_sheet(tables, sheet))
        if notes is not None:
            notes += [*table.skip_notes(), *table.notes, *source_notes([table], tables)]
        codes = with_zeros([node.code for node in nodes])
        nodes = [replace(node, code=code) for node, code in zip(nodes, codes, strict=True)]
        has_parents = "parent" in table.fields or any(node.parent for node in nodes)
        return _taxonomy(_with_parents(nodes) if has_parents else _from_codes(nodes))


def _taxonomy(nodes: Iterable[Node]) -> Taxonomy:
    return Taxonomy(replace(node, name=one_line(node.name)) for node in nodes)


def shape(taxonomy: Taxonomy) -> str:
    """For a person to check, before any time is spent on the wrong tree."""

    def named(node: int) -> str:
        return f"{taxonomy.codes[node]} {taxonomy.names[node]}"

    sizes = [part.stop - part.start for part in taxonomy.level_slices]
    levels = (
        f"{len(sizes)} levels ({' / '.join(f'{size:,}' for size in sizes)})" if len(sizes) > 1 else "1 level"
    )
    lines = [
        f"The taxonomy has {len(taxonomy):,} codes in {levels}.",
        f"  Top level: {', '.join(shortened(map(named, range(sizes[0])), 15))}",
        f"  A deepest path: {' > '.join(map(named, taxonomy.paths[-1]))}",
    ]
    return "\n".join(lines[: 1 + min(len(sizes), 2)])


def _choose(tables: list[Table]) -> tuple[Table, list[Node]]:
    """Of several sheets of codes, the one that has all the others' codes too."""
    found = {table: nodes for table in tables if (nodes := listed_nodes(table))}
    if not found:
        largest = max(tables, key=lambda table: table.size)
        raise InputError(
            "it does not show which column holds the codes and which their names; name them with "
            f"--taxonomy-column HEADER=code, HEADER=name and HEADER=parent. Its headers are: "
            f"{', '.join(largest.headers)}"
            if largest.size
            else "it has a header but no codes"
        )
    fullest = max(found, key=lambda table: len(found[table]))
    codes = {node.code for node in found[fullest]}
    if any(node.code not in codes for nodes in found.values() for node in nodes):
        names = ", ".join(sheet_names(list(found)))
        raise InputError(
            f"the sheets {names} each hold codes; choose one with --taxonomy-sheet NAME", "sheet"
        )
    return fullest, found[fullest]


def _with_parents(nodes: list[Node]) -> list[Node]:
    """Parents may be typed as loosely as any other code, or be given by name."""
    flat = {node.code: replace(node, parent=None) for node in nodes if node.code}
    if not flat:
        return nodes
    known = Taxonomy(flat.values())
    uses = Counter(known.names)
    by_name = {node.name: node.code for node in known.nodes if uses[node.name] == 1}

    def resolved(node: Node) -> str | None:
        parent = node.parent or ""
        number = None if parent in by_name and parent not in known.index else known.find(parent)
        code = by_name.get(parent) if number is None else known.codes[number]
        if code is None:
            return None if is_nothing(parent) or parent.casefold() in _ROOT_MARKS else parent
        return None if code == node.code else code  # some lists make a root its own parent

    return [replace(node, parent=resolved(node)) for node in nodes]


def _from_codes(nodes: list[Node]) -> list[Node]:
    if not all(node.code for node in nodes):
        return nodes  # for Taxonomy to refuse, by row
    parents = parents_of([node.code for node in nodes])
    return [replace(node, parent=parents[node.code]) for node in nodes]
