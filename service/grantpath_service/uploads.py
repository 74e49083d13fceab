"""Reads and writes one uploaded file in a process of its own, which asks the service for the answers.

A few compressed kilobytes can unpack to gigabytes, and a native parser that runs out of memory ends its
process. Here that costs one request, and the parsing never holds up the service's event loop.
"""

import io
import os
import pickle
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from grantpath import InputError, Proposal
from grantpath.answers import Answer
from grantpath.desks import Desks
from grantpath.files.calls.opening import choose_call, read_sheets
from grantpath.files.checking import BATCH_ROWS, Checked, check
from grantpath.files.formats.grids import TooLarge
from grantpath.files.tables.sources import Options, about
from grantpath.files.writers import WRITERS
from grantpath.messages import say
from grantpath.problems import Failure
from grantpath.taxonomy import Taxonomy
from grantpath_service import reports
from grantpath_service.forms import Form, read_form, replayed
from grantpath_service.logs import stack_trace
from grantpath_service.settings import MEBIBYTE

MAX_ROWS = 20_000
MAX_UNPACKED_BYTES = 256 * MEBIBYTE
MAX_MEMORY_BYTES = 512 * MEBIBYTE  # the pod's limit in deploy/kubernetes allows for two uploads


@dataclass
class RemoteModel:
    """The service's model, as an upload's process has it."""

    model_id: str
    taxonomy: Taxonomy
    is_calibrated: bool
    desks: Desks | None
    archive_file: Path | None
    service: "_Service" = field(init=False)

    def predict_many(self, items: Sequence[Proposal]) -> list[Answer | Failure]:
        self.service.send(items)
        results: list[Answer | Failure] = self.service.receive()
        return results


@dataclass(frozen=True)
class Upload:
    body: bytes
    form_type: str | None  # its Content-Type, if it is a form
    model: RemoteModel
    format: str
    options: Options
    asked: dict[str, Any]  # for `check`


class Event(NamedTuple):
    """News for a caller that follows the work."""

    content: dict[str, Any]


@dataclass
class Tally:
    """What the service has not counted, since its model did not see it."""

    failures: list[Failure] = field(default_factory=list)
    duplicates: int = 0
    only_duplicates: int = 0  # those with no other reason for review

    def add(self, result: Answer | Failure) -> None:
        if "paths" not in result:
            self.failures.append(result)
        elif "error" not in result:
            self.duplicates += "duplicate" in result["review_reasons"]
            self.only_duplicates += result["review_reasons"] == ["duplicate"]


class Finished(NamedTuple):
    content: bytes
    tally: Tally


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
    form = read_form(upload.body, upload.form_type) if upload.form_type else Form(upload.body)
    model, tally = upload.model, Tally()
    model.service = service
    with about(form.file):
        tables = read_sheets(form.file, upload.options, model.taxonomy)
        service.send(Event(reports.reading(tables, upload.options, model.taxonomy)))
        table = choose_call(tables, upload.options, model.taxonomy)

    def followed(checked: Iterable[Checked]) -> Iterator[Checked]:
        service.send(Event({"done": 0, "rows": table.size}))
        for done, item in enumerate(checked, 1):
            if form.answers is None:
                tally.add(item.result)
            yield item
            if done % BATCH_ROWS == 0 or done == table.size:
                service.send(Event({"done": done, "rows": table.size}))

    fresh = check(table, model, decisions=form.decisions, **upload.asked)
    checked = followed(fresh if form.answers is None else replayed(table, form.answers))
    if upload.format in ("report", "events"):
        return Finished(reports.report(table, checked, model.model_id), tally)
    WRITERS[f".{upload.format}"](out := io.BytesIO(), table, checked)
    return Finished(out.getvalue(), tally)
