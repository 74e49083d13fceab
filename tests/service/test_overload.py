"""A real server with more work than it can do."""

import json
import signal
from contextlib import ExitStack
from select import select

import pytest

from grantpath_service.bodies import MAX_HELD_BYTES
from grantpath_service.settings import MAX_BODY_BYTES
from servers import PATIENCE, eventually, example_proposals, running_server

SHORT = {"title": "水稻产量"}
SLOW = {"abstract": "".join(one["abstract"] for one in example_proposals())[:2500], "explain": True}


@pytest.fixture(scope="module")
def small():
    with running_server(env={"GRANTPATH_MAX_QUEUE": "500"}) as server:
        yield server


def test_a_full_queue_sheds_batches_serves_the_rest_and_drops_a_caller_who_left(small):
    slow = {"proposals": [SLOW] * 1000}
    with small.connect() as caller:
        caller.request("POST", "/infer/batch", json.dumps(slow, ensure_ascii=False).encode())
        eventually(lambda: small.metric("grantpath_queue_depth") == 1000, "the batch to be queued")
        shed = small.client.post("/infer/batch", json={"proposals": [SHORT] * 2})
        assert (shed.status_code, shed.headers["retry-after"]) == (429, "1")
        assert small.client.get("/readyz").status_code == 200
        assert small.client.post("/infer", json=SHORT).status_code == 200
    eventually(
        lambda: small.metric("grantpath_errors_total", reason="caller_gone"), "the caller to be missed"
    )
    assert small.client.post("/infer/batch", json={"proposals": [SHORT] * 500}).status_code == 200
    assert small.metric("grantpath_queue_depth") == 0


def test_slow_work_fills_the_queue_long_before_its_count_does():
    with running_server("--max-wait", 0.1) as server, ExitStack() as stack:
        callers = [stack.enter_context(server.connect()) for _ in range(300)]
        for caller in callers:
            caller.connect()
        server.process.send_signal(signal.SIGSTOP)  # so that they all come at once
        for caller in callers:
            caller.request("POST", "/infer", json.dumps(SLOW).encode())
        server.process.send_signal(signal.SIGCONT)
        assert server.client.get("/readyz").status_code == 200
        assert {caller.getresponse().status for caller in callers} - {200} == {429}
        assert server.client.post("/infer", json=SLOW).status_code == 200
        assert server.metric("grantpath_queue_depth") == 0


def test_unfinished_bodies_cannot_fill_the_memory_or_shut_out_small_ones(small):
    with ExitStack() as stack:
        callers = [stack.enter_context(small.connect()) for _ in range(MAX_HELD_BYTES // MAX_BODY_BYTES + 1)]
        for caller in callers:
            caller.request("POST", "/infer", b" " * (MAX_BODY_BYTES - 1), {"content-length": MAX_BODY_BYTES})
        answered, _, _ = select([caller.sock for caller in callers], [], [], PATIENCE)
        assert answered[0].recv(12) == b"HTTP/1.1 429"
        assert small.client.post("/infer", json=SHORT).status_code == 200
    large = json.dumps(SHORT).ljust(MAX_BODY_BYTES)
    eventually(lambda: small.client.post("/infer", content=large).is_success, "the bodies to be released")
