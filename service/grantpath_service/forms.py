"""An upload as a form: the file, with staff's decisions and the answers that they were made on."""

import gzip
import io
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import orjson
from pydantic import TypeAdapter, ValidationError

from grantpath import InputError
from grantpath.answers import Answer
from grantpath.files.checking import Checked
from grantpath.files.formats.grids import TooLarge, parsing
from grantpath.files.tables.table import Table
from grantpath.messages import say, translated
from grantpath.problems import Failure
from grantpath_service.settings import MAX_UPLOAD_BYTES, MEBIBYTE


class Form(NamedTuple):
    file: bytes
    decisions: dict[int, str] | None = None
    answers: bytes | None = None


def read_form(body: bytes, content_type: str) -> Form:
    from python_multipart import create_form_parser

    parts: list[Any] = []
    with suppress(ValueError):  # the base of its errors; a broken form has no file
        headers = {"Content-Type": content_type.encode("latin-1")}
        parser = create_form_parser(headers, parts.append, parts.append, {"MAX_MEMORY_FILE_SIZE": math.inf})
        parser.write(body)
        parser.finalize()
    named = {part.field_name: _content(part) for part in parts}
    is_unambiguous = len(named) == len(parts)
    decisions, answers = named.pop(b"decisions", None), named.pop(b"answers", None)
    if len(named) != 1 or not is_unambiguous:
        raise InputError(say("not_one_file"))
    [file] = named.values()
    if len(file) > MAX_UPLOAD_BYTES:
        raise TooLarge(say("body_too_large", limit=MAX_UPLOAD_BYTES // MEBIBYTE))
    try:
        return Form(file, TypeAdapter(dict[int, str]).validate_json(decisions or b"{}"), answers or None)
    except ValidationError:
        cause = 'it must be JSON with codes as text by row number, such as {"5": "0901"}'
        raise InputError(say("invalid_field", field="decisions", cause=cause), "decisions") from None


def replayed(table: Table, answers: bytes) -> Iterator[Checked]:
    """The rows with their earlier results, so that saving decisions needs no model and changes no answer."""
    adapter: TypeAdapter[Any] = TypeAdapter(Answer | Failure)
    with parsing("answers"), gzip.open(io.BytesIO(answers)) as lines:
        for row, line in zip(table, lines, strict=True):
            result = adapter.validate_python(orjson.loads(line), strict=True)
            if problem := result.get("error"):
                translated(problem["code"], problem["params"], "zh")  # raises unless it is one of ours
            yield Checked(row, None, result)


def _content(part: Any) -> bytes:
    content: bytes | None = part.file_object.getvalue() if hasattr(part, "file_object") else part.value
    return content or b""
