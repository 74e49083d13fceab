"""The line breaks and hyphens of text that was copied off a page."""

import re

from grantpath.cleaning.edits import Edit
from grantpath.filler import IDEOGRAPHS

_BREAK = re.compile(r"-(?<=[^\W\d_]{2}-)(?:[ \r]*+\n\s*+| )(?=([A-Za-z]{2,}))")
_WORD_BEFORE = re.compile(r"[A-Za-z]+\Z")
# A hyphen beside one of these is the author's own.
_FIRST_PART = re.compile(
    "well|self|high|low|long|short|large|small|cross|real|open|state|decision|single|two|three|first|early"
    "|next|non"
)
_LAST_PART = re.compile(
    "based|scale|term|level|related|specific|driven|dimensional|making|time|free|like|dependent|induced"
    "|resolution|edge|quality|performance|the|of"
)
_CONJUNCTIONS = frozenset({"and", "or", "to", "versus", "vs", "but"})  # "pre- and post-natal"

_CHINESE = f"{IDEOGRAPHS}，。、；：！？（）《》“”"
_LINE_BREAK = re.compile(rf"(?<=[{_CHINESE}])[ \t]*+[\r\n]\s*+(?=[{_CHINESE}])")
_SPACED_OUT = re.compile(rf" (?<=[{IDEOGRAPHS}] )(?:[{IDEOGRAPHS}] ){{3,}}")


def hyphenation(text: str) -> list[Edit]:
    edits: list[Edit] = []
    for match in _BREAK.finditer(text) if "-" in text else ():
        before = _WORD_BEFORE.search(text, max(0, match.start() - 30), match.start())
        if not before or match[1] in _CONJUNCTIONS:
            continue
        is_compound = (
            _FIRST_PART.fullmatch(before[0].lower())
            or _LAST_PART.fullmatch(match[1].lower())
            or before[0][-1].isupper() != match[1][0].isupper()
            or (len(edits) < 200 and f"{before[0]}-{match[1]}" in text)  # bounded: each is a whole search
        )
        edits.append(Edit(match.start() + bool(is_compound), match.end(), ""))
    return edits


def gaps_in_chinese(text: str) -> list[Edit]:
    """A line may break inside a word, and OCR may put a space after every character."""
    if text.isascii():
        return []
    gaps = [match.span() for match in _LINE_BREAK.finditer(text)] if "\n" in text or "\r" in text else []
    for match in _SPACED_OUT.finditer(text):
        spaces = range(match.start(), match.end(), 2)
        gaps += [(space, space + 1) for space in spaces if not text[space + 1 : space + 2].isspace()]
    return [Edit(start, end, "") for start, end in sorted(gaps)]
