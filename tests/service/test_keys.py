"""What each API key opens."""

import re

import httpx
import pytest

from servers import PATIENCE, ROOT, running_server

FILED, FIRST, SECOND = "a-key-from-the-file", "the-first-key-given", "the-second-key-given"
PORTAL, SCRAPER = "the-key-of-a-platform", "the-key-of-prometheus"
PROBES = {"/healthz", "/readyz"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    file = tmp_path_factory.mktemp("keys") / "keys"
    file.write_text(f"{FILED}\n{PORTAL} name=申报系统 scope=infer\n{SCRAPER} scope=metrics\n", "utf-8")
    variables = {"GRANTPATH_API_KEYS": f"{FIRST}, {SECOND} name=staff", "GRANTPATH_API_KEYS_FILE": str(file)}
    with running_server("--metrics-port", 0, env=variables) as server:
        yield server


def status(server, key):
    return server.client.get("/model", headers={"authorization": f"Bearer {key}"}).status_code


def call_every_route(server, headers, origin=""):
    described = server.client.get("/openapi.json", headers={"x-api-key": FIRST}).json()["paths"]
    routes = [(method, path) for path, methods in described.items() for method in methods]
    routes += [("get", "/openapi.json"), ("get", "/docs")]
    return {path: server.client.request(method, origin + path, headers=headers) for method, path in routes}


def test_every_route_but_the_probes_needs_a_key(guarded):
    replies = call_every_route(guarded, {})
    assert {path for path, reply in replies.items() if reply.status_code != 401} == PROBES
    assert replies["/infer"].headers["www-authenticate"].startswith("Bearer")
    assert guarded.client.get("/page/%2e%2e/model").status_code == 404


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


def test_a_limited_key_opens_its_one_route_and_no_other(guarded):
    def opened(key):
        replies = call_every_route(guarded, {"x-api-key": key})
        assert replies["/infer/file"].json()["status"] == 403
        return {path for path, reply in replies.items() if reply.status_code != 403} - PROBES

    assert opened(PORTAL) == {"/infer"}
    assert opened(SCRAPER) == {"/metrics"}


def test_the_metrics_port_needs_no_key_and_opens_nothing_else(guarded):
    metrics_url = guarded.events("ready")[0]["metrics_url"]
    assert "grantpath_predictions_total" in guarded.client.get(metrics_url).text
    replies = call_every_route(guarded, {}, metrics_url.removesuffix("/metrics"))
    assert {path for path, reply in replies.items() if reply.status_code != 403} == {"/metrics"}


@pytest.mark.parametrize("similar", [3, True, "3", -1, [3]])
def test_a_limited_key_cannot_ask_for_similar_proposals(guarded, similar):
    def ask(key, **fields):
        return guarded.client.post("/infer", json={"title": "水稻产量", **fields}, headers={"x-api-key": key})

    refused = ask(PORTAL, similar=similar)
    assert (refused.status_code, refused.json()["field"]) == (403, "similar")
    assert ask(FIRST, similar=similar).status_code != 403
    assert ask(PORTAL).json()["paths"]


def test_the_manuals_code_for_a_platform_works_with_a_limited_key(guarded):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/platforms.md").read_text("utf-8"), re.DOTALL)
    exec(code, manual := {})
    headers = {"authorization": f"Bearer {PORTAL}"}
    with httpx.Client(base_url=guarded.url, headers=headers, timeout=PATIENCE, trust_env=False) as service:
        suggested = manual["suggest_codes"](
            service, "刑事诉讼中非法证据排除规则研究", "分析被告人的举证责任与司法解释。"
        )
        assert suggested[0] == {"code": "0301", "name": "法学 › 法学"}
        assert manual["suggest_codes"](service, "的", "") == manual["suggest_codes"](service, "", "") == []


def test_the_log_has_a_keys_name_and_never_the_key(guarded):
    for key in (PORTAL, SECOND, FILED):
        guarded.client.get("/model", headers={"x-api-key": key, "x-request-id": "whose-key"})
    guarded.client.get("/healthz")  # a line is written after its answer, and before the next request
    lines = [line for line in guarded.events("request") if line["request_id"] == "whose-key"]
    assert [(line.get("key"), line["status"]) for line in lines] == [
        ("申报系统", 403),
        ("staff", 200),
        (None, 200),
    ]
    assert not [key for key in (FILED, FIRST, SECOND, PORTAL, SCRAPER) if key in guarded.log]
