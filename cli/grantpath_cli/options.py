"""Options that several commands share, each declared once."""

import click

_SHARE = click.FloatRange(0, 1)

model = click.option(
    "--model", envvar="GRANTPATH_MODEL", default="csl", help="A bundle's folder, or a starter: csl or nsf."
)
device = click.option(
    "--device",
    envvar="GRANTPATH_DEVICE",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    help="auto takes CUDA if it works; cuda refuses to run without it.",
)
flag_rate = click.option(
    "--flag-rate",
    envvar="GRANTPATH_FLAG_RATE",
    type=_SHARE,
    help="Flag about this share of proposals as interdisciplinary, as measured on dev.",
)
flag_recall = click.option(
    "--flag-recall",
    envvar="GRANTPATH_FLAG_RECALL",
    type=_SHARE,
    help="Flag about this share of the truly interdisciplinary proposals, as measured on dev.",
)


def _column_map(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    from grantpath.files.headers import column_map

    return column_map(pairs)


columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="HEADER=FIELD",
    callback=_column_map,
    help="Read a column as a field, such as 课题简述=abstract; HEADER= leaves it unread. Repeatable.",
)
