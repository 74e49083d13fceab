"""What the model has seen of each code in training."""

import io
from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import NDArray

from grantpath.slots import Slots

FILE = "experience.npz"


class Experience:
    def __init__(self, slots: Slots, ending_at: NDArray[np.int32], together: NDArray[np.int32]) -> None:
        """ending_at [nodes] counts the training paths that end at each node. together [nodes, disciplines]
        counts the proposals under a node that are in each discipline, where second codes are recorded."""
        self.ending_at, self.together = ending_at, together
        taxonomy = slots.taxonomy
        self.examples = [int(ending_at[subtree].sum()) for subtree in taxonomy.subtrees]
        # Each slot's share of the training paths: all that can be said of a text that says nothing.
        smoothed = ending_at + taxonomy.is_leaf
        shares = smoothed / smoothed.sum()
        self.prior = np.zeros(len(slots), np.float32)
        self.prior[slots.endings] = shares
        self.prior[: slots.nodes] = [shares[subtree].sum() for subtree in taxonomy.subtrees]

    @classmethod
    def load(cls, slots: Slots, files: Mapping[str, bytes]) -> Self:
        with np.load(io.BytesIO(files[FILE]), allow_pickle=False) as arrays:
            return cls(slots, arrays["ending_at"], arrays["together"])

    def files(self) -> dict[str, bytes]:
        saved = io.BytesIO()
        np.savez_compressed(saved, ending_at=self.ending_at, together=self.together)
        return {FILE: saved.getvalue()}
