"""Past proposals, searched for precedents by TF-IDF in an inverted index, and by the model's reading.

Of each proposal it holds the id, title and codes that it shows, and hashes of its most telling n-grams.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import orjson
from numpy.typing import NDArray

from grantpath.answers import DECIMALS, Precedent
from grantpath.cleaning import clean_fields, readable
from grantpath.decoding import Probabilities, likeliest
from grantpath.errors import BundleError, InputError
from grantpath.features.scanning import scan
from grantpath.features.tokens import Texts
from grantpath.files.results.saving import replacing
from grantpath.proposals import MAX_ITEM_CHARACTERS, Proposal, as_proposal

if TYPE_CHECKING:
    from grantpath import Predictor

FORMAT = 1
FILE = "archive.npz"
MOST_PROPOSALS = 2**24  # a posting has 24 bits for its proposal, and 8 for its weight

_TERM_BITS = 22
_TERMS_KEPT = 256  # of each proposal, and of a query
_FIELD_WEIGHTS = np.array([2, 2, 1, 2])
_RARE = 3  # a term that about this few proposals have seldom finds another, and gives way in a long text
_MOST_POSTINGS = 1_000_000  # a query leaves out its commonest terms beyond these, which bounds its time
_ENDINGS_KEPT = 8
_MODEL_SHARE = 0.25  # of the similarity is lost if the model reads the two texts as of different codes
_CHUNK_ROWS = 512
_FIELD_END = "\0"

Integers = NDArray[np.int64]


class _Arrays(NamedTuple):
    about: NDArray[np.uint8]  # JSON: the format and the model
    terms: NDArray[np.uint32]
    frequencies: NDArray[np.uint32]  # for each of them, the proposals that have it
    starts: Integers  # and where its postings start
    postings: NDArray[np.uint32]
    ends: NDArray[np.int32]  # [proposals, _ENDINGS_KEPT]: where the model sees its paths end
    end_weights: NDArray[np.float16]
    shown: NDArray[np.uint8]  # JSON for each proposal, one after the other
    shown_starts: Integers


class Archive:
    """Threads may share one."""

    def __init__(self, folder: str | os.PathLike[str], model_id: str) -> None:
        self.path = Path(folder) / FILE
        try:
            with np.load(self.path, allow_pickle=False) as stored:
                about = orjson.loads(stored["about"].tobytes())
                if about != {"format": FORMAT, "model": model_id}:
                    raise BundleError(
                        f"the archive {folder} was built with the model {about['model']} in format "
                        f"{about['format']}, and cannot be used with {model_id} in format {FORMAT}: "
                        "build it again with `grantpath index`"
                    )
                self._arrays = _Arrays(**stored)
            self._frequencies = np.zeros(2**_TERM_BITS, np.uint32)
            self._frequencies[self._arrays.terms] = self._arrays.frequencies
        except OSError as error:
            raise BundleError(f"{folder} is no archive that can be read: {FILE}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, IndexError, EOFError, BadZipFile):
            raise BundleError(f"the archive {folder} is damaged: build it again") from None

    def __len__(self) -> int:
        return len(self._arrays.ends)

    def search(self, texts: Texts, endings: Probabilities, count: int) -> list[Precedent]:
        """The most similar proposals to these cleaned texts. One with no term of theirs is left out."""
        arrays = self._arrays
        cosines = self._cosines(texts)
        place = max(0, len(cosines) - count)
        rows = np.flatnonzero(cosines > (1 - _MODEL_SHARE) * np.partition(cosines, place)[place])
        reading = np.zeros(len(endings))
        ends, weights = _likeliest_endings(endings[None])
        reading[ends] = weights
        agreement = (reading[arrays.ends[rows]] * arrays.end_weights[rows]).sum(1)
        similarities = (cosines[rows] * (1 - _MODEL_SHARE * (1 - agreement))).clip(max=1).round(DECIMALS)
        best = np.argsort(-similarities, kind="stable")[:count]
        return [self._precedent(rows[at], float(similarities[at])) for at in best]

    def _cosines(self, texts: Texts) -> NDArray[np.float64]:
        arrays = self._arrays
        _, terms, weights = _vectors([texts], self._frequencies, len(self))
        starts, ends = (
            arrays.starts[arrays.terms.searchsorted(own.astype(np.uint32))] for own in (terms, terms + 1)
        )
        sizes = ends - starts
        by_size = np.argsort(sizes, kind="stable")
        kept = by_size[sizes[by_size].cumsum() <= max(_MOST_POSTINGS, len(self))]
        spans = zip(starts[kept].tolist(), sizes[kept].tolist(), strict=True)
        postings = np.concatenate([arrays.postings[:0], *(arrays.postings[at : at + n] for at, n in spans)])
        products = postings.astype(np.uint8) * np.repeat(weights[kept] / (weights**2).sum(), sizes[kept])
        return np.bincount(postings >> 8, products, len(self)).astype(np.float64, copy=False)

    def _precedent(self, row: int, similarity: float) -> Precedent:
        start, end = self._arrays.shown_starts[row : row + 2]
        proposal_id, title, codes = orjson.loads(self._arrays.shown[start:end].tobytes())
        return {"id": proposal_id, "title": title, "codes": codes, "similarity": similarity}


def build_archive(
    predictor: Predictor, proposals: Iterable[Proposal | Mapping[str, Any]], folder: str | os.PathLike[str]
) -> int:
    """Gives the number of proposals in it. Their `codes` are optional, and an exact repeat is taken once."""
    builder = ArchiveBuilder(predictor, Path(folder))
    for place, proposal in enumerate(proposals):
        builder.put(place, as_proposal(proposal))
    return builder.save()


class _Entry(NamedTuple):
    shown: str  # JSON
    texts: str  # the cleaned fields, with _FIELD_END between them


class ArchiveBuilder:
    """Holds a proposal in a quarter of the memory that a Proposal takes."""

    def __init__(self, predictor: Predictor, folder: Path) -> None:
        """The folder must hold nothing else, so that the archive is not copied along with a bundle."""
        self._predictor, self._folder = predictor, folder
        self._entries: list[_Entry] = []
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file: name a folder for the archive")
        if others := [path.name for path in folder.glob("[!.]*") if path.name != FILE]:
            raise InputError(
                f"{folder} holds {min(others)}, which is no part of an archive: name another folder"
            )

    def put(self, place: int, proposal: Proposal) -> None:
        """At the next place, or instead of an earlier proposal."""
        title = readable(proposal.title or "")[:MAX_ITEM_CHARACTERS] or None
        shown = orjson.dumps([proposal.id, title, self._predictor.taxonomy.split(*proposal.codes)]).decode()
        texts = _FIELD_END.join(text.replace(_FIELD_END, " ") for text in clean_fields(proposal.texts))
        self._entries[place : place + 1] = [_Entry(shown, texts)]

    def save(self, progress: Callable[[range], Iterable[int]] = iter) -> int:
        """Only its owner can read a new archive; one that is built again keeps its permissions."""
        entries = list(dict.fromkeys(self._entries))
        if not 0 < len(entries) <= MOST_PROPOSALS:
            raise InputError(f"an archive holds from 1 to {MOST_PROPOSALS:,} proposals")
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(self._folder / FILE, is_private=True) as stream:
            np.savez(stream, **_index(self._predictor, entries, progress)._asdict())
        return len(entries)


def _index(
    predictor: Predictor, entries: list[_Entry], progress: Callable[[range], Iterable[int]]
) -> _Arrays:
    def texts_from(first: int) -> list[Texts]:
        return [entry.texts.split(_FIELD_END) for entry in entries[first : first + _CHUNK_ROWS]]

    firsts = range(0, len(entries), _CHUNK_ROWS)
    frequencies, size = np.zeros(2**_TERM_BITS, np.uint32), 0
    for first in firsts:
        rows, terms, _ = _counts(texts_from(first))
        np.add.at(frequencies, terms, np.uint32(1))
        size += np.bincount(rows).clip(max=_TERMS_KEPT).sum()
    # A term above its posting in one number, so that one sort in place makes the index.
    packed, filled, readings = np.empty(size, np.int64), 0, []
    for first in progress(firsts):
        texts = texts_from(first)
        rows, terms, weights = _vectors(texts, frequencies, len(entries))
        packed[filled : filled + len(rows)] = terms << 32 | (first + rows) << 8 | weights
        filled += len(rows)
        readings.append(_likeliest_endings(predictor.endings(texts)))
    packed.sort()
    terms = np.flatnonzero(frequencies)
    ends, end_weights = map(np.vstack, zip(*readings, strict=True))
    shown = [entry.shown.encode() for entry in entries]
    return _Arrays(
        about=np.frombuffer(orjson.dumps({"format": FORMAT, "model": predictor.bundle_id}), np.uint8),
        terms=terms.astype(np.uint32),
        frequencies=frequencies[terms],
        starts=np.append(packed.searchsorted(terms << 32), size),
        postings=packed.view(np.uint32)[::2],  # the low halves, without a copy
        ends=ends.astype(np.int32),
        end_weights=end_weights.astype(np.float16),
        shown=np.frombuffer(b"".join(shown), np.uint8),
        shown_starts=np.cumsum([0, *map(len, shown)]),
    )


def _counts(proposals: Sequence[Texts]) -> tuple[Integers, Integers, Integers]:
    """Each proposal's terms in order, with how often they occur. The short fields count double."""
    ngrams = scan([text for texts in proposals for text in texts])
    rows, fields = np.divmod(ngrams.texts, len(_FIELD_WEIGHTS))
    keys = rows << _TERM_BITS | ngrams.keys >> (32 - _TERM_BITS)
    found, counts = np.unique(keys.repeat(_FIELD_WEIGHTS[fields]), return_counts=True)
    return found >> _TERM_BITS, found & (2**_TERM_BITS - 1), counts


