"""Offers a server of its own, on loopback, three times the load that it can answer.

    python benchmarks/overload.py [--seconds 60] [--times 3] [--batch 30] [options of `grantpath serve`]

A third of the way through it sends SIGHUP, and at the end, with the queue full, SIGTERM. It prints what
happened and exits with 1 if any check fails. Linux and macOS only.
"""

import argparse
import asyncio
import json
import re
import resource
import signal
import sys
from collections import Counter, defaultdict, deque
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import monotonic

import httpx
import psutil
import uvloop

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from servers import PATIENCE, long_proposals, running_server

CONNECTIONS = 6000  # more than the default queue holds
PROBE_SECONDS = 3  # the time-out of the Kubernetes manifest's readiness probe
SINGLE_SECONDS = 15  # three times the default --max-wait
LENGTH = re.compile(rb"content-length: (\d+)")


def requests(batch):
    """Single proposals, and after every ten a batch."""
    proposals = long_proposals()
    for number, proposal in enumerate(proposals, 1):
        yield post("/infer", proposal)
        if batch and number % 10 == 0:
            yield post("/infer/batch", {"proposals": list(islice(cycle(proposals), number, number + batch))})


def post(path, content):
    body = json.dumps(content, ensure_ascii=False).encode()
    return path, f"POST {path} HTTP/1.1\r\nhost: test\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body


class Connection(asyncio.Protocol):
    """Bare, since an HTTP library would be slower than the server."""

    def __init__(self, pool):
        self.pool, self.received, self.waiting = pool, b"", False

    def connection_made(self, transport):
        self.transport = transport
        self.pool.idle.append(self)

    def send(self):
        self.waiting, self.sent_at = True, monotonic()
        self.route, request = next(self.pool.requests)
        self.pool.sent += 1
        self.transport.write(request)

    def data_received(self, data):
        self.received += data
        head, ended, body = self.received.partition(b"\r\n\r\n")
        if ended and len(body) == int(LENGTH.search(head)[1]):
            self.received, self.waiting = b"", False
            status = head[9:12].decode()
            self.pool.outcomes[status] += 1
            self.pool.waits[self.route, status].append(monotonic() - self.sent_at)
            if self.pool.back_to_back and status == "200":
                self.send()
            elif b"connection: close" not in head:
                self.pool.idle.append(self)

    def connection_lost(self, error):
        if self.waiting:
            self.pool.outcomes["lost"] += 1
        elif self in self.pool.idle:
            self.pool.idle.remove(self)


class Pool:
    def __init__(self, batch):
        self.requests, self.idle, self.outcomes = cycle(requests(batch)), deque(), Counter()
        self.sent, self.back_to_back, self.waits = 0, False, defaultdict(list)

    async def open(self, url, count):
        connect = asyncio.get_running_loop().create_connection
        for _ in range(count):
            await connect(lambda: Connection(self), url.host, url.port)

    async def settle(self):
        async with asyncio.timeout(PATIENCE):
            while self.outcomes.total() < self.sent:
                await asyncio.sleep(0.05)

    async def capacity(self, seconds=5, connections=64):
        self.back_to_back = True
        for _ in range(connections):
            self.idle.popleft().send()
        await asyncio.sleep(seconds)
        self.back_to_back, answered = False, self.outcomes["200"]
        await self.settle()
        self.sent, self.outcomes = 0, Counter()
        self.waits.clear()
        return answered / seconds

    async def offer(self, rate):
        """Calls by the clock, whether or not the earlier calls have been answered."""
        started, offered = monotonic(), 0
        while True:
            due = int((monotonic() - started) * rate) - offered
            for _ in range(min(due, len(self.idle))):
                self.idle.pop().send()
            offered += due
            await asyncio.sleep(0.005)


def probe(server):
    """On a new connection, as a kubelet's is. Gives the status and the seconds."""
    started = monotonic()
    try:
        status = server.client.get("/readyz", headers={"connection": "close"}).status_code
    except httpx.TransportError:
        status = None
    return status, monotonic() - started


def megabytes(server):
    parent = psutil.Process(server.process.pid)
    return sum(process.memory_info().rss for process in [parent, *parent.children()]) / 1e6


async def overload(server, seconds, times, batch):
    pool = Pool(batch)
    await pool.open(httpx.URL(server.url), CONNECTIONS)
    capacity = await pool.capacity()
    load = asyncio.create_task(pool.offer(capacity * times))
    asyncio.get_running_loop().call_later(seconds / 3, server.process.send_signal, signal.SIGHUP)
    started, probes, memory = monotonic(), [], []
    while monotonic() < started + seconds:
        probes.append(await asyncio.to_thread(probe, server))
        memory.append(megabytes(server))
        await asyncio.sleep(0.25)
    server.process.terminate()
    while (await asyncio.to_thread(probe, server))[0] == 200:  # a load balancer sends until it is told
        await asyncio.sleep(0.05)
    load.cancel()
    elapsed = monotonic() - started
    await pool.settle()

    outcomes, waits, sixth = pool.outcomes, [wait for _, wait in probes], max(1, len(memory) // 6)
    # A reload holds two models for a moment, so the level is judged after it.
    before, after, last = (median(memory[-part * sixth :][:sixth]) for part in (5, 3, 1))
    sent = pool.sent / elapsed
    print(
        f"requests a second: capacity {capacity:.0f}, sent {sent:.0f}, 200s {outcomes['200'] / elapsed:.0f}"
    )
    print(f"outcomes: {dict(outcomes)}")
    for (route, status), seconds in sorted(pool.waits.items()):
        print(
            f"{route} {status}: {len(seconds)}, median {median(seconds):.2f} s, slowest {max(seconds):.2f} s"
        )
    print(f"{len(probes)} probes: median {median(waits) * 1000:.0f} ms, slowest {max(waits) * 1000:.0f} ms")
    print(f"memory: {before:.0f} MB before the reload, {after:.0f} MB after it, {last:.0f} MB at the end")
    return {
        "the load was reached": sent >= 0.9 * times * capacity,
        "only 200 and 429, and none lost": set(outcomes) == {"200", "429"},
        "every single proposal answered in time": max(pool.waits["/infer", "200"]) < SINGLE_SECONDS,
        "every probe answered in time": all(
            status == 200 and wait < PROBE_SECONDS for status, wait in probes
        ),
        "memory is level": last <= 1.1 * after,
        "every worker reloaded": len(server.events("reloaded")) == server.events("ready")[0]["workers"],
        "it stopped cleanly": server.process.wait(PATIENCE) == 0,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--times", type=float, default=3)
    parser.add_argument("--batch", type=int, default=30, help="proposals in a batch; 0 sends no batches")
    chosen, serve_options = parser.parse_known_args()
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (CONNECTIONS + 100, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    with running_server("--drain-seconds", 3, *serve_options) as server:
        checks = uvloop.run(overload(server, chosen.seconds, chosen.times, chosen.batch))
    for check, passed in checks.items():
        print("ok    " if passed else "FAILED", check)
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
