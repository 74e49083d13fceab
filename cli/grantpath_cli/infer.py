"""`grantpath infer`: a file of proposals in, the same rows with their answers out."""

import signal
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from grantpath_cli import options

if TYPE_CHECKING:
    from grantpath.files.checking import Checked

_ERRORS_SHOWN = 5
_SUMMARY = {
    "interdisciplinary": "interdisciplinary",
    "needs_review": "for review",
    "disagrees": "with a declared code that disagrees",
    "unknown_code": "with an unknown declared code",
    "error": "with an error",
}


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
def infer(
    file: Path,
    out: Path | None,
    explain: bool,
    top_k: int,
    within: tuple[str, ...],
    columns: dict[str, str],
    sheet: str | None,
    **settings: Any,
) -> None:
    """Route each proposal in FILE, and check its declared codes.

    FILE is Excel, CSV, TSV, JSON, JSON Lines or Parquet. A bad row gets its error and never stops
    the run. The exit status is 1 if there were bad rows, and 2 if nothing could be done.
    """
    from tqdm import tqdm

    from grantpath import Predictor
    from grantpath.files.checking import check, read_call
    from grantpath.files.writers import save, write_json_lines

    # Unwind when terminated, so that no half-written copy of the proposals stays on the disk.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    table = read_call(file, columns=columns, sheet=sheet)
    click.echo(table.reading, err=True)
    predictor = Predictor(**settings)
    checked = check(table, predictor, explain=explain, top_k=top_k, within=list(within))
    counts: Counter[str] = Counter()
    seconds = 0.1 if sys.stderr.isatty() else 10  # a log gets a line now and then
    with tqdm(checked, total=table.size, unit=" rows", delay=1, mininterval=seconds, leave=False) as progress:
        if out:
            save(out, table, _counted(progress, counts))
        else:
            write_json_lines(sys.stdout.buffer, table, _counted(progress, counts))
            sys.stdout.flush()
    found = ", ".join(f"{counts[mark]:,} {words}" for mark, words in _SUMMARY.items())
    lines = [*table.notes, f"Checked {table.size:,} rows with {predictor.model_id}: {found}."]
    click.echo("\n".join(lines + ([f"Wrote {out}."] if out else [])), err=True)
    sys.exit(1 if counts["error"] else 0)


def _counted(checked: Iterable["Checked"], counts: Counter[str]) -> Iterator["Checked"]:
    from tqdm import tqdm

    from grantpath.files.checking import marks

    for item in checked:
        counts.update(marks(item.result))
        if "paths" not in item.result and counts["error"] <= _ERRORS_SHOWN:
            tqdm.write(item.result["error"]["detail"], file=sys.stderr)
        yield item
