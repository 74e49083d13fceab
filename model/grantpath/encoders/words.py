"""Whole words, for TIPIN's word-level Transformer."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Self

import orjson

from grantpath.encoders.base import Encoder, Files, Reading
from grantpath.features.lexicon import Lexicon
from grantpath.features.tokens import Texts, Tokens
from grantpath.segmenting import Segmenter

UNKNOWN_WORD = 0
_CHARACTERS_IN_A_WORD = 20  # at most; the rest of a long field is not even segmented


class WordEncoder(Encoder):
    """The first words of each field, at fixed positions: field f takes the next lengths[f]."""

    name = "words"

    def __init__(
        self,
        lexicon: Lexicon,
        vocabulary: list[str],
        lengths: list[int],
        dictionary: list[str],
        skipped: Sequence[str] = (),
    ) -> None:
        self._skipped = frozenset(skipped)
        self._lexicon, self._vocabulary, self.lengths = lexicon, vocabulary, lengths
        self._segmenter = Segmenter(dictionary)
        self._ids = {word: number for number, word in enumerate(vocabulary, UNKNOWN_WORD + 1)}
        self._starts = [0, *accumulate(lengths)]

    @classmethod
    def load(cls, files: Files) -> Self:
        return cls(Lexicon.load(files), **orjson.loads(files["words.json"]))

    def files(self) -> dict[str, bytes]:
        saved = {
            "vocabulary": self._vocabulary,
            "lengths": self.lengths,
            "dictionary": self._segmenter.terms,
            "skipped": sorted(self._skipped),
        }
        return self._lexicon.files() | {"words.json": orjson.dumps(saved)}

    def read(self, proposals: Sequence[Texts]) -> Reading:
        bags = self._lexicon.read(proposals)
        return Reading(self.tokenize(proposals), bags.familiarity, bags.known_tokens)

    def tokenize(self, proposals: Sequence[Texts]) -> Tokens:
        tokens = Tokens.blank(len(proposals), self._starts[-1])
        for row, texts in enumerate(proposals):
            for text, start, length in zip(texts, self._starts, self.lengths, strict=False):
                words = self._segmenter.words(text[: _CHARACTERS_IN_A_WORD * length])
                words = [word for word in words if word not in self._skipped][:length]
                filled = slice(start, start + len(words))
                tokens.ids[row, filled] = [self._ids.get(word, UNKNOWN_WORD) for word in words]
                tokens.weights[row, filled] = 1
        return tokens
