"""`grantpath index`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from grantpath_cli import options
from grantpath_cli.history import SOURCE, HistoryOptions, history_options


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=SOURCE)
@options.model
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The folder for the archive.")
@options.device
@history_options
def index(model: str, out: Path, device: str, **history: Any) -> None:
    """Build an archive of past proposals, in which `serve` and `infer` find precedents.

    Each FILE may be a folder, and the proposals' codes are optional. The archive shows their ids, titles and
    codes, so only you can read it. It works with this model alone.
    """
    from grantpath import Predictor
    from grantpath.archive import FILE, ArchiveBuilder

    predictor = Predictor(model, device=device)
    builder = ArchiveBuilder(predictor, out)
    HistoryOptions(**history).read(predictor.taxonomy, apart_from=[out / FILE], into_archive=builder.put)
    size = builder.save(partial(options.progress, unit="batches"))
    click.echo(
        f"Wrote an archive of {size:,} proposals for {predictor.bundle_id}. Use it with --archive {out}"
    )
