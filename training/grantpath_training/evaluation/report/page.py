"""Fills the report's template."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import jinja2

from grantpath import Predictor
from grantpath.messages import Language, Message, say, translated
from grantpath.taxonomy import Node
from grantpath.thresholds import NEVER
from grantpath_training.evaluation import wording
from grantpath_training.evaluation.assessment import Assessment
from grantpath_training.evaluation.comparison import intervals
from grantpath_training.evaluation.outcomes import Outcomes
from grantpath_training.evaluation.report import plots
from grantpath_training.evaluation.scores import headline

_CURVE_STEPS, _STEPS_A_ROW = 20, 4


class Confusion(NamedTuple):
    true: Node
    given: Node | None
    rows: int
    share_of_true: float


class Omitted(NamedTuple):
    declared: Node
    undeclared: Node
    rows: int
    mean_probability: float
    share_right: float


def report_html(
    assessment: Assessment,
    comparison: dict[str, Any] | None = None,
    notes: Sequence[str] = (),
    *,
    rival: Predictor | None = None,
    model_option: str = "MODEL",
) -> str:
    """One page with no script, no outside file and no proposal's text.

    `comparison` is from `against(rival)`, and `model_option` is what --model is in the page's commands.
    """
    rates = _flag_rates(assessment)
    assessments = [assessment, *([assessment.of_rival(rival)] if rival else [])]
    models = [
        plots.Plotted(
            own.outcomes, own.scores, {rate: headline(own.trade.at(rate)) for rate in rates}, own.catches
        )
        for own in assessments
    ]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(percent=wording.percent, points=wording.points, count="{:,}".format, note=_note)
    return templates.get_template("page.html").render(
        scores=assessment.scores,
        models=models,
        intervals=intervals(assessment.outcomes),
        unflagged=assessment.trade.none_flagged,
        commands={rate: _command(assessment, rate, model_option) for rate in rates[::_STEPS_A_ROW]},
        noted={note.code for note in notes if isinstance(note, Message)},
        uncalibrated=say("uncalibrated"),
        catches=assessment.catches,
        omitted=omitted(assessment),
        confusions=confusions(assessment.outcomes),
        comparison=comparison,
        notes=notes,
        plots=plots,
        wording=wording,
    )


def confusions(outcomes: Outcomes, most: int = 10) -> list[Confusion]:
    """The commonest wrong first paths, each against the row's first true path."""
    rows = zip(outcomes.true_ends, outcomes.predicted_ends, outcomes.correct, strict=True)
    wrong = Counter((true[0], given[0] if given else None) for true, given, right in rows if not right)
    sizes, nodes = Counter(true[0] for true in outcomes.true_ends), outcomes.taxonomy.nodes
    return [
        Confusion(nodes[true], None if given is None else nodes[given], count, count / sizes[true])
        for (true, given), count in wrong.most_common(most)
    ]


def omitted(assessment: Assessment, most: int = 10) -> list[Omitted]:
    """The undeclared disciplines that staff would be shown most often."""
    if not (found := assessment.omissions):
        return []
    rows, nodes = defaultdict(list), assessment.predictor.taxonomy.nodes
    for row, pair in enumerate(found.shown):
        if pair:
            rows[pair].append(row)
    return [
        Omitted(
            nodes[declared],
            nodes[named],
            len(own),
            found.probability[own].mean(),
            found.is_named_rightly[own].mean(),
        )
        for (declared, named), own in sorted(rows.items(), key=lambda item: -len(item[1]))[:most]
    ]


def _flag_rates(assessment: Assessment) -> list[float]:
    """They reach well past both the model's and the true one."""
    found = assessment.scores
    wanted = 2 * max(found["flag_rate"], found["ir_rows"] / found["rows"])
    reach = next((reach for reach in (0.2, 0.4) if wanted <= reach), 1.0)
    return [reach * step / _CURVE_STEPS for step in range(_CURVE_STEPS + 1)]


def _command(assessment: Assessment, rate: float, model_option: str) -> str:
    """The command that flags this share of these rows. Its --flag-rate is a share of the model's dev set."""
    outcomes = assessment.trade.at(rate)
    threshold = float(outcomes.flag_probability[outcomes.flagged].min(initial=NEVER))
    on_dev = assessment.predictor.with_flag_threshold(threshold).dev_ir_rate
    return f"grantpath serve --model {shlex.quote(model_option)} --flag-rate {round(100 * on_dev, 1):g}%"


def _note(note: str, language: Language) -> str:
    if language == "en" or not isinstance(note, Message):
        return note
    return translated(note.code, note.params, language)
