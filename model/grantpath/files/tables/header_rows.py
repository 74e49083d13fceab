"""Finds the header among a grid's first rows. It may take two rows, or be missing."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from grantpath.files.cells import count_filled, is_blank, text, word_count
from grantpath.files.formats.grids import Grid, Row
from grantpath.files.tables.headers import Layout, Match, Rank, fold
from grantpath.files.tables.own_headers import added_places, heads_a_list

HEADER_WITHIN = 50
TITLE_WORDS = 3.5  # fewer make a label, not a proposal's title
_LONGEST_HEADER = 100
_UNIT = re.compile(r"[(（\[].*[)）\]]|万?元|[年月人项]|必填|选填|k?[$€£¥%]|k?g|[ck]?m|usd|eur|rmb|cny", re.I)


class Header(NamedTuple):
    names: list[str]
    rows: list[Row]  # none, if the file starts with its data
    matches: list[Match | None]

    @property
    def number(self) -> int:
        """Of its last row; 0 for the keys of JSON and Parquet, and for a file without a header."""
        return self.rows[-1].number if self.rows else 0

    @property
    def fields(self) -> set[str]:
        return {match.field for match in self.matches if match and match.field}


class HeaderFinder:
    def __init__(self, layout: Layout, columns: Mapping[str, str]) -> None:
        """`columns` maps further headers to fields, or to "" to leave them unread."""
        self.layout = layout
        self._known: dict[str, Match | None] = {}
        self._chosen = {fold(name): field for name, field in columns.items() if not is_place(name)}

    def match(self, name: str) -> Match | None:
        if not name or len(name) > _LONGEST_HEADER:
            return None
        if name not in self._known:
            chosen = self._chosen.get(fold(name)) if self._chosen else None
            self._known[name] = self.layout.match(name) if chosen is None else Match(chosen, Rank.CHOSEN)
        return self._known[name]

    def header(self, *rows: Row) -> Header:
        """One row, or two, read as a header."""
        names = [text(cell) for cell in rows[0].cells]
        if len(rows) == 2:
            names = self._joined(names, [text(cell) for cell in rows[1].cells])
        return Header(names, list(rows), list(map(self.match, names)))

    def find(self, grid: Grid) -> Header:
        if grid.kind in ("json", "parquet"):
            return self.header(next(grid.rows()))
        top = list(islice((row for row in grid.rows() if not all(map(is_blank, row.cells))), HEADER_WITHIN))
        headers = list(map(self.header, top))
        if own := next((header for header in headers if heads_a_list(header.names)), None):
            return own
        named = [place for place, header in enumerate(headers) if _names_a_field(header)]
        if not named:
            return self._guess(top)
        best = min(named, key=lambda place: self.merit(headers[place]))
        # A second table further down may name more fields than the first.
        first = next((place for place in named if place < best and self._has_rows(headers[place:])), best)
        return self._with_neighbour(headers[first], top[max(first - 1, 0)], top[first + 1 : first + 2])

    def further(self, row: Row) -> Header | None:
        """The row as the header of a further table, if it is one."""
        header = self.header(row)
        sure = {match.field for match in header.matches if match and match.rank <= Rank.REMARKED}
        # A proposal may have the word Abstract in the place of one, so by itself only a title counts.
        has_data = any(re.search(r"\d", name) or not _is_label(name) for name in header.names)
        is_header = len(sure) > 1 or (not has_data and "title" in sure)
        return header if is_header and not self.layout.lacks(sure) else None

    def merit(self, header: Header) -> tuple[int, int]:
        """The lowest is the best."""
        return self.layout.lacks(header.fields), -len(header.fields)

    def _has_rows(self, headers: list[Header]) -> bool:
        """Whether the first heads a table, and is no line of export details such as `Title, Call 2027`."""
        header, below = headers[:2]
        if self.layout.lacks(header.fields) or not self.layout.lacks(below.fields):
            return False
        return len(header.fields) > 1 or any(
            word_count(cell) >= TITLE_WORDS for cell in self.needed_cells(header, below.names)
        )

    def needed_cells(self, header: Header, cells: Sequence[str]) -> list[str]:
        pairs = zip(header.matches, cells, strict=False)
        return [cell for match, cell in pairs if match and match.field in self.layout.needed]

    def _with_neighbour(self, header: Header, above: Row, below: list[Row]) -> Header:
        [row] = header.rows
        if below and below[0].number == row.number + 1 and self._is_second_row(header, below[0]):
            return self.header(row, below[0])
        if above.number == row.number - 1 and count_filled(above.cells) > 1:
            both = self.header(above, row)
            if count_filled(both.matches) > count_filled(header.matches):
                return both
        return header

    def _is_second_row(self, header: Header, row: Row) -> bool:
        """It has units, or labels under a heading that spans several columns, and no proposal."""
        names = [text(cell) for cell in row.cells]
        if added_places(names):  # a check names its columns in the header's last row
            return True
        labels = list(filter(None, names))
        has_data = any(cell and not self.match(cell) for cell in self.needed_cells(header, names))
        if row.fault or has_data or not all(map(_is_label, labels)):
            return False
        headings = list(zip(header.names, ["", *header.names], names, strict=False))
        is_under_span = any(name and heading in ("", left) for heading, left, name in headings[1:])
        return is_under_span or all(map(_UNIT.fullmatch, labels))

    def _joined(self, upper: list[str], lower: list[str]) -> list[str]:
        """申请代码 over 代码1 and 代码2 gives 申请代码（代码1） and 申请代码（代码2）."""
        names, heading = [], ""
        added = added_places(lower).values()
        for place, (above, below) in enumerate(zip_longest(upper, lower, fillvalue="")):
            heading = "" if place in added else above or (heading if below else "")
            both = f"{heading}（{below}）" if heading and below and heading != below else heading or below
            own, joint = self.match(below), self.match(both)
            stands_alone = own and own.rank <= Rank.EXACT and own.field not in ("code", "codes")
            names.append(below if stands_alone and not (joint and joint.rank <= Rank.EXACT) else both)
        return names

    def _guess(self, top: list[Row]) -> Header:
        """No header is known: it is the first row of the usual width, unless that row holds data."""
        widths = Counter(count_filled(row.cells) for row in top)
        usual = max(widths, key=lambda width: (widths[width] * width, width), default=0)
        first = next((row for row in top if count_filled(row.cells) >= usual), None)
        if first and all(_is_label(text(cell)) for cell in first.cells):
            return self.header(first)
        return Header([], [], [])


def is_place(name: str) -> bool:
    """`#3` names the third column, whatever its header."""
    return bool(re.fullmatch(r"#\d+", name))


def _names_a_field(header: Header) -> bool:
    """A loose match beside a figure is data: `4012, Fluid` ends in "id"."""
    ranks = [match.rank for match in header.matches if match and match.field]
    has_figure = any(re.match(r".{0,3}\d", name) for name in header.names)
    return bool(ranks) and (min(ranks) <= Rank.REMARKED or not has_figure)


def _is_label(name: str) -> bool:
    return word_count(name[:_LONGEST_HEADER]) <= TITLE_WORDS and not re.search(r"\d\d|\d\.\d", name)
