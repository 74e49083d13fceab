"""Runs the real `grantpath serve` on a free loopback port."""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

ROOT = Path(__file__).parent.parent
GRANTPATH = str(Path(sys.executable).with_name("grantpath"))
PATIENCE = 120  # seconds; only a fault waits this long


def example_proposals():
    with (ROOT / "examples/proposals.csv").open(encoding="utf-8-sig") as file:
        return [{name: row[name] for name in row if name != "codes"} for row in csv.DictReader(file)]


def long_proposals():
    """Six of the short examples make one usual abstract."""
    examples = example_proposals()
    return [
        example | {"abstract": "".join(examples[number - back]["abstract"] for back in range(6))}
        for number, example in enumerate(examples)
    ]


def program(name):
    """The path of an installed program. Without it the test is skipped, except in CI."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


def eventually(look, what):
    """The first true value that `look` returns."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def damage(bundle):
    largest = max(bundle.iterdir(), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-100])


def environment(extra=None):
    """This process's variables, without the developer's own settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GRANTPATH_")}
    return inherited | {"GRANTPATH_PORT": "0", "GRANTPATH_DRAIN_SECONDS": "0"} | (extra or {})


@dataclass
class Server:
    process: subprocess.Popen
    log_file: Path
    client: httpx.Client
    url: str = ""

    @property
    def log(self):
        return self.log_file.read_text(encoding="utf-8")

    def events(self, name):
        whole_lines = self.log.split("\n")[:-1]
        records = [json.loads(line) for line in whole_lines if line.startswith("{")]
        return [record for record in records if record["event"] == name]

    def wait_for(self, name, count=1):
        """The log's records of this event, once there are enough of them."""

        def logged():
            stopped = self.process.poll() is not None
            found = self.events(name)
            assert len(found) >= count or not stopped, f"the server stopped:\n{self.log}"
            return found if len(found) >= count else None

        return eventually(logged, f"{name} in the log")

    def wait_until_ready(self):
        self.url = self.client.base_url = self.wait_for("ready")[0]["url"]

    def connect(self):
        """One connection of its own, and so one worker."""
        return closing(HTTPConnection(self.url.removeprefix("http://"), timeout=PATIENCE))

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.client.get("/metrics").raise_for_status().text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


@contextmanager
def starting_server(*args, env=None, prefix=()):
    """Yields a Server at once. `prefix` is a command to run it under."""
    with tempfile.TemporaryDirectory() as folder, httpx.Client(timeout=PATIENCE, trust_env=False) as client:
        log_file = Path(folder, "log")
        command = [*prefix, GRANTPATH, "serve", *map(str, args)]
        with log_file.open("ab") as log:
            process = subprocess.Popen(command, env=environment(env), stdout=log, stderr=log, cwd=folder)
        try:
            yield Server(process, log_file, client)
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()


@contextmanager
def running_server(*args, **options):
    """Yields a Server that is ready."""
    with starting_server(*args, **options) as server:
        server.wait_until_ready()
        yield server
