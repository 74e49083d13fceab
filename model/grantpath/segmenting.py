"""Chinese words, by jieba. Only evidence and the `tipin` recipe need them."""

import re
import threading
import unicodedata
import warnings
from collections.abc import Iterable
from functools import cache
from typing import Any

# jieba cuts Latin text at every hyphen, and SDS-PAGE is one word.
_LATIN_WORD = re.compile(r"[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*%?")
_loading = threading.Lock()

Span = tuple[int, int]


class Segmenter:
    """A private tokenizer, with further terms that it keeps whole."""

    def __init__(self, terms: Iterable[str] = ()) -> None:
        self.terms = list(terms)
        with _loading:
            tokenizer_class, frequencies, total = _jieba()
        # Given its dictionary, jieba neither reads nor writes its cache file in the shared temporary folder.
        self._jieba = tokenizer_class()
        self._jieba.FREQ = dict(frequencies) if self.terms else frequencies
        self._jieba.total, self._jieba.initialized = total, True
        for term in self.terms:
            self._jieba.add_word(term)

    def knows(self, word: str) -> bool:
        return bool(self._jieba.FREQ.get(word))

    def knows_opening(self, text: str) -> bool:
        """Whether a word starts so."""
        return text in self._jieba.FREQ

    def spans(self, text: str) -> list[Span]:
        """Each word's start and end, without punctuation."""
        latin_ends = {match.start(): match.end() for match in _LATIN_WORD.finditer(text)}
        if text.isascii() and not self.terms:
            return list(latin_ends.items())
        spans: list[Span] = []
        latin_end = 0
        for word, start, end in self._jieba.tokenize(text):
            if end <= latin_end:
                spans[-1] = spans[-1][0], end
            elif word[0].isalnum():
                spans.append((start, end))
                latin_end = latin_ends.get(start, 0)
        return spans

    def words(self, text: str) -> list[str]:
        text = normal_form(text)
        return [text[start:end] for start, end in self.spans(text)]


def normal_form(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


@cache
def _jieba() -> tuple[Any, dict[str, int], int]:
    """Late, since its dictionary takes half a second and 70 MB."""
    with warnings.catch_warnings(action="ignore"):  # its source predates today's Python and setuptools
        from jieba import Tokenizer
    frequencies, total = Tokenizer.gen_pfdict(Tokenizer().get_dict_file())
    return Tokenizer, frequencies, total
