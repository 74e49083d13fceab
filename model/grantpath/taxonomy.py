"""The tree of disciplines."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from grantpath.errors import InputError, listed

_WORD = re.compile(r"([\s;；,，、|/]*)([^\s;；,，、|/]+)")  # with the gap before it
_CODE_LIKE = re.compile(r"[a-z]{0,3}\d{2,}", re.IGNORECASE)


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
        self._spellings = _spellings(self.codes)

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def first_branching_level(self) -> int:
        """The default "top level" of the interdisciplinary flag."""
        return next((k for k, part in enumerate(self.level_slices, 1) if part.stop - part.start > 1), 1)

    def find(self, typed: str) -> int | None:
        """The node that a person means: in any case or width, followed by its name, or without the
        leading zeros that Excel drops. None if that is no node, or more than one."""
        if typed in self.index:
            return self.index[typed]
        text = _fold(typed)
        if text in self._spellings:
            return self._spellings[text]
        for end in range(min(len(text), 64) - 1, 0, -1):
            code, rest = text[:end], text[end:]
            # Only a name may follow: 08129 and 0812.9 are other codes than 0812.
            continues = rest[0].isascii() and rest[0].isalnum()
            if code in self._spellings and not continues and rest.lstrip(" .:-_/([【")[:1].isalpha():
                return self._spellings[code]
        return None

    def split(self, typed: str) -> list[str]:
        """The codes in a text, each with any name that follows it: names hold separators too."""
        if _fold(typed) in self._spellings:
            return [typed]
        parts: list[str] = []
        name: set[str] = set()  # the words in the name of the latest code
        for gap, word in _WORD.findall(typed):
            node, folded = self.find(word), _fold(word)
            after_bare_code = bool(parts) and _fold(parts[-1]) in self._spellings
            after_name = bool(parts) and not after_bare_code and self.find(parts[-1]) is not None
            starts = (
                node is not None
                or _CODE_LIKE.match(folded)
                or set(gap) & set(";；|\r\n")
                or (gap.strip() and not after_name)
            )
            if parts and (not starts or (folded in name and not (after_bare_code and gap.strip()))):
                parts[-1] += gap + word
            else:
                parts.append(word)
                name = set() if node is None else {w for _, w in _WORD.findall(_fold(self.names[node]))}
        return parts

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


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _spellings(codes: list[str]) -> dict[str, int | None]:
    loose: defaultdict[str, set[int]] = defaultdict(set)
    for number, code in enumerate(codes):
        loose[_fold(code)].add(number)
    exact = set(loose)
    for number, code in enumerate(codes):
        if code.isdigit() and (short := code.lstrip("0")) and short not in exact:
            loose[short].add(number)
    return {text: min(found) if len(found) == 1 else None for text, found in loose.items()}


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
