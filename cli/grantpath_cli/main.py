"""The command group, and how every command ends: on an error, or on a signal."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from grantpath.errors import GrantpathError
from grantpath_cli.evaluate import evaluate
from grantpath_cli.index import index
from grantpath_cli.infer import infer
from grantpath_cli.serve import serve
from grantpath_cli.train import train

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Refusal(click.ClickException):
    exit_code = 2  # 1 means that `infer` finished, with bad rows


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except GrantpathError as error:
        raise _Refusal(str(error)) from None
    except OSError as error:
        _give_up_stdout()
        where = f"{error.filename}: " if error.filename else ""
        raise _Refusal(f"{where}{error.strerror or error}") from None


def _give_up_stdout() -> None:
    """If stdout is what failed, Python would try it again on the way out, and end with status 120."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """So that no half-written copy of proposals stays on the disk. A signal that nohup ignores stays so."""
    earlier = {number: signal.getsignal(number) for number in _STOPS}
    for number, handler in earlier.items():
        if handler != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


class _Commands(click.Group):
    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows may have no Chinese characters
                stream.reconfigure(errors="backslashreplace")
        with _refusing():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with _unwinding_on_signals(), _refusing():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="grantpath")
def main() -> None:
    """Route research proposals through a tree of disciplines."""


main.add_command(serve)
main.add_command(infer)
main.add_command(train)
main.add_command(evaluate)
main.add_command(index)
