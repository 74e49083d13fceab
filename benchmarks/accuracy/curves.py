"""The plot of accuracy against training rows, as SVG."""

import math

COLOURS = {"fast": "#5b6470", "hybrid": "#0b62c4"}
WIDTH, HEIGHT, LEFT, TOP, PANEL_WIDTH, PANEL_HEIGHT = 760, 330, 50, 40, 280, 230
_NONE_AT = 60  # a logarithmic axis has no zero, so "no rows" stands here

Curves = dict[str, dict[int, float]]  # for each recipe, accuracy by rows


def curves_svg(panels: dict[str, Curves]) -> str:
    parts = [_panel(LEFT + place * (PANEL_WIDTH + 95), *panel) for place, panel in enumerate(panels.items())]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" '
        f'font-size="12"><rect width="100%" height="100%" fill="white"/>\n{"".join(parts)}</svg>\n'
    )


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{text}</text>\n'


def _panel(left: int, corpus: str, curves: Curves) -> str:
    counts = sorted({count for curve in curves.values() for count in curve})

    def x(count: int) -> float:
        return left + PANEL_WIDTH * math.log(max(count, _NONE_AT) / _NONE_AT) / math.log(
            counts[-1] / _NONE_AT
        )

    def y(accuracy: float) -> float:
        return TOP + PANEL_HEIGHT * (1 - accuracy / 0.8)

    middle, bottom = left + PANEL_WIDTH / 2, TOP + PANEL_HEIGHT
    parts = [_text(middle, TOP - 18, f"Accuracy on {corpus}"), _text(middle, bottom + 42, "Training rows")]
    for share in (0, 0.2, 0.4, 0.6, 0.8):
        parts.append(f'<path d="M{left} {y(share):.0f}h{PANEL_WIDTH}" stroke="#ddd"/>\n')
        parts.append(_text(left - 10, y(share) + 4, f"{share:.0%}", "end"))
    parts += [_text(x(count), bottom + 20, f"{count:,}" if count else "none") for count in counts]
    for recipe, curve in curves.items():
        colour, points = COLOURS[recipe], [(x(count), y(accuracy)) for count, accuracy in curve.items()]
        line = " ".join(f"{across:.0f},{down:.0f}" for across, down in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>\n')
        parts += [
            f'<circle cx="{across:.0f}" cy="{down:.0f}" r="3" fill="{colour}"/>\n' for across, down in points
        ]
        parts.append(
            _text(
                points[-1][0] + 8, points[-1][1] + (12 if recipe == "fast" else -2), recipe, "start", colour
            )
        )
    return "".join(parts)
