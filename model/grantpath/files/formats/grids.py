"""What every format is turned into: numbered rows of cells."""

import gzip
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, Literal, NamedTuple

from grantpath.errors import InputError
from grantpath.messages import say

Opener = Callable[[], IO[bytes]]
_UNPACKING_ERRORS = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)
_PARSING_ERRORS = (SyntaxError, ValueError, LookupError, TypeError, AttributeError, AssertionError)


class TooLarge(InputError):
    """A file is past a limit that its reader set."""


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Libraries meet a damaged file with errors of many types, whose messages may quote it."""
    try:
        yield
    except (*_UNPACKING_ERRORS, *_PARSING_ERRORS, OverflowError, struct.error):
        raise InputError(say("damaged", kind=kind)) from None


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it; 0 for the keys of JSON and Parquet
    cells: Sequence[Any]
    fault: str | None = None
    # Set by a Table: the cells in the order of its columns, for this row and any that are merged with it.
    lines: Sequence[Sequence[Any]] = ()


class Merge(NamedTuple):
    """Merged cells. Rows count from 1 and columns from 0, and the last of each is inside."""

    first_row: int
    first_column: int
    last_row: int
    last_column: int


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows: a sheet of a workbook, or a text cut at one separator."""

    kind: Literal["text", "json", "parquet", "markup", "xlsx", "xls", "other workbook"]
    rows: Callable[[], Iterator[Row]]
    sheet: str | None = None  # or the name of a list in JSON
    merges: Sequence[Merge] = ()
    encoding: str | None = None  # if it was detected
    schema: Any = None  # a Parquet file's column types
    workbook: Opener | None = None
    hides: bool = False  # it may have hidden parts, and its reader cannot tell which
    member: str | None = None  # the file's name in an archive of several

    @property
    def name(self) -> str:
        """What --sheet calls it. Grids of one name are readings of one text."""
        return "/".join(filter(None, (self.member, self.sheet)))
