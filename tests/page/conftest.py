import os
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from page.chromium import CHROMIUM, launch
from servers import ROOT, running_server

STARTERS = ROOT / "model/grantpath/starters"
KEY = "a-key-for-the-page-tests"
WAIT_MILLISECONDS = 60_000  # only a fault waits this long


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=WAIT_MILLISECONDS)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def model_link(tmp_path_factory):
    """The served model: a link to a starter, which a test may turn to the other."""
    (link := tmp_path_factory.mktemp("page") / "model").symlink_to(STARTERS / "csl")
    return link


@pytest.fixture(scope="module")
def server(model_link):
    with running_server("--model", model_link, env={"GRANTPATH_API_KEYS": KEY}) as server:
        server.client.headers["Authorization"] = f"Bearer {KEY}"
        yield server


@contextmanager
def watched_page(browser, server):
    """A test fails on any script error, policy breach or foreign request."""
    faults = []
    with browser.new_context(locale="zh-CN") as context:
        page = context.new_page()
        page.set_default_timeout(WAIT_MILLISECONDS)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: server.url in request.url or faults.append(request.url))
        page.goto(server.url)
        yield page
    assert not faults


@pytest.fixture
def locked(browser, server):
    """The page as it first shows."""
    with watched_page(browser, server) as page:
        yield page


@pytest.fixture
def page(locked):
    locked.get_by_label("API 密钥").fill(KEY)
    locked.keyboard.press("Enter")
    expect(locked.locator("#model")).to_contain_text("csl")
    return locked