def _vectors(
    proposals: Sequence[Texts], frequencies: NDArray[np.uint32], size: int
) -> tuple[Integers, Integers, Integers]:
    """The rows, terms and weights of each proposal's best terms. A vector's length is 255."""
    rows, terms, counts = _counts(proposals)
    seen = frequencies[terms].astype(np.float64)
    weights = (1 + np.log(counts)) * (1 + np.log((1 + size) / (1 + seen)))
    merit = weights * seen / (seen + _RARE)
    order = np.argsort(rows - merit / (merit.max(initial=0) + 1) / 2, kind="stable")
    kept = order[np.arange(len(rows)) - rows.searchsorted(rows) < _TERMS_KEPT]
    rows, terms, weights = rows[kept], terms[kept], weights[kept]
    lengths = np.sqrt(np.bincount(rows, weights**2))
    return rows, terms, (255 * weights / lengths[rows]).round().astype(np.int64)


def _likeliest_endings(endings: Probabilities) -> tuple[Integers, NDArray[np.float64]]:
    """With the roots of their shares, so that the product of two is the Bhattacharyya coefficient."""
    ends = likeliest(endings, _ENDINGS_KEPT)
    chances = np.take_along_axis(endings, ends, 1).astype(np.float64) + 1e-12
    return ends, np.sqrt(chances / chances.sum(1, keepdims=True))
