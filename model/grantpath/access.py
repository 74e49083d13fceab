"""Who may read what is written: it is no more open than what it was made from, or than what it replaces."""

import os
import shutil
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


def shared_mode(paths: Sequence[Path]) -> int:
    """The rights on a file that all of these give."""
    mode = 0o666
    for path in paths:
        mode &= path.stat().st_mode | 0o600
    return mode


def narrow_group(made: Path, paths: Sequence[Path], keeps_mode: int | None = None) -> None:
    """A group's rights mean other people once the file is in another group."""
    status = made.stat()
    mode = keeps_mode or stat.S_IMODE(status.st_mode)
    if any(path.stat().st_gid != status.st_gid for path in paths):
        mode &= 0o707 | (mode & 0o7) << 3
    if mode != stat.S_IMODE(status.st_mode):  # some network drives refuse any change
        made.chmod(mode)


def make_folder(folder: Path, made_from: Sequence[Path]) -> None:
    """Only those can enter it who can read all of these files, and enter their folders."""
    mode = shared_mode(made_from)
    for path in made_from:
        mode &= (path.resolve().parent.stat().st_mode & 0o011) * 0b110 | 0o600
    folder.mkdir(mode | (mode & 0o444) >> 2, parents=True)
    narrow_group(folder, made_from)


def copy_access(old: Path, new: Path) -> None:
    status = old.stat()
    shutil.copystat(old, new)  # with any access control list
    os.utime(new)
    if sys.platform != "win32":
        with suppress(PermissionError):  # only root may give a file away
            os.chown(new, status.st_uid, -1)
        with suppress(PermissionError):
            os.chown(new, -1, status.st_gid)
    narrow_group(new, [old])
