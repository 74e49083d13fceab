"""Applicants' mistakes, simulated for files that hold only true codes."""

from collections.abc import Sequence

import numpy as np

from grantpath.taxonomy import Taxonomy
from grantpath.verdicts import MISTAKE_RATE

_SIBLING_SHARE = 0.5
_UNSEEN_WEIGHT = 0.01  # a leaf that no row has is drawn when nothing else can be


def declare_with_mistakes(
    taxonomy: Taxonomy, true_ends: Sequence[Sequence[int]], rate: float = MISTAKE_RATE, seed: int = 0
) -> list[int]:
    """The node that each row declares: its first true one or, in `rate` of the rows, a wrong one.

    Half of the wrong ones are siblings of the true one. All are drawn by how common they are in these rows.
    """
    random = np.random.default_rng(seed)
    declared = [ends[0] for ends in true_ends]
    uses = np.bincount([end for ends in true_ends for end in ends], minlength=len(taxonomy))
    for row in random.permutation(len(declared))[: round(rate * len(declared))]:
        weights = uses + _UNSEEN_WEIGHT * taxonomy.is_leaf
        for end in true_ends[row]:
            weights[[*taxonomy.paths[end], *taxonomy.subtrees[end]]] = 0
        of_siblings = weights * (taxonomy.parents == taxonomy.parents[declared[row]])
        if random.random() < _SIBLING_SHARE and of_siblings.any():
            weights = of_siblings
        if weights.any():
            declared[row] = int(random.choice(len(taxonomy), p=weights / weights.sum()))
    return declared


def is_mistake(taxonomy: Taxonomy, declared: int, true_ends: Sequence[int]) -> bool:
    """A code above or below a true one is broader or narrower, but not wrong."""
    paths = taxonomy.paths
    return not any(declared in paths[end] or end in paths[declared] for end in true_ends)
