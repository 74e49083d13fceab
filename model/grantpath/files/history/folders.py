"""Finds the files of a history, which may be given as folders."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from grantpath.files.formats.detection import is_table_name
from grantpath.files.tables.sources import Source
from grantpath.messages import say, shortened


def history_files(
    sources: Iterable[Source], apart_from: Collection[Path], notes: list[str]
) -> Iterator[tuple[Source, bool]]:
    """Each file once, and whether it was found in a folder. `notes` gets what a folder holds besides."""
    seen = set[Path]()
    passed_over = {path.resolve() for path in apart_from}
    for source in sources:
        if isinstance(source, bytes):
            yield source, False
            continue
        is_folder = Path(source).is_dir()
        found = _in_folder(Path(source), passed_over, notes) if is_folder else [Path(source)]
        yield from ((path, is_folder) for path in found if path.resolve() not in seen)
        seen.update(path.resolve() for path in found)


def _in_folder(folder: Path, passed_over: set[Path], notes: list[str]) -> list[Path]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.resolve() not in passed_over
        and not any(part.startswith((".", "~")) for part in path.relative_to(folder).parts)
    ]
    if others := [path.name for path in files if not is_table_name(path.name)]:
        notes.append(say("source_skipped", name=shortened(others, 10)))
    return [path for path in files if is_table_name(path.name)]
