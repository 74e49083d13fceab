"""Finds and hashes the n-grams of many texts at once, in NumPy.

A token is a Chinese character, a run of letters and digits, or a punctuation mark. The hashes are
part of the bundle format: a change here needs a new format version.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SPACE = 0
FIRST_IDEOGRAPH = 0x2E80
FIRST_MARK = 0x100000  # punctuation and symbols are moved up here, out of the way
STEM_LETTERS = 5

_PLAIN_MARKS = str.maketrans("。“”‘’", ".\"\"''")
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
_SCRAMBLE = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)


class Ngrams(NamedTuple):
    keys: NDArray[np.uint32]
    texts: NDArray[np.int64]  # which text each is in
    kinds: tuple[int, int, int]  # how many singles, pairs and others there are; they come in that order
    spans: NDArray[np.int64] | None  # [2, n-grams]: start and end in the text, if asked for

    @property
    def pairs(self) -> slice:
        return slice(self.kinds[0], self.kinds[0] + self.kinds[1])


@cache
def _alphabet() -> NDArray[np.uint32]:
    """Each code point in lower case and normal width. Unlike NFKC, this keeps every offset."""
    table = np.arange(0x32400, dtype=np.uint32)
    table[0xD800:0xF900] = table[0x10000:0x20000] = table[-1] = FIRST_MARK
    for point in (*range(0x3400), *range(0xF900, 0x10000)):
        folded = unicodedata.normalize("NFKC", chr(point)).lower()[0].translate(_PLAIN_MARKS)
        is_gap = folded in " -‐–" or unicodedata.category(folded) == "Cf"
        table[point] = ord(folded) if folded.isalnum() else SPACE if is_gap else FIRST_MARK + ord(folded)
    table[[ord(space) for space in "\t\n\r"]] = SPACE
    return table


@cache
def _powers(bits: int) -> NDArray[np.uint64]:
    """The base's powers, and their inverses modulo 2⁶⁴."""
    return np.array([[_BASE], [_INVERSE]], np.uint64).repeat(1 << bits, 1).cumprod(1)


def scan(texts: Sequence[str], *, spans: bool = False) -> Ngrams:
    joined = "." + ".".join(texts) + "."
    offsets = np.cumsum([1] + [len(text) + 1 for text in texts])
    points = _alphabet().take(
        np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32), mode="clip"
    )
    is_letter = (points != SPACE) & (points < FIRST_IDEOGRAPH)
    joins_next = is_letter[:-1] & is_letter[1:]
    opens, closes = points != SPACE, points != SPACE
    opens[1:] &= ~joins_next
    closes[:-1] &= ~joins_next
    starts, ends = opens.nonzero()[0], closes.nonzero()[0] + 1

    # With running sums of a polynomial, the hash of any stretch is one subtraction.
    powers, inverses = _powers(max(16, len(points).bit_length()))
    sums = np.zeros(len(points) + 1, np.uint64)
    np.cumsum(points * powers[: len(points)], out=sums[1:])
    lengths = ends - starts
    is_plural = (lengths > 3) & (points[ends - 1] == ord("s"))
    before, shifts = sums[starts], inverses[starts]
    tokens = _scrambled((sums[ends - is_plural] - before) * shifts)

    leading = points[starts]
    is_word, is_mark = leading < FIRST_MARK, leading >= FIRST_MARK
    is_ideograph = is_word & (leading >= FIRST_IDEOGRAPH)
    single = is_word.nonzero()[0]
    pair = (is_word[:-1] & is_word[1:]).nonzero()[0]
    stem = (lengths > STEM_LETTERS).nonzero()[0]
    # Chinese has no spaces, so a character that opens or closes a phrase is the one sign of a word's edge.
    edge = (is_mark[:-1] & is_ideograph[1:] | is_ideograph[:-1] & is_mark[1:]).nonzero()[0]
    pairs = tokens[:-1] * np.uint64(_BASE) + tokens[1:]
    stems = (sums[starts[stem] + STEM_LETTERS] - before[stem]) * shifts[stem]
    marks, characters = edge + is_word[edge], edge + is_mark[edge]
    hashes = np.concatenate([tokens[single], pairs[pair], stems, pairs[edge], tokens[marks]]) * _SCRAMBLE

    edge = np.concatenate([characters, characters])  # an edge and its mark are both placed at the character
    first = np.concatenate([single, pair, stem, edge])
    bounds = starts.searchsorted(offsets - 1)
    owners = np.arange(len(texts)).repeat(bounds[1:] - bounds[:-1])[first]
    found = None
    if spans:
        found = (
            np.stack([starts[first], ends[np.concatenate([single, pair + 1, stem, edge])]]) - offsets[owners]
        )
    kinds = len(single), len(pair), len(stem) + len(edge)
    return Ngrams((hashes >> _HALF).astype(np.uint32), owners, kinds, found)


def _scrambled(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    hashes = hashes * _SCRAMBLE
    return hashes ^ (hashes >> _HALF)
