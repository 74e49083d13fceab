"""Turns a file of any known format into numbered rows. Its content tells the format, not its name."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, BinaryIO, NamedTuple, TextIO

import orjson
from charset_normalizer import from_bytes

from grantpath.errors import InputError

ENCODINGS = ["utf_8", "gb18030", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
SEPARATORS = ",\t;|，；"
_SAMPLE_BYTES = 2**20
_PARQUET_BATCH = 512
# A cell past a proposal's limits must spoil only its own row.
csv.field_size_limit(max(csv.field_size_limit(), 2**24))


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it; 0 for the keys of JSON and Parquet
    cells: Sequence[Any]
    fault: str | None = None


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows: a sheet of a workbook, or a text cut at one separator."""

    rows: Callable[[], Iterator[Row]]
    sheet: str | None = None
    encoding: str | None = None
    schema: Any = None  # a Parquet file's column types


def grids(opened: Callable[[], BinaryIO]) -> list[Grid]:
    with opened() as stream:
        sample = stream.read(_SAMPLE_BYTES)
    if sample.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _sheets(opened)
    if sample.startswith(b"PAR1"):
        return [_parquet(opened)]
    encoding = _encoding(sample)

    def text() -> TextIO:
        return io.TextIOWrapper(opened(), encoding, newline="")

    top = list(islice(filter(None, map(str.strip, _lines(text))), 6))
    start = "\n".join(line[:200] for line in top)
    if re.match(r"<(!doctype|\?xml|html|table|meta)|%PDF", start, re.IGNORECASE):
        raise InputError("it is a web page, XML or PDF, not a table; open it and save it as .xlsx or CSV")
    records = [line[0] + line[-1] == "{}" for line in top]
    if len(top) > 1 and (records[0] or sum(records) >= len(top) / 2):
        return [_keyed(partial(_json_lines, text), encoding)]
    if re.match(r'([#/`].*\n)*(\{\s*["}]|\[\s*[\[\]{])', start):
        return [_keyed(partial(enumerate, _json_document(text), 1), encoding)]
    return [Grid(partial(_delimited, text, separator), encoding=encoding) for separator in SEPARATORS]


def _encoding(sample: bytes) -> str:
    if len(sample) == _SAMPLE_BYTES:
        # End on a whole character: no encoding here has so low a byte inside one, at an even place.
        sample = sample[: next((end for end in range(len(sample) - 2, 0, -2) if sample[end] < 0x30), None)]
    # One long look and no bar on "mess": by default, abstracts full of formulae are refused.
    match = from_bytes(
        sample, steps=1, chunk_size=2**15, threshold=1, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError("it is not a spreadsheet, nor text in UTF-8, GBK, UTF-16 or Windows-1252")
    return match.encoding


def _lines(text: Callable[[], TextIO]) -> Iterator[str]:
    with text() as stream:
        try:
            # Files that were joined end to end have a byte-order mark in the middle too.
            yield from (line.removeprefix("\ufeff") for line in stream)
        except UnicodeError:
            raise InputError(
                f"it starts in {stream.encoding} but goes on in another encoding; save it as UTF-8"
            ) from None


def _delimited(text: Callable[[], TextIO], separator: str) -> Iterator[Row]:
    lines = _lines(text)
    taken: list[str] = []
    given_back: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := given_back.popleft() if given_back else next(lines, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True):
                yield Row(number, cells)
                number += 1
                taken.clear()
            return
        except csv.Error:
            # A stray quotation mark must not swallow the rows below. Between tabs it is plain text.
            fault = None if separator == "\t" else "a quotation mark opens a cell but does not end it"
            yield Row(number, taken[0].rstrip("\r\n").split(separator), fault)
            number += 1
            given_back.extendleft(reversed(taken[1:]))
            taken.clear()


def _json_lines(text: Callable[[], TextIO]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(_lines(text), 1):
        if line.strip():
            try:
                yield number, orjson.loads(line)
            except orjson.JSONDecodeError as error:
                yield number, InputError(f"the line is not JSON at character {error.colno}: {error.msg}")


def _json_document(text: Callable[[], TextIO]) -> list[Any]:
    try:
        document = orjson.loads("".join(_lines(text)))
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"it is not JSON at line {error.lineno}, column {error.colno}: {error.msg}"
        ) from None
    if isinstance(document, list):
        return document
    # Either a wrapper, such as the body of POST /infer/batch, or a single record.
    lists = [value for value in document.values() if isinstance(value, list) and dict in map(type, value)]
    return lists[0] if len(lists) == 1 else [document]


def _keyed(records: Callable[[], Iterable[tuple[int, Any]]], encoding: str) -> Grid:
    keys = list({key: None for _, record in records() if isinstance(record, dict) for key in record})

    def rows() -> Iterator[Row]:
        yield Row(0, keys)
        for number, record in records():
            if isinstance(record, dict):
                yield Row(number, list(map(record.get, keys)), None if record else "the object is empty")
            else:
                yield Row(number, [], str(record) if isinstance(record, InputError) else "not a JSON object")

    return Grid(rows, encoding=encoding)


def _sheets(opened: Callable[[], BinaryIO]) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    try:
        with opened() as stream, CalamineWorkbook.from_filelike(stream) as book:
            shown = [
                about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible
            ]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
    except PasswordError:
        raise InputError("the workbook has a password; save a copy without one") from None
    except CalamineError:
        raise InputError(
            "it is not a sound Excel workbook, or has a stray cell far outside its table; "
            "copy the table into a new workbook"
        ) from None

    def rows(sheet: Any) -> Iterator[Row]:
        margin = [""] * sheet.start[1]  # calamine leaves out empty columns on the left, but not empty rows
        return (Row(number, margin + cells) for number, cells in enumerate(sheet.iter_rows(), 1))

    return [Grid(partial(rows, sheet), sheet.name) for sheet in sheets if sheet.start]


def _parquet(opened: Callable[[], BinaryIO]) -> Grid:
    import pyarrow
    import pyarrow.parquet

    def batches() -> Iterator[Any]:
        try:
            with opened() as stream:
                file = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
                yield file.schema_arrow
                for batch in file.iter_batches(_PARQUET_BATCH, use_threads=False):
                    yield [column.to_pylist() for column in batch.columns]
        except MemoryError:  # Arrow's is an ArrowException too, but no sign of damage
            raise
        except (pyarrow.ArrowException, OSError, ValueError):
            raise InputError("the Parquet file is damaged or cut short") from None

    def rows() -> Iterator[Row]:
        parts = batches()
        yield Row(0, next(parts).names)
        records = (cells for columns in parts for cells in zip(*columns, strict=True))
        yield from (Row(number, cells) for number, cells in enumerate(records, 1))

    return Grid(rows, schema=next(batches()))
