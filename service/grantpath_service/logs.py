"""One JSON object a line, on standard error. Nothing that a caller wrote is logged, but its request id."""

import logging
import os
import traceback
from contextlib import suppress
from datetime import UTC, datetime

import orjson


def log(event: str, level: str = "info", **fields: object) -> None:
    record = {"time": datetime.now(UTC), "level": level, "event": event, "pid": os.getpid(), **fields}
    # One write a line keeps the workers' lines whole, and a full disk must not fail a request.
    with suppress(OSError):
        os.write(2, orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z))


def stack_trace(error: BaseException) -> dict[str, object]:
    """An unexpected error's type and stack. Its message is left out: it may quote a proposal."""
    frames = traceback.extract_tb(error.__traceback__)
    return {"type": type(error).__name__, "stack": [f"{at.filename}:{at.lineno} {at.name}" for at in frames]}


class _JsonLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        # asyncio's further lines show the objects involved.
        message = record.getMessage().strip().partition("\n")[0]
        details = {"error": stack_trace(error)} if error else {}
        log("library", record.levelname.lower(), logger=record.name, message=message, **details)


def capture_library_logs() -> None:
    logging.basicConfig(level=logging.WARNING, handlers=[_JsonLines()], force=True)
    logging.captureWarnings(True)
