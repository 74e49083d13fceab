"""What the network scores: every node, and then a stop label for every inner node."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from grantpath.taxonomy import Taxonomy


class Slots:
    """A stop label counts as one more child of its node, since paths stop at different depths."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy = taxonomy
        self.nodes = len(taxonomy)
        inner = np.flatnonzero(~taxonomy.is_leaf)
        self.parents = np.concatenate([taxonomy.parents, inner])
        self.levels = np.concatenate([taxonomy.levels, taxonomy.levels[inner] + 1])
        # For each node, the slot that says that a path ends there: a leaf's own, or the stop label.
        self.endings = np.arange(self.nodes)
        self.endings[inner] = self.nodes + np.arange(len(inner))

    def __len__(self) -> int:
        return len(self.parents)

    def of(self, ends: Sequence[int]) -> list[int]:
        """The slots that are true of a proposal whose paths end at these nodes."""
        return sorted(self.taxonomy.label_set(ends) | {int(self.endings[end]) for end in ends})

    def targets(self, rows: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        targets = np.zeros((len(rows), len(self)), np.float32)
        for row, ends in enumerate(rows):
            targets[row, self.of(ends)] = 1
        return targets
