"""Whole words, for TIPIN's word-level Transformer."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from typing import Self

import orjson

from grantpath.encoders.base import Encoder, Files, Reading
from grantpath.features.lexicon import Lexicon
from grantpath.features.tokens import Texts, Tokens
from grantpath.segmenting import Segmenter

UNKNOWN_WORD = 0
_CHARACTERS_IN_A_WORD = 20  # at most; the rest of a long field is not even segmented


@dataclass(frozen=True)
class Words:
    vocabulary: list[str]
    lengths: list[int]  # field f takes the next lengths[f] positions
    dictionary: list[str]  # terms that the segmenter keeps whole
    skipped: list[str] = field(default_factory=list)
    spells_unknown: bool = False  # whether a Chinese word outside the vocabulary is read as its characters


class WordEncoder(Encoder):
    """The first words of each field, at fixed positions."""

    name = "words"

    def __init__(self, lexicon: Lexicon, words: Words) -> None:
        self._lexicon, self.words = lexicon, words
        self._segmenter, self._skipped = Segmenter(words.dictionary), frozenset(words.skipped)
        self._ids = {word: number for number, word in enumerate(words.vocabulary, UNKNOWN_WORD + 1)}
        self._starts = [0, *accumulate(words.lengths)]
        self.most_tokens = self._starts[-1]

    @classmethod
    def load(cls, files: Files) -> Self:
        return cls(Lexicon.load(files), Words(**orjson.loads(files["words.json"])))

    def files(self) -> dict[str, bytes]:
        return self._lexicon.files() | {"words.json": orjson.dumps(asdict(self.words))}

    def read(self, proposals: Sequence[Texts]) -> Reading:
        bags = self._lexicon.read(proposals)
        return Reading(self.tokenize(proposals), bags.familiarity, bags.known_tokens)

    def tokenize(self, proposals: Sequence[Texts]) -> Tokens:
        tokens = Tokens.blank(len(proposals), self._starts[-1])
        for row, texts in enumerate(proposals):
            for text, start, length in zip(texts, self._starts, self.words.lengths, strict=False):
                words = self._segmenter.words(text[: _CHARACTERS_IN_A_WORD * length])
                words = [word for word in words if word not in self._skipped]
                words = (spelt_out(words, self._ids) if self.words.spells_unknown else words)[:length]
                filled = slice(start, start + len(words))
                tokens.ids[row, filled] = [self._ids.get(word, UNKNOWN_WORD) for word in words]
                tokens.weights[row, filled] = 1
        return tokens


def spelt_out(words: Iterable[str], known: Container[str]) -> list[str]:
    """A Chinese word's characters say much of what it means, and are never rare."""
    return [part for word in words for part in ([word] if word in known or word[0] < "\u3400" else word)]
