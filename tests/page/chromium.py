"""Starts the installed Chromium. `cd tests && python -m page.chromium` retakes the manual's screenshot."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from servers import running_server

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
NO_BACKGROUND_CONNECTIONS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=NO_BACKGROUND_CONNECTIONS)


if __name__ == "__main__":
    with running_server() as server, sync_playwright() as playwright:
        window = {"width": 1280, "height": 800}
        page = launch(playwright).new_page(viewport=window, device_scale_factor=1.25, locale="zh-CN")
        page.goto(server.url)
        page.locator(".chip").first.dispatch_event("click")
        page.wait_for_selector(".paths")
        page.screenshot(path=Path(__file__).parents[2] / "docs/images/page.png", full_page=True)
