"""Bar and line charts of shares, as SVG that needs no style sheet."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from grantpath_training.evaluation.scores import Score
from grantpath_training.evaluation.wording import percent

# Blue and orange stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREY, INK = "#2166ac", "#d9660a", "#8a94a0", "#1f2933"
PALE = {BLUE: "#8db8e0", ORANGE: "#f2b880", INK: GREY}  # for a second model
NARROW, WIDE = 400, 720  # a narrow chart keeps nearly its size on a phone
_RULE, _QUIET = "#e1e5ea", "#52606d"
_MARGIN, _FONT, _LINE, _PLOT_HEIGHT, _BAR = 16, 14, 20, 220, 18


@dataclass(frozen=True)
class Series:
    """None leaves a gap. Lines need `at`, their places on the x axis; with `sizes` they become dots."""

    name: str
    colour: str
    values: Sequence[Score]
    at: Sequence[float] = ()
    sizes: Sequence[float] = ()
    dashed: bool = False


def bar_chart(
    title: str, subtitle: str, groups: Sequence[str], series: Sequence[Series], width: int = NARROW
) -> str:
    """The bars lie flat, so that any number of them leaves room for their figures."""
    series = _drawable(series)
    chart = _Chart(title, subtitle, series, width)
    longest = width - 2 * _MARGIN - 4 * _FONT
    for place, group in enumerate(groups):
        chart.paragraph(group, fill=INK, font_weight=600)
        chart.top += 4
        for bars in series:
            if (value := bars.values[place]) is not None:
                length = longest * value
                chart.add("rect", x=_MARGIN, y=chart.top, width=length, height=_BAR - 2, fill=bars.colour)
                chart.text(percent(value), _MARGIN + length + 6, chart.top + _FONT - 1, "start", fill=INK)
                chart.top += _BAR
    return chart.svg()


def line_chart(
    title: str, subtitle: str, x_name: str, series: Sequence[Series], *, zoom: bool = False
) -> str:
    """The y axis takes in 0 unless `zoom` is set."""
    series = _drawable(series)
    chart = _Chart(title, subtitle, series, NARROW)
    lowest = min((value for line in series for value in line.values if value is not None), default=0)
    levels = _ticks(min(lowest, 0.9 if zoom else 0), 1)
    reach = max((x for line in series for x in line.at), default=1)
    left, right, bottom = _MARGIN + 3 * _FONT + 4, NARROW - 2 * _MARGIN, chart.top + _LINE + _PLOT_HEIGHT

    def spot(x: float, y: float) -> tuple[float, float]:
        return left + (right - left) * x / reach, bottom - _PLOT_HEIGHT * (y - levels[0]) / (1 - levels[0])

    for level in levels:
        height = spot(0, level)[1]
        chart.add("line", x1=left, x2=right, y1=height, y2=height, stroke=_RULE)
        chart.text(f"{level:.0%}", left - 6, height + 5, "end")
    for tick in _ticks(0, reach):
        chart.text(f"{tick:.0%}", spot(tick, 0)[0], bottom + _LINE, "middle")
    for line in series:
        spots = [spot(x, y) for x, y in zip(line.at, line.values, strict=True) if y is not None]
        if line.sizes:
            for (x, y), size in zip(spots, line.sizes, strict=True):
                radius = max(3, 9 * math.sqrt(size / max(line.sizes)))
                chart.add("circle", cx=x, cy=y, r=radius, fill=line.colour, stroke="#fff")
        else:
            chart.line(spots, line)
    chart.top = bottom + _LINE + 4
    chart.paragraph(x_name, (left + right) // 2, "middle", fill=INK)
    return chart.svg()


def _drawable(series: Sequence[Series]) -> list[Series]:
    return [one for one in series if any(value is not None for value in one.values)]


def _ticks(low: float, high: float) -> list[float]:
    """Round shares that start at or below `low`."""
    step = next((step for step in (2, 5, 10, 20, 50) if 100 * (high - low) <= 7 * step), 100)
    return [tick / 100 for tick in range(math.floor(100 * low / step) * step, round(100 * high) + 1, step)]


def _length(words: str, size: int = _FONT) -> float:
    """Generous, since the reader's font is not known."""
    return size * sum(1 if unicodedata.east_asian_width(letter) in "WF" else 0.58 for letter in words)


def _wrapped(words: str, room: float, size: int) -> list[str]:
    lines = [""]
    for piece in re.findall(r"[!-~]+ *|. *", words):
        if lines[-1] and _length(lines[-1] + piece.rstrip(), size) > room:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


class _Chart:
    """A white card, so that it reads on a dark page too. It grows downwards from its heading and legend."""

    def __init__(self, title: str, subtitle: str, series: Sequence[Series], width: int) -> None:
        self.root = Element(
            "svg",
            {"font-family": "system-ui, 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"},
            xmlns="http://www.w3.org/2000/svg",
            role="img",
        )
        self.width, self.top = width, 10  # `top` is where the free space starts
        self.add("title").text = title
        self._card = self.add("rect", x=0.5, y=0.5, width=width - 1, rx=8, fill="#fff", stroke=_RULE)
        self.paragraph(title, size=16, fill=INK, font_weight=600)
        self.paragraph(subtitle)
        self._legend(series)

    def add(self, tag: str, **attributes: object) -> Element:
        written = {
            name.replace("_", "-"): f"{value:.1f}" if isinstance(value, float) else str(value)
            for name, value in attributes.items()
        }
        return SubElement(self.root, tag, written)

    def text(self, words: str, x: float, y: float, anchor: str, **style: object) -> None:
        style = {"font_size": _FONT, "fill": _QUIET, **style}
        self.add("text", x=x, y=y, text_anchor=anchor, **style).text = words

    def paragraph(
        self, words: str, x: int = _MARGIN, anchor: str = "start", size: int = _FONT, **style: object
    ) -> None:
        room = (self.width - _MARGIN - x) * (2 if anchor == "middle" else 1)
        for line in _wrapped(words, room, size):
            self.top += _LINE
            self.text(line, x, self.top, anchor, font_size=size, **style)

    def line(self, spots: Sequence[tuple[float, float]], series: Series) -> None:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in spots)
        style = {"stroke_width": 1.5, "stroke_dasharray": "5 4"} if series.dashed else {"stroke_width": 2.5}
        self.add(
            "polyline", points=points, fill="none", stroke=series.colour, stroke_linejoin="round", **style
        )

    def svg(self) -> str:
        height = self.top + _MARGIN
        self._card.set("height", str(height - 1))
        self.root.attrib.update(
            viewBox=f"0 0 {self.width} {height}", width=str(self.width), height=str(height)
        )
        return tostring(self.root, encoding="unicode")

    def _legend(self, series: Sequence[Series]) -> None:
        self.top += 4
        for one in series:
            middle = self.top + _LINE - 5
            if one.at and not one.sizes:
                self.line([(_MARGIN, middle), (_MARGIN + 14, middle)], one)
            else:
                corner = 6 if one.sizes else 0
                self.add("rect", x=_MARGIN, y=middle - 6, width=12, height=12, rx=corner, fill=one.colour)
            self.paragraph(one.name, _MARGIN + 20, fill=INK)
        self.top += 4
