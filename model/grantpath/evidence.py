"""The words that speak for a path."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from grantpath.answers import Evidence
from grantpath.features.scanning import scan
from grantpath.features.tokens import Texts
from grantpath.proposals import FIELDS
from grantpath.scoring import Scorer

BASIS = "basis.npy"
NGRAM_OUTPUTS = ("ngram_weights", "ngram_vectors", "exception_columns", "exception_values")
MOST_WORDS = 10
_MOST_DELETIONS = 48
_DELETION_REACH = 2000  # characters of a field; the encoders read no further
# These get a share of the n-grams that they border, but are no reason to show anyone.
_GRAMMAR = re.compile(
    "[的了和与及或在对是为中等其并以从]|基于|通过|进行|本文"
    "|a[nst]?|and|are|b[ey]|for|from|i[nst]|o[fnr]|th(at|e|is)|to|we|will|with"
)

Place = tuple[int, int, int]  # field, start, end


class Explainer:
    """`fast` is a sum over n-grams, so a word's part in a score is read off it. For the other
    recipes, each word is deleted in turn and the proposal scored again."""

    def __init__(self, scorer: Scorer, basis: bytes | None) -> None:
        self._scorer = scorer
        self._basis = None if basis is None else np.load(io.BytesIO(basis), allow_pickle=False)

    def __call__(self, texts: Texts, ends: Sequence[int]) -> list[list[Evidence]]:
        """For each path, its strongest words, each at its first place. Weights are shares of all
        that speaks for the path."""
        from grantpath.features.words import plain_segmenter  # late: its dictionary takes time and memory

        places: defaultdict[str, list[Place]] = defaultdict(list)
        for field, text in enumerate(texts):
            for word, start, end in plain_segmenter().spans(text):
                if not _GRAMMAR.fullmatch(word.lower()):
                    places[word.lower()].append((field, start, end))
        words = list(places.values())
        if not words:
            return [[] for _ in ends]
        weigh = self._by_deletion if self._basis is None else self._by_sum
        weights = weigh(texts, words, ends).clip(min=0)
        shares = (weights / weights.sum(1, keepdims=True).clip(min=1e-12)).round(4)
        found: list[list[Evidence]] = [[] for _ in ends]
        for evidence, share in zip(found, shares, strict=True):
            for number in np.argsort(-share, kind="stable")[: min(MOST_WORDS, np.count_nonzero(share))]:
                field, start, end = words[number][0]
                word, weight = texts[field][start:end], float(share[number])
                evidence.append(Evidence(word=word, field=FIELDS[field], start=start, end=end, weight=weight))
        return found

    def _by_sum(self, texts: Texts, words: list[list[Place]], ends: Sequence[int]) -> NDArray[np.float64]:
        assert self._basis is not None
        scorer, taxonomy = self._scorer, self._scorer.slots.taxonomy
        bags = scorer.lexicon.read([texts])
        amounts, vectors, columns, values = (part[0] for part in scorer.runtime(bags.padded(), NGRAM_OUTPUTS))
        ngrams = scan(texts, spans=True)
        assert ngrams.spans is not None
        ids = scorer.lexicon.find(ngrams.keys)
        known = ids < len(scorer.lexicon)
        entries = (bags.ids << 2 | bags.fields).searchsorted(ids[known] << 2 | ngrams.texts[known])
        offsets = np.cumsum([0, *map(len, texts)])
        # Half of an n-gram's part goes to its first character and half to its last.
        characters = (ngrams.spans[:, known] + offsets[ngrams.texts[known]] - [[0], [1]]).ravel()
        fields, starts, stops = np.array([place for word in words for place in word]).T
        owners = np.repeat(np.arange(len(words)), list(map(len, words)))
        weights = []
        for end in ends:
            direction = np.zeros((2, len(taxonomy)), np.float32)  # over the scores, and the name matches
            direction[:, list(taxonomy.paths[end])] = [[0.5], [0.05]]
            direction[:, end] *= 2
            parts = vectors @ (self._basis @ direction[0]) + (direction.take(columns) * values).sum(1)
            each = (parts * amounts)[entries] / np.bincount(entries)[entries]
            running = np.bincount(characters + 1, np.tile(each, 2), offsets[-1] + 1).cumsum()
            weights.append(
                np.bincount(owners, running[offsets[fields] + stops] - running[offsets[fields] + starts])
            )
        return np.array(weights)

    def _by_deletion(
        self, texts: Texts, words: list[list[Place]], ends: Sequence[int]
    ) -> NDArray[np.float64]:
        texts = [text[:_DELETION_REACH] for text in texts]
        read = [number for number, word in enumerate(words) if word[0][2] <= _DELETION_REACH]
        # Long and repeated words first: the short ones are mostly grammar.
        tried = sorted(read, key=lambda n: -(words[n][0][2] - words[n][0][1]) * len(words[n]) ** 0.3)[
            :_MOST_DELETIONS
        ]
        variants = [texts]
        for number in tried:
            variants.append(list(texts))
            for field, start, end in reversed(words[number]):
                variants[-1][field] = variants[-1][field][:start] + variants[-1][field][end:]
        probabilities = self._scorer(variants).slots[:, ends].astype(np.float64).clip(1e-9, 1 - 1e-7)
        odds = np.log(probabilities / (1 - probabilities))
        weights = np.zeros((len(ends), len(words)))
        weights[:, tried] = (odds[0] - odds[1:]).T
        return weights
