"""`grantpath infer`: a file of proposals in, the same rows with their answers out."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from grantpath_cli import options

if TYPE_CHECKING:
    from grantpath.files.checking import Checked

_ERRORS_SHOWN = 5
_PRECEDENTS = 5


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .xlsx, .csv, .tsv, .parquet, .json or .jsonl file.  [default: JSON Lines on stdout]",
)
@options.model
@options.device
@options.flag_rate
@options.flag_recall
@options.desks
@options.archive
@click.option(
    "--similar", type=int, metavar="N", help="How many precedents to give.  [default: 5 with --archive]"
)
@click.option(
    "--budget",
    type=click.IntRange(1),
    metavar="ROWS",
    help="How many rows staff have time to read; you are told about how many mistakes that should catch.  "
    "[default: a fifth]",
)
@click.option("--explain", is_flag=True, help="Add the words that speak for each path.")
@click.option("--top-k", default=3, help="How many alternatives to give.")
@click.option("--within", multiple=True, metavar="CODE", help="Keep answers inside this subtree. Repeatable.")
@options.columns
@click.option("--sheet", help="The sheet to read, if a workbook has proposals on several.")
@options.encoding
def infer(
    file: Path,
    out: Path | None,
    similar: int | None,
    budget: int | None,
    explain: bool,
    top_k: int,
    within: tuple[str, ...],
    columns: dict[str, str],
    sheet: str | None,
    encoding: str | None,
    **settings: Any,
) -> None:
    """Route each proposal in FILE, and check its declared codes.

    FILE is Excel, CSV, TSV, JSON, JSON Lines or Parquet, and may be zipped. A bad row gets its error
    and never stops the run. The exit status is 1 if there were bad rows, and 2 if nothing
    could be done.
    """
    from grantpath import Predictor
    from grantpath.files.calls.columns import reading
    from grantpath.files.calls.summary import Summary
    from grantpath.files.checking import check, read_call
    from grantpath.files.writers import save, write_json_lines

    predictor = Predictor(**settings)
    table = read_call(file, columns=columns, sheet=sheet, encoding=encoding, taxonomy=predictor.taxonomy)
    if similar is None:
        similar = _PRECEDENTS if predictor.archive_file else 0
    asked = {"explain": explain, "top_k": top_k, "within": list(within), "similar": similar}
    checked = check(table, predictor, budget=budget, decisions=None, **asked)
    for note in predictor.desks.notes() if predictor.desks else ():
        click.echo(note, err=True)
    summary = Summary(table)
    errors: list[str] = []
    with closing(options.progress(summary.counting(checked), "rows", table.size)) as progress:
        if out:
            save(out, table, _noting_errors(progress, errors))
        else:
            write_json_lines(sys.stdout.buffer, table, _noting_errors(progress, errors))
            sys.stdout.flush()
    lines = [*summary.verdicts(), *summary.routing(predictor.model_id), *errors, *reading(table)]
    click.echo("\n".join([*lines, *summary.notes(), *([f"Wrote {out}."] if out else [])]), err=True)
    sys.exit(1 if errors else 0)


def _noting_errors(checked: Iterable["Checked"], errors: list[str]) -> Iterator["Checked"]:
    for item in checked:
        if "paths" not in item.result and len(errors) < _ERRORS_SHOWN:
            errors.append(f"  {item.result['error']['detail']}")
        yield item
