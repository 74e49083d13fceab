"""`POST /infer/file`: a spreadsheet goes in, and comes back checked."""

import asyncio
import multiprocessing
from multiprocessing.connection import Connection
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from grantpath import Predictor, Proposal
from grantpath.files.headers import column_map
from grantpath.files.tables import TooLarge
from grantpath.proposals import MAX_TOP_K
from grantpath_service import metrics, schema, uploads
from grantpath_service.batching import Result
from grantpath_service.logs import log
from grantpath_service.problems import Refusal, overloaded
from grantpath_service.service import service_of
from grantpath_service.settings import MAX_UPLOAD_BYTES

MAX_AT_ONCE = 2  # in each worker
MAX_STEP_SECONDS = 120  # to read the file, or to write it

_MEDIA_TYPES = {
    "json": "application/json",
    "jsonl": "application/jsonl",
    "report": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "parquet": "application/vnd.apache.parquet",
}
_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": _BINARY}, "required": ["file"]}
_BODY = {"application/octet-stream": {"schema": _BINARY}, "multipart/form-data": {"schema": _FORM}}

router = APIRouter()
_places = asyncio.Semaphore(MAX_AT_ONCE)


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["json", "jsonl", "xlsx", "csv", "tsv", "parquet", "report"] = "json"
    column: list[str] = Field([], description="HEADER=FIELD: read a column as a field")
    sheet: str | None = Field(None, description="The sheet to read, if several hold proposals")
    within: list[str] = Field([], description="Keep the answers inside these subtrees")
    top_k: int = Field(3, ge=0, le=MAX_TOP_K)
    explain: bool = False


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
    upload = uploads.Upload(
        body=await service.bodies.read(request, MAX_UPLOAD_BYTES),
        content_type=request.headers.get("content-type", ""),
        taxonomy=predictor.taxonomy,
        format=options.format,
        columns=column_map(options.column),
        sheet=options.sheet,
        defaults=options.model_dump(include={"within", "top_k", "explain"}),
    )
    if _places.locked():
        raise overloaded()
    try:
        async with _places:
            finished = await _run(request, predictor, upload)
    except TooLarge as error:
        raise Refusal("too_large", f"{error}; split it, or use `grantpath infer`") from None
    metrics.count_results(finished.failures, predictor.flag_level)
    headers = {"X-Bad-Rows": str(len(finished.failures))}
    if options.format not in ("json", "report"):
        headers["Content-Disposition"] = f'attachment; filename="checked.{options.format}"'
    return Response(finished.content, headers=headers, media_type=_MEDIA_TYPES[options.format])


async def _run(request: Request, predictor: Predictor, upload: uploads.Upload) -> uploads.Finished:
    spawn = multiprocessing.get_context("spawn")  # CUDA and threads do not survive a fork
    ours, theirs = spawn.Pipe()
    process = spawn.Process(target=uploads.work, args=(theirs,), daemon=True)
    with theirs:
        process.start()
    try:
        message = await asyncio.to_thread(_exchange, ours, upload)
        while isinstance(message, list):
            message = await asyncio.to_thread(_exchange, ours, await _predict(request, predictor, message))
        if isinstance(message, Exception):
            raise message
        if not isinstance(message, uploads.Finished):
            log("upload_failed", "error", error=message)
            raise RuntimeError("the upload's process failed")
        return message
    finally:
        process.kill()
        await asyncio.to_thread(process.join)
        ours.close()


def _exchange(process: Connection, message: object) -> Any:
    try:
        process.send(message)
        if not process.poll(MAX_STEP_SECONDS):
            raise TooLarge(f"the file takes more than {MAX_STEP_SECONDS} seconds to read or write")
        return process.recv()
    except (EOFError, ConnectionError):
        raise TooLarge(uploads.OUT_OF_MEMORY) from None


async def _predict(request: Request, predictor: Predictor, proposals: list[Proposal]) -> list[Result]:
    while not await request.is_disconnected():
        try:
            return await service_of(request).batcher.submit(predictor, proposals) if proposals else []
        except Refusal:  # the queue is full: a file that has begun waits, so that its work is not lost
            await asyncio.sleep(0.05)
    raise Refusal("caller_gone", "the caller left")
