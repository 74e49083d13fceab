"""Solves the SVMs, and hands their table to the network."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from grantpath.encoders.ngrams import NgramEncoder
from grantpath.features.lexicon import Lexicon
from grantpath.features.tokens import Texts
from grantpath_training.corpus import Corpus
from grantpath_training.encoders.base import Arrays, TrainableEncoder
from grantpath_training.encoders.ngrams.compression import compress, find_basis, name_matches
from grantpath_training.encoders.ngrams.linear import LinearProblem
from grantpath_training.encoders.ngrams.module import NgramModule, NgramTable
from grantpath_training.encoders.ngrams.settings import FastSettings
from grantpath_training.lexicons import feature_matrix, learn_lexicon
from grantpath_training.run import Run


@dataclass
class TrainableNgrams(TrainableEncoder):
    """The network learns from each row as seen by the fold that never saw it. On its own rows a
    linear solution is nearly perfect, and would teach nothing but to trust it."""

    module: NgramModule
    lexicon: Lexicon
    folds: NDArray[np.int64]
    by_fold: NgramTable
    final: NgramTable
    trains_out_of_fold = True

    def training_inputs(self, texts: Sequence[Texts], rows: NDArray[np.int64]) -> Arrays:
        ids, fields, weights = self.inputs(texts)
        return ids + self.folds[rows, None] * len(self.lexicon), fields, weights

    def finish(self) -> None:
        self.module.use(self.final)
        self.served = _served(self.lexicon, self.module)

    def reopen(self) -> None:
        self.module.use(self.by_fold)


def prepare(corpus: Corpus, run: Run[FastSettings]) -> TrainableNgrams:
    slots, settings = corpus.slots, run.settings
    torch.set_num_threads(1)  # its operations are small, so whole folds run side by side instead
    lexicon = learn_lexicon(corpus, settings.seed, most=settings.ngrams, idf_power=settings.idf_power)
    folds = np.random.default_rng([settings.seed, 2]).permutation(len(corpus)) % settings.folds
    problem = LinearProblem(corpus, lexicon, folds, settings)
    rank = settings.rank or int(np.clip(slots.nodes // 8, 128, 192))
    names = name_matches(slots.taxonomy, lexicon)
    with ThreadPoolExecutor(run.cores) as pool:
        solutions = problem.solve(pool, run)
        sample = feature_matrix(lexicon, problem.corpus.texts[:10_000])
        basis = find_basis(solutions[-1], sample, slots.nodes, rank)
        *tables, final = pool.map(lambda own: compress(own, names, basis, settings.residuals), solutions)
    stacked = NgramTable(*map(torch.cat, zip(*tables, strict=True)))
    module = NgramModule(stacked, basis, slots, torch.tensor(corpus.slot_counts), settings.width)
    return TrainableNgrams(_served(lexicon, module), module, lexicon, folds, stacked, final)


def _served(lexicon: Lexicon, module: NgramModule) -> NgramEncoder:
    return NgramEncoder(lexicon, module.basis.detach().cpu().numpy()[:, : module.nodes])
