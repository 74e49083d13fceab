"""`grantpath infer`: a file of proposals in, the same rows with their answers out."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from grantpath_cli import options

if TYPE_CHECKING:
    from grantpath.files.checking import Checked

_ERRORS_SHOWN = 5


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
@click.option("--explain", is_flag=True, help="Add the words that speak for each path.")
@click.option("--top-k", default=3, help="How many alternatives to give.")
@click.option("--within", multiple=True, metavar="CODE", help="Keep answers inside this subtree. Repeatable.")
@options.columns
@click.option("--sheet", help="The sheet to read, if a workbook has proposals on several.")
@options.encoding
def infer(
    file: Path,
    out: Path | None,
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
    from tqdm import tqdm

    from grantpath import Predictor
    from grantpath.files.calls.columns import reading
    from grantpath.files.calls.summary import Summary
    from grantpath.files.checking import check, read_call
    from grantpath.files.writers import save, write_json_lines

    predictor = Predictor(**settings)
    table = read_call(file, columns=columns, sheet=sheet, encoding=encoding, taxonomy=predictor.taxonomy)
    summary = Summary(table)
    errors: list[str] = []
    checked = summary.counting(check(table, predictor, explain=explain, top_k=top_k, within=list(within)))
    seconds = 0.1 if sys.stderr.isatty() else 10  # a log gets a line now and then
    with tqdm(checked, total=table.size, unit=" rows", delay=1, mininterval=seconds, leave=False) as progress:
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
