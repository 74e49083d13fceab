"""Opens the port, and runs one worker in this process or supervises several.

uvicorn's own supervisor answers SIGHUP by replacing its workers, which closes their connections. This one
passes the signal on, and each worker swaps its model in place.
"""

import ipaddress
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any

from grantpath.errors import GrantpathError, InputError
from grantpath_service import signals
from grantpath_service.logs import log
from grantpath_service.settings import Settings

RESTART_PAUSE_SECONDS = 1

Listeners = list[socket.socket]  # none, for a worker that opens its own


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT. Raises GrantpathError if it cannot start."""
    signals.hold_reloads()
    if settings.workers > 1 and sys.platform == "win32":
        raise InputError("Windows cannot share a port between workers: use --workers 1")
    # Read on import: NumPy would start a thread for each core of the host.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _allow_more_connections()
    with ExitStack() as stack:
        # First, so that a taken port is refused at once.
        listeners = [stack.enter_context(listener) for listener in _listen(settings)]
        host, port = listeners[0].getsockname()[:2]
        metrics_port = None if settings.metrics_port is None else listeners[1].getsockname()[1]
        settings = replace(settings, host=host, port=port, metrics_port=metrics_port)
        if settings.workers == 1:
            _work(settings, listeners, partial(_announce, settings))
        elif sys.platform == "linux":
            # From one socket, the first worker to wake takes a caller's whole pool of connections.
            # Linux spreads them evenly if each worker listens on its own.
            stack.close()
            _supervise(settings, [])
        else:
            _supervise(settings, listeners)


def _allow_more_connections() -> None:
    """With the usual limit of 1,024 open files, connections would be dropped before the queue is full."""
    if sys.platform != "win32":
        import resource

        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _listen(settings: Settings, *, shared: bool = False) -> Listeners:
    """On the service's port, and then on that of the metrics, if they have one."""
    host, listeners = settings.host, []
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in (settings.port, settings.metrics_port):
        if port is not None:
            try:
                listeners.append(socket.create_server((host, port), family=family, reuse_port=shared))
            except OSError as error:
                raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
            listeners[-1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listeners


def _announce(settings: Settings, loaded: dict[str, str]) -> None:
    host = settings.host
    if not (ipaddress.ip_address(host).is_loopback or settings.api_keys or settings.api_keys_file):
        log(
            "no_api_keys",
            "warning",
            message="anyone who reaches this port can use it; set GRANTPATH_API_KEYS",
        )
    origin = f"http://[{host}]" if ":" in host else f"http://{host}"
    urls = {"url": f"{origin}:{settings.port}"}
    if settings.metrics_port:
        urls["metrics_url"] = f"{origin}:{settings.metrics_port}/metrics"
    log("ready", "info", **urls, workers=settings.workers, **loaded)


def _work(settings: Settings, listeners: Listeners, on_ready: Callable[[dict[str, str]], None]) -> None:
    signals.on_stop(sys.exit)  # for the time before and after uvicorn handles them
    from grantpath_service.worker import work  # late: a supervisor needs neither the model nor the app

    work(settings, lambda: listeners or _listen(settings, shared=True), on_ready)


def _work_supervised(settings: Settings, listeners: Listeners, report: Connection) -> None:
    def stop_with_supervisor() -> None:
        if supervisor := multiprocessing.parent_process():
            supervisor.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_with_supervisor, daemon=True).start()
    try:
        _work(settings, listeners, report.send)
    except GrantpathError as error:
        report.send(str(error))


class _Worker:
    def __init__(self, settings: Settings, listeners: Listeners) -> None:
        spawn = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        self._report, sender = spawn.Pipe(duplex=False)
        self.process = spawn.Process(target=_work_supervised, args=(settings, listeners, sender))
        with sender:
            self.process.start()

    def wait_until_ready(self) -> dict[str, str]:
        try:
            report: dict[str, str] | str = self._report.recv()
        except EOFError:
            report = "a worker ended while it was starting"
        if isinstance(report, str):
            raise GrantpathError(report)
        return report

    def reload(self) -> None:
        if self.process.pid and self.process.is_alive():
            os.kill(self.process.pid, signal.SIGHUP)


def _supervise(settings: Settings, listeners: Listeners) -> None:
    workers: list[_Worker] = []

    signals.on_stop(sys.exit)
    with tempfile.TemporaryDirectory(prefix="grantpath-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder  # each worker's counters, which any of them adds up
        try:
            workers.extend(_Worker(settings, listeners) for _ in range(settings.workers))
            _pass_reloads_on(workers)
            reports = [worker.wait_until_ready() for worker in workers]
            _announce(settings, reports[0])
            while True:
                _replace_ended(workers, settings, listeners)
        finally:
            signals.on_stop(lambda: None)
            for listener in listeners:
                listener.close()
            for worker in workers:
                worker.process.terminate()
            for worker in workers:
                worker.process.join()


def _pass_reloads_on(workers: list[_Worker]) -> None:
    def reload() -> None:
        for worker in workers:
            worker.reload()

    signals.on_reload(reload)


def _replace_ended(workers: list[_Worker], settings: Settings, listeners: Listeners) -> None:
    """Wait for a worker to end, and start another. The rest serve on even if that one cannot load."""
    from prometheus_client.multiprocess import mark_process_dead

    places: dict[Any, int] = {worker.process.sentinel: place for place, worker in enumerate(workers)}
    place = places[wait(places)[0]]
    ended = workers[place].process
    ended.join()
    mark_process_dead(ended.pid)  # type: ignore[no-untyped-call]
    log("worker_ended", "error", worker=ended.pid, exit_code=ended.exitcode)
    time.sleep(RESTART_PAUSE_SECONDS)
    signals.hold_reloads()  # the new worker holds them too, until it can act on them
    workers[place] = _Worker(settings, listeners)
    _pass_reloads_on(workers)
    try:
        log("worker_replaced", "info", **workers[place].wait_until_ready())
    except GrantpathError as error:
        log("worker_refused", "error", error=str(error))
