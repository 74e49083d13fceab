"""Options that several commands share, each declared once, and their progress bar."""

from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

_Item = TypeVar("_Item")


class _Share(click.ParamType[float]):
    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        typed = str(value).strip()
        try:
            share = float(typed[:-1]) / 100 if typed.endswith(("%", "％")) else float(typed)
        except ValueError:
            share = -1
        if not 0 <= share <= 1:
            self.fail(f"{typed} is not a share from 0 to 1; write it as 0.08 or 8%", param, ctx)
        return round(share, 12)


_SHARE = _Share()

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
    help="Flag about this share (0.08 or 8%) of proposals as interdisciplinary, as measured on dev.",
)
flag_recall = click.option(
    "--flag-recall",
    envvar="GRANTPATH_FLAG_RECALL",
    type=_SHARE,
    help="Flag about this share of the truly interdisciplinary proposals, as measured on dev.",
)
desks = click.option(
    "--desks",
    envvar="GRANTPATH_DESKS",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A table of codes, each standing for its subtree, and the programme, panel or officer that has it.",
)
archive = click.option(
    "--archive",
    envvar="GRANTPATH_ARCHIVE",
    type=click.Path(file_okay=False, path_type=Path),
    help="An archive of past proposals from `grantpath index`, in which to find precedents.",
)


def column_map(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    from grantpath.files.tables import headers

    return headers.column_map(pairs)


columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="HEADER=FIELD",
    callback=column_map,
    help="Read a column as a field, such as 课题简述=abstract; HEADER= leaves it unread, and #3 stands "
    "for the third column's header. Repeatable.",
)
encoding = click.option("--encoding", help="Of a text file, such as gbk or big5.  [default: detected]")


def output(*suffixes: str) -> Callable[[click.Context, click.Parameter, Path | None], Path | None]:
    """Checks a file's name before the slow part. The suffix also keeps a slip from overwriting another."""

    def checked(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in suffixes:
            raise click.BadParameter(f"the name must end in {suffixes[0]}")
        if path and not path.parent.is_dir():
            raise click.BadParameter(f"there is no folder {path.parent}")
        return path

    return checked


def progress(items: Iterable[_Item], unit: str, total: int | None = None) -> Generator[_Item]:
    """Quick work shows none, and it is gone once the work is done."""
    from grantpath.progress import progress_bar

    with progress_bar(items, total=total, unit=f" {unit}", delay=1, leave=False) as bar:
        yield from bar
