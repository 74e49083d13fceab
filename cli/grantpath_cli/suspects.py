"""Shows the training rows whose codes look most wrong."""

from collections.abc import Sequence
from pathlib import Path

import click

from grantpath.files.labelled import Labelled
from grantpath.files.results.saving import replacing
from grantpath.files.writers import write_rows
from grantpath.taxonomy import Taxonomy
from grantpath_training.suspects import Suspect

_SHOWN = 10
_LIKELY_WRONG = 0.5
_HEADER = [
    "file",
    "row",
    "id",
    "title",
    "codes",
    "doubted_code",
    "likeliest_code",
    "likeliest_name",
    "chance_wrong",
]


def show_suspects(
    suspects: Sequence[Suspect], labelled: Labelled, taxonomy: Taxonomy, out: Path | None
) -> None:
    """A terminal's output may be logged, so only the file has titles."""
    rows = []
    for number, chance, doubted, likeliest in suspects if out else suspects[:_SHOWN]:
        proposal, codes = labelled.proposals[number], [taxonomy.codes[end] for end in labelled.ends[number]]
        suggested = taxonomy.nodes[likeliest]
        place = [*labelled.origins[number], proposal.id, proposal.title]
        rows.append(
            [
                *place,
                "; ".join(codes),
                taxonomy.codes[doubted],
                suggested.code,
                suggested.name,
                round(chance, 4),
            ]
        )
    likely = sum(suspect.chance_wrong >= _LIKELY_WRONG for suspect in suspects)
    if likely:
        click.echo(
            f"Of {len(suspects):,} rows scored out of fold, {likely:,} look wrongly coded. The likeliest:"
        )
    for source, row, _, _, _, given, code, name, _ in rows[: min(likely, _SHOWN)]:
        click.echo(f"  {source}, row {row}: {given}, but it reads as {code} {name}")
    if out:
        with replacing(out, labelled.files) as stream:
            write_rows(stream, [_HEADER, *rows])
        click.echo(f"Wrote them all, ranked, to {out}.")
    elif likely > _SHOWN:
        click.echo("--suspects FILE.csv lists them all.")
