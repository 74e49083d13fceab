"""Whole words: jieba's for Chinese. They are the `tipin` recipe's input, and the unit of evidence."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Self

import orjson
import rjieba

from grantpath.features.tokens import Texts, Tokens

UNKNOWN_WORD = 0


class Segmenter:
    """jieba's dictionary and algorithm, through its Rust build: that is twenty times quicker, and
    neither reads nor writes the cache file that the Python build keeps in a shared folder."""

    def __init__(self, dictionary: Iterable[str] = ()) -> None:
        self.dictionary = list(dictionary)
        self._jieba = rjieba.Jieba()
        for word in self.dictionary:
            self._jieba.add_word(word, None, None)

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        """Each word with its start and end, without punctuation."""
        return [span for span in self._jieba.tokenize(text) if span[0][0].isalnum()]

    def words(self, text: str) -> list[str]:
        return [word for word in self._jieba.cut(normal_form(text)) if word[0].isalnum()]


def normal_form(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


@cache
def plain_segmenter() -> Segmenter:
    return Segmenter()


class WordFeaturizer:
    """The first words of each field, at fixed positions: field f takes the next lengths[f]."""

    def __init__(self, vocabulary: list[str], lengths: list[int], dictionary: list[str]) -> None:
        self.vocabulary, self.lengths = vocabulary, lengths
        self.segmenter = Segmenter(dictionary) if dictionary else plain_segmenter()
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
            "dictionary": self.segmenter.dictionary,
        }
        return {"words.json": orjson.dumps(saved)}

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> Self:
        return cls(**orjson.loads(files["words.json"]))
