"""HTML, as rich-text boxes, Word and publishers' XML leave it."""

import html
import re
from html.entities import html5
from html.parser import HTMLParser
from itertools import pairwise

from grantpath.cleaning.edits import Edit, substitutions

_INLINE = (
    "a abbr b big bold cite code del em font i inf ins italic mark s sc small span strike strong sub sup "
    "tt u wbr"
)
_BLOCK = (
    "abstract article blockquote body br caption center col colgroup dd div dl dt figcaption figure footer "
    "h1 h2 h3 h4 h5 h6 header hr html img li link meta ol p pre sec section table tbody td tfoot th thead "
    "title tr ul"
)
_UNSEEN = "head rp rt script style xml"  # their content is not shown either
INLINE, BLOCK, UNSEEN = (frozenset(names.split()) for names in (_INLINE, _BLOCK, _UNSEEN))
_ELEMENTS = INLINE | BLOCK | UNSEEN

# To an HTML parser, "A<B and C>D" holds a tag. Here a tag's attributes must have values.
_ATTRIBUTE = r"""[\w:-]++\s*+=\s*+(?:""[^"<]*+""|"[^"<]*+"|'[^'<]*+'|[^\s<>]++)|nowrap|noshade|hidden"""
_OPENING = re.compile(
    rf"<(?:/?(?P<name>[a-z][a-z0-9]*+(?::[\w-]++)?)(?:\s*+(?:{_ATTRIBUTE}))*+\s*+/?>"
    r"|(?P<comment>!--)|!doctype[^<>]*+>|\?xml[^<>]*+>|!\[(?:if|endif)[^<>\]]*+\]>)",
    re.IGNORECASE | re.ASCII,
)
_CUT_TAG = re.compile(r"</?[a-z]++(?:\s[^<>]*+)?\Z")  # where a length limit fell inside a tag
_ENTITY = re.compile(r"&(?:#\d{1,7}+;?|#[xX][0-9a-fA-F]{1,6}+;?|[A-Za-z]\w{1,30}+;|nbsp)|<!\[CDATA\[|\]\]>\Z")


def tags(text: str) -> list[Edit]:
    openings = _openings(text) if "<" in text else []
    if not openings:
        return []
    # The parser must see only what is markup, on one line, at the same offsets.
    masked = list(re.sub("[<&]", "_", text).replace("\n", " "))
    for position in openings:
        masked[position] = "<"
    parser = _Parser()
    parser.feed("".join(masked))
    parser.events.append((parser.getpos()[1], "" if parser.is_unseen else None))
    spans = pairwise([*parser.events, (len(text), None)])
    edits = [Edit(start, end, new) for (start, new), (end, _) in spans if new is not None and start < end]
    if cut := _CUT_TAG.search(text, edits[-1].end if edits else len(text)):
        edits += [Edit(*cut.span(), "")] if "=" in cut[0] or " " not in cut[0] else []
    return edits


def entities(text: str) -> list[Edit]:
    return substitutions(_ENTITY, text, _character) if "&" in text or "<!" in text else []


def _character(entity: str) -> str:
    if entity[0] != "&":
        return ""
    # html.unescape alone would find the "&not" of "R&notes;".
    return html.unescape(entity) if entity[1] == "#" or entity[1:] in html5 else entity


def _openings(text: str) -> list[int]:
    """The places of the < that open markup."""
    closed = set(re.findall(r"</([a-z])>", text.lower())) | {"p"}
    last_comment_end = text.rfind("-->")
    places = []
    for match in _OPENING.finditer(text):
        name = (match["name"] or "").lower()
        if match["comment"]:
            is_markup = match.end() <= last_comment_end
        elif len(match[0]) == len("<b>"):
            is_markup = name in closed and name in _ELEMENTS  # or it is a<b>c
        else:
            is_markup = not name or name in _ELEMENTS or ":" in name
        if is_markup:
            places.append(match.start())
    return places


class _Parser(HTMLParser):
    """Notes where each piece of the text starts, and what replaces it: None keeps it."""

    def __init__(self) -> None:
        super().__init__()
        self.events: list[tuple[int, str | None]] = []
        self._open_unseen: list[str] = []

    @property
    def is_unseen(self) -> bool:
        return bool(self._open_unseen)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in UNSEEN:
            self._open_unseen.append(tag)
        self._note_tag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in self._open_unseen:
            del self._open_unseen[self._open_unseen.index(tag) :]
        self._note_tag(tag)

    def handle_data(self, data: str) -> None:
        self._note("" if self.is_unseen else None)

    def handle_comment(self, data: str) -> None:
        self._note("")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def _note_tag(self, tag: str) -> None:
        self._note("\n" if tag.rpartition(":")[2] in BLOCK and not self.is_unseen else "")

    def _note(self, replacement: str | None) -> None:
        self.events.append((self.getpos()[1], replacement))
