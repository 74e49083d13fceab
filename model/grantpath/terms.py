"""Cuts a text into the whole terms that evidence shows."""

import re
from functools import cached_property

from grantpath.filler import FILLER, GRAMMAR_CHARACTERS, IDEOGRAPHS, LETTER
from grantpath.segmenting import Segmenter, Span
from grantpath.taxonomy import Taxonomy

_CHINESE_OR_WORD = re.compile(rf"([{IDEOGRAPHS}]+)|{LETTER}+(?:[-'’]{LETTER}+)*")
_IDEOGRAPH = re.compile(f"[{IDEOGRAPHS}]")
_NAME_JOINT = re.compile(r"[、，,;；/&()（）:：]|(?<=..)(?:及其|[与和及的])(?=..)| (?:and|of|in|for) ")
_SUFFIXES = (
    "酶学性化体菌素器率法论史症癌瘤病剂物子型式类度量力场波层区系群组家者业品药膜矿岩酸醇胶炎科属权罪观制派"
)
_CONJUNCTIONS = "的与和及或在对"
_NEGATIONS = "无非不未反抗去亚超"
_MOST_WORDS = 5  # in a term of the taxonomy or the dictionary
_LONGEST_GUESS = 8  # characters


class TermFinder:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy

    @cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter()

    @cached_property
    def _listed(self) -> set[str]:
        """The taxonomy's names and keywords, each part of "A and B" by itself."""
        phrases = [text.lower() for node in self._taxonomy.nodes for text in (node.name, *node.keywords)]
        return {part.strip() for phrase in phrases for part in _NAME_JOINT.split(phrase)}

    @cached_property
    def _openings(self) -> set[str]:
        return {term[:end] for term in self._listed | FILLER for end in range(1, len(term))}

    def __call__(self, text: str) -> list[Span]:
        """The terms that could say something of a subject."""
        spans = self._join_known(text, self._words(text))
        if not text.isascii():
            spans = self._join_guessed(text, self._join_lone_characters(text, spans))
        terms = ((text[start:end].lower(), start, end) for start, end in spans)
        return [(start, end) for term, start, end in terms if _is_telling(term)]

    def _words(self, text: str) -> list[Span]:
        spans: list[Span] = []
        for match in _CHINESE_OR_WORD.finditer(text):
            at, chinese = match.start(), match[1]
            for start, end in self.segmenter.spans(chinese) if chinese else [(0, len(match[0]))]:
                # jieba guesses at words that it does not know, and may take a conjunction in: 与非.
                if chinese and end - start > 1 and chinese[start] in _CONJUNCTIONS:
                    word = chinese[start:end]
                    start += word[1:] in _NEGATIONS or not self.segmenter.knows(word)
                spans.append((at + start, at + end))
        return spans

    def _join_known(self, text: str, words: list[Span]) -> list[Span]:
        """The longest runs that the taxonomy or the dictionary has as one: jieba prefers common words."""
        joined, position = [], 0
        while position < len(words):
            start, end = words[position]
            is_chinese, last = _IDEOGRAPH.match(text, start), position
            run = text[start:end].lower()
            for following in range(position + 1, min(position + _MOST_WORDS, len(words))):
                if not (run in self._openings or (is_chinese and self.segmenter.knows_opening(run))):
                    break
                run = text[start : words[following][1]].lower()
                if run in self._listed or run in FILLER or (is_chinese and self.segmenter.knows(run)):
                    last = following
            joined.append((start, words[last][1]))
            position = last + 1
        return joined

    def _join_lone_characters(self, text: str, words: list[Span]) -> list[Span]:
        """A lone character is a piece of its neighbour: 乙酰化 and 酶, or 非 and 编码."""
        joined: list[Span] = []
        opens_next = False
        for position, (start, end) in enumerate(words):
            word = text[start:end]
            is_piece = len(word) == 1 and bool(_IDEOGRAPH.match(word)) and word not in GRAMMAR_CHARACTERS
            before = _adjacent(text, joined[-1], start) if joined else ""
            after = _adjacent(text, words[position + 1], end) if position + 1 < len(words) else ""
            closes_last = is_piece and before and word not in _NEGATIONS and (word in _SUFFIXES or not after)
            if opens_next or closes_last:
                joined[-1] = joined[-1][0], end
            else:
                joined.append((start, end))
            opens_next = is_piece and bool(after) and not closes_last
        return joined

    def _join_guessed(self, text: str, words: list[Span]) -> list[Span]:
        """A short word that no dictionary has mostly qualifies the next one: 间充质 and 干细胞."""
        joined: list[Span] = []
        for start, end in words:
            before = _adjacent(text, joined[-1], start) if joined else ""
            is_guess = (
                len(before) in (2, 3)
                and _IDEOGRAPH.match(before)
                and before not in self._listed
                and before[-1] not in _SUFFIXES
                and not self.segmenter.knows(before)
            )
            if is_guess and text[start:end].lower() not in FILLER and end - joined[-1][0] <= _LONGEST_GUESS:
                joined[-1] = joined[-1][0], end
            else:
                joined.append((start, end))
        return joined


def _adjacent(text: str, span: Span, position: int) -> str:
    """The word, if it touches this position and is no filler."""
    word = text[span[0] : span[1]]
    return word if position in span and word.lower() not in FILLER else ""


def _is_telling(term: str) -> bool:
    return len(term) > 1 and term not in FILLER and not term.replace("-", "").isdigit()
