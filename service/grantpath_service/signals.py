"""The signals that stop and reload the service. Windows has no SIGHUP."""

import asyncio
import signal
import sys
from collections.abc import Callable


def on_stop(stop: Callable[[], object]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop())


def hold_reloads() -> None:
    """SIGHUP waits until `on_reload`, here and in every process that is started meanwhile."""
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})


def on_reload(reload: Callable[[], object], loop: asyncio.AbstractEventLoop | None = None) -> None:
    """A SIGHUP that has been held arrives now."""
    if sys.platform != "win32":
        if loop:
            loop.add_signal_handler(signal.SIGHUP, reload)
        else:
            signal.signal(signal.SIGHUP, lambda *_: reload())
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGHUP})
