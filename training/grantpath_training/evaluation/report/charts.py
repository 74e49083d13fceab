"""Bar and line charts of shares, as SVG that needs no style sheet."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from grantpath_training.evaluation.scores import Score
from grantpath_training.evaluation.wording import percent

# Blue and orange stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREY, INK = "#2166ac", "#d9660a", "#8a94a0", "#1f2933"
_RULE, _QUIET = "#e1e5ea", "#52606d"
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 720, 400, 64, 692, 112, 344


@dataclass(frozen=True)
class Series:
    """None leaves a gap. Lines need `at`, their places on the x axis; with `sizes` they become dots."""

    name: str
    colour: str
    values: Sequence[Score]
    at: Sequence[float] = ()
    sizes: Sequence[float] = ()
    dashed: bool = False


def bar_chart(title: str, subtitle: str, groups: Sequence[str], series: Sequence[Series]) -> str:
    series = _drawable(series)
    chart = _Chart(title, subtitle, series)
    slot = (_RIGHT - _LEFT) / len(groups)
    width = min(64, 0.8 * slot / max(len(series), 1))
    for place, group in enumerate(groups):
        centre = _LEFT + (place + 0.5) * slot
        chart.text(group, centre, _BOTTOM + 24, fill=INK, font_size=14)
        for order, bars in enumerate(series):
            if (value := bars.values[place]) is not None:
                left, top = centre + (order - len(series) / 2) * width, chart.y(value)
                chart.add("rect", x=left + 1, y=top, width=width - 2, height=_BOTTOM - top, fill=bars.colour)
                chart.text(
                    percent(value), left + width / 2, top - 6, fill=INK, font_size=min(13, width / 3.6)
                )
    return chart.svg()


def line_chart(
    title: str, subtitle: str, x_name: str, series: Sequence[Series], *, zoom: bool = False
) -> str:
    """The y axis takes in 0 unless `zoom` is set."""
    series = _drawable(series)
    lowest = min((value for line in series for value in line.values if value is not None), default=0)
    chart = _Chart(title, subtitle, series, min(lowest, 0.9 if zoom else 0))
    reach = max((x for line in series for x in line.at), default=1)

    def place(x: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * x / reach

    for tick in _ticks(0, reach):
        chart.text(f"{tick:.0%}", place(tick), _BOTTOM + 20)
    chart.text(x_name, (_LEFT + _RIGHT) / 2, _BOTTOM + 43, fill=INK, font_size=14)
    for line in series:
        spots = [(place(x), chart.y(y)) for x, y in zip(line.at, line.values, strict=True) if y is not None]
        if line.sizes:
            for (x, y), size in zip(spots, line.sizes, strict=True):
                radius = max(3, 11 * math.sqrt(size / max(line.sizes)))
                chart.add("circle", cx=x, cy=y, r=radius, fill=line.colour, stroke="#fff")
        else:
            chart.line(spots, line)
    return chart.svg()


def _drawable(series: Sequence[Series]) -> list[Series]:
    return [one for one in series if any(value is not None for value in one.values)]


def _ticks(low: float, high: float) -> list[float]:
    """Round shares that start at or below `low`."""
    step = next((step for step in (2, 5, 10, 20, 50) if 100 * (high - low) <= 7 * step), 100)
    return [tick / 100 for tick in range(math.floor(100 * low / step) * step, round(100 * high) + 1, step)]


class _Chart:
    """The frame: heading, legend and y axis, on a white card so that it reads on a dark page too."""

    def __init__(self, title: str, subtitle: str, series: Sequence[Series], lowest: float = 0) -> None:
        self.root = Element(
            "svg",
            {"font-family": "system-ui, 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"},
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
            width=str(_WIDTH),
            height=str(_HEIGHT),
            role="img",
        )
        self.add("title").text = title
        self.add("rect", x=0.5, y=0.5, width=_WIDTH - 1, height=_HEIGHT - 1, rx=8, fill="#fff", stroke=_RULE)
        self.text(title, 24, 32, text_anchor="start", fill=INK, font_size=17, font_weight=600)
        self.text(subtitle, 24, 54, text_anchor="start")
        self._legend(series)
        ticks = _ticks(lowest, 1)
        self.floor = ticks[0]
        for tick in ticks:
            self.add("line", x1=_LEFT, x2=_RIGHT, y1=self.y(tick), y2=self.y(tick), stroke=_RULE)
            self.text(f"{tick:.0%}", _LEFT - 10, self.y(tick) + 4, text_anchor="end")

    def y(self, share: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (share - self.floor) / (1 - self.floor)

    def add(self, tag: str, **attributes: object) -> Element:
        written = {
            name.replace("_", "-"): f"{value:.1f}" if isinstance(value, float) else str(value)
            for name, value in attributes.items()
        }
        return SubElement(self.root, tag, written)

    def text(self, words: str, x: float, y: float, **style: object) -> None:
        self.add(
            "text", x=x, y=y, **{"text_anchor": "middle", "font_size": 13, "fill": _QUIET, **style}
        ).text = words

    def line(self, spots: Sequence[tuple[float, float]], series: Series) -> None:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in spots)
        style = {"stroke_width": 1.5, "stroke_dasharray": "5 4"} if series.dashed else {"stroke_width": 2.5}
        self.add(
            "polyline", points=points, fill="none", stroke=series.colour, stroke_linejoin="round", **style
        )

    def svg(self) -> str:
        return tostring(self.root, encoding="unicode")

    def _legend(self, series: Sequence[Series]) -> None:
        x = 24.0
        for one in series:
            if one.at and not one.sizes:
                self.line([(x, 78), (x + 14, 78)], one)
            else:
                self.add("rect", x=x, y=72, width=12, height=12, rx=6 if one.sizes else 0, fill=one.colour)
            self.text(one.name, x + 19, 83, text_anchor="start", fill=INK)
            x += 38 + sum(13 if unicodedata.east_asian_width(letter) in "WF" else 6.8 for letter in one.name)
