"""`fast`: a linear solution on n-grams, to which the upper layers add what they earn."""

import io
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from grantpath.evidence import BASIS
from grantpath.features.lexicon import Lexicon
from grantpath.features.tokens import Texts, Tokens
from grantpath.network.ngram_encoder import NgramEncoder, NgramTable
from grantpath_training.corpus import Corpus
from grantpath_training.recipes.filling import Filling
from grantpath_training.recipes.linear import LinearProblem
from grantpath_training.recipes.tables import compress, find_basis, name_matches
from grantpath_training.settings import Settings


@dataclass
class FoldedFilling(Filling):
    """The network learns from each row as seen by the fold that never saw it. On its own rows a
    linear solution is nearly perfect, and would teach nothing but to trust it."""

    encoder: NgramEncoder
    folds: NDArray[np.int64]
    final: NgramTable

    def training_inputs(self, texts: list[Texts], rows: NDArray[np.int64]) -> Tokens:
        tokens = self.featurizer(texts)
        return tokens._replace(ids=tokens.ids + self.folds[rows, None] * len(self.final.scales))

    def finish(self) -> dict[str, bytes]:
        self.encoder.use(self.final)
        saved = io.BytesIO()
        np.save(saved, self.encoder.basis.detach().cpu().numpy()[:, : self.encoder.nodes])
        return {BASIS: saved.getvalue()}


def prepare(corpus: Corpus, lexicon: Lexicon, settings: Settings, *, quiet: bool) -> Filling:
    slots = corpus.slots
    folds = np.random.default_rng([settings.seed, 2]).permutation(len(corpus)) % settings.folds
    problem = LinearProblem(corpus, lexicon, folds, settings)
    solutions = problem.solve(quiet=quiet)
    rank = settings.rank or int(np.clip(slots.nodes // 8, 128, 192))
    basis = find_basis(solutions[-1], problem.matrix[:10_000], slots.nodes, rank)
    names = name_matches(slots.taxonomy, lexicon)
    *tables, final = (compress(weights, names, basis, settings.exceptions) for weights in solutions)
    stacked = NgramTable(*map(torch.cat, zip(*tables, strict=True)))
    encoder = NgramEncoder(stacked, basis, slots, torch.tensor(corpus.slot_counts), settings.width)
    return FoldedFilling(lexicon, encoder, folds, final)
