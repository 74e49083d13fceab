"""The application inside this process: what a developer may add to it, and what a registry cannot change."""

import mimetypes

import pytest
from fastapi import Depends, Request
from fastapi.testclient import TestClient

from grantpath_cli.serve import serve
from grantpath_service import routes
from grantpath_service.app import create_app
from grantpath_service.key_format import Key
from grantpath_service.problems import Refusal
from grantpath_service.service import Service, key_of
from grantpath_service.settings import Settings

PORTAL, STAFF = "the-key-of-a-platform", "the-key-of-the-staff"


@pytest.fixture(scope="module")
def service():
    defaults = serve.make_context("serve", ["--device", "cpu", "--port", "0", "--no-access-log"]).params
    return Service(Settings(api_keys=f"{PORTAL} name=portal scope=infer, {STAFF}", **defaults))


def test_a_dependency_of_infer_runs_and_knows_the_key(service, monkeypatch):
    seen = []

    async def refuse(request: Request):
        seen.append(key_of(request))
        raise Refusal("forbidden", "not today")

    [route] = [route for route in routes.api.routes if route.path == "/infer"]
    monkeypatch.setattr(route, "dependencies", [Depends(refuse)])
    reply = TestClient(create_app(service)).post(
        "/infer", json={"title": "水稻"}, headers={"x-api-key": PORTAL}
    )
    assert (reply.status_code, reply.json()["detail"]) == (403, "not today")
    assert seen == [Key("portal", "infer")]


def test_the_docs_files_keep_their_types_whatever_the_registry_says(service, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("a.js")[0] == "text/plain"
    client = TestClient(create_app(service), headers={"x-api-key": STAFF})
    files = ("swagger-ui-bundle.js", "swagger-ui.css")
    types = [client.get(f"/docs/files/{name}").headers["content-type"].partition(";")[0] for name in files]
    assert types == ["text/javascript", "text/css"]
