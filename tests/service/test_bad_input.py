"""Bad input gets a 4xx that names the cause, and is never repeated."""

import gzip
import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from grantpath.proposals import MAX_FIELD_CHARACTERS
from grantpath_service.settings import MAX_BATCH_PROPOSALS, MAX_BODY_BYTES
from servers import PATIENCE

MARKER = "secret7marker"


def body(**fields):
    return json.dumps({"title": MARKER} | fields).encode()


CASES = {
    "empty": ("/infer", b"", 400, "not JSON"),
    "cut short": ("/infer", body()[:-2], 400, "column"),
    "GBK": ("/infer", f'{{"title": "{MARKER}深度学习"}}'.encode("gbk"), 400, "UTF-8"),
    "UTF-16": ("/infer", body().decode().encode("utf-16"), 400, "UTF-8"),
    "deep": ("/infer", b"[" * 100_000, 400, "nested"),
    "long number": ("/infer", b'{"top_k": %s}' % (b"9" * 5000), 400, "number"),
    "NaN": ("/infer", body(top_k=float("nan")), 422, "top_k"),
    "infinite id": ("/infer", body(id=float("inf")), 422, "id"),
    "surrogate": ("/infer", body(abstract="\ud800"), 422, "abstract"),
    "surrogate keyword": ("/infer", body(keywords="a;\udfff"), 422, "keywords"),
    "surrogate id": ("/infer", body(id="\ud800"), 422, "id"),
    "a list": ("/infer", b"[%s]" % body(), 422, "/infer/batch"),
    "no text": ("/infer", body(title=" ", id=MARKER), 422, "must hold text"),
    "wrong type": ("/infer", body(abstract=[MARKER]), 422, "abstract"),
    "unknown field": ("/infer", body(**{MARKER: MARKER}), 422, "not a known field"),
    "unknown code": ("/infer", body(within=[MARKER]), 422, "within"),
    "long field": ("/infer", body(abstract=MARKER.ljust(MAX_FIELD_CHARACTERS + 1)), 422, "abstract"),
    "no batch": ("/infer/batch", body(), 422, "proposals"),
    "long batch": ("/infer/batch", b'{"proposals": [0%s]}' % (b",0" * MAX_BATCH_PROPOSALS), 422, "1000"),
    "large": ("/infer", body().ljust(MAX_BODY_BYTES + 1), 413, "8 MiB"),
    "no route": (f"/{MARKER}?{MARKER}", body(), 404, "route"),
    "wrong method": ("/model", body(), 405, "method"),
}


@pytest.mark.parametrize(("path", "content", "status", "cause"), CASES.values(), ids=CASES)
def test_the_refusal_names_the_cause_and_leaks_nothing(server, path, content, status, cause):
    errors = server.metric("grantpath_errors_total")
    reply = server.client.post(path, content=content, headers={"content-type": "text/plain"})
    assert reply.status_code == reply.json()["status"] == status
    assert reply.headers["content-type"] == "application/problem+json"
    assert cause in reply.json()["detail"]
    assert server.metric("grantpath_errors_total") == errors + 1
    assert MARKER not in reply.text + server.client.get("/metrics").text + server.log


@pytest.mark.parametrize(
    ("case", "code", "params"),
    [
        ("long field", "too_long", {"field": "abstract", "limit": MAX_FIELD_CHARACTERS}),
        ("no text", "no_text", {}),
        ("large", "body_too_large", {"limit": 8}),
        ("cut short", "invalid_json", {}),
    ],
)
def test_a_problem_has_a_stable_code_and_parameters(server, case, code, params):
    path, content, *_ = CASES[case]
    problem = server.client.post(path, content=content).json()
    assert (problem["code"], problem["params"]) == (code, params)


def test_a_good_proposal_leaves_no_trace(server):
    reply = server.client.post("/infer", content=body(id=MARKER, declared_codes=[MARKER], explain=True))
    assert reply.status_code == 200
    assert MARKER not in server.client.get("/metrics").text + server.log


def test_nan_spoils_only_its_own_place_in_a_batch(server):
    content = b'{"proposals": [%s, %s]}' % (body(abstract=float("nan")), body())
    bad, good = server.client.post("/infer/batch", content=content).json()["results"]
    assert (bad["error"]["field"], "paths" in good) == ("abstract", True)


@pytest.mark.parametrize(
    "content", [b"\xef\xbb\xbf" + body(), body().ljust(MAX_BODY_BYTES)], ids=["BOM", "limit"]
)
def test_odd_but_sound_bodies_are_read(server, content):
    assert server.client.post("/infer", content=content).status_code == 200


def test_a_compressed_body_is_refused_by_name(server):
    reply = server.client.post("/infer", content=gzip.compress(body()), headers={"content-encoding": "gzip"})
    assert (reply.status_code, "Content-Encoding" in reply.text) == (415, True)


@pytest.mark.parametrize(
    ("header", "start"),
    [
        ({"content-length": MAX_BODY_BYTES + 1}, b""),
        (
            {"transfer-encoding": "chunked"},
            b"%x\r\n%s\r\n" % (MAX_BODY_BYTES + 1, b" " * (MAX_BODY_BYTES + 1)),
        ),
    ],
    ids=["announced", "chunked"],
)
def test_a_large_body_is_refused_before_it_ends(server, header, start):
    with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=PATIENCE)) as connection:
        connection.request("POST", "/infer/batch", start, header)
        assert connection.getresponse().status == 413
