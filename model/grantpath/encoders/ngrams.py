"""A bag of n-grams, weighted by TF-IDF."""

import io
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from grantpath.encoders.base import Encoder, Files, Inquiry, Reading
from grantpath.features.lexicon import Lexicon
from grantpath.features.scanning import scan
from grantpath.features.tokens import Texts

# The rows of the weight table that the graph looked up, for evidence
OUTPUTS = ("ngram_weights", "ngram_vectors", "ngram_residual_columns", "ngram_residual_values")
_NAME_MATCH_WEIGHT = 0.1  # beside a node's score


class NgramEncoder(Encoder):
    name = "ngrams"
    gains_from_threads = False  # its graph is so small that a second thread costs more than it saves
    tokens_in_a_gpu_run = 262_144

    def __init__(self, lexicon: Lexicon, basis: NDArray[np.float32]) -> None:
        """basis [rank, nodes] turns an n-gram's vector into its weight for each node."""
        self._lexicon, self._basis = lexicon, basis

    @classmethod
    def load(cls, files: Files) -> Self:
        return cls(Lexicon.load(files), np.load(io.BytesIO(files["basis.npy"]), allow_pickle=False))

    def files(self) -> dict[str, bytes]:
        saved = io.BytesIO()
        np.save(saved, self._basis)
        return self._lexicon.files() | {"basis.npy": saved.getvalue()}

    def read(self, proposals: Sequence[Texts]) -> Reading:
        bags = self._lexicon.read(proposals)
        return Reading(bags.padded(), bags.familiarity, bags.known_tokens)

    def weigh_terms(self, inquiry: Inquiry) -> NDArray[np.float64]:
        """A score is a sum over n-grams, so a term's part in it can be read off."""
        amounts, vectors, columns, values = (output[0] for output in inquiry.outputs(OUTPUTS))
        contrasts = inquiry.contrasts
        on_columns = np.hstack([contrasts, _NAME_MATCH_WEIGHT * contrasts])
        low_rank = contrasts @ self._basis.T @ vectors.T.astype(np.float32)
        by_entry = (low_rank + (on_columns[:, columns] * values).sum(2)) * amounts

        # The bag has one entry for each n-gram and field, in that order. Its occurrences share its part.
        ngrams = scan(inquiry.texts, spans=True)
        assert ngrams.spans is not None
        ids = self._lexicon.find(ngrams.keys)
        is_known = ids < len(self._lexicon)
        fields = ngrams.texts[is_known]
        _, entries, repeats = np.unique(
            ids[is_known] * len(inquiry.texts) + fields, return_inverse=True, return_counts=True
        )
        by_occurrence = by_entry[:, entries] / repeats[entries]

        # Half of an occurrence's part goes to its first character, and half to its last.
        offsets = np.cumsum([0, *map(len, inquiry.texts)])
        starts, ends = ngrams.spans[:, is_known] + offsets[fields]
        characters = np.concatenate([starts, ends - 1])
        by_character = [np.bincount(characters, np.tile(own, 2) / 2, offsets[-1]) for own in by_occurrence]
        return inquiry.sum_over_terms(np.array(by_character))
