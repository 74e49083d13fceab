"""Chooses paths from the probabilities of all nodes. This is the only place that does."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from grantpath.slots import Slots
from grantpath.thresholds import Thresholds

Probabilities = NDArray[np.float32]
_TINY = np.float32(1e-30)  # an allowed ending never rounds down to a forbidden one


def possible_endings(slots: Slots, can_stop: Sequence[bool]) -> NDArray[np.bool_]:
    endings: NDArray[np.bool_] = slots.taxonomy.is_leaf | np.array(can_stop)[slots.taxonomy.levels - 1]
    return endings


class Decoder:
    def __init__(self, slots: Slots, thresholds: Thresholds) -> None:
        self._slots, self._taxonomy = slots, slots.taxonomy
        taxonomy, level = slots.taxonomy, thresholds.flag_level
        self._flag_threshold = max(thresholds.flag, 1e-12)  # a probability of zero means "cannot be"
        self._further = np.array(thresholds.further_paths, np.float32)[taxonomy.levels - 1]
        self._can_end = possible_endings(slots, thresholds.can_stop)
        self._floor = self._can_end * _TINY
        self._disciplines = taxonomy.level_slices[level - 1]
        self._discipline_of = [path[level - 1] if len(path) >= level else -1 for path in taxonomy.paths]
        below: list[list[int]] = [[] for _ in taxonomy.paths]
        for node, path in enumerate(taxonomy.paths):
            for ancestor in path:
                below[ancestor].append(node)
        self._subtrees = [np.array(nodes) for nodes in below]

    def split(self, probabilities: Probabilities) -> tuple[Probabilities, Probabilities]:
        """Slots to (nodes, endings): the chance of belonging to each node, and of a path ending there."""
        endings = probabilities.take(self._slots.endings, axis=1)
        return probabilities[:, : self._slots.nodes], np.maximum(endings, self._floor, out=endings)

    def restrict(
        self, nodes: Probabilities, endings: Probabilities, flag: float, within: Sequence[int]
    ) -> float:
        """Condition one proposal's probabilities on these subtrees, in place. Returns that of its flag."""
        paths = self._taxonomy.paths
        roots = [root for root in dict.fromkeys(within) if not set(paths[root][:-1]) & set(within)]
        shares = np.maximum(nodes[roots], _TINY).astype(np.float64)
        # Subtrees are nearly exclusive, so the chance of their union is about the sum, up to one.
        chance = min(1.0, shares.sum() / min(1.0, float(nodes[self._taxonomy.level_slices[0]].sum() + _TINY)))
        chance = shares[0] if len(roots) == 1 else max(chance, shares.max())
        inside = np.concatenate([self._subtrees[root] for root in roots])
        kept = np.zeros((2, len(nodes)))
        kept[:, inside] = np.maximum(nodes[inside], _TINY), endings[inside]
        for root, share in zip(roots, shares, strict=True):
            kept[0, root] = 0
            kept[0, list(paths[root])] += share
        before = self._runner_up(nodes)
        nodes[:], endings[:] = (kept / chance).clip(max=1)
        # The flag needs a second discipline: it fades as far as the best one left is weaker.
        return flag * min(1.0, self._runner_up(nodes) / max(before, float(_TINY)))

    def paths(self, nodes: Probabilities, endings: Probabilities, flags: Probabilities) -> list[list[int]]:
        """For each proposal, the nodes at which its paths end, likeliest first.

        The likeliest ending is compared over the whole tree, so an early mistake can be undone.
        """
        firsts = endings.argmax(1).tolist()
        likely: list[list[int]] = [[] for _ in firsts]
        for row, node in zip(*(axis.tolist() for axis in (nodes >= self._further).nonzero()), strict=True):
            if node not in self._taxonomy.paths[firsts[row]]:
                likely[row].append(node)
        flagged = (flags.astype(np.float64) >= self._flag_threshold).tolist()
        return [
            self._several(first, likely[row], flagged[row], nodes[row], endings[row])
            if likely[row] or flagged[row]
            else [first]
            for row, first in enumerate(firsts)
        ]

    def _several(
        self, first: int, likely: list[int], flagged: bool, nodes: Probabilities, endings: Probabilities
    ) -> list[int]:
        paths, discipline_of = self._taxonomy.paths, self._discipline_of
        chosen = [first]
        if flagged:
            ranked = self._disciplines.start + np.argsort(-nodes[self._disciplines], kind="stable")
            others = [node for node in ranked[:3].tolist() if node != discipline_of[first]]
            for discipline in others[: 1 if discipline_of[first] >= 0 else 2]:
                # Where nothing below it is likely, a discipline still needs its likeliest path.
                has_likely = any(discipline in paths[node][:-1] for node in likely)
                chosen.append(discipline if has_likely else self._best_ending(discipline, endings))
            if discipline_of[first] < 0:
                chosen.remove(first)  # it ends above the disciplines, which the flag contradicts
        else:
            likely = [node for node in likely if discipline_of[node] == discipline_of[first] >= 0]
        likely = [node for node in likely if first not in paths[node] or first not in chosen]
        ends = self._taxonomy.deepest(chosen + likely)
        ends = [end if self._can_end[end] else self._best_ending(end, endings) for end in ends]
        return sorted(ends, key=lambda end: (-endings[end], end))

    def _best_ending(self, root: int, endings: Probabilities) -> int:
        subtree = self._subtrees[root]
        return int(subtree[endings[subtree].argmax()])

    def _runner_up(self, nodes: Probabilities) -> float:
        disciplines = nodes[self._disciplines]
        return float(np.partition(disciplines, -2)[-2]) if len(disciplines) > 1 else 0.0

    def spans_disciplines(self, ends: Sequence[int]) -> bool:
        return len(ends) > 1 and len({self._discipline_of[end] for end in ends} - {-1}) > 1


def likeliest(endings: Probabilities, count: int) -> list[list[int]]:
    """For each proposal, its `count` likeliest endings in order. It may include impossible ones."""
    count = min(count, endings.shape[1])
    best = np.argpartition(endings, -count, axis=1)[:, -count:]
    rows = np.arange(len(endings))[:, None]
    ranked: list[list[int]] = best[rows, np.lexsort((best, -endings[rows, best]))].tolist()
    return ranked
