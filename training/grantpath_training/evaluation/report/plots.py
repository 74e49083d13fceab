"""The report's plots."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np

from grantpath_training.evaluation.outcomes import Outcomes
from grantpath_training.evaluation.report.charts import BLUE, GREY, INK, ORANGE, Series, bar_chart, line_chart
from grantpath_training.evaluation.scores import THIRDS, Score, reliability, scores
from grantpath_training.evaluation.wording import MEASURES, Language, Words, percent

_COVERAGE_POINTS = 50


def fairness_svg(
    outcomes: Outcomes, language: Language = "en", beside: Mapping[str, Outcomes] | None = None
) -> str:
    """F1 at each level, with and without a second discipline, as a stand-alone SVG.

    Each entry of `beside` adds its own interdisciplinary F1 under that name, as a yardstick.
    """
    found = scores(outcomes)
    levels = found["levels"]
    series = [
        Series(Words("单学科", "Single discipline")(language), BLUE, [level["nir_f1"] for level in levels]),
        Series(
            Words("交叉学科", "Interdisciplinary")(language), ORANGE, [level["ir_f1"] for level in levels]
        ),
    ]
    for (name, other), colour in zip((beside or {}).items(), cycle([GREY, INK])):
        series.append(Series(name, colour, [level["ir_f1"] for level in scores(other)["levels"]]))
    size = Words(
        "{rows:,} 份申请书，{ir_rows:,} 份属交叉学科", "{rows:,} proposals, {ir_rows:,} interdisciplinary"
    )
    return bar_chart(
        Words("学科树各层级的 F1", "F1 at each level of the tree")(language),
        f"{size(language).format(**found)} · {_figures(found, language, 'f1', 'flag_rate', 'drop')}",
        [Words("第 {} 级", "Level {}")(language).format(level["level"]) for level in levels],
        series,
    )


def trade_svg(
    curve: Mapping[float, Mapping[str, Score]], found: Mapping[str, Any], language: Language
) -> str:
    """`curve` maps flag rates to the scores there."""
    lines = [
        Series(MEASURES[name].name(language), colour, [point[name] for point in curve.values()], list(curve))
        for name, colour in (("f1", BLUE), ("ir_f1", ORANGE), ("drop", INK))
    ]
    now = Series(
        Words("当前设置", "As set now")(language), GREY, [0, 1], [found["flag_rate"]] * 2, dashed=True
    )
    return line_chart(
        Words("提高标记率的得与失", "What flagging more gains and costs")(language),
        _figures(found, language, "flag_rate", "f1", "ir_f1", "drop"),
        MEASURES["flag_rate"].meaning(language),
        [*lines, now],
    )


def reliability_svg(outcomes: Outcomes, found: Mapping[str, Any], language: Language) -> str:
    bins = reliability(outcomes)
    rows, promised, right = bins[:, bins[0] > 0]
    name = Words("一组申请书（点越大，份数越多）", "A group of proposals (larger holds more)")(language)
    return line_chart(
        Words("首选代码的实际正确率", "How often the first code is right")(language),
        _figures(found, language, "calibration_error"),
        Words("模型给出的概率", "The probability that the model gave")(language),
        [
            Series(Words("理想情况", "Ideal")(language), GREY, [0, 1], [0, 1], dashed=True),
            Series(name, BLUE, (right / rows).tolist(), (promised / rows).tolist(), rows.tolist()),
        ],
    )


def coverage_svg(outcomes: Outcomes, found: Mapping[str, Any], language: Language) -> str:
    right = outcomes.correct[np.argsort(-outcomes.first_probability, kind="stable")].cumsum()
    taken = np.unique(np.ceil(np.linspace(0, len(right), _COVERAGE_POINTS + 1)[1:]).astype(int))
    accuracy, share = (right[taken - 1] / taken).tolist(), (taken / len(right)).tolist()
    rule = Words("模型当前的复核规则", "The model's own review rule")(language)
    return line_chart(
        Words("直接采用部分的准确率", "Accuracy on the proposals that go straight through")(language),
        _figures(found, language, "passed_share", "passed_accuracy"),
        Words("直接采用的占比（最有把握的在先）", "Share that goes straight through, surest first")(language),
        [
            Series(MEASURES["accuracy"].name(language), BLUE, accuracy, share),
            Series(rule, ORANGE, [found["passed_accuracy"]], [found["passed_share"]], [1]),
        ],
        zoom=True,
    )


def thirds_svg(found: Mapping[str, Any], language: Language) -> str:
    groups = (
        Words("常见代码", "Common codes"),
        Words("居中代码", "Middling codes"),
        Words("少见代码", "Rare codes"),
    )
    return bar_chart(
        Words("按训练样本多少分组的准确率", "Accuracy by the number of training examples")(language),
        _figures(found, language, "accuracy", "balanced_accuracy"),
        [group(language) for group in groups],
        [Series(MEASURES["accuracy"].name(language), BLUE, [found[f"{third}_accuracy"] for third in THIRDS])],
    )


def _figures(found: Mapping[str, Any], language: Language, *names: str) -> str:
    defined = (name for name in names if found[name] is not None)
    return " · ".join(f"{MEASURES[name].name(language)} {percent(found[name])}" for name in defined)
