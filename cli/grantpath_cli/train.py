"""`grantpath train`."""

import signal
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from grantpath.errors import GrantpathError
from grantpath_cli import options

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=_FILE)
@click.option("--taxonomy", "taxonomy_file", type=_FILE, required=True, help="The codes, names and parents.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The folder for the bundle.")
@click.option("--dev", type=_FILE, help="Proposals to calibrate on.  [default: a tenth of FILE]")
@click.option("--recipe", type=click.Choice(["fast", "tipin", "pretrained"]), help="[default: fast]")
@click.option("--encoder", help="For `pretrained`: a Hugging Face name or a folder.")
@click.option("--epochs", type=int, help="[default: the recipe's]")
@click.option("--seed", type=int, help="The same seed gives the same model.  [default: 13]")
@click.option("--flag-level", type=int, help="The disciplines' level.  [default: the first that branches]")
@click.option("--code-map", type=_FILE, help="Old codes and the new ones that their examples go to.")
@click.option("--config", type=_FILE, help="A TOML file of further settings.")
@options.columns
def train(
    file: Path,
    taxonomy_file: Path,
    out: Path,
    dev: Path | None,
    code_map: Path | None,
    config: Path | None,
    columns: dict[str, str],
    **flags: Any,
) -> None:
    """Train a model on proposals whose true codes are known.

    An interrupted run goes on from its checkpoint when the same command is given again.
    """
    if not all(map(find_spec, ("torch", "accelerate", "onnxscript", "scipy"))):
        raise GrantpathError('training needs the extra `train`: in the checkout, run pip install ".[train]"')
    from grantpath.bundle import CARD, check_destination
    from grantpath.files.labelled import read_code_map, read_labelled
    from grantpath.files.taxonomies import read_taxonomy
    from grantpath_training.settings import settings_from

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwind, and tidy up
    settings = settings_from(config, **flags)
    check_destination(out)
    taxonomy = read_taxonomy(taxonomy_file)
    moves = read_code_map(code_map) if code_map else None
    parts = [read_labelled(path, taxonomy, columns=columns, code_map=moves) for path in (file, dev) if path]
    for note in (note for part in parts for note in part.notes):
        click.echo(note, err=True)

    # Only now, so that a faulty file is refused without the wait for torch.
    from grantpath_training import pipeline
    from grantpath_training.evaluation.summary import summary

    if bundle := pipeline.train(taxonomy, parts[0], parts[1] if dev else None, settings, out):
        card = bundle.json(CARD)
        click.echo(f"Scores on dev:\n{summary(card['dev_scores'], None)}\n\n{card['flag']}")
        click.echo(f"Wrote {bundle.model_id}. Serve it with: grantpath serve --model {out}")
