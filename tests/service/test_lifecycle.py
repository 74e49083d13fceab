"""Starting, reloading and stopping, with one worker and with two."""

import json
import signal
import socket
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event

import psutil
import pytest

from grantpath.bundle import FORMAT, MANIFEST, Bundle
from servers import GRANTPATH, PATIENCE, damage, environment, eventually, running_server

BODY = json.dumps({"title": "水稻产量 rice yield"}).encode()
AS_ON_WINDOWS = [sys.executable, Path(__file__).with_name("as_on_windows.py")]


@contextmanager
def traffic(server):
    """Yields the model of each answer so far. Any failure or closed connection is raised at the end."""
    models, stop = [], Event()

    def call():
        with server.connect() as connection:
            while not stop.wait(0.01):
                connection.request("POST", "/infer", BODY)
                reply = connection.getresponse()
                assert (reply.status, reply.will_close) == (200, False)
                models.append(json.load(reply)["model"])

    with ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(call) for _ in range(4)]
        try:
            eventually(lambda: models, "the first answer")
            yield models
        finally:
            stop.set()
        for caller in callers:
            caller.result()


@pytest.mark.parametrize("workers", [1, 2])
def test_no_request_is_lost_to_a_reload_or_a_stop(bundle, workers):
    with running_server("--model", bundle, "--workers", workers, "--drain-seconds", 1) as server:
        old = server.client.get("/model").json()["model"]
        with traffic(server) as models:
            damage(bundle)
            server.process.send_signal(signal.SIGHUP)
            assert {line["model"] for line in server.wait_for("reload_refused", workers)} == {old}
            replace(Bundle.read("csl"), name="next").write(bundle)
            server.process.send_signal(signal.SIGHUP)
            [new] = {line["model"] for line in server.wait_for("reloaded", workers)}
            eventually(lambda: new in models, "an answer from the new model")
        assert list(Counter(models)) == [old, new]
        assert server.metric("grantpath_predictions_total") == len(models)
        assert [server.metric("grantpath_model_workers", model=model) for model in (old, new)] == [0, workers]
        assert server.metric("grantpath_reloads_total", outcome="refused") == workers

        # Requests that are half sent outlast the drain, so only the wait for them can save them.
        with server.connect() as caller, server.connect() as prober:
            caller.request(
                "POST", "/infer", BODY[:5], {"content-length": len(BODY), "expect": "100-continue"}
            )
            assert caller.sock.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 100"
            server.process.terminate()
            eventually(lambda: is_refused(prober), "the port to close")
            caller.send(BODY[5:])
            assert json.load(caller.getresponse())["model"] == new
        assert server.process.wait(PATIENCE) == 0
        assert all(line.startswith("{") for line in server.log.splitlines()), server.log


def is_refused(connection):
    try:
        connection.connect()
    except ConnectionError:
        return True
    connection.close()
    return False


def test_a_draining_service_says_so_and_still_answers():
    with running_server("--drain-seconds", PATIENCE) as server:
        server.process.terminate()
        server.wait_for("stopping")
        assert server.client.get("/readyz").status_code == 503
        assert server.client.get("/healthz").status_code == 200
        reply = server.client.post("/infer", content=BODY)
        assert (reply.status_code, reply.headers["connection"]) == (200, "close")
        server.process.send_signal(signal.SIGINT)  # the operator will not wait
        assert server.process.wait(PATIENCE / 2) == 0


def test_a_dead_worker_is_replaced_and_workers_end_with_their_supervisor():
    with running_server("--workers", 2) as server:
        server.client.headers["connection"] = "close"
        server.client.post("/infer", content=BODY).raise_for_status()
        psutil.Process(server.wait_for("request")[0]["pid"]).kill()
        server.wait_for("worker_replaced")
        assert server.metric("grantpath_model_workers") == 2
        assert server.metric("grantpath_predictions_total") == 1
        server.process.kill()
        eventually(lambda: len(server.events("stopping")) == 2, "the workers to stop")


def refusal(*args, env=None, prefix=()):
    command = [*prefix, GRANTPATH, "serve", *map(str, args)]
    run = subprocess.run(command, env=environment(env), capture_output=True, text=True, timeout=PATIENCE)
    assert run.returncode == 2, run.stderr
    [line] = (run.stdout + run.stderr).splitlines()
    return line


@pytest.mark.parametrize("workers", [1, 2])
def test_a_damaged_bundle_stops_the_start_with_one_line(bundle, workers):
    damage(bundle)
    assert "damaged" in refusal("--model", bundle, "--workers", workers)


def test_so_does_a_newer_bundle(bundle):
    (bundle / MANIFEST).write_text(json.dumps({"format": FORMAT + 1}))
    assert "newer" in refusal("--model", bundle)


def test_so_does_cuda_that_is_asked_for_and_missing():
    assert "CUDA" in refusal("--device", "cuda", env={"CUDA_VISIBLE_DEVICES": ""})


def test_so_do_a_weak_key_and_a_taken_port():
    assert "16" in refusal(env={"GRANTPATH_API_KEYS": "short"})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in refusal("--port", taken.getsockname()[1])


def test_without_what_windows_lacks_one_worker_serves_and_several_are_refused():
    with running_server(prefix=AS_ON_WINDOWS) as server:
        assert server.client.post("/infer", content=BODY).status_code == 200
    assert "use --workers 1" in refusal("--workers", 2, prefix=AS_ON_WINDOWS)
