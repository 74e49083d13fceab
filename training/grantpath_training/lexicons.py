"""Chooses the n-grams that a model knows."""

from array import array
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from grantpath.features.lexicon import Lexicon
from grantpath.features.scanning import scan
from grantpath.features.tokens import Texts
from grantpath_training.corpus import Corpus, label_texts

IDF_POWER = 1.1
CHUNK_ROWS = 1000
TABLE_BYTES = 12_500_000
SAMPLE_ROWS = 60_000  # enough to find and rank the n-grams, and it bounds the memory


def chunks(texts: Sequence[Texts]) -> Iterator[Sequence[Texts]]:
    return (texts[start : start + CHUNK_ROWS] for start in range(0, len(texts), CHUNK_ROWS))


def learn_lexicon(
    corpus: Corpus, seed: int, *, most: int | None = None, idf_power: float = IDF_POWER
) -> Lexicon:
    """Those in two or more proposals that say most about the label, and all of the taxonomy's own."""
    corpus = corpus.take(np.random.default_rng(seed).permutation(len(corpus))[:SAMPLE_ROWS])
    occurrences = np.concatenate(
        [_occurrences(corpus, start) for start in range(0, len(corpus) or 1, CHUNK_ROWS)]
    )
    named = np.unique(scan([text for texts in label_texts(corpus.slots.taxonomy) for text in texts]).keys)
    occurrences.sort()
    keys, frequency = np.unique((occurrences >> np.uint64(32)).astype(np.uint32), return_counts=True)
    chosen = np.flatnonzero(frequency >= 2)
    # A small tree has short rows in the table, so more n-grams fit in a bundle of the same size.
    most = most or int(np.clip(TABLE_BYTES / (len(corpus.slots) + 30), 70_000, 150_000))
    if len(chosen) > most:
        rows = (occurrences & np.uint64(2**32 - 1)).astype(np.int32)
        starts = np.concatenate([[0], frequency.cumsum()]).astype(np.int32)
        found_in = sparse.csr_array((np.ones(len(rows), np.float32), rows, starts), (len(keys), len(corpus)))
        worth = frequency[chosen] ** 0.7 * (_divergence(found_in[chosen], corpus) + 0.05)
        chosen = chosen[np.argsort(-worth, kind="stable")[:most]]
    vocabulary = np.union1d(keys[chosen], named)
    counts = np.zeros(len(vocabulary) + 1)
    _, here, there = np.intersect1d(vocabulary, keys, assume_unique=True, return_indices=True)
    counts[here] = frequency[there]
    idf = (np.log((len(corpus) + 1) / (counts + 1)) + 1) ** idf_power
    return Lexicon(vocabulary, idf.astype(np.float32))


def _occurrences(corpus: Corpus, start: int) -> NDArray[np.uint64]:
    """Each n-gram's key and the row that has it, packed in one number, for one chunk."""
    ngrams = scan([".".join(texts) for texts in corpus.texts[start : start + CHUNK_ROWS]])
    packed = np.sort(
        ngrams.keys.astype(np.uint64) << np.uint64(32) | (ngrams.texts + start).astype(np.uint64)
    )
    distinct: NDArray[np.uint64] = packed[np.diff(packed, prepend=np.uint64(0)) != 0]
    return distinct


def _divergence(found_in: sparse.csr_array, corpus: Corpus) -> NDArray[np.float64]:
    """How far each n-gram's labels, one level below the disciplines, are from those of all proposals."""
    taxonomy = corpus.slots.taxonomy
    labels = [taxonomy.paths[ends[0]][: corpus.flag_level + 1][-1] for ends in corpus.ends]
    prior = np.bincount(labels) / len(labels)
    counts = found_in @ sparse.csr_array((np.ones(len(labels), np.float32), (np.arange(len(labels)), labels)))
    totals = counts.sum(1) + 3  # three imaginary proposals keep rare n-grams near the prior
    shares = counts.data / np.repeat(totals, np.diff(counts.indptr))
    counts.data = shares * np.log(shares / prior[counts.indices] + 1)
    divergence: NDArray[np.float64] = counts.sum(1) - np.log(2) * (totals - 3) / totals
    return divergence.clip(min=0)


def feature_matrix(lexicon: Lexicon, texts: Sequence[Texts]) -> sparse.csr_array:
    """It grows in place: stacking its chunks would take twice the memory."""
    weights, ids, sizes = array("f"), array("i"), array("i", [0])
    for chunk in chunks(texts):
        bags = lexicon.read(chunk)
        places = bags.rows.astype(np.int32), bags.ids.astype(np.int32)
        part = sparse.csr_array((bags.weights, places), (len(chunk), len(lexicon)))
        for whole, own in ((weights, part.data), (ids, part.indices), (sizes, np.diff(part.indptr))):
            whole.frombytes(own.tobytes())
    starts = np.cumsum(sizes).astype(sparse.get_index_dtype(maxval=len(ids)))
    return sparse.csr_array((np.asarray(weights), np.asarray(ids), starts), (len(texts), len(lexicon)))
