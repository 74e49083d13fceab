"""Finds the discipline that an applicant left out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from grantpath.decoding import Probabilities
from grantpath.experience import Experience
from grantpath.taxonomy import Taxonomy
from grantpath.thresholds import Thresholds

_SMOOTHING = 10  # a node counts this many imaginary proposals that are like its parent's
_LEAST = 1e-5


class UndeclaredFinder:
    """A logistic regression for each discipline that was not declared, on the text's evidence for it, how
    often it has gone with the declared codes, and the flag."""

    def __init__(self, taxonomy: Taxonomy, experience: Experience, thresholds: Thresholds) -> None:
        self._taxonomy, self._weights = taxonomy, np.array(thresholds.undeclared)
        self._disciplines = taxonomy.level_slices[thresholds.flag_level - 1]
        numbers = range(len(taxonomy))[self._disciplines]
        # For each node, the discipline that it lies in; or, above the disciplines, all those under it.
        self._covers = np.zeros((len(taxonomy), len(numbers)), bool)
        for column, discipline in enumerate(numbers):
            self._covers[[*taxonomy.paths[discipline], *taxonomy.subtrees[discipline]], column] = True
        rows = (experience.together * self._covers).sum(1)
        at_large = thresholds.interdisciplinary_share * experience.prior[self._disciplines] + _LEAST
        rates = np.empty(self._covers.shape)
        for node, parent in enumerate(taxonomy.parents):
            expected = rates[parent] if node >= self._disciplines.stop else at_large
            seen = experience.together[node] if node >= self._disciplines.start else 0
            rates[node] = (seen + _SMOOTHING * expected) / (rows[node] + _SMOOTHING)
        self._log_rates = np.log(rates)

    def __call__(
        self, declared: Sequence[int], nodes: Probabilities, endings: Probabilities, flag: float
    ) -> tuple[int | None, float]:
        """Where the likeliest undeclared path ends, and the chance of any undeclared discipline."""
        candidates, features = self.features(declared, nodes, flag)
        if not len(candidates):
            return None, 0.0
        odds = np.exp(features @ self._weights)
        subtree = self._taxonomy.subtrees[candidates[odds.argmax()]]
        return int(subtree[endings[subtree].argmax()]), 1 - 1 / float((1 + odds).prod())

    def features(
        self, declared: Sequence[int], nodes: Probabilities, flag: float
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The undeclared disciplines, and for each a row in the order of UndeclaredWeights."""
        columns = np.flatnonzero(~self._covers[declared].any(0))
        features = np.ones((len(columns), len(self._weights)))
        features[:, 0] = _log_odds(nodes[self._disciplines][columns])
        features[:, 1] = self._log_rates[declared].max(0)[columns]
        features[:, 2] = _log_odds(np.array([flag], np.float32))
        features[:, 3] = self._covers.shape[1] - len(columns) > 1
        return self._disciplines.start + columns, features


def _log_odds(chances: Probabilities) -> Probabilities:
    return np.log((chances + _LEAST) / (1 + _LEAST - chances))
