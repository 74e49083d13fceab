"""Starts a server on loopback, on one core, and loads it with wrk from the other."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

from benchmarks.speed.bench import GRANTPATH, Bench, Command, Row, failed

_START_SECONDS = 120
_WARM_UP_REQUESTS = 5


class Load(NamedTuple):
    per_second: float
    median_ms: float


@dataclass(frozen=True)
class Server:
    bench: Bench
    client: httpx.Client
    process: psutil.Process
    seconds_to_ready: float

    @property
    def megabytes(self) -> float:
        family = [self.process, *self.process.children(recursive=True)]
        return sum(process.memory_info().rss for process in family) / 1e6

    def posts(self, route: str, bodies: Sequence[Row]) -> list[httpx.Request]:
        return [self.client.build_request("POST", route, json=body) for body in bodies]

    def load(self, requests: Sequence[httpx.Request], connections: int = 32) -> Load:
        """Sends the requests in rotation. One refusal or lost connection spoils the run."""
        for request in requests[:_WARM_UP_REQUESTS]:
            self.answer(request)
        file = self.bench.path("inputs", "requests.bin")
        file.write_bytes(b"".join(b"%d\n%b" % (len(raw), raw) for raw in map(_on_the_wire, requests)))
        wrk = ["wrk", "-t1", f"-c{connections}", f"-d{self.bench.seconds}s", "--timeout=60s"]
        script = ["-s", Path(__file__).with_name("rotate.lua"), str(self.client.base_url), "--", file]
        command = ["taskset", "-c", str(self.bench.cores[1]), *wrk, *script]
        output = subprocess.check_output(command, text=True, timeout=self.bench.seconds + 60)
        found = json.loads(output.splitlines()[-1])
        if found["errors"] or not found["requests"]:
            raise SystemExit(f"{requests[0].url.path} failed under load:\n{output}")
        return Load(found["requests"] / found["microseconds"] * 1e6, found["median"] / 1000)

    def answer(self, request: httpx.Request) -> httpx.Response:
        return self.client.send(request).raise_for_status()


@contextmanager
def serving(bench: Bench, name: str, command: Command, ready_route: str) -> Iterator[Server]:
    """The command must take --host and --port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = bench.path("logs", f"{name}.log")
    command = bench.pinned([*command, "--host", "127.0.0.1", "--port", str(port)])
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120)
    with client, log.open("wb") as output:
        start = time.perf_counter()
        process = psutil.Popen(command, stdout=output, stderr=output)
        # Polling for readiness and sending uploads must not take the server's core.
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, bench.cores[1:])
        try:
            while not _is_ready(client, ready_route):
                if process.poll() is not None or time.perf_counter() - start > _START_SECONDS:
                    raise failed(name, log)
                time.sleep(0.01)
            yield Server(bench, client, process, time.perf_counter() - start)
        finally:
            os.sched_setaffinity(0, allowed)
            if process.poll() is None:
                process.terminate()
                process.wait()


@contextmanager
def serving_grantpath(bench: Bench, model: str | Path, *options: str | Path) -> Iterator[Server]:
    command = [GRANTPATH, "serve", "--model", model, "--device", "cpu", *options]
    with serving(bench, f"serve-{Path(model).name}", command, "/readyz") as server:
        # This waits for jieba's dictionary, which loads after readiness and would slow the first run.
        server.answer(*server.posts("/infer", [{"title": "水稻育种", "explain": True}]))
        yield server


def _is_ready(client: httpx.Client, route: str) -> bool:
    with suppress(httpx.TransportError):
        return client.get(route).is_success
    return False


def _on_the_wire(request: httpx.Request) -> bytes:
    kept = ("host", "content-type", "content-length")
    headers = "".join(f"{name}: {request.headers[name]}\r\n" for name in kept)
    return f"POST {request.url.raw_path.decode()} HTTP/1.1\r\n{headers}\r\n".encode() + request.read()
