"""The tree of disciplines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from grantpath.codes import CodeParser
from grantpath.errors import InputError, listed


@dataclass(frozen=True)
class Node:
    code: str
    name: str
    parent: str | None = None
    keywords: tuple[str, ...] = ()
    row: int = field(default=0, compare=False)  # where the file has it, for error messages


class Taxonomy:
    """Nodes are numbered breadth first, so each level, and each set of siblings, is one slice."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = _breadth_first(list(nodes))
        self.codes = [node.code for node in self.nodes]
        self.names = [node.name for node in self.nodes]
        self.index = {code: number for number, code in enumerate(self.codes)}
        # For each node, the nodes from the top level down to itself.
        self.paths: list[tuple[int, ...]] = []
        for number, node in enumerate(self.nodes):
            self.paths.append((*(self.paths[self.index[node.parent]] if node.parent else ()), number))
        self.parents = np.array([path[-2] if len(path) > 1 else -1 for path in self.paths])
        self.levels = np.array([len(path) for path in self.paths])
        self.depth = int(self.levels.max())
        starts = np.searchsorted(self.levels, np.arange(1, self.depth + 2)).tolist()
        self.level_slices = [slice(*starts[level : level + 2]) for level in range(self.depth)]
        self.is_leaf = ~np.isin(np.arange(len(self)), self.parents)

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def first_branching_level(self) -> int:
        """The default "top level" of the interdisciplinary flag."""
        return next((k for k, part in enumerate(self.level_slices, 1) if part.stop - part.start > 1), 1)

    @cached_property
    def subtrees(self) -> list[NDArray[np.int64]]:
        """For each node, itself and all below it."""
        below: list[list[int]] = [[] for _ in self.paths]
        for node, path in enumerate(self.paths):
            for ancestor in path:
                below[ancestor].append(node)
        return [np.array(nodes) for nodes in below]

    @cached_property
    def _parser(self) -> CodeParser:
        return CodeParser(self.codes, self.names, self.paths)

    def find(self, typed: str) -> int | None:
        """The node that a person means. None if that is no node, or more than one."""
        return self.index[typed] if typed in self.index else self._parser.find(typed)

    def split(self, *typed: str) -> list[str]:
        """Each code in these texts, once. What stands for a code but is none is given as typed."""
        return list(dict.fromkeys(item for text in typed for item in self._parser.split(text)))

    def label_set(self, ends: Iterable[int]) -> set[int]:
        """Every node on the paths that end at these nodes."""
        return {node for end in ends for node in self.paths[end]}

    def deepest(self, nodes: Sequence[int]) -> list[int]:
        """The nodes in order, without repeats and without the ancestors of others."""
        above = {ancestor for node in nodes for ancestor in self.paths[node][:-1]}
        return [node for node in dict.fromkeys(nodes) if node not in above]

    def disciplines(self, ends: Iterable[int], level: int) -> set[int]:
        """The nodes at the flag's level that these paths pass through."""
        return {self.paths[end][level - 1] for end in ends if len(self.paths[end]) >= level}


def _breadth_first(nodes: list[Node]) -> list[Node]:
    faults: list[str] = []
    first: dict[str, Node] = {}
    children: defaultdict[str | None, list[Node]] = defaultdict(list)
    for node in nodes:
        if not node.code:
            faults.append(f"row {node.row}: the code is empty")
        elif earlier := first.get(node.code):
            cause = f"is a duplicate of row {earlier.row}"
            if earlier.parent != node.parent:
                cause = f"has a second parent, {node.parent}; row {earlier.row} gives {earlier.parent}"
            faults.append(f"row {node.row}: {node.code} {cause}")
        else:
            first[node.code] = node
            children[node.parent or None].append(node)
    ordered = list(children[None])
    for node in ordered:
        ordered.extend(children[node.code])
    reached = {node.code for node in ordered}
    for node in first.values():
        if node.parent and node.parent not in first:
            faults.append(f"row {node.row}: {node.code} is an orphan: its parent {node.parent} is not listed")
        elif node.code not in reached and _is_own_ancestor(node, first):
            faults.append(f"row {node.row}: {node.code} is in a cycle: it is its own ancestor")
    if not nodes:
        faults.append("it has no codes")
    if faults:
        raise InputError("the taxonomy cannot be used:" + listed(faults))
    return ordered


def _is_own_ancestor(node: Node, by_code: dict[str, Node]) -> bool:
    seen: set[str] = set()
    code = node.parent
    while code in by_code and code not in seen:
        seen.add(code)
        code = by_code[code].parent
    return node.code in seen
