"""Measurements, and the tables made of them."""

import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from benchmarks.pages import table


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    beside: Sequence[str] = ()  # earlier figures of its part, to which its ratio is shown


def measured(figures: Iterable[Figure]) -> str:
    """Runs a part, showing its figures as they come."""
    values: dict[str, float] = {}
    rows: list[list[object]] = []
    for name, value, unit, beside in figures:
        ratios = "; ".join(f"{_number(value / values[other])} × {other}" for other in beside)
        rows.append([name, f"{_number(value)} {unit}", ratios])
        print(*rows[-1], sep="  ", file=sys.stderr)
        values[name] = value
    return table(["What", "Measured", "Ratio"], rows)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
