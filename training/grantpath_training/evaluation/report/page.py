"""Fills the report's template."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import jinja2
import numpy as np

from grantpath.taxonomy import Node
from grantpath_training.evaluation import wording
from grantpath_training.evaluation.assessment import Assessment
from grantpath_training.evaluation.comparison import intervals
from grantpath_training.evaluation.outcomes import Outcomes
from grantpath_training.evaluation.report import plots
from grantpath_training.evaluation.scores import Score, headline

_CURVE_STEPS = 20


class Confusion(NamedTuple):
    true: Node
    given: Node | None
    rows: int
    share_of_true: float


def report_html(
    assessment: Assessment, comparison: dict[str, Any] | None = None, notes: Sequence[str] = ()
) -> str:
    """One page with no script, no outside file and no proposal's text. `comparison` is from `against`."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(percent=wording.percent, points=wording.points, count="{:,}".format)
    return templates.get_template("page.html").render(
        scores=assessment.scores,
        outcomes=assessment.outcomes,
        intervals=intervals(assessment.outcomes),
        unflagged=assessment.trade.none_flagged,
        curve=_curve(assessment),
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


def _curve(assessment: Assessment) -> dict[float, dict[str, Score]]:
    """The scores at flag rates that reach well past both the model's and the true one."""
    found = assessment.scores
    wanted = 2 * max(found["flag_rate"], found["ir_rows"] / found["rows"])
    reach = next((reach for reach in (0.2, 0.4) if wanted <= reach), 1.0)
    return {
        rate: headline(assessment.trade.at(rate)) for rate in np.linspace(0, reach, _CURVE_STEPS + 1).tolist()
    }
