"""Reads and writes one uploaded file in a process of its own, which asks the service for the answers.

A few compressed kilobytes can unpack to gigabytes, and a native parser that runs out of memory ends its
process. Here that costs one request, and the parsing never holds up the service's event loop.
"""

import base64
import email.parser
import email.policy
import io
import os
import sys
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import orjson

from grantpath import InputError, Proposal
from grantpath.answers import Answer
from grantpath.files.checking import DOUBTS, Checked, check, marks, read_call
from grantpath.files.tables import Table, TooLarge
from grantpath.files.workbooks import write_workbook
from grantpath.files.writers import WRITERS
from grantpath.problems import Failure
from grantpath.taxonomy import Taxonomy
from grantpath_service.logs import stack_trace
from grantpath_service.settings import MEBIBYTE

MAX_ROWS = 20_000
MAX_UNPACKED_BYTES = 256 * MEBIBYTE
MAX_MEMORY_BYTES = 1024 * MEBIBYTE
OUT_OF_MEMORY = f"the file needs more than {MAX_MEMORY_BYTES // MEBIBYTE} MiB of memory to read"


@dataclass(frozen=True)
class Upload:
    body: bytes
    content_type: str
    taxonomy: Taxonomy
    format: str
    columns: dict[str, str]
    sheet: str | None
    defaults: dict[str, Any]


class Finished(NamedTuple):
    content: bytes
    failures: list[Failure]


@dataclass
class _RemoteModel:
    taxonomy: Taxonomy
    service: Connection

    def predict_many(self, items: Sequence[Proposal]) -> list[Answer | Failure]:
        self.service.send(items)
        results: list[Answer | Failure] = self.service.recv()
        return results


def work(service: Connection) -> None:
    """Receives an Upload, sends lists of proposals for their answers, and ends with how it went."""
    _confine()
    try:
        service.send(_finish(service.recv(), service))
    except MemoryError:
        service.send(TooLarge(OUT_OF_MEMORY))
    except InputError as error:
        service.send(error)
    except Exception as error:
        service.send(stack_trace(error))


def _confine() -> None:
    # A parser's last words may quote the file, and this is the service's log.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # the others reserve a gigabyte at once
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # the operator's own limit is lower still
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def _finish(upload: Upload, service: Connection) -> Finished:
    table = read_call(_file(upload), columns=upload.columns, sheet=upload.sheet, max_rows=MAX_ROWS)
    checked = list(check(table, _RemoteModel(upload.taxonomy, service), **upload.defaults))
    out = io.BytesIO()
    if upload.format == "report":
        out.write(orjson.dumps(_report(table, checked)))
    else:
        WRITERS[f".{upload.format}"](out, table, checked)
    return Finished(out.getvalue(), [result for *_, result in checked if "paths" not in result])


def _file(upload: Upload) -> bytes:
    content = upload.body
    if upload.content_type.lower().startswith("multipart/"):
        form = f"Content-Type: {upload.content_type}\r\n\r\n".encode() + content
        parts = list(email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(form).iter_parts())
        if len(parts) != 1 or not isinstance(payload := parts[0].get_payload(decode=True), bytes):
            raise InputError("the form must hold one file and nothing else; options go in the query")
        content = payload
    # The reader names the fault of a damaged archive, and the memory limit stops one that lies.
    with (
        suppress(zipfile.BadZipFile, ValueError, NotImplementedError),
        zipfile.ZipFile(io.BytesIO(content)) as archive,
    ):
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise TooLarge(f"the file unpacks to more than {MAX_UNPACKED_BYTES // MEBIBYTE} MiB")
    return content


def _report(table: Table, checked: list[Checked]) -> dict[str, Any]:
    """All that the page shows, with the workbook too, so that its download needs no second run."""
    workbook = io.BytesIO()
    write_workbook(workbook, table, checked)
    rows = [
        {
            "row": item.row.number,
            "doubt": next((doubt for doubt in DOUBTS if doubt in marks(item.result)), None),
            "marks": sorted(marks(item.result)),
            "proposal": item.proposal and item.proposal.model_dump(exclude_defaults=True),
            "result": item.result,
        }
        for item in sorted(checked, key=_urgency)
    ]
    return {
        "columns": [{"header": header, "field": field} for header, field in table.uses],
        "notes": table.notes,
        "rows": rows,
        "workbook": base64.b64encode(workbook.getvalue()).decode(),
    }


def _urgency(item: Checked) -> list[bool]:
    found = marks(item.result)
    return [doubt not in found for doubt in DOUBTS]
