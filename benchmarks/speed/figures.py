"""Measurements, their targets, and the tables made of them."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path


@dataclass(frozen=True)
class Target:
    """Bounds on a figure's ratio to the figure named `against`, or else on the figure itself."""

    against: str | None = None
    least: float | None = None
    most: float | None = None


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    targets: Sequence[Target] = ()


def record(figures: Iterable[Figure], path: Path) -> None:
    """Runs a part, showing its figures as they come."""
    found = []
    for figure in figures:
        print(f"{path.stem}: {figure.name}: {_number(figure.value)} {figure.unit}", file=sys.stderr)
        found.append(asdict(figure))
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    hardware = f"{processor[1] if processor else os.uname().machine}, {len(os.sched_getaffinity(0))} cores"
    results = {"measured": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC on {hardware}", "figures": found}
    path.write_text(json.dumps(results, indent=1, ensure_ascii=False), encoding="utf-8")


def tables(paths: Iterable[Path]) -> str:
    parts = {path.stem: json.loads(path.read_bytes()) for path in paths if path.exists()}
    values = {name: {f["name"]: f["value"] for f in part["figures"]} for name, part in parts.items()}
    anywhere = {name: value for part in values.values() for name, value in part.items()}
    lines = []
    for name, part in parts.items():
        lines += [f"### {name}", "", f"Measured {part['measured']}.", ""]
        lines += ["| What | Measured | Ratio | Target | Met |", "|---|--:|---|---|---|"]
        # A yardstick from the same part was measured minutes nearer, so it wins over one from another.
        yardsticks = anywhere | values[name]
        for figure in part["figures"]:
            first = [figure["name"], f"{_number(figure['value'])} {figure['unit']}"]
            for target in figure["targets"] or [{}]:
                judged = _judge(figure["value"], figure["unit"], Target(**target), yardsticks)
                lines.append(f"| {' | '.join(first + judged)} |")
                first = ["", ""]
        lines.append("")
    return "\n".join(lines)


def _judge(value: float, unit: str, target: Target, yardsticks: dict[str, float]) -> list[str]:
    """The cells for ratio, target and whether it is met."""
    ratio = ""
    if target.against:
        if target.against not in yardsticks:
            return [f"not measured: {target.against}", "", ""]
        value, unit = value / yardsticks[target.against], "×"
        ratio = f"{_number(value)} × {target.against}"
    if target.least is not None:
        return [ratio, f"≥ {target.least:,g} {unit}", "yes" if value >= target.least else "**no**"]
    if target.most is not None:
        return [ratio, f"≤ {target.most:,g} {unit}", "yes" if value <= target.most else "**no**"]
    return [ratio, "", ""]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
