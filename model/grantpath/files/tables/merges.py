"""Merged cells, which hold their value only in their first row."""

from collections.abc import Iterator, Sequence
from typing import Any

from grantpath.files.formats.grids import Grid, Merge, Row
from grantpath.files.tables.header_rows import Header


def with_merges(grid: Grid) -> Iterator[tuple[Row, Sequence[Any], list[Merge]]]:
    """Each row, its cells with those that are merged from above filled in, and the merges that it is in."""
    waiting = sorted(grid.merges, reverse=True)
    current: dict[Merge, Any] = {}
    for row in grid.rows():
        while waiting and waiting[-1].first_row <= row.number:
            merge = waiting.pop()
            is_here = merge.first_row == row.number and merge.first_column < len(row.cells)
            current[merge] = row.cells[merge.first_column] if is_here else ""
        cells = row.cells
        if current and (current := {m: cell for m, cell in current.items() if m.last_row >= row.number}):
            cells = [*cells, *[""] * (max(merge.first_column for merge in current) + 1 - len(cells))]
            for merge, cell in current.items():
                cells[merge.first_column] = cell
        yield row, cells, list(current)


def continues_a_proposal(row: Row, header: Header, merges: Sequence[Merge]) -> bool:
    """Whether its title, or else its abstract, is merged with that of the row above."""
    texts = [
        (match.field != "title", match.rank, place)
        for place, match in enumerate(header.matches)
        if match and match.field in ("title", "abstract")
    ]
    lead = min(texts)[-1] if texts else None
    starts = (merge.first_row for merge in merges if merge.first_column == lead)
    return any(header.number < start < row.number for start in starts)
