"""Finds proposals that are nearly the same text, in time that grows with their number: MinHash in bands."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from grantpath.features.scanning import scan
from grantpath.features.tokens import Texts

SIMILARITY = 0.75  # the share of two texts' token pairs that both have
_BANDS, _BAND_SIZE = 16, 4
_CHUNK_ROWS = 128
_NO_TEXT = np.uint32(2**32 - 1)
_MULTIPLIERS = np.random.default_rng(0).integers(
    2**32, size=_BANDS * _BAND_SIZE, dtype=np.uint32
) | np.uint32(1)


def signatures(proposals: Iterable[Texts]) -> NDArray[np.uint32]:
    """One row for each cleaned proposal. Two rows agree in about the share that the texts overlap."""
    remaining = iter(proposals)
    chunks = iter(lambda: list(islice(remaining, _CHUNK_ROWS)), [])
    return np.vstack([np.empty((0, len(_MULTIPLIERS)), np.uint32), *map(_signatures, chunks)])


def _signatures(proposals: Sequence[Texts]) -> NDArray[np.uint32]:
    ngrams = scan([".".join(texts) for texts in proposals])
    found = np.full((len(proposals), len(_MULTIPLIERS)), _NO_TEXT)
    has_pairs = np.bincount(ngrams.texts[ngrams.pairs], minlength=len(proposals)) > 0
    singles = np.flatnonzero(~has_pairs[ngrams.texts[: ngrams.pairs.start]])
    for used in (ngrams.pairs, singles):
        rows, starts = np.unique(ngrams.texts[used], return_index=True)
        if len(rows):
            found[rows] = np.minimum.reduceat(_MULTIPLIERS[:, None] * ngrams.keys[used], starts, axis=1).T
    return found


def groups(signed: NDArray[np.uint32]) -> NDArray[np.int64]:
    """For each row, the first row of its group of near-copies, which is itself if it has none."""
    firsts = np.arange(len(signed))
    with_text = np.flatnonzero((signed != _NO_TEXT).any(1))
    pairs = []
    for band in np.split(signed[with_text].astype(np.uint64), _BANDS, axis=1):
        keys = band @ (_MULTIPLIERS[:_BAND_SIZE].astype(np.uint64) ** 2)
        order = np.argsort(keys, kind="stable")
        # Only neighbours in a bucket are compared, so a thousand copies cost no more than a thousand rows.
        follows = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
        candidates = with_text[order[np.stack([follows, follows + 1])]]
        pairs.append(candidates[:, (signed[candidates[0]] == signed[candidates[1]]).mean(1) >= SIMILARITY])
    left, right = np.hstack(pairs)
    while (firsts[left] != firsts[right]).any():
        np.minimum.at(
            firsts, np.maximum(firsts[left], firsts[right]), np.minimum(firsts[left], firsts[right])
        )
        while (firsts[firsts] != firsts).any():
            firsts = firsts[firsts]
    return firsts
