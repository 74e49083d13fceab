"""One process that loads the model and answers on a listening socket."""

import asyncio
import gc
import sys
from collections.abc import Callable
from socket import socket

import uvicorn

from grantpath_service import signals
from grantpath_service.app import create_app
from grantpath_service.logs import capture_library_logs, log
from grantpath_service.reloading import Reloader
from grantpath_service.service import Service
from grantpath_service.settings import LONGEST_STOP_SECONDS, Settings

ACCEPTS_A_TURN = 16

OnReady = Callable[[dict[str, str]], None]


class _Server(uvicorn.Server):
    def __init__(self, service: Service, on_ready: OnReady) -> None:
        config = uvicorn.Config(
            create_app(service),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than a proxy's usual 60, so that the proxy closes first
            timeout_lame_duck=service.settings.drain_seconds,
            timeout_graceful_shutdown=LONGEST_STOP_SECONDS,
        )
        super().__init__(config)
        self._service = service
        self._on_ready = on_ready
        self._reloader = Reloader(service)

    async def startup(self, sockets: list[socket] | None = None) -> None:
        self._reloader.catch_up()
        signals.on_reload(self._reloader.reload, asyncio.get_running_loop())
        await super().startup(sockets)
        self._on_ready(self._service.loaded())
        self._reloader.start()

    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        self._service.draining = True
        log("stopping")
        await super().shutdown(sockets)


def work(settings: Settings, listen: Callable[[], list[socket]], on_ready: OnReady) -> None:
    """Serve until SIGTERM or SIGINT. Raises GrantpathError if the model or the keys cannot be used."""
    capture_library_logs()
    # Answers are many small containers without cycles: spare the collector them and the imported modules.
    gc.freeze()
    gc.set_threshold(20_000)
    server = _Server(Service(settings), on_ready)
    listeners = listen()
    # uvloop accepts one connection a socket in each turn of the loop. Under a flood the turns are long, and
    # new connections, the probes' among them, would wait for seconds. Each copy accepts one more.
    # Windows has no uvloop, and cannot accept on copies of a socket.
    copies = [] if sys.platform == "win32" else [listeners[0].dup() for _ in range(ACCEPTS_A_TURN - 1)]
    server.run([*listeners, *copies])
