"""Replaces a file only with a whole new one, which is no more open than what it was made from."""

import os
import secrets
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from grantpath.errors import InputError
from grantpath.files.tables.sources import about


@contextmanager
def replacing(out: str | os.PathLike[str], inputs: Sequence[Path] = ()) -> Iterator[BinaryIO]:
    """The draft lies beside `out`: on Windows, a file keeps the rights of the folder that it was made in."""
    target = Path(out).resolve()
    draft = target.with_name(f".grantpath-{secrets.token_hex(6)}")
    with about(out):
        earlier = [target] if target.exists() else []
        if any(target.samefile(path) for path in inputs if earlier):
            raise InputError("this is the input file; choose another name")
        if earlier and not target.is_file():
            raise InputError("this is not a plain file; choose another name")
        try:
            mode = _shared_mode([*inputs, *earlier])
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as stream:
                _narrow_group(draft, [*inputs, *earlier], keeps_mode=mode if earlier else None)
                yield stream
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _shared_mode(paths: Sequence[Path]) -> int:
    mode = 0o666
    for path in paths:
        mode &= path.stat().st_mode | 0o600
    return mode


def _narrow_group(draft: Path, paths: Sequence[Path], keeps_mode: int | None) -> None:
    """A group's rights mean other people once the file is in another group."""
    made = draft.stat()
    mode = keeps_mode or stat.S_IMODE(made.st_mode)
    if any(path.stat().st_gid != made.st_gid for path in paths):
        mode &= 0o607 | (mode & 0o7) << 3
    if mode != stat.S_IMODE(made.st_mode):  # some network drives refuse any change
        draft.chmod(mode)
