"""`grantpath evaluate`."""

import json
from pathlib import Path

import click

from grantpath.errors import InputError
from grantpath_cli import options


def _page_path(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Checked before the slow part. The suffix also keeps a slip from overwriting the proposals."""
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("the name must end in .html")
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}")
    return path


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.model
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option(
    "--report",
    metavar="OUT.html",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_page_path,
    help="Also write a page with plots, in Chinese and English.",
)
@click.option(
    "--compare", metavar="MODEL", help="Test whether --model is better than this one on these rows."
)
@options.flag_rate
@options.flag_recall
@options.columns
@options.device
def evaluate(
    file: Path,
    model: str,
    as_json: bool,
    report: Path | None,
    compare: str | None,
    flag_rate: float | None,
    flag_recall: float | None,
    columns: dict[str, str],
    device: str,
) -> None:
    """Score a model on proposals whose true codes are known."""
    from grantpath import Predictor
    from grantpath.files.labelled import read_labelled
    from grantpath_training.evaluation.assessment import Assessment
    from grantpath_training.evaluation.summary import summary

    def load(name: str) -> Predictor:
        return Predictor(name, device=device, flag_rate=flag_rate, flag_recall=flag_recall)

    predictor, rival = load(model), load(compare) if compare else None
    labelled = read_labelled(file, predictor.taxonomy, columns=columns)
    for note in labelled.notes:
        click.echo(note, err=True)
    assessment = Assessment(predictor, labelled.proposals, labelled.ends)
    comparison = assessment.against(rival) if rival else None
    if as_json:
        click.echo(json.dumps(assessment.scores | {"comparison": comparison}, indent=2, allow_nan=False))
    else:
        click.echo(summary(assessment.scores, comparison))
    if report:
        from grantpath_training.evaluation.report import report_html

        page = report_html(assessment, comparison, labelled.notes)
        try:
            report.write_text(page, encoding="utf-8")
        except OSError as error:
            raise InputError(f"{report} cannot be written: {error.strerror}") from None
        click.echo(f"Wrote {report}", err=True)
