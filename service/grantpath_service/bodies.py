"""Reads request bodies within the limits on their size, their pace and their sum."""

import asyncio
import json
from typing import Any

from starlette.requests import Request
from starlette.types import Scope

from grantpath.messages import say
from grantpath_service.problems import Refusal, overloaded
from grantpath_service.settings import MEBIBYTE

MAX_HELD_BYTES = 96 * MEBIBYTE
SMALL_BYTES = 16 * 1024  # one real proposal; it is let in however many large bodies are held
STALL_SECONDS = 30


class Bodies:
    """A body counts as held until the gate releases its request."""

    def __init__(self) -> None:
        self._held = 0

    async def read(self, request: Request, limit: int) -> bytes:
        headers = dict(request.scope["headers"])
        if headers.get(b"content-encoding", b"identity").lower() != b"identity":
            raise Refusal("compressed", "Content-Encoding is not supported; send the body as it is")
        announced = int(headers.get(b"content-length", 0))
        chunks: list[bytes] = []
        size = 0
        while max(size, announced) <= limit:
            try:
                async with asyncio.timeout(STALL_SECONDS):
                    message = await request.receive()
            except TimeoutError:
                raise Refusal("stalled", f"no part of the body came for {STALL_SECONDS} seconds") from None
            if message["type"] == "http.disconnect":
                raise Refusal("caller_gone", "the caller left")
            chunks.append(message["body"])
            self._held += len(chunks[-1])
            size = request.scope["held_bytes"] = size + len(chunks[-1])
            if size > SMALL_BYTES and self._held > MAX_HELD_BYTES:
                raise overloaded()
            if not message.get("more_body") and size <= limit:
                return b"".join(chunks)
        raise Refusal("too_large", say("body_too_large", limit=limit // MEBIBYTE))

    def release(self, scope: Scope) -> None:
        self._held -= scope.get("held_bytes", 0)


def parse_json(body: bytes) -> Any:
    """Python's own parser lets NaN and lone surrogates through, so that validation can name their field."""
    try:
        return json.loads(body.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        cause = f"is not UTF-8 at byte {error.start}; convert it from GBK or whichever encoding it has"
    except json.JSONDecodeError as error:
        cause = f"is not JSON in UTF-8: {error.msg} (line {error.lineno}, column {error.colno})"
    except (RecursionError, ValueError):
        cause = "is nested too deeply, or has a number that is too long"
    raise Refusal("invalid_json", f"the body {cause}")
