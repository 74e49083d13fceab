"""Runs the command that follows without the things that Windows lacks."""

import signal
import socket
import sys
from types import SimpleNamespace

from grantpath_cli.main import main
from grantpath_service import server, signals, worker

for module in (server, signals, worker):
    module.sys = SimpleNamespace(platform="win32", exit=sys.exit)
sys.modules["uvloop"] = sys.modules["resource"] = None
del signal.SIGHUP, signal.pthread_sigmask, socket.socket.dup
main(sys.argv[2:])
