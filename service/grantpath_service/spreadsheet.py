"""`POST /infer/file`: a spreadsheet goes in, and comes back checked."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Annotated, Literal

import orjson
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.types import Receive, Scope, Send

from grantpath import InputError, Predictor, Proposal
from grantpath.files.formats.grids import TooLarge
from grantpath.files.tables import sources
from grantpath.files.tables.headers import column_map
from grantpath.messages import as_message
from grantpath.proposals import MAX_TOP_K
from grantpath_service import metrics, schema, uploads
from grantpath_service.batching import Result
from grantpath_service.logs import log
from grantpath_service.problems import Refusal, overloaded
from grantpath_service.service import service_of
from grantpath_service.settings import MAX_FORM_BYTES, MAX_UPLOAD_BYTES
from grantpath_service.upload_process import UploadProcess
from grantpath_service.uploads import Event, Finished, RemoteModel, Upload

MAX_AT_ONCE = 2  # in each worker

_MEDIA_TYPES = {
    "json": "application/json",
    "jsonl": "application/jsonl",
    "report": "application/json",
    "events": "application/jsonl",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "parquet": "application/vnd.apache.parquet",
}
_BINARY = {"type": "string", "format": "binary"}
_FORM_PARTS = {
    "file": _BINARY,
    "decisions": {"type": "string", "description": 'JSON: decided codes by row number, as {"5": "0901"}'},
    "answers": _BINARY
    | {"description": "The file's earlier results in gzipped JSON Lines, to be used again"},
}
_FORM = {"type": "object", "properties": _FORM_PARTS, "required": ["file"]}
_BODY = {"application/octet-stream": {"schema": _BINARY}, "multipart/form-data": {"schema": _FORM}}

router = APIRouter()
_places = asyncio.Semaphore(MAX_AT_ONCE)


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["json", "jsonl", "xlsx", "csv", "tsv", "parquet", "report", "events"] = "json"
    column: list[str] = Field([], description="HEADER=FIELD: read a column as a field")
    sheet: str | None = Field(None, description="The sheet to read, if several hold proposals")
    encoding: str | None = Field(None, description="Of a text file; by default it is detected")
    within: list[str] = Field([], description="Keep the answers inside these subtrees")
    top_k: int = Field(3, ge=0, le=MAX_TOP_K)
    explain: bool = False
    similar: int = Field(0, ge=0, le=MAX_TOP_K, description="How many precedents to give for each row")
    budget: int | None = Field(None, ge=1, description="How many rows staff have time to read")


@router.post(
    "/infer/file",
    response_class=Response,
    responses={
        200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}},
        **schema.problems(*schema.BODY_FAULTS),
    },
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def infer_file(request: Request, options: Annotated[Options, Query()]) -> Response:
    """Route each row of an Excel, CSV, TSV, JSON, JSON Lines or Parquet file. A bad row gets its error."""
    service = service_of(request)
    service.batcher.require_room(bulk=True)
    predictor = service.predictor  # one model answers the whole file, even across a reload
    reading = sources.Options(
        column_map(options.column),
        options.sheet,
        options.encoding,
        uploads.MAX_ROWS,
        uploads.MAX_UNPACKED_BYTES,
    )
    content_type = request.headers.get("content-type", "")
    is_form = content_type.lower().startswith("multipart/")
    upload = Upload(
        body=await service.bodies.read(request, MAX_FORM_BYTES if is_form else MAX_UPLOAD_BYTES),
        form_type=content_type if is_form else None,
        model=RemoteModel(
            predictor.model_id,
            predictor.taxonomy,
            predictor.is_calibrated,
            predictor.desks,
            predictor.archive_file,
        ),
        format=options.format,
        options=reading,
        asked=options.model_dump(include={"within", "top_k", "explain", "similar", "budget"}),
    )
    steps = _run(request, predictor, upload)
    if options.format == "events":
        # What fails before the first event is refused with its status, like any request.
        return _Events(await anext(steps), steps)
    *_, finished = [step async for step in steps]
    assert isinstance(finished, Finished)
    headers = {"X-Bad-Rows": str(len(finished.tally.failures))}
    if options.format not in ("json", "report"):
        headers["Content-Disposition"] = f'attachment; filename="checked.{options.format}"'
    return Response(finished.content, headers=headers, media_type=_MEDIA_TYPES[options.format])


class _Events(Response):
    """A JSON line for each step as it happens. The last is the report, or the error."""

    def __init__(self, first: Event | Finished, steps: AsyncGenerator[Event | Finished]) -> None:
        super().__init__()
        self._first, self._steps = first, steps

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Without the last header, nginx would hold the lines back until the end.
        headers = [(b"content-type", _MEDIA_TYPES["events"].encode()), (b"x-accel-buffering", b"no")]
        async with aclosing(self._steps):
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            async for line in self._lines():
                await send({"type": "http.response.body", "body": line, "more_body": True})
            await send({"type": "http.response.body"})

    async def _lines(self) -> AsyncIterator[bytes]:
        step = self._first
        try:
            while isinstance(step, Event):
                yield orjson.dumps(step.content, option=orjson.OPT_APPEND_NEWLINE)
                step = await anext(self._steps)
            for part in (b'{"report":', step.content, b"}\n"):
                yield part
        except Refusal as refusal:
            metrics.ERRORS.labels(refusal.reason).inc()
            yield orjson.dumps({"error": refusal.problem()}, option=orjson.OPT_APPEND_NEWLINE)


async def _run(request: Request, predictor: Predictor, upload: Upload) -> AsyncGenerator[Event | Finished]:
    if _places.locked():
        raise overloaded()
    try:
        async with _places:
            with UploadProcess(request) as process:
                message = await process.exchange(upload)
                while isinstance(message, list | Event):
                    if isinstance(message, Event):
                        yield message
                    answers = (
                        await _predict(request, predictor, message) if isinstance(message, list) else None
                    )
                    message = await process.exchange(answers)
        if isinstance(message, InputError):
            raise message
    except InputError as error:
        raise _refusal(error) from None
    if not isinstance(message, Finished):
        log("upload_failed", "error", error=message)
        raise Refusal("internal", "the upload failed; the service's log has the details")
    metrics.count_results(message.tally.failures, predictor.flag_level)
    metrics.count_duplicates(message.tally.duplicates, message.tally.only_duplicates)
    yield message


def _refusal(error: InputError) -> Refusal:
    """Its remedy is worded for the command line, whose options are this route's query."""
    message = as_message(str(error), "invalid_input")
    detail = message.reworded(re.sub(r"--(column|sheet|encoding) ", r"?\1=", message).replace("='#", "='%23"))
    return Refusal("too_large" if isinstance(error, TooLarge) else "invalid_input", detail, error.field)


async def _predict(request: Request, predictor: Predictor, proposals: list[Proposal]) -> list[Result]:
    while not await request.is_disconnected():
        try:
            return await service_of(request).batcher.submit(predictor, proposals) if proposals else []
        except Refusal:  # the queue is full: a file that has begun waits, so that its work is not lost
            await asyncio.sleep(0.05)
    raise Refusal("caller_gone", "the caller left")
