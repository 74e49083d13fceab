"""Replaces a file only with a whole new one, which is no more open than what it was made from."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from grantpath.access import copy_access, narrow_group, shared_mode
from grantpath.errors import InputError
from grantpath.files.tables.sources import about


@contextmanager
def replacing(
    out: str | os.PathLike[str], inputs: Sequence[Path] = (), *, is_private: bool = False
) -> Iterator[BinaryIO]:
    """A private file is its owner's alone, or else as open as the one that it replaces.

    The draft lies beside `out`: on Windows, a file keeps the rights of the folder that it was made in.
    """
    target = Path(out).resolve()
    draft = target.with_name(f".grantpath-{secrets.token_hex(6)}")
    with about(out):
        earlier = [target] if target.exists() else []
        if any(target.samefile(path) for path in inputs if earlier):
            raise InputError("this is the input file; choose another name")
        if earlier and not target.is_file():
            raise InputError("this is not a plain file; choose another name")
        try:
            mode = 0o600 if is_private else shared_mode([*inputs, *earlier])
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as stream:
                narrow_group(draft, [*inputs, *earlier], keeps_mode=mode if earlier else None)
                yield stream
            if is_private and earlier:
                copy_access(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
