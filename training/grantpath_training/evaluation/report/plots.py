"""The report's plots. With two models, the second's series are paler, and all are named."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from grantpath.messages import Language
from grantpath_training.evaluation.declared import Catches
from grantpath_training.evaluation.outcomes import Outcomes
from grantpath_training.evaluation.report.charts import (
    BLUE,
    GREY,
    INK,
    NARROW,
    ORANGE,
    PALE,
    WIDE,
    Series,
    bar_chart,
    line_chart,
)
from grantpath_training.evaluation.scores import THIRDS, Score, reliability, scores
from grantpath_training.evaluation.wording import MEASURES, Words, percent

_COVERAGE_POINTS = 50


class Plotted(NamedTuple):
    """One model."""

    outcomes: Outcomes
    scores: Mapping[str, Any]
    curve: Mapping[float, Mapping[str, Score]]  # the scores at each flag rate
    catches: Catches | None = None


def fairness_svg(
    outcomes: Outcomes, language: Language = "en", beside: Mapping[str, Outcomes] | None = None
) -> str:
    """F1 at each level, with and without a second discipline, as a stand-alone SVG.

    Each entry of `beside` adds its own interdisciplinary F1 under that name, as a yardstick.
    """
    return levels_svg([Plotted(outcomes, scores(outcomes), {})], language, beside or {}, WIDE)


def levels_svg(
    models: Sequence[Plotted], language: Language, beside: Mapping[str, Outcomes], width: int = NARROW
) -> str:
    found = models[0].scores
    depth = len(found["levels"])

    def by_level(own: Mapping[str, Any], name: str) -> list[Score]:
        return [*(level[name] for level in own["levels"]), *[None] * depth][:depth]

    single, several = Words("单学科", "Single discipline"), Words("交叉学科", "Interdisciplinary")
    series = _of_each(
        models,
        lambda model: [
            Series(single(language), BLUE, by_level(model.scores, "nir_f1")),
            Series(several(language), ORANGE, by_level(model.scores, "ir_f1")),
        ],
    )
    for (name, other), colour in zip(beside.items(), cycle([GREY, INK])):
        series.append(Series(name, colour, by_level(scores(other), "ir_f1")))
    size = Words(
        "{rows:,} 份申请书，{ir_rows:,} 份属交叉学科", "{rows:,} proposals, {ir_rows:,} interdisciplinary"
    )
    return bar_chart(
        Words("学科树各层级的 F1", "F1 at each level of the tree")(language),
        f"{size(language).format(**found)} · {_figures(found, language, 'f1', 'flag_rate', 'drop')}",
        [Words("第 {} 级", "Level {}")(language).format(level["level"]) for level in found["levels"]],
        series,
        width,
    )


def trade_svg(models: Sequence[Plotted], language: Language) -> str:
    def lines(model: Plotted) -> list[Series]:
        rates, points = list(model.curve), model.curve.values()
        return [
            Series(MEASURES[name].name(language), colour, [point[name] for point in points], rates)
            for name, colour in (("f1", BLUE), ("ir_f1", ORANGE), ("drop", INK))
        ]

    found = models[0].scores
    now = Series(
        Words("当前设置", "As set now")(language), GREY, [0, 1], [found["flag_rate"]] * 2, dashed=True
    )
    return line_chart(
        Words("提高标记率的得与失", "What flagging more gains and costs")(language),
        _figures(found, language, "flag_rate", "f1", "ir_f1", "drop"),
        MEASURES["flag_rate"].meaning(language),
        [*_of_each(models, lines), now],
    )


def reliability_svg(models: Sequence[Plotted], language: Language) -> str:
    def dots(model: Plotted) -> list[Series]:
        bins = reliability(model.outcomes)
        rows, promised, right = bins[:, bins[0] > 0]
        name = Words("一组申请书（点越大，份数越多）", "A group of proposals (larger holds more)")(language)
        return [Series(name, BLUE, (right / rows).tolist(), (promised / rows).tolist(), rows.tolist())]

    ideal = Series(Words("理想情况", "Ideal")(language), GREY, [0, 1], [0, 1], dashed=True)
    return line_chart(
        Words("首选代码的实际正确率", "How often the first code is right")(language),
        _figures(models[0].scores, language, "calibration_error"),
        Words("模型给出的概率", "The probability that the model gave")(language),
        [ideal, *_of_each(models, dots)],
    )


def coverage_svg(models: Sequence[Plotted], language: Language) -> str:
    def curve(model: Plotted) -> list[Series]:
        outcomes, found = model.outcomes, model.scores
        right = outcomes.correct[np.argsort(-outcomes.first_probability, kind="stable")].cumsum()
        taken = np.unique(np.ceil(np.linspace(0, len(right), _COVERAGE_POINTS + 1)[1:]).astype(int))
        accuracy, share = (right[taken - 1] / taken).tolist(), (taken / len(right)).tolist()
        rule = Words("模型当前的复核规则", "The model's own review rule")(language)
        return [
            Series(MEASURES["accuracy"].name(language), BLUE, accuracy, share),
            Series(rule, ORANGE, [found["passed_accuracy"]], [found["passed_share"]], [1]),
        ]

    return line_chart(
        Words("直接采用部分的准确率", "Accuracy on the proposals that go straight through")(language),
        _figures(models[0].scores, language, "passed_share", "passed_accuracy"),
        Words("直接采用的占比（最有把握的在先）", "Share that goes straight through, surest first")(language),
        _of_each(models, curve),
        zoom=True,
    )


def catches_svg(models: Sequence[Plotted], language: Language) -> str:
    def curve(model: Plotted) -> list[Series]:
        catches = model.catches
        assert catches
        shares = np.linspace(0, 1, 2 * _COVERAGE_POINTS + 1).tolist()
        rule = Words("模型当前的复核规则", "The model's own review rule")(language)
        return [
            Series(
                Words("按复核清单的次序", "In the worklist's order")(language),
                BLUE,
                list(map(catches.caught, shares)),
                shares,
            ),
            Series(rule, ORANGE, [catches.caught_by_review], [float(catches.needs_review.mean())], [1]),
        ]

    first = models[0].catches
    assert first
    kind = (
        Words("模拟的错误", "simulated mistakes")
        if first.is_simulated
        else Words("真实的错误", "real mistakes")
    )
    size = Words("{:,} 份申请书，{:,} 个{}", "{:,} proposals, {:,} {}")(language)
    unordered = Series(Words("随意抽查", "In any order")(language), GREY, [0, 1], [0, 1], dashed=True)
    return line_chart(
        Words("发现的错误代码占比", "The share of wrong codes that is caught")(language),
        size.format(len(first.is_wrong), first.is_wrong.sum(), kind(language)),
        Words("已查看的申请书占比", "The share of proposals that is read")(language),
        [unordered, *_of_each(models, curve)],
    )


def thirds_svg(models: Sequence[Plotted], language: Language) -> str:
    def bars(model: Plotted) -> list[Series]:
        values = [model.scores[f"{third}_accuracy"] for third in THIRDS]
        return [Series(MEASURES["accuracy"].name(language), BLUE, values)]

    groups = (
        Words("常见代码", "Common codes"),
        Words("居中代码", "Middling codes"),
        Words("少见代码", "Rare codes"),
    )
    return bar_chart(
        Words("按训练样本多少分组的准确率", "Accuracy by the number of training examples")(language),
        _figures(models[0].scores, language, "accuracy", "balanced_accuracy"),
        [group(language) for group in groups],
        _of_each(models, bars),
    )


def _of_each(models: Sequence[Plotted], series_of: Callable[[Plotted], list[Series]]) -> list[Series]:
    if len(models) == 1:
        return series_of(models[0])
    return [
        replace(
            one,
            name=f"{one.name} · {model.scores['model']}",
            colour=PALE[one.colour] if place else one.colour,
        )
        for alike in zip(*map(series_of, models), strict=True)
        for place, (model, one) in enumerate(zip(models, alike, strict=True))
    ]


def _figures(found: Mapping[str, Any], language: Language, *names: str) -> str:
    defined = (name for name in names if found[name] is not None)
    figures = " · ".join(f"{MEASURES[name].name(language)} {percent(found[name])}" for name in defined)
    return f"{found['model']}: {figures}" if "model" in found else figures
