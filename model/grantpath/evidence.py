"""The terms that tell a path from its rivals."""

import io
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from grantpath.answers import DECIMALS, Evidence
from grantpath.cleaning import readable, trace
from grantpath.features.scanning import scan
from grantpath.features.tokens import Texts
from grantpath.proposals import FIELDS
from grantpath.scoring import Scorer
from grantpath.terms import TermFinder

BASIS = "basis.npy"
NGRAM_OUTPUTS = ("ngram_weights", "ngram_vectors", "exception_columns", "exception_values")
MOST_TERMS = 10
_RIVALS = 5
_RIVALS_WEIGHT = 0.7
_MOST_DELETIONS = 48
_DELETION_REACH = 2000  # characters of a field; the encoders read no further

Place = tuple[int, int, int]  # field, start, end


class Explainer:
    """`fast` is a sum over n-grams, so a word's part in a score is read off it. For the other
    recipes, each word is deleted in turn and the proposal scored again."""

    def __init__(self, scorer: Scorer, basis: bytes | None) -> None:
        self._scorer = scorer
        self._taxonomy = scorer.slots.taxonomy
        self.terms = TermFinder(self._taxonomy)
        self._basis = None if basis is None else np.load(io.BytesIO(basis), allow_pickle=False)

    def __call__(
        self, sent: Texts, texts: Texts, ends: Sequence[int], slots: NDArray[np.float32]
    ) -> list[list[Evidence]]:
        """For each path, its strongest terms, each at its first place in the text as it was sent.
        Weights are shares of all that speaks for the path."""
        places: defaultdict[str, list[Place]] = defaultdict(list)
        for field, text in enumerate(texts):
            for start, end in self.terms(text):
                places[text[start:end].lower()].append((field, start, end))
        terms = list(places.values())
        if not terms:
            return [[] for _ in ends]
        if self._basis is None:
            weights = self._by_deletion(texts, terms, ends).clip(min=0)
        else:
            weights = self._by_sum(texts, terms, self._contrasts(ends, slots)).clip(min=0)
        shares = (weights / weights.sum(1, keepdims=True).clip(min=1e-12)).round(DECIMALS)
        traces = [trace(own) if text and text != own else None for own, text in zip(sent, texts, strict=True)]
        found: list[list[Evidence]] = [[] for _ in ends]
        for evidence, share in zip(found, shares, strict=True):
            for number in np.argsort(-share, kind="stable")[: min(MOST_TERMS, np.count_nonzero(share))]:
                field, start, end = terms[number][0]
                word = texts[field][start:end]
                if traced := traces[field]:
                    start, end = traced.original_span(start, end)
                    word = readable(sent[field][start:end])
                weight = float(share[number])
                evidence.append(Evidence(word=word, field=FIELDS[field], start=start, end=end, weight=weight))
        return found

    def _contrasts(self, ends: Sequence[int], slots: NDArray[np.float32]) -> NDArray[np.float32]:
        """For each path, weights on the nodes: its own, less those of the likeliest other paths."""
        endings = slots[self._scorer.slots.endings]
        endings[list(ends)] = 0
        rivals = np.argsort(-endings, kind="stable")[:_RIVALS]
        against = np.zeros(len(self._taxonomy), np.float32)
        for rival, share in zip(rivals, endings[rivals] / max(endings[rivals].sum(), 1e-12), strict=True):
            against += _RIVALS_WEIGHT * share * self._along(rival)
        return np.array([self._along(end) - against for end in ends])

    def _along(self, end: int) -> NDArray[np.float32]:
        weights = np.zeros(len(self._taxonomy), np.float32)
        weights[list(self._taxonomy.paths[end])] = 0.5
        weights[end] = 1
        return weights

    def _by_sum(
        self, texts: Texts, words: list[list[Place]], contrasts: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        assert self._basis is not None
        scorer = self._scorer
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
        for contrast in contrasts:
            direction = np.stack([contrast, contrast / 10])  # over the scores, and the name matches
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
