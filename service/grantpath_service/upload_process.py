"""The service's end of the process that works on an upload."""

import asyncio
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import Any, Self

from starlette.requests import Request

from grantpath.files.formats.grids import TooLarge
from grantpath.messages import say
from grantpath_service.problems import Refusal
from grantpath_service.uploads import out_of_memory

MAX_STEP_SECONDS = 120  # to read the file, or to write it
_LOOK_SECONDS = 0.2  # how soon it is noticed that the caller left
_COMMAND = [sys.executable, "-P", "-c", "from grantpath_service.uploads import work; work()"]


class UploadProcess:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._process = subprocess.Popen(
            _COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a parser's last words may quote the file, and this is the log
            start_new_session=True,  # Ctrl+C is for the service, which finishes its uploads first
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        with suppress(OSError), self._process:
            pass  # closes the pipes, and waits

    async def exchange(self, message: object | None) -> Any:
        """Sends the message, if there is one, and gives the process's next."""
        reply = asyncio.ensure_future(asyncio.to_thread(self._exchange, message))
        for _ in range(int(MAX_STEP_SECONDS / _LOOK_SECONDS)):
            await asyncio.wait([reply], timeout=_LOOK_SECONDS)
            if await self._request.is_disconnected():
                raise Refusal("caller_gone", "the caller left")
            if reply.done():
                return reply.result()
        raise TooLarge(say("too_slow", limit=MAX_STEP_SECONDS))

    def _exchange(self, message: object | None) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            if message is not None:
                pickle.dump(message, self._process.stdin)
                self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return out_of_memory()  # which is what ends a process without a word
