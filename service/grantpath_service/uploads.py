"""Reads and writes one uploaded file in a process of its own, which asks the service for the answers.

A few compressed kilobytes can unpack to gigabytes, and a native parser that runs out of memory ends its
process. Here that costs one request, and the parsing never holds up the service's event loop.
"""

import io
import math
import os
import pickle
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from grantpath import InputError, Proposal
from grantpath.answers import Answer
from grantpath.files.calls.opening import choose_call, read_sheets
from grantpath.files.checking import BATCH_ROWS, Checked, check
from grantpath.files.formats.grids import TooLarge
from grantpath.files.tables.sources import Options, about
from grantpath.files.writers import WRITERS
from grantpath.messages import say
from grantpath.problems import Failure
from grantpath.taxonomy import Taxonomy
from grantpath_service import reports
from grantpath_service.logs import stack_trace
from grantpath_service.settings import MEBIBYTE

MAX_ROWS = 20_000
MAX_UNPACKED_BYTES = 256 * MEBIBYTE
MAX_MEMORY_BYTES = 512 * MEBIBYTE  # two uploads and the service must fit in 2 GiB


@dataclass(frozen=True)
class Upload:
    body: bytes
    content_type: str
    taxonomy: Taxonomy
    model_id: str
    format: str
    options: Options
    defaults: dict[str, Any]


class Event(NamedTuple):
    """News for a caller that follows the work."""

    content: dict[str, Any]


class Finished(NamedTuple):
    content: bytes
    failures: list[Failure]


def out_of_memory() -> TooLarge:
    return TooLarge(say("out_of_memory", limit=MAX_MEMORY_BYTES // MEBIBYTE))


class _Service:
    """The service, at the other end of this process's standard input and output."""

    def __init__(self) -> None:
        self._out = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # so that no library prints into the channel

    def send(self, message: object) -> None:
        pickle.dump(message, self._out)
        self._out.flush()

    def receive(self) -> Any:
        return pickle.load(sys.stdin.buffer)


@dataclass
class _RemoteModel:
    taxonomy: Taxonomy
    service: _Service

    def predict_many(self, items: Sequence[Proposal]) -> list[Answer | Failure]:
        self.service.send(items)
        results: list[Answer | Failure] = self.service.receive()
        return results


def work() -> None:
    """Receives an Upload, sends events and lists of proposals to be answered, and ends with how it went."""
    _confine()
    service = _Service()
    try:
        service.send(_finish(service.receive(), service))
    except MemoryError:
        service.send(out_of_memory())
    except InputError as error:
        service.send(error)
    except Exception as error:
        service.send(stack_trace(error))


def _confine() -> None:
    # A service manager signals every process of the service, which finishes its uploads before it stops.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # the others reserve a gigabyte at once
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # the operator's own limit is lower still
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def _finish(upload: Upload, service: _Service) -> Finished:
    content, taxonomy = _file(upload), upload.taxonomy
    with about(content):
        tables = read_sheets(content, upload.options, taxonomy)
        service.send(Event(reports.reading(tables, upload.options, taxonomy)))
        table = choose_call(tables, upload.options, taxonomy)
    failures: list[Failure] = []

    def followed(checked: Iterable[Checked]) -> Iterator[Checked]:
        service.send(Event({"done": 0, "rows": table.size}))
        for done, item in enumerate(checked, 1):
            if "paths" not in item.result:
                failures.append(item.result)
            yield item
            if done % BATCH_ROWS == 0 or done == table.size:
                service.send(Event({"done": done, "rows": table.size}))

    checked = followed(check(table, _RemoteModel(taxonomy, service), **upload.defaults))
    if upload.format in ("report", "events"):
        return Finished(reports.report(table, checked, upload.model_id), failures)
    WRITERS[f".{upload.format}"](out := io.BytesIO(), table, checked)
    return Finished(out.getvalue(), failures)


def _file(upload: Upload) -> bytes:
    if not upload.content_type.lower().startswith("multipart/"):
        return upload.body
    from python_multipart import create_form_parser

    parts: list[Any] = []
    with suppress(ValueError):  # the base of its errors; a broken form has no file
        headers = {"Content-Type": upload.content_type.encode("latin-1")}
        parser = create_form_parser(headers, parts.append, parts.append, {"MAX_MEMORY_FILE_SIZE": math.inf})
        parser.write(upload.body)
        parser.finalize()
    if len(parts) != 1:
        raise InputError(say("not_one_file"))
    content: bytes = parts[0].file_object.getvalue() if hasattr(parts[0], "file_object") else parts[0].value
    return content or b""
