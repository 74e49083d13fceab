"""What the model has seen of each code in training."""

from collections.abc import Sequence

import numpy as np

from grantpath.slots import Slots


class Experience:
    def __init__(self, slots: Slots, ending_at: Sequence[int]) -> None:
        """ending_at gives the training paths that end at each node."""
        ending = np.array(ending_at)
        self.examples: list[int] = [int(ending[subtree].sum()) for subtree in slots.taxonomy.subtrees]
        # Each slot's share of the training paths: all that can be said of a text that says nothing.
        smoothed = ending + slots.taxonomy.is_leaf
        self.prior = np.zeros(len(slots), np.float32)
        self.prior[slots.endings] = smoothed / smoothed.sum()
        self.prior[: slots.nodes] = [
            smoothed[subtree].sum() / smoothed.sum() for subtree in slots.taxonomy.subtrees
        ]
