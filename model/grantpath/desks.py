"""Who handles each code: a programme, a panel or an officer. An answer's desks, and a row's place."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grantpath.answers import DECIMALS, Answer, Desk
from grantpath.decoding import Probabilities
from grantpath.errors import InputError
from grantpath.messages import Message, say, shortened
from grantpath.problems import Failure
from grantpath.taxonomy import Taxonomy

_LIKELY_WRONG = 0.5


class Placement(NamedTuple):
    desk: str | None  # by the row's first code: the decided one, or else declared, or else suggested
    basis: str  # which of those three it is
    transfer: str | None  # where the model would send it instead
    joint: list[str]  # the further desks that should review it


class _Share(NamedTuple):
    """A desk's part of the tree."""

    subtrees: list[int]  # the roots of those that it has whole
    stops: list[int]  # the inner nodes that it has without all that lies under them
    above: int | None  # the deepest node over all of these


class Desks:
    def __init__(self, taxonomy: Taxonomy, assigned: Mapping[str, str], file: Path | None = None) -> None:
        """`assigned` gives codes their desks. A code stands for its subtree, and the deeper one wins."""
        if unknown := [code for code in assigned if code not in taxonomy.index]:
            raise InputError(say("unknown_scope", field="desks", item=shortened(unknown, 5)), "desks")
        self._taxonomy, self.file = taxonomy, file
        self.names = list(dict.fromkeys(assigned.values()))
        parents = taxonomy.parents.tolist()
        self.of_nodes: list[str | None] = []
        for code, parent in zip(taxonomy.codes, parents, strict=True):
            self.of_nodes.append(assigned.get(code, self.of_nodes[parent] if parent >= 0 else None))
        # For each node, the desks at it and under it; None stands for codes that have none.
        self._under: list[set[str | None]] = [set() for _ in parents]
        for node in reversed(range(len(taxonomy))):
            under = self._under[node]
            if self.of_nodes[node] or not under:
                under.add(self.of_nodes[node])
            if len(under) == 1:  # so a node whose children were all given to one desk goes with them
                [self.of_nodes[node]] = under
            if parents[node] >= 0:
                self._under[parents[node]] |= under
        is_whole = [len(under) == 1 for under in self._under]
        tops: dict[str | None, list[int]] = {name: [] for name in (*self.names, None)}
        for node, parent in enumerate(parents):
            if parent < 0 or not is_whole[parent]:
                tops[self.of_nodes[node]].append(node)
        self.codes_without_desk = [taxonomy.codes[node] for node in tops[None] if is_whole[node]]
        self._shares = {name: self._share(tops[name], is_whole) for name in self.names}

    def __call__(self, ends: Sequence[int], nodes: Probabilities, endings: Probabilities) -> list[Desk]:
        """The desks that these paths lead to, likeliest first."""
        found: dict[str, float] = {}
        for end in ends:
            # A path that stops above several desks leads to the likeliest.
            names = [self.of_nodes[end]] if self.of_nodes[end] else self._under[end]
            chances = [(self._probability(name, nodes, endings), name) for name in names if name]
            if chances:
                chance, name = max(chances)
                found[name] = chance
        ranked = sorted(found, key=found.__getitem__, reverse=True)
        return [{"name": name, "probability": round(found[name], DECIMALS)} for name in ranked]

    def notes(self) -> list[Message]:
        codes = self.codes_without_desk
        return [say("codes_without_desk", codes=codes)] if codes else []

    def place(self, result: Answer | Failure, decided: Sequence[str] = ()) -> Placement:
        """A row stays with its declared code until staff decide: the model only proposes."""
        if decided or "error" in result:
            suggested = [] if "error" in result else self._suggested(result)
            first, *rest = [self._of_code(code, suggested) for code in decided] or [None]
            return Placement(first, "decided" if decided else "suggested", None, _others(rest, first))
        suggested = self._suggested(result)
        checks = [check for check in result["declared"] if check["code"] in self._taxonomy.index]
        if not checks:
            first = next(iter(suggested), None)
            return Placement(first, "suggested", None, _others(suggested, first))
        desk, verdict = self._of_code(checks[0]["code"], suggested), checks[0]["verdict"]
        is_doubted = verdict == "disagrees" or (
            verdict == "plausible" and len(checks) == 1 and result["review_priority"] >= _LIKELY_WRONG
        )
        transfer = suggested[0] if is_doubted and suggested and desk not in suggested else None
        codes = [check["code"] for check in checks[1:] if check["verdict"] != "disagrees"]
        if "undeclared_discipline" in result["review_reasons"] and result["undeclared_path"]:
            codes.append(result["undeclared_path"]["code"])
        joint = [*(self._of_code(code, suggested) for code in codes), *(suggested if suggested[1:] else [])]
        return Placement(desk, "declared", transfer, _others(joint, transfer or desk))

    def _suggested(self, answer: Answer) -> list[str]:
        return [desk["name"] for desk in answer.get("desks", ()) if desk["name"] in self._shares]

    def _of_code(self, code: str, suggested: list[str]) -> str | None:
        if (node := self._taxonomy.index.get(code)) is None:
            return None
        return self.of_nodes[node] or next((name for name in suggested if name in self._under[node]), None)

    def _share(self, tops: list[int], is_whole: list[bool]) -> _Share:
        paths = [self._taxonomy.paths[node] for node in tops]
        common = [level[0] for level in zip(*paths, strict=False) if len(set(level)) == 1]
        subtrees = [node for node in tops if is_whole[node]]
        return _Share(subtrees, [node for node in tops if not is_whole[node]], max(common, default=None))

    def _probability(self, name: str, nodes: Probabilities, endings: Probabilities) -> float:
        """The sum over its codes. A proposal may have several of them, so the node above bounds it."""
        subtrees, stops, above = self._shares[name]
        total = sum(map(nodes.item, subtrees)) + sum(map(endings.item, stops))
        return min(total, 1.0 if above is None else nodes.item(above))


def _others(names: Sequence[str | None], lead: str | None) -> list[str]:
    return [name for name in dict.fromkeys(names) if name and name != lead]
