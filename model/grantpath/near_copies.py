"""Finds proposals that are nearly the same text, in time that grows with their number: MinHash in bands."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grantpath.features.scanning import scan
from grantpath.features.tokens import Texts

SIMILARITY = 0.75  # the share of two texts' token pairs that both have
_BANDS, _BAND_SIZE = 16, 4
_CHUNK_ROWS = 128
_NO_TEXT = np.uint16(2**16 - 1)
_MULTIPLIERS = np.random.default_rng(0).integers(
    2**32, size=_BANDS * _BAND_SIZE, dtype=np.uint32
) | np.uint32(1)

Signatures = NDArray[np.uint16]


def signatures(proposals: Iterable[Texts]) -> Signatures:
    """128 bytes for each cleaned proposal. Two rows agree in about the share that the texts overlap."""
    remaining, signed = iter(proposals), bytearray()
    while chunk := list(islice(remaining, _CHUNK_ROWS)):
        signed += _signatures(chunk).tobytes()
    return np.frombuffer(signed, np.uint16).reshape(-1, len(_MULTIPLIERS))


def _signatures(proposals: Sequence[Texts]) -> Signatures:
    ngrams = scan([".".join(texts) for texts in proposals])
    found = np.full((len(proposals), len(_MULTIPLIERS)), _NO_TEXT)
    has_pairs = np.bincount(ngrams.texts[ngrams.pairs], minlength=len(proposals)) > 0
    singles = np.flatnonzero(~has_pairs[ngrams.texts[: ngrams.pairs.start]])
    for used in (ngrams.pairs, singles):
        rows, starts = np.unique(ngrams.texts[used], return_index=True)
        if len(rows):
            least = np.minimum.reduceat(_MULTIPLIERS[:, None] * ngrams.keys[used], starts, axis=1)
            found[rows] = (least ^ least >> 16).T.astype(np.uint16)
    return found


def groups(signed: Signatures, similarity: ArrayLike = SIMILARITY) -> NDArray[np.int64]:
    """For each row, the first row of its group of near-copies, which is itself if it has none.

    `similarity` may be given for each row; of two rows' the higher counts.
    """
    firsts = np.arange(len(signed))
    needed = np.broadcast_to(similarity, len(signed))
    with_text = np.flatnonzero(signed.min(1) != _NO_TEXT)
    pairs = []
    for band in signed.view(np.uint64).T:  # a band's four numbers as one
        order = with_text[np.argsort(band[with_text], kind="stable")]
        # Only neighbours in a bucket are compared, so a thousand copies cost no more than a thousand rows.
        follows = np.flatnonzero(band[order[1:]] == band[order[:-1]])
        candidates = order[np.stack([follows, follows + 1])]
        overlaps = (signed[candidates[0]] == signed[candidates[1]]).mean(1)
        pairs.append(candidates[:, overlaps >= needed[candidates].max(0)])
    left, right = np.hstack(pairs)
    while (firsts[left] != firsts[right]).any():
        np.minimum.at(
            firsts, np.maximum(firsts[left], firsts[right]), np.minimum(firsts[left], firsts[right])
        )
        while (firsts[firsts] != firsts).any():
            firsts = firsts[firsts]
    return firsts
