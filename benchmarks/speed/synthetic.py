"""A synthetic Chinese call of any size on any tree. It is for timing: accuracy on it means nothing."""

from pathlib import Path

import jieba
import numpy as np
import pyarrow
import pyarrow.compute
import pyarrow.parquet
from numpy.typing import NDArray

from grantpath.taxonomy import Taxonomy

Integers = NDArray[np.int64]

INTERDISCIPLINARY_SHARE = 0.07
_MARKS = ["，", "。", "，", "、"]  # they take the first ranks, as in real text
_VOCABULARY = 120_000
_COMMON = 2000  # words too frequent to mark a topic
_TOPIC_WORDS = 80
_STRAY_SHARE = 0.25  # of topical words come from a nearby node, so that codes overlap as real ones do
_CHUNK = 5000
# A field's fewest and most words, the share of them that is topical, and what joins them.
_FIELDS = {
    "title": (7, 14, 0.5, ""),
    "keywords": (3, 5, 0.9, "；"),
    "abstract": (150, 270, 0.15, ""),  # about 380 characters; NSFC allows 400
    "research_field": (1, 3, 0.9, ""),
}


def write_call(taxonomy: Taxonomy, rows: int, path: Path, seed: int = 0) -> None:
    call = _Call(taxonomy, np.random.default_rng(seed))
    chunks = (call.proposals(range(start, min(start + _CHUNK, rows))) for start in range(0, rows, _CHUNK))
    first = next(chunks)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for chunk in chunks:
            writer.write_table(chunk)


class _Call:
    def __init__(self, taxonomy: Taxonomy, random: np.random.Generator) -> None:
        self.taxonomy, self.random, nodes = taxonomy, random, len(taxonomy)
        with jieba.Tokenizer().get_dict_file() as dictionary:
            entries = sorted((line.decode().split() for line in dictionary), key=lambda entry: -int(entry[1]))
        words = (_MARKS + [entry[0] for entry in entries])[:_VOCABULARY]
        self.words = pyarrow.array(words + taxonomy.names)
        # Each node's own words, commonest first. Its name is one of them.
        self.topics = random.integers(_COMMON, _VOCABULARY // 2, (nodes, _TOPIC_WORDS))
        self.topics[:, 10] = _VOCABULARY + np.arange(nodes)
        self.ancestors = np.array(
            [path + path[-1:] * (taxonomy.depth - len(path)) for path in taxonomy.paths]
        )
        # Code sizes span three orders of magnitude, and some paths stop at an inner node.
        sizes = random.lognormal(0, 1.2, nodes) * np.where(taxonomy.is_leaf, 1, 0.3 * (taxonomy.levels > 1))
        self.shares = sizes / sizes.sum()

    def proposals(self, ids: range) -> pyarrow.Table:
        ends = self._ends(len(ids))
        codes = [[self.taxonomy.codes[end] for end in dict.fromkeys(pair)] for pair in ends.tolist()]
        texts = {field: self._texts(ends, *shape) for field, shape in _FIELDS.items()}
        return pyarrow.table({"id": list(map(str, ids)), **texts, "codes": codes})

    def _ends(self, rows: int) -> Integers:
        """(rows, 2): a row's two ends are the same node unless it is interdisciplinary."""
        ends = self.random.choice(len(self.shares), rows, p=self.shares).repeat(2).reshape(rows, 2)
        discipline = self.ancestors[:, self.taxonomy.first_branching_level - 1]
        pending = np.flatnonzero(self.random.random(rows) < INTERDISCIPLINARY_SHARE)
        while len(pending):
            ends[pending, 1] = self.random.choice(len(self.shares), len(pending), p=self.shares)
            pending = pending[discipline[ends[pending, 0]] == discipline[ends[pending, 1]]]
        return ends

    def _texts(
        self, ends: Integers, fewest: int, most: int, topical_share: float, joiner: str
    ) -> pyarrow.Array:
        lengths = self.random.integers(fewest, most + 1, len(ends))
        row = np.repeat(np.arange(len(ends)), lengths)
        # Only an abstract is long enough for punctuation.
        skipped = 0 if fewest > 100 else len(_MARKS)
        words = skipped + self._zipf(_VOCABULARY - skipped, len(row))
        topical = np.flatnonzero(self.random.random(len(row)) < topical_share)
        count = len(topical)
        end = ends[row[topical], self.random.binomial(1, 0.35, count)]
        node = self.ancestors[end, self.random.integers(self.taxonomy.depth, size=count)]
        node += self.random.integers(-4, 5, count) * (self.random.random(count) < _STRAY_SHARE)
        words[topical] = self.topics[node % len(self.topics), self._zipf(_TOPIC_WORDS, count)]
        lists = pyarrow.ListArray.from_arrays(np.append(0, lengths.cumsum()), self.words.take(words))
        return pyarrow.compute.binary_join(lists, joiner)

    def _zipf(self, ranks: int, count: int) -> Integers:
        """Ranks from 0, with chances of about 1 / (rank + 2.7), by inverting the distribution function."""
        return (2.7 * np.expm1(self.random.random(count) * np.log1p(ranks / 2.7))).astype(np.int64)
