"""The scores as text for a terminal."""

from typing import Any

from grantpath.messages import say
from grantpath_training.evaluation.wording import MEASURES, VERDICTS, percent, points, verdict

_BY_LEVEL = ("precision", "recall", "f1", "macro_f1", "nir_f1", "ir_f1")


def summary(scores: dict[str, Any], comparison: dict[str, Any] | None = None) -> str:
    names = {name: measure.name.en for name, measure in MEASURES.items()}
    by_level = [[names[name], *(percent(level[name]) for level in scores["levels"])] for name in _BY_LEVEL]
    parts = [
        f"{scores['model']} on {scores['rows']:,} proposals, {scores['ir_rows']:,} of them interdisciplinary",
        _table([[label, percent(scores[name])] for name, label in names.items() if name in scores]),
        _table([["Level", *(str(level["level"]) for level in scores["levels"])], *by_level]),
    ]
    if not scores.get("calibrated", True):
        parts.insert(1, say("uncalibrated"))
    if comparison:
        test = comparison["mcnemar"]
        parts.append(_differences(scores, comparison, ["", scores["model"], comparison["scores"]["model"]]))
        if matched := comparison["at_same_flag_rate"]:
            parts.append(_differences(scores, matched, [f"Both flag {percent(scores['flag_rate'])}", "", ""]))
        parts.append(
            f"Only the first model is right on {test['only_first']:,} proposals, only the second on "
            f"{test['only_second']:,}: exact McNemar p = {test['p_value']:.2g}"
        )
    return "\n\n".join(parts)


def _differences(scores: dict[str, Any], comparison: dict[str, Any], heading: list[str]) -> str:
    rows = [[*heading, "Difference", "95% interval", "The first is"]]
    for name, measure in MEASURES.items():
        if gap := comparison["differences"].get(name):
            both = percent(scores[name]), percent(comparison["scores"][name])
            spread = f"{points(gap['low'])} to {points(gap['high'])}"
            rows.append(
                [measure.name.en, *both, points(gap["value"]), spread, VERDICTS[verdict(name, gap)].en]
            )
    return _table(rows)


def _table(rows: list[list[str]]) -> str:
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], rest)]) for row in rows)
