"""The n-grams that a model knows. They are the `ngrams` encoder's input, and tell the others how
familiar a text is. Only hashes are kept, so a bundle holds no words of the training proposals."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from grantpath.features.scanning import scan
from grantpath.features.tokens import Texts, Tokens
from grantpath.proposals import FIELDS

_BUCKET_BITS = 20
_NGRAMS_A_TOKEN = 2.6
_FIELD_WEIGHTS = np.array([1.5, 1.5, 1.0, 1.5], np.float32)  # the short fields say more for each word


class Bags(NamedTuple):
    """The known n-grams of a batch: one entry for each proposal, n-gram and field, in that order."""

    rows: NDArray[np.int64]
    fields: NDArray[np.int64]
    ids: NDArray[np.int64]
    weights: NDArray[np.float32]
    sizes: NDArray[np.int64]  # the entries of each proposal
    familiarity: NDArray[np.float64]  # for each proposal, about the share of its token pairs that are known

    @property
    def known_tokens(self) -> NDArray[np.float64]:
        return self.sizes / _NGRAMS_A_TOKEN

    def padded(self) -> Tokens:
        tokens = Tokens.blank(len(self.sizes), int(self.sizes.max()))
        filled = np.arange(tokens.ids.shape[1]) < self.sizes[:, None]
        tokens.ids[filled], tokens.fields[filled], tokens.weights[filled] = (
            self.ids,
            self.fields,
            self.weights,
        )
        return tokens


class Lexicon:
    def __init__(self, keys: NDArray[np.uint32], idf: NDArray[np.float32]) -> None:
        """keys are sorted; idf has one more entry, the weight of an unknown n-gram."""
        self.keys, self.idf = keys, idf
        self._padded_keys = np.append(keys, np.uint32(2**32 - 1))
        in_bucket = np.bincount(keys >> (32 - _BUCKET_BITS), minlength=2**_BUCKET_BITS)
        self._bucket_starts = (in_bucket.cumsum() - in_bucket).astype(np.int32)

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, keys: NDArray[np.uint32]) -> NDArray[np.int32]:
        """Each key's number, or len(self) if it is unknown. Few need more than their bucket's first key."""
        found: NDArray[np.int32] = self._bucket_starts.take(keys >> (32 - _BUCKET_BITS))
        further = (self._padded_keys.take(found) < keys).nonzero()[0]
        found[further] = self.keys.searchsorted(keys[further])
        found[self._padded_keys.take(found) != keys] = len(self)
        return found

    def read(self, proposals: Sequence[Texts]) -> Bags:
        """TF-IDF, with the length of each proposal's vector set to one."""
        count, unknown = len(proposals), len(self)
        ngrams = scan([text for texts in proposals for text in texts])
        found = self.find(ngrams.keys)
        rows, ids, fields, repeats = _count(ngrams.texts, found)
        is_known = ids != unknown
        # Unknown n-grams, each taken as different, count in the length: strange text gets weak evidence.
        weights = np.where(is_known, 1 + np.log(repeats), np.sqrt(repeats))
        weights *= self.idf.take(ids) * _FIELD_WEIGHTS.take(fields)
        # An n-gram's fields are added before it is squared, or a proposal with a title would score
        # higher than one without, merely for repeating itself.
        opens_ngram = ~is_known
        opens_ngram[:1] = True
        opens_ngram[1:] |= (ids[1:] != ids[:-1]) | (rows[1:] != rows[:-1])
        firsts = opens_ngram.nonzero()[0]
        squares = np.bincount(rows[firsts], np.add.reduceat(weights, firsts) ** 2, count)
        weights /= np.sqrt(squares).astype(np.float32).take(rows)

        pair_rows = ngrams.texts[ngrams.pairs] // len(FIELDS)
        known_pairs = np.bincount(pair_rows, found[ngrams.pairs] != unknown, count)
        familiarity = (known_pairs + 1) / (np.bincount(pair_rows, minlength=count) + 2)
        known = is_known.nonzero()[0]
        rows = rows[known]
        sizes = np.bincount(rows, minlength=count)
        return Bags(rows, fields[known], ids[known], weights[known], sizes, familiarity)

    def files(self) -> dict[str, bytes]:
        saved = io.BytesIO()
        np.savez_compressed(saved, keys=self.keys, idf=self.idf)
        return {"lexicon.npz": saved.getvalue()}

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> Self:
        with np.load(io.BytesIO(files["lexicon.npz"]), allow_pickle=False) as arrays:
            return cls(*arrays.values())


def _count(
    texts: NDArray[np.int64], ids: NDArray[np.int32]
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], NDArray[np.float32]]:
    """Each different (proposal, n-gram, field) in order, and how often it occurs."""
    # Packed into one number, which sorts many times quicker. A text's last two bits are its field.
    packed = (texts >> 2) << 34 | ids << 2 | texts & 3
    packed.sort()
    is_edge = np.ones(len(packed) + 1, bool)
    np.not_equal(packed[1:], packed[:-1], out=is_edge[1:-1])
    edges = is_edge.nonzero()[0]
    packed = packed[edges[:-1]]
    return packed >> 34, packed >> 2 & 0xFFFFFFFF, packed & 3, (edges[1:] - edges[:-1]).astype(np.float32)
