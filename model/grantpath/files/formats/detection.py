"""Tells a file's format from its content, not its name, and opens archives."""

import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from grantpath.errors import InputError
from grantpath.files.formats import texts
from grantpath.files.formats.grids import Grid, Opener, Row, TooLarge, parsing
from grantpath.messages import say, shortened

_ZIP, _GZIP, _OFFICE_97 = b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
_OTHER_FILES = {
    rb"%PDF-": ("not_a_table", "PDF"),
    rb"\{\\rtf": ("not_a_table", "RTF"),
    rb"\x89PNG": ("not_a_table", "PNG"),
    rb"\xff\xd8\xff": ("not_a_table", "JPEG"),
    rb"GIF8[79]a": ("not_a_table", "GIF"),
    rb"SQLite format": ("not_a_table", "SQLite"),
    rb"MIME-Version:": ("not_a_table", "MHTML"),
    rb"ARROW1": ("not_a_table", "Arrow"),
    rb"Rar!\x1a": ("packed", "RAR"),
    rb"7z\xbc\xaf": ("packed", "7-Zip"),
    rb"\xfd7zXZ": ("packed", "XZ"),
    rb"BZh\d1AY": ("packed", "bzip2"),
    rb"\x28\xb5\x2f\xfd": ("packed", "Zstandard"),
    rb"(?s).{257}ustar": ("packed", "tar"),
    rb"PK\x03\x04": ("packed", "nested ZIP"),
    rb"\x1f\x8b": ("packed", "nested gzip"),
}
_OTHER_PACKAGES = {"word/document.xml": "Word", "ppt/presentation.xml": "PowerPoint"}
_TABLE_NAME = re.compile(
    r"[^.~].*\.(xls[xmb]?|ods|[ct]sv|txt|json|jsonl|ndjson|parquet|html?|xml|zip|gz)", re.I
)
_PARQUET_BATCH = 512


def grids(opened: Opener, encoding: str | None = None, max_bytes: int | None = None) -> list[Grid]:
    """`max_bytes` bounds what the file may unpack to."""
    if _start(opened).startswith(_GZIP):
        return _plain(_gunzipped(opened, max_bytes), encoding, max_bytes)
    names = _zip_names(opened, max_bytes)
    if not names or _is_package(names):
        return _plain(opened, encoding, max_bytes)
    members = [name for name in names if is_table_name(name.rpartition("/")[2])]
    if not members:
        raise InputError(say("zip_without_table", names=shortened(map(_readable, names), 5)))
    return [
        replace(grid, member=_readable(name)) if len(members) > 1 else grid
        for name in members
        for grid in _plain(_unzipped(opened, name), encoding, max_bytes)
    ]


def is_table_name(name: str) -> bool:
    """For picking among the files of a folder. Excel's lock files and macOS's twins are left out."""
    return bool(_TABLE_NAME.fullmatch(name))


def _start(opened: Opener) -> bytes:
    with opened() as stream:
        return stream.read(512)


def _plain(opened: Opener, encoding: str | None, max_bytes: int | None) -> list[Grid]:
    start, names = _start(opened), _zip_names(opened, max_bytes)
    if other := next((kind for name, kind in _OTHER_PACKAGES.items() if name in names), None):
        raise InputError(say("not_a_table", kind=other))
    if start.startswith(_OFFICE_97) or _is_package(names):
        from grantpath.files.formats.sheets import sheets

        with parsing("Excel"):
            return sheets(opened, names)
    if start.startswith(b"PAR1"):
        return [_parquet(opened)]
    for signature, (code, kind) in _OTHER_FILES.items():
        if re.match(signature, start):
            raise InputError(say(code, kind=kind))
    return texts.grids(opened, encoding)


def _is_package(names: list[str]) -> bool:
    return "[Content_Types].xml" in names or "mimetype" in names


def _zip_names(opened: Opener, max_bytes: int | None) -> list[str]:
    if not _start(opened).startswith(_ZIP):
        return []
    with parsing("Excel or ZIP"), opened() as stream, zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
    if any(part.flag_bits & 1 for part in parts):
        raise InputError(say("password"))
    _check_size(sum(part.file_size for part in parts), max_bytes)
    return [part.filename for part in parts]


def _check_size(size: int, max_bytes: int | None) -> None:
    if max_bytes and size > max_bytes:
        raise TooLarge(say("unpacks_too_large", limit=max_bytes // 2**20))


def _readable(name: str) -> str:
    """Chinese Windows writes the names in a ZIP in GBK, which Python reads as code page 437."""
    try:
        return name.encode("cp437").decode("gbk")
    except UnicodeError:
        return name


def _unzipped(opened: Opener, name: str) -> Opener:
    with parsing("ZIP"), opened() as stream, zipfile.ZipFile(stream) as archive:
        return partial(io.BytesIO, archive.read(name))


def _gunzipped(opened: Opener, max_bytes: int | None) -> Opener:
    with parsing("gzip"), opened() as stream, gzip.open(stream) as unpacked:
        content = unpacked.read(max_bytes + 1 if max_bytes else -1)
    _check_size(len(content), max_bytes)
    return partial(io.BytesIO, content)


def _parquet(opened: Opener) -> Grid:
    import pyarrow
    import pyarrow.parquet

    def values(column: Any) -> Any:
        try:
            return column.to_pylist()
        except (ValueError, OverflowError):  # times that Python cannot hold, such as pandas's nanoseconds
            return list(column)

    def batches() -> Iterator[Any]:
        try:
            with opened() as stream:
                file = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
                yield file.schema_arrow
                for batch in file.iter_batches(_PARQUET_BATCH, use_threads=False):
                    yield list(map(values, batch.columns))
        except MemoryError:  # Arrow's is an ArrowException too, but no sign of damage
            raise
        except (pyarrow.ArrowException, OSError, ValueError):
            raise InputError(say("damaged", kind="Parquet")) from None

    def rows() -> Iterator[Row]:
        parts = batches()
        yield Row(0, next(parts).names)
        records = (cells for columns in parts for cells in zip(*columns, strict=True))
        yield from (Row(number, cells) for number, cells in enumerate(records, 1))

    return Grid("parquet", rows, schema=next(batches()))
