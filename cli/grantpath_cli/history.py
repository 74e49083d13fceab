"""Past proposals, as `train`, `evaluate` and `index` take them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from grantpath_cli import options

if TYPE_CHECKING:
    from grantpath.files.labelled import Labelled
    from grantpath.proposals import Proposal
    from grantpath.taxonomy import Taxonomy

_Command = TypeVar("_Command", bound=Callable[..., Any])
SOURCE = click.Path(exists=True, path_type=Path)
_OPTIONS = [
    options.columns,
    click.option("--sheet", help="The one sheet to read of each workbook.  [default: all with proposals]"),
    options.encoding,
    click.option(
        "--code-map",
        "code_maps",
        multiple=True,
        metavar="MAP[@SCOPE]",
        help="Old codes with their new ones. SCOPE is years (2016-2020, -2020), a file, folder or sheet, "
        "or all. Repeatable.",
    ),
    click.option(
        "--skip-bad-rows",
        metavar="OUT.csv",
        type=click.Path(dir_okay=False, path_type=Path),
        callback=options.output(".csv"),
        help="Go on without the rows that cannot be used, and write them here.",
    ),
]


def history_options(command: _Command) -> _Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class HistoryOptions:
    files: Sequence[Path]
    columns: Mapping[str, str]
    sheet: str | None
    encoding: str | None
    code_maps: Sequence[str]
    skip_bad_rows: Path | None

    @classmethod
    def taken_from(cls, arguments: dict[str, Any]) -> "HistoryOptions":
        return cls(**{name: arguments.pop(name) for name in cls.__dataclass_fields__})

    def read(
        self,
        taxonomy: "Taxonomy",
        dev: Sequence[Path] = (),
        apart_from: Sequence[Path] = (),
        into_archive: Callable[[int, "Proposal"], None] | None = None,
    ) -> list["Labelled"]:
        """The proposals, and then any dev set. Prints the notes on them."""
        from grantpath.files.history.bad_rows import save_bad_rows
        from grantpath.files.history.code_maps import CodeMap
        from grantpath.files.labelled import History, Labelled
        from grantpath.files.tables.headers import CODE_MAP
        from grantpath.files.tables.sources import Options
        from grantpath.messages import say

        of_maps = {header: field for header, field in self.columns.items() if field in CODE_MAP.headers}
        columns = {header: field for header, field in self.columns.items() if header not in of_maps}
        code_maps = [CodeMap.from_option(option, of_maps) for option in self.code_maps]
        history = History(
            taxonomy, Options(columns, self.sheet, self.encoding), code_maps, into_archive=into_archive
        )
        others = [*apart_from, *(Path(code_map.name) for code_map in code_maps)]
        written = [self.skip_bad_rows] if self.skip_bad_rows else []
        sets = [history.read(self.files, [*others, *written, *dev]) if self.files else Labelled([], [], [])]
        sets += [history.read(dev, [*others, *written])] if dev else []
        history.check(skip_bad_rows=bool(written))
        for out in written:
            save_bad_rows(out, history.bad_rows, [*others, *(path for own in sets for path in own.files)])
            sets[0].notes.append(say("bad_rows_skipped", count=len(history.bad_rows), name=str(out)))
        for note in (note for labelled in sets for note in labelled.notes):
            click.echo(note, err=True)
        return sets
