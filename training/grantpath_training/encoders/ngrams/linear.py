"""The linear solution that the encoder starts from: one for each fold, and one on all rows."""

from concurrent.futures import Executor

import numpy as np
import torch
from numpy.typing import NDArray

from grantpath.features.lexicon import Lexicon
from grantpath_training.corpus import Corpus, indicators, label_texts
from grantpath_training.encoders.ngrams.settings import FastSettings
from grantpath_training.encoders.ngrams.svm import Solver
from grantpath_training.lexicons import feature_matrix
from grantpath_training.run import Run

COLUMNS_AT_ONCE = 192
MOST_FLAG_DISCIPLINES = 16
INHERITED, NAMED = 0.15, 2.0  # higher would reach such codes more often, at the cost of the others
FLAG_COST = 0.3  # the flag's labels are noisy, so its machines are held back more
_WHOLE_TREE = -1  # the parent of the top level


class LinearProblem:
    """The training rows and the taxonomy's own texts, shuffled. The latter are in no fold."""

    def __init__(
        self, corpus: Corpus, lexicon: Lexicon, folds: NDArray[np.int64], settings: FastSettings
    ) -> None:
        taxonomy = corpus.slots.taxonomy
        named = corpus.like(label_texts(taxonomy), [[node] for node in range(len(taxonomy))])
        order = np.random.default_rng(settings.seed).permutation(len(corpus) + len(named))
        self.corpus = (corpus + named).take(order)
        self._folds = np.concatenate([folds, np.full(len(named), -1)])[order]
        self._lexicon, self._settings = lexicon, settings
        self._unseen = np.flatnonzero(corpus.slot_counts[: len(taxonomy)] == 0)
        self._names = feature_matrix(lexicon, named.texts)
        label_sets = [taxonomy.label_set(ends) for ends in self.corpus.ends]
        self._labels = indicators(label_sets, len(taxonomy)).astype(np.int8)

    def solve(self, pool: Executor, run: Run[FastSettings]) -> NDArray[np.float16]:
        """Weights [each fold and then all rows, nodes + the flag's features, n-grams]."""
        taxonomy, flag_labels = self.corpus.slots.taxonomy, self._flag_labels()
        shape = (self._settings.folds + 1, len(taxonomy) + flag_labels.shape[1], len(self._lexicon))
        solutions = np.zeros(shape, np.float16)
        # A node is told apart from its siblings and cousins: nearly as good as from every node, and
        # a row's work no longer grows with the tree.
        scopes = np.array([path[-3] if len(path) > 2 else _WHOLE_TREE for path in taxonomy.paths])
        # A scope hands its rows on to those below it, so that the matrix shrinks as the solutions fill.
        waiting = [
            (_WHOLE_TREE, np.arange(len(self.corpus)), feature_matrix(self._lexicon, self.corpus.texts))
        ]
        with run.progress("Linear solution", len(taxonomy)) as progress:
            while waiting:
                scope, rows, matrix = waiting.pop()
                nodes, labels = np.flatnonzero(scopes == scope), self._labels[rows]
                solver = Solver(matrix, pool)
                for part in np.array_split(nodes, -(-len(nodes) // COLUMNS_AT_ONCE)):
                    columns = slice(part[0], part[-1] + 1)
                    self._fit(pool, solver, rows, labels[:, part].toarray(), solutions[:, columns])
                    progress.update(len(part))
                if scope == _WHOLE_TREE and flag_labels.size:
                    self._fit(pool, solver, rows, flag_labels, solutions[:, len(taxonomy) :], for_flag=True)
                del solver  # before the next matrices take their memory
                for below in set(scopes) - {_WHOLE_TREE}:
                    if taxonomy.parents[below] == scope:
                        inside = labels[:, [below]].nonzero()[0]
                        waiting.append((below, rows[inside], matrix[inside]))
        # A code without examples has nothing to learn from. It takes after its parent, and its name.
        for node in self._unseen:
            inherited = solutions[:, taxonomy.parents[node]] if taxonomy.parents[node] >= 0 else 0
            solutions[:, node] = INHERITED * inherited + NAMED * self._names[[node]].toarray()
        return solutions

    def _flag_labels(self) -> NDArray[np.int8]:
        """Interdisciplinary at all, and interdisciplinary with a foot in each discipline."""
        if not self.corpus.has_real_flags:
            return np.zeros((len(self.corpus), 0), np.int8)
        disciplines = self.corpus.slots.taxonomy.level_slices[self.corpus.flag_level - 1]
        flags = self.corpus.flags[:, None].astype(np.int8)
        return np.hstack([flags, self._labels[:, disciplines].toarray()[:, :MOST_FLAG_DISCIPLINES] * flags])

    def _fit(
        self,
        pool: Executor,
        solver: Solver,
        rows: NDArray[np.int64],
        labels: NDArray[np.int8],
        solutions: NDArray[np.float16],
        *,
        for_flag: bool = False,
    ) -> None:
        settings = self._settings
        cost = FLAG_COST if for_flag else settings.svm_cost
        is_used = self.corpus.flag_is_known[rows] | (not for_flag)

        def fit_without(held_out: int) -> None:
            signs = torch.from_numpy((2 * labels - 1) * (is_used & (self._folds[rows] != held_out))[:, None])
            weights = solver.solve(signs, cost, settings.svm_epochs)
            if settings.naive_bayes and not for_flag:
                weights += settings.naive_bayes * _log_ratios(solver.totals(signs.numpy() > 0))
            solutions[held_out][:, solver.features] = weights.T.half().numpy()

        list(pool.map(fit_without, range(len(solutions))))  # no row is in the last fold


def _log_ratios(totals: torch.Tensor) -> torch.Tensor:
    """How much commoner each n-gram is in a class than overall. An SVM ignores its easy examples;
    this counts them all, which steadies the weights of rare n-grams."""
    overall = totals.sum(1, keepdim=True)
    shares = (totals.sum(0) / overall.sum().clamp(min=1e-6)).clamp(min=1e-6)
    return ((totals / shares + 0.1 * overall + 2) / (1.1 * overall + 2)).log()
