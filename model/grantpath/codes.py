"""Finds a taxonomy's codes in what people type. Requests, files and `within` all come through here."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grantpath.cleaning.characters import visible

# Normalisation would turn the ① of "①0301②0812" into a digit of the code.
_BULLETS = re.compile("[\u2460-\u24ff\u2776-\u2793]")
_ENTRY_END = re.compile(r"[;|\r\n\t]")
_LIST_MARK = re.compile(r"[,、/+&]")
_NAME_GAP = re.compile(r"[ .:_/(\[【-]{0,4}")
_WORD_AFTER_NUMBER = re.compile(r"(?<=\d)[A-Za-z]{3,}+(?!\d)")
_JOINED_NUMBER = re.compile(r"[._-]\d")
_EXCEL_DECIMALS = re.compile(r"\.0+(?!\d)")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:[._-][0-9][A-Za-z0-9]*)*")
_ITEM_START = re.compile(r"(?:^|[,、/+&;|\r\n\t>(\[【'\"])\s*$")
_ITEM_END = re.compile(r"\s*(?:$|[,、/+&;|\r\n\t>()\[\]【】'\"])")
_NOTHING = re.compile(r"#?n/?a|nan|null|none|nil|暂?无|没有|空", re.IGNORECASE)
_TRIMMED = " \u3000,、/+&>.:。()[]【】'\"-—"
_LONGEST_SHOWN = 250


class _Found(NamedTuple):
    start: int
    end: int  # after the code's name, if that follows
    node: int
    is_named: bool


class CodeParser:
    """Takes codes in any case or width, among names and remarks, and without the zeros that Excel drops."""

    def __init__(self, codes: Sequence[str], names: Sequence[str], paths: Sequence[tuple[int, ...]]) -> None:
        self._codes, self._paths = codes, paths
        self._exact = {code: node for node, code in enumerate(codes)}
        self._names = [_normal(name).lower() for name in names]
        self._nodes_named: defaultdict[str, set[int]] = defaultdict(set)
        for node, name in enumerate(self._names):
            self._nodes_named[name].add(node)
        self._spellings = _spellings(codes)
        self._lengths = sorted(set(map(len, self._spellings)), reverse=True)
        self._joiners = {mark for mark in "._-" if any(mark in code for code in codes)}
        self._shapes = {_shape(code) for code in codes if not code.isalpha()}
        initials = re.escape("".join({spelling[:1] for spelling in self._spellings}))
        self._initial = re.compile(f"[{initials}]", re.IGNORECASE)

    def split(self, typed: str) -> list[str]:
        """Each code as the taxonomy writes it, and as typed whatever stands in the place of one."""
        if typed in self._exact:
            return [typed]
        text = _normal(typed)
        items: list[str] = []
        before, position = None, 0
        for found in self._scan(text):
            items += self._unknown(text[position : found.start], before, found)
            items.append(self._codes[found.node])
            before, position = found, found.end
        items += self._unknown(text[position:], before, None)
        if items == [text[:_LONGEST_SHOWN]]:
            return items
        # Cut out of its surroundings, an item may turn out to be a code after all: the 3 of "3.".
        items = list(dict.fromkeys(item[:_LONGEST_SHOWN] for item in items))
        return list(dict.fromkeys(code for item in items for code in self.split(item)))

    def find(self, typed: str) -> int | None:
        """The node that the text means; None if that is no node, or more than one."""
        items = self.split(typed)
        return self._exact.get(items[0]) if len(items) == 1 else None

    def _scan(self, text: str) -> Iterator[_Found]:
        position = 0
        while initial := self._initial.search(text, position):
            start = initial.start()
            found = self._code_at(text, start) if self._may_start(text, start) else None
            position = found.end if found else start + 1
            if found:
                yield found

    def _may_start(self, text: str, start: int) -> bool:
        if start == 0 or not _is_ascii_alnum(text[start]):
            return True
        if text[start - 1] in self._joiners and start > 1 and text[start].isdigit():
            return not _is_ascii_alnum(text[start - 2])
        return not _is_ascii_alnum(text[start - 1])

    def _code_at(self, text: str, start: int) -> _Found | None:
        for length in self._lengths:
            spelling = text[start : start + length]
            node = self._exact.get(spelling, self._spellings.get(spelling.lower()))
            if node is None or len(spelling) < length:
                continue
            end = start + length
            if "." not in self._joiners and (decimals := _EXCEL_DECIMALS.match(text, end)):
                end = decimals.end()
            if self._continues(text, end):
                continue
            name_end = self._name_end(text, end, node)
            if name_end or self._is_distinctive(spelling, node) or _stands_apart(text, start, end):
                return _Found(start, name_end or end, node, bool(name_end))
        return None

    def _continues(self, text: str, end: int) -> bool:
        """08129, 0812Z1 and 0812.9 are other codes than 0812, but 0812-0710 is two."""
        if end == len(text) or not _is_ascii_alnum(text[end - 1]):
            return False
        if _is_ascii_alnum(text[end]):
            return not _WORD_AFTER_NUMBER.match(text, end)
        if not _JOINED_NUMBER.match(text, end):
            return False
        following = _ASCII_WORD.match(text, end + 1, end + 1 + self._lengths[0])
        first_part = re.split("[._-]", following[0])[0] if following else ""
        return text[end] in self._joiners or first_part not in self._exact

    def _name_end(self, text: str, end: int, node: int) -> int | None:
        """A name is passed over whole, since it may hold separators, or the A of "Vitamin A"."""
        gap, name = _NAME_GAP.match(text, end), self._names[node]
        start = gap.end() if gap else end
        is_there = name and text[start : start + len(name)].lower() == name
        return start + len(name) if is_there else None

    def _is_distinctive(self, spelling: str, node: int) -> bool:
        """The "a" of a sentence and the 1 of "申请代码1" are not the codes A and 01."""
        if spelling.isdigit():
            return len(spelling) > 2 or (spelling == self._codes[node] and len(spelling) > 1)
        return not spelling.isalpha() or spelling == self._codes[node]

    def _unknown(self, between: str, before: _Found | None, after: _Found | None) -> list[str]:
        """What stands between two codes, without their names and the remarks on them."""
        unknown: list[str] = []
        entries = _ENTRY_END.split(between)
        for place, entry in enumerate(entries):
            left, right = before if place == 0 else None, after if place == len(entries) - 1 else None
            entry_text = entry.strip(_TRIMMED)
            if _NOTHING.fullmatch(entry_text) or not any(map(str.isalnum, entry_text)):
                continue
            if mistyped := [word for word in _ASCII_WORD.findall(entry) if self._looks_like_code(word)]:
                unknown += mistyped
            elif not left and not right:
                unknown.append(entry_text)
            else:
                unknown += self._listed_names(entry, left, right)
        return unknown

    def _looks_like_code(self, word: str) -> bool:
        digits = sum(map(str.isdigit, word))
        return (
            digits > 2 or (_shape(word) in self._shapes and len(word) > 1) or (digits > 1 and len(word) > 2)
        )

    def _listed_names(self, entry: str, left: _Found | None, right: _Found | None) -> list[str]:
        """Words beside a code are taken for its name, unless they are listed apart or name another node."""
        beside = {node for found in (left, right) if found for node in self._paths[found.node]}
        parts = [part.strip(_TRIMMED) for part in _LIST_MARK.split(entry)]
        if right and entry.rstrip().endswith((":", "(", "[", "【")):
            parts[-1] = ""  # it introduces the next code
        follows_bare_code = bool(left and not left.is_named and not parts[0])
        precedes_bare_code = bool(right and not left and _LIST_MARK.fullmatch(entry.rstrip()[-1]))
        return [
            part
            for part in parts
            if any(map(str.isalnum, part))
            and not _NOTHING.fullmatch(part)
            and not (named := self._nodes_named.get(part.lower(), set())) & beside
            and (named or follows_bare_code or precedes_bare_code)
        ]


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", _BULLETS.sub(";", visible(text))).strip()


def _is_ascii_alnum(character: str) -> bool:
    return character.isascii() and character.isalnum()


def _stands_apart(text: str, start: int, end: int) -> bool:
    return bool(_ITEM_START.search(text[max(0, start - 4) : start]) and _ITEM_END.match(text, end))


def _shape(code: str) -> str:
    return re.sub("[A-Za-z]", "A", re.sub(r"\d", "0", code))


def _spellings(codes: Sequence[str]) -> dict[str, int | None]:
    """Each loose way to write a code, with its node, or None if it could be several."""
    nodes: defaultdict[str, set[int]] = defaultdict(set)
    for node, code in enumerate(codes):
        nodes[_normal(code).lower()].add(node)
    whole = set(nodes)
    for node, code in enumerate(codes):
        if code.isdigit() and (short := code.lstrip("0")) and short not in whole:
            nodes[short].add(node)
    return {spelling: min(found) if len(found) == 1 else None for spelling, found in nodes.items()}
