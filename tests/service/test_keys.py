"""API keys."""

import signal

import pytest

from servers import running_server

FILED, FIRST, SECOND = "a-key-from-the-file", "the-first-key-given", "the-second-key-given"


@pytest.fixture(scope="module")
def key_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("keys") / "keys"
    file.write_text(FILED + "\n")
    return file


@pytest.fixture(scope="module")
def guarded(key_file):
    variables = {"GRANTPATH_API_KEYS": f"{FIRST}, {SECOND}", "GRANTPATH_API_KEYS_FILE": str(key_file)}
    with running_server(env=variables) as server:
        yield server


def status(server, key):
    return server.client.get("/model", headers={"authorization": f"Bearer {key}"}).status_code


def test_every_route_but_the_probes_needs_a_key(guarded):
    described = guarded.client.get("/openapi.json", headers={"x-api-key": FIRST}).json()["paths"]
    routes = [(method, path) for path, methods in described.items() for method in methods]
    routes += [("get", "/openapi.json"), ("get", "/docs"), ("get", "/page/%2e%2e/model")]
    replies = {path: guarded.client.request(method, path) for method, path in routes}
    assert {path for path, reply in replies.items() if reply.is_success} == {"/healthz", "/readyz"}
    assert replies["/infer"].status_code == 401
    assert replies["/infer"].headers["www-authenticate"].startswith("Bearer")


def test_only_a_whole_key_is_admitted(guarded):
    assert [status(guarded, key) for key in (FIRST, SECOND)] == [200, 200]
    assert {status(guarded, key) for key in (FIRST[:-1], FIRST + "x", FIRST.upper())} == {401}
    for odd in (b"Bearer", b"Bearer \xff\xfe", b"Basic a", b"Basic \xff"):
        assert guarded.client.get("/model", headers={b"authorization": odd}).status_code == 401
    assert FIRST[:-1] not in guarded.log


def test_a_browser_can_read_the_docs_with_the_key_as_its_password(guarded):
    assert guarded.client.get("/docs").headers["www-authenticate"].startswith("Basic")
    assert guarded.client.get("/docs", auth=("", FIRST)).status_code == 200
    assert guarded.client.post("/infer", json={"title": "水稻"}, auth=("", FIRST)).status_code == 401


def test_sighup_rotates_the_keys_and_an_emptied_file_opens_nothing(guarded, key_file):
    key_file.write_text("")
    guarded.process.send_signal(signal.SIGHUP)
    assert "holds no API key" in guarded.wait_for("reload_refused")[0]["error"]
    assert (status(guarded, FILED), status(guarded, "none")) == (200, 401)
    key_file.write_text("the-key-that-follows")
    guarded.process.send_signal(signal.SIGHUP)
    guarded.wait_for("reloaded")
    assert (status(guarded, FILED), status(guarded, "the-key-that-follows")) == (401, 200)
