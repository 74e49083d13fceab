"""A step of the cleaning gives edits rather than a new text, so that offsets can be traced back."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


Step = Callable[[str], Sequence[Edit]]  # the edits come in order, and do not overlap


def substitutions(pattern: re.Pattern[str], text: str, replace: Callable[[str], str]) -> list[Edit]:
    found = pattern.finditer(text)
    return [Edit(*match.span(), new) for match in found if (new := replace(match[0])) != match[0]]


def edited(text: str, edits: Sequence[Edit]) -> str:
    pieces, position = [], 0
    for start, end, replacement in edits:
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


class Traced(NamedTuple):
    """Character i of the text came from starts[i] to ends[i] of the original."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(text, range(len(text)), range(1, len(text) + 1))

    def edited(self, edits: Sequence[Edit]) -> Self:
        if not edits:
            return self
        starts: list[int] = []
        ends: list[int] = []
        position = 0
        for start, end, replacement in edits:
            if len(replacement) == end - start:
                continue  # each character keeps its place
            starts += [*self.starts[position:start], *[self.starts[start]] * len(replacement)]
            ends += [*self.ends[position:start], *[self.ends[end - 1]] * len(replacement)]
            position = end
        starts += self.starts[position:]
        ends += self.ends[position:]
        return type(self)(edited(self.text, edits), starts, ends)

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        return self.starts[start], self.ends[end - 1]
