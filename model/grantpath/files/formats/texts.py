"""Reads text files: delimited, JSON and JSON Lines."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import orjson
from charset_normalizer import from_bytes

from grantpath.errors import InputError
from grantpath.files.formats.grids import Grid, Opener, Row
from grantpath.messages import say

# Likeliest first. Left open, charset-normalizer takes small GBK files for Korean.
ENCODINGS = ["utf_8", "gb18030", "cp950", "utf_16", "utf_16_le", "utf_16_be", "cp932", "cp1252"]
SEPARATORS = ",\t;|，；"
_JSON_ROOT = "(top level)"
_SAMPLE_BYTES = 2**20
_JSON_DEPTH = 3
_STRING_OR_NAN = re.compile(r'("(?:[^"\\]++|\\.?)*+(?:"|\Z))|NaN', re.DOTALL)
# A cell past a proposal's limits must spoil only its own row.
csv.field_size_limit(max(csv.field_size_limit(), 2**24))

Lines = Callable[[], Iterator[str]]


def grids(opened: Opener, encoding: str | None) -> list[Grid]:
    if encoding:
        return _readings(partial(_lines, opened, _checked(encoding)))
    detected = _detected(opened)
    return [replace(grid, encoding=detected) for grid in _readings(partial(_lines, opened, detected))]


def _readings(lines: Lines) -> list[Grid]:
    top = list(islice(filter(None, map(str.strip, lines())), 6))
    start = "\n".join(line[:200] for line in top)
    if re.match(r"<([!?]|(html|head|body|table|meta|style|div|workbook)\b)", start, re.IGNORECASE):
        from grantpath.files.formats.markup import markup_grids

        return markup_grids("".join(lines()))
    records = [line[0] + line[-1] == "{}" for line in top]
    if len(top) > 1 and (records[0] or sum(records) >= len(top) / 2):
        return [_keyed(partial(_json_lines, lines))]
    if re.match(r'([#/`].*\n)*(\{\s*["}]|\[\s*[\[\]{])', start):
        return _json_document("".join(lines()))
    return [Grid("text", partial(_delimited, lines, separator)) for separator in SEPARATORS]


def _checked(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(say("no_such_encoding", encoding=encoding[:30]), "encoding") from None
    return codecs.lookup(encoding).name


def _detected(opened: Opener) -> str:
    with opened() as stream:
        sample = stream.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        # End on a whole character: no encoding here has so low a byte inside one, at an even place.
        sample = sample[: next((end for end in range(len(sample) - 2, 0, -2) if sample[end] < 0x30), None)]
    detect = partial(from_bytes, sample, preemptive_behaviour=False)
    # UTF-8 is never valid by accident, yet untidy UTF-8 can score as Shift-JIS. A zero byte means UTF-16.
    matches = (b"\0" not in sample[:4] and detect(cp_isolation=["utf_8"])) or detect(cp_isolation=ENCODINGS)
    if not matches:
        raise InputError(say("unknown_encoding"), "encoding")
    # A few words can be as tidy in one encoding as in another.
    return min(matches, key=lambda match: (match.chaos, ENCODINGS.index(match.encoding))).encoding


def _lines(opened: Opener, encoding: str) -> Iterator[str]:
    with io.TextIOWrapper(opened(), encoding, newline="") as stream:
        try:
            # Files that were joined end to end have a byte-order mark in the middle too.
            yield from (line.removeprefix("\ufeff") for line in stream)
        except UnicodeError:
            raise InputError(say("wrong_encoding", encoding=encoding), "encoding") from None


def _delimited(lines: Lines, separator: str) -> Iterator[Row]:
    """A stray quotation mark must not swallow the rows below, so their lines can be given back."""
    unread = lines()
    taken: list[str] = []
    given_back: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := given_back.popleft() if given_back else next(unread, ""):
            taken.append(line)
            yield line

    number, width = 1, 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True):
                fault = None
                if len(taken) > 1 and _look_like_rows(taken, separator, width):
                    if _start_with_ids(taken, separator):
                        raise csv.Error
                    fault = say("quoted_rows", count=len(taken))
                yield Row(number, cells, fault)
                number, width = number + 1, len(cells) or width
                taken.clear()
            return
        except csv.Error:
            # Where the line has the cells that it should, its quotation marks are plain text.
            cells = taken[0].rstrip("\r\n").split(separator)
            is_plain = separator == "\t" or (len(cells) == width and taken[0].count('"') % 2 == 0)
            yield Row(number, cells, None if is_plain else say("open_quote"))
            number += 1
            given_back.extendleft(reversed(taken[1:]))
            taken.clear()


def _look_like_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether each line of a quoted cell could be a row by itself. Prose has commas, but seldom tabs."""
    if width < 2 or any(line.count(separator) != width - 1 or line[0] == separator for line in lines):
        return False
    tight = len(lines) > 2 and not any(f"{separator} " in line for line in lines)
    return separator == "\t" or tight or _start_with_ids(lines, separator)


