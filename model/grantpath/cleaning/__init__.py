"""The one cleaning of text, in training and in serving: a text reads the same however it was saved.

Each step looks first, in one quick scan, whether it has anything to do.
"""

from collections.abc import Sequence

from grantpath.cleaning import boilerplate, characters, layout, markup, placeholders, traditional
from grantpath.cleaning.edits import Step, Traced, edited

# Twice, since a platform that escapes its rich text sends &lt;p&gt; and &amp;nbsp;.
_MARKUP: tuple[Step, ...] = (markup.tags, markup.entities) * 2
_SPELLING: tuple[Step, ...] = (characters.oddities, layout.hyphenation, layout.gaps_in_chinese)
_READABLE = (*_MARKUP, *_SPELLING)
_STEPS = (*_READABLE, traditional.simplified, boilerplate.administration, placeholders.non_content)
_AFTER_MARKUP = _STEPS[len(_MARKUP) :]


def clean(text: str) -> str:
    if not text:
        return text
    for step in _STEPS if "<" in text or "&" in text else _AFTER_MARKUP:
        if edits := step(text):
            text = edited(text, edits)
    return text


def clean_fields(texts: Sequence[str]) -> list[str]:
    """A proposal's fields. One that only repeats the title was filled in to get past a form."""
    title, *others = map(clean, texts)
    return [title, *("" if text == title else text for text in others)]


def readable(text: str) -> str:
    """Without markup or line breaks, in its author's own characters."""
    for step in _READABLE:
        text = edited(text, step(text))
    return " ".join(text.split())


class Origins:
    """Leads from a piece of the clean text back to the text as it was sent."""

    def __init__(self, sent: str) -> None:
        self._readable = _traced(sent, _READABLE)
        self._clean = _traced(self._readable.text, _STEPS[len(_READABLE) :])

    def __call__(self, start: int, end: int) -> tuple[str, int, int]:
        """The readable piece, and its place."""
        start, end = self._clean.original_span(start, end)
        return " ".join(self._readable.text[start:end].split()), *self._readable.original_span(start, end)


def _traced(text: str, steps: Sequence[Step]) -> Traced:
    traced = Traced.of(text)
    for step in steps:
        traced = traced.edited(step(traced.text))
    return traced
