"""`grantpath train`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from grantpath.errors import GrantpathError
from grantpath_cli import options
from grantpath_cli.history import SOURCE, HistoryOptions, history_options

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=SOURCE)
@click.option("--taxonomy", "taxonomy_file", type=_FILE, required=True, help="The codes, names and parents.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The folder for the bundle.")
@click.option("--dev", type=SOURCE, multiple=True, help="Proposals to calibrate on.  [default: a tenth]")
@click.option("--recipe", metavar="NAME", help="fast, hybrid, tipin or pretrained.  [default: fast]")
@click.option("--encoder", help="For `pretrained` and `hybrid`: a Hugging Face name or a folder.")
@click.option(
    "--tune", is_flag=True, default=None, help="For `hybrid`: also fine-tune the encoder. It wants a GPU."
)
@click.option("--epochs", type=int, help="[default: the recipe's]")
@click.option("--seed", type=int, help="The same seed gives the same model.  [default: 13]")
@click.option("--flag-level", type=int, help="The disciplines' level.  [default: the first that branches]")
@click.option("--config", type=_FILE, help="A TOML file of further settings.")
@click.option(
    "--suspects",
    metavar="OUT.csv",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=options.output(".csv"),
    help="Write the training rows here, those whose codes look most wrong first.",
)
@options.device
@history_options
@click.option(
    "--taxonomy-column",
    "taxonomy_columns",
    multiple=True,
    metavar="HEADER=FIELD",
    callback=options.column_map,
    help="Read a column of the taxonomy as code, name, parent, keywords, level1_code, level1_name and so on.",
)
@click.option("--taxonomy-sheet", help="The taxonomy's sheet, if several hold codes.")
@click.option("--taxonomy-encoding", help="The taxonomy's encoding.  [default: detected]")
def train(
    taxonomy_file: Path,
    out: Path,
    dev: tuple[Path, ...],
    config: Path | None,
    suspects: Path | None,
    device: str,
    taxonomy_columns: dict[str, str],
    taxonomy_sheet: str | None,
    taxonomy_encoding: str | None,
    **flags: Any,
) -> None:
    """Train a model on proposals whose true codes are known. Each FILE may be a folder.

    Without any FILE, `--recipe hybrid` makes a model from the code list alone.
    An interrupted run goes on from its checkpoint when the same command is given again.
    """
    if not all(map(find_spec, ("torch", "accelerate", "onnxscript", "scipy"))):
        raise GrantpathError('training needs the extra `train`: in the checkout, run pip install ".[train]"')
    from grantpath.bundle import CARD, check_destination
    from grantpath.files.taxonomies import read_taxonomy, shape
    from grantpath_training.settings import settings_from

    # No file of proposals has these fields, so --column means the taxonomy too.
    shared = {
        header: field for header, field in flags["columns"].items() if field in ("code", "name", "parent")
    }
    flags["columns"] = {header: field for header, field in flags["columns"].items() if header not in shared}
    history = HistoryOptions.taken_from(flags)
    check_destination(out)
    notes: list[str] = []
    taxonomy = read_taxonomy(
        taxonomy_file,
        columns=shared | taxonomy_columns,
        sheet=taxonomy_sheet,
        encoding=taxonomy_encoding,
        notes=notes,
    )
    click.echo("\n  ".join([shape(taxonomy), *notes]), err=True)
    parts = history.read(taxonomy, dev, apart_from=[taxonomy_file, *([suspects] if suspects else [])])

    settings = settings_from(config, **flags)  # only now, so that a faulty file is refused without torch
    from grantpath_cli.suspects import show_suspects
    from grantpath_training import pipeline
    from grantpath_training.card import report

    if trained := pipeline.train(taxonomy, parts[0], parts[1] if dev else None, settings, out, device):
        click.echo(report(trained.bundle.json(CARD)))
        show_suspects(trained.suspects, parts[0], taxonomy, suspects)
        click.echo(f"Wrote {trained.bundle.model_id}. Serve it with: grantpath serve --model {out}")