def _start_with_ids(lines: list[str], separator: str) -> bool:
    starts = {line.partition(separator)[0] for line in lines}
    shapes = {re.sub(r"\d+", "0", start) for start in starts}
    return len(starts) == len(lines) and len(shapes) == 1 and "0" in shapes.pop()


def _parsed(text: str) -> Any:
    """Python writes an empty cell of pandas as NaN, which JSON lacks."""
    return orjson.loads(_STRING_OR_NAN.sub(lambda found: found[1] or "null", text) if "NaN" in text else text)


def _json_lines(lines: Lines) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines(), 1):
        if line.strip():
            try:
                yield number, _parsed(line)
            except orjson.JSONDecodeError as error:
                yield number, InputError(say("not_json", cause=f"{error.msg}, at character {error.pos + 1}"))


def _json_document(text: str) -> list[Grid]:
    """An object may be one record, or a wrapper of lists, as the body of POST /infer/batch is."""
    try:
        document = _parsed(text)
    except orjson.JSONDecodeError as error:
        cause = f"{error.msg}, at line {error.lineno}, column {error.colno}"
        raise InputError(say("not_json", cause=cause)) from None
    if isinstance(document, list) and set(map(type, document)) == {list}:
        return [Grid("text", partial(map, Row, range(1, len(document) + 1), document))]
    if isinstance(document, list):
        return [_keyed(partial(enumerate, document, 1))]
    lists = dict(_lists_of_objects(document, ()))
    named = [(_JSON_ROOT if lists else None, [document]), *lists.items()]
    return [replace(_keyed(partial(enumerate, records, 1)), sheet=name) for name, records in named]


def _lists_of_objects(parent: dict[str, Any], path: tuple[str, ...]) -> Iterator[tuple[str, list[Any]]]:
    for key, value in parent.items():
        if isinstance(value, list) and dict in map(type, value):
            yield ".".join((*path, key)), value
        elif isinstance(value, dict) and len(path) < _JSON_DEPTH:
            yield from _lists_of_objects(value, (*path, key))


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """The fields of an inner object get columns of their own, such as project.title."""
    if dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        is_object = value and isinstance(value, dict)
        flat |= {f"{key}.{inner}": own for inner, own in _flat(value).items()} if is_object else {key: value}
    return flat


def _keyed(records: Callable[[], Iterable[tuple[int, Any]]]) -> Grid:
    keys = list({key: None for _, record in records() if isinstance(record, dict) for key in _flat(record)})

    def rows() -> Iterator[Row]:
        yield Row(0, keys)
        for number, record in records():
            if record and isinstance(record, dict):
                yield Row(number, list(map(_flat(record).get, keys)))
            else:
                yield Row(number, [], str(record) if isinstance(record, InputError) else say("not_an_object"))

    return Grid("json", rows)
