"""Chooses paths from the probabilities of all nodes. This is the only place that does."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from grantpath.slots import Slots
from grantpath.thresholds import Thresholds

Probabilities = NDArray[np.float32]

# No path is given in a discipline that is less likely than this, and no further path that is itself.
LEAST_SHOWN = 0.05
_TINY = np.float32(1e-30)  # an allowed ending never rounds down to a forbidden one
_ABOVE_DISCIPLINES = -1


def possible_endings(slots: Slots, can_stop: Sequence[bool]) -> NDArray[np.bool_]:
    endings: NDArray[np.bool_] = slots.taxonomy.is_leaf | np.array(can_stop)[slots.taxonomy.levels - 1]
    return endings


class PathChooser:
    """`nodes` holds the chance of belonging to each node, and `endings` that of a path ending there."""

    def __init__(self, slots: Slots, thresholds: Thresholds) -> None:
        self._slots, self._taxonomy = slots, slots.taxonomy
        taxonomy, level = slots.taxonomy, thresholds.flag_level
        self._flag_threshold = max(thresholds.flag, 1e-12)  # a probability of zero means "cannot be"
        self._further = np.array(thresholds.further_paths, np.float32)[taxonomy.levels - 1]
        self._can_end = possible_endings(slots, thresholds.can_stop)
        self._floor = self._can_end * _TINY
        self._disciplines = taxonomy.level_slices[level - 1]
        self._discipline_of = [
            path[level - 1] if len(path) >= level else _ABOVE_DISCIPLINES for path in taxonomy.paths
        ]
        self._discipline_or_self = np.array([path[:level][-1] for path in taxonomy.paths])

    def split(self, probabilities: Probabilities) -> tuple[Probabilities, Probabilities]:
        """The slots' probabilities as (nodes, endings)."""
        endings = probabilities.take(self._slots.endings, axis=1)
        return probabilities[:, : self._slots.nodes], np.maximum(endings, self._floor, out=endings)

    def restrict(
        self, nodes: Probabilities, endings: Probabilities, flag: float, within: Sequence[int]
    ) -> tuple[float, float]:
        """Condition one proposal's probabilities on these subtrees, in place.

        Returns the chance that it lies inside them, and the probability of its flag there.
        """
        taxonomy = self._taxonomy
        roots = [root for root in within if not set(taxonomy.paths[root][:-1]) & set(within)]
        shares = np.maximum(nodes[roots], _TINY).astype(np.float64)
        chance = float(shares.max())
        if len(roots) > 1:  # subtrees are nearly exclusive, so the chance of their union is about the sum
            anywhere = min(1.0, float(nodes[taxonomy.level_slices[0]].sum() + _TINY))
            chance = max(chance, min(1.0, float(shares.sum()) / anywhere))
        inside = np.concatenate([taxonomy.subtrees[root] for root in roots])
        kept_nodes, kept_endings = np.zeros((2, len(nodes)))
        kept_nodes[inside], kept_endings[inside] = np.maximum(nodes[inside], _TINY), endings[inside]
        for root, share in zip(roots, shares, strict=True):
            kept_nodes[root] = 0
            kept_nodes[list(taxonomy.paths[root])] += share
        second_before = max(self._second_discipline(nodes), float(_TINY))
        nodes[:], endings[:] = (kept_nodes / chance).clip(max=1), (kept_endings / chance).clip(max=1)
        # The flag needs a second discipline: it fades as far as the best one left is weaker.
        return chance, flag * min(1.0, self._second_discipline(nodes) / second_before)

    def paths(self, nodes: Probabilities, endings: Probabilities, flags: Probabilities) -> list[list[int]]:
        """For each proposal, the nodes at which its paths end, likeliest first.

        The likeliest ending is compared over the whole tree, so an early mistake can be undone.
        """
        likely: list[list[int]] = [[] for _ in flags]
        for row, node in np.argwhere(nodes >= self._further).tolist():
            likely[row].append(node)
        chosen: list[list[int]] = []
        for row, (first, flag) in enumerate(zip(endings.argmax(1).tolist(), flags.tolist(), strict=True)):
            if nodes.item(row, self._discipline_or_self[first]) < LEAST_SHOWN:
                first = self._best_in_likely_discipline(nodes[row], endings[row])
            if first is None:
                chosen.append([])
                continue
            further = [node for node in likely[row] if node not in self._taxonomy.paths[first]]
            is_flagged = flag >= self._flag_threshold
            chosen.append(
                self._with_further(first, further, is_flagged, nodes[row], endings[row])
                if further or is_flagged
                else [first]
            )
        return chosen

    def spans_disciplines(self, ends: Sequence[int]) -> bool:
        return len(ends) > 1 and len({self._discipline_of[end] for end in ends} - {_ABOVE_DISCIPLINES}) > 1

    def _best_in_likely_discipline(self, nodes: Probabilities, endings: Probabilities) -> int | None:
        allowed = endings * (nodes[self._discipline_or_self] >= LEAST_SHOWN)
        return int(allowed.argmax()) if allowed.any() else None

    def _with_further(
        self, first: int, further: list[int], is_flagged: bool, nodes: Probabilities, endings: Probabilities
    ) -> list[int]:
        """The first path, those through the further nodes, and if flagged one in another discipline."""
        paths, own_discipline = self._taxonomy.paths, self._discipline_of[first]
        if not is_flagged:
            further = [node for node in further if self._discipline_of[node] == own_discipline >= 0]
        kept = [first]
        if is_flagged:
            # A first path that ends above the disciplines contradicts the flag, and gives way to two.
            is_above = own_discipline == _ABOVE_DISCIPLINES
            others = self._other_disciplines(own_discipline, nodes, endings)[: 2 if is_above else 1]
            if is_above and len(others) < 2:
                return [first]
            kept, further = [] if is_above else kept, further + others
        further = [node for node in further if not kept or first not in paths[node]]
        for node in self._taxonomy.deepest(kept + further):
            end = self._end_under(node, endings)
            if node != first and endings[end] >= LEAST_SHOWN:
                kept.append(end)
        return sorted(kept or [first], key=lambda end: (-endings[end], end))

    def _other_disciplines(self, own: int, nodes: Probabilities, endings: Probabilities) -> list[int]:
        """Those that have a path worth showing, likeliest first."""
        shown = set(self._discipline_or_self[endings >= LEAST_SHOWN].tolist())
        others = [node for node in shown if node != own and self._discipline_of[node] == node]
        return sorted(others, key=lambda node: (-nodes[node], node))

    def _end_under(self, node: int, endings: Probabilities) -> int:
        """Where the path through a node ends: there, or if that cannot be, at its likeliest ending."""
        if self._can_end[node] and endings[node] >= LEAST_SHOWN:
            return node
        subtree = self._taxonomy.subtrees[node]
        return int(subtree[endings[subtree].argmax()])

    def _second_discipline(self, nodes: Probabilities) -> float:
        disciplines = nodes[self._disciplines]
        return float(np.partition(disciplines, -2)[-2]) if len(disciplines) > 1 else 0.0


def likeliest(endings: Probabilities, count: int) -> NDArray[np.int64]:
    """For each proposal, its `count` likeliest endings in order. It may include impossible ones.

    A tie goes to the earlier node, so that the order does not depend on `count`, which a batch shares.
    """
    width = endings.shape[1]
    count = min(count, width)
    # The bits of a probability sort as it does. A stable sort of the whole row is slow on a large tree.
    keys = np.arange(width) - endings.view(np.int32) * np.int64(width)
    keys.partition(count - 1)
    ranked: NDArray[np.int64] = np.sort(keys[:, :count]) % width
    return ranked
