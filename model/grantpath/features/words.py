"""The `tipin` recipe's input: whole words."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Self

import orjson

from grantpath.features.tokens import Texts, Tokens
from grantpath.segmenting import Segmenter

UNKNOWN_WORD = 0


class WordFeaturizer:
    """The first words of each field, at fixed positions: field f takes the next lengths[f]."""

    def __init__(self, vocabulary: list[str], lengths: list[int], dictionary: list[str]) -> None:
        self.vocabulary, self.lengths = vocabulary, lengths
        self.segmenter = Segmenter(dictionary)
        self._ids = {word: number for number, word in enumerate(vocabulary, UNKNOWN_WORD + 1)}
        self._starts = [0, *accumulate(lengths)]

    def __call__(self, proposals: Sequence[Texts]) -> Tokens:
        tokens = Tokens.blank(len(proposals), self._starts[-1])
        for row, texts in enumerate(proposals):
            for text, start, length in zip(texts, self._starts, self.lengths, strict=False):
                words = self.segmenter.words(text[: 20 * length])[:length]
                tokens.ids[row, start : start + len(words)] = [
                    self._ids.get(word, UNKNOWN_WORD) for word in words
                ]
                tokens.weights[row, start : start + len(words)] = 1
        return tokens

    def files(self) -> dict[str, bytes]:
        saved = {
            "vocabulary": self.vocabulary,
            "lengths": self.lengths,
            "dictionary": self.segmenter.terms,
        }
        return {"words.json": orjson.dumps(saved)}

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> Self:
        return cls(**orjson.loads(files["words.json"]))
