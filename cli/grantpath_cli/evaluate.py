"""`grantpath evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from grantpath_cli import options
from grantpath_cli.history import SOURCE, HistoryOptions, history_options


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=SOURCE)
@options.model
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option(
    "--report",
    metavar="OUT.html",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=options.output(".html", ".htm"),
    help="Also write a page with plots, in Chinese and English.",
)
@click.option(
    "--compare", metavar="MODEL", help="Test whether --model is better than this one on these rows."
)
@options.flag_rate
@options.flag_recall
@options.device
@history_options
def evaluate(
    model: str,
    as_json: bool,
    report: Path | None,
    compare: str | None,
    flag_rate: float | None,
    flag_recall: float | None,
    device: str,
    **history: Any,
) -> None:
    """Score a model on proposals whose true codes are known. Each FILE may be a folder."""
    from grantpath import Predictor
    from grantpath_training.evaluation.assessment import Assessment
    from grantpath_training.evaluation.summary import summary

    def load(name: str) -> Predictor:
        return Predictor(name, device=device, flag_rate=flag_rate, flag_recall=flag_recall)

    predictor, rival = load(model), load(compare) if compare else None
    [labelled] = HistoryOptions(**history).read(predictor.taxonomy, apart_from=[report] if report else [])
    assessment = Assessment(predictor, labelled.proposals, labelled.ends)
    comparison = assessment.against(rival) if rival else None
    if as_json:
        click.echo(json.dumps(assessment.scores | {"comparison": comparison}, indent=2, allow_nan=False))
    else:
        click.echo(summary(assessment.scores, comparison))
    if report:
        from grantpath.files.results.saving import replacing
        from grantpath_training.evaluation.report import report_html

        page = report_html(assessment, comparison, labelled.notes, rival=rival, model_option=model)
        with replacing(report, labelled.files) as stream:
            stream.write(page.encode())
        click.echo(f"Wrote {report}", err=True)
