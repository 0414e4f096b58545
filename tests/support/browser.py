"""Chromium on the test site. A page that asks another host for anything, or whose script fails, fails its test."""

import os
import re
import shutil
from urllib.parse import urlsplit

import pytest
from django.db import connection
from playwright.sync_api import Error, expect, sync_playwright

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
LAPTOP = {"width": 1366, "height": 800}

expect.set_options(timeout=30_000)  # As long as an action waits. Only a failing test waits that long.


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which(os.environ.get("CHROMIUM") or "chromium-headless-shell") or shutil.which("chromium")
    if chromium is None:
        pytest.skip("No Chromium: put `chromium` on PATH, or set CHROMIUM to the program.")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop in this thread, where Django would otherwise refuse to query.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        with playwright.chromium.launch(executable_path=chromium, args=OFFLINE) as launched:
            yield launched
        connection.close()  # While the loop runs, this thread has another than its own.


def despite_refreshes(page, navigate):
    """A page that refreshes itself may cut off the way to another, and a person then tries again."""

    def persistently(*args, **options):
        for _ in range(3):
            try:
                return navigate(*args, **options)
            except Error as error:
                if not re.search("ERR_ABORTED|interrupted by another navigation", error.message):
                    raise
            page.wait_for_timeout(700)  # The try that was cut off may still arrive, and would cut off the next.
        return navigate(*args, **options)

    return persistently


@pytest.fixture
def page(db, site_url, browser):
    """Paths are relative to the site. Other ports of its host are allowed, as the sandbox's pages are there."""
    foreign, errors = [], []

    def note(request):
        if urlsplit(request.url).hostname not in (urlsplit(site_url).hostname, None):
            foreign.append(request.url)

    with browser.new_context(base_url=site_url, viewport=LAPTOP, reduced_motion="reduce") as context:
        context.on("requestfailed", note)  # `OFFLINE` stops such a request. A route would, but turns off the cache.
        context.on("weberror", lambda found: errors.append(f"{found.page.url}: {found.error}"))
        opened = context.new_page()
        opened.goto, opened.reload = despite_refreshes(opened, opened.goto), despite_refreshes(opened, opened.reload)
        yield opened
    assert errors == [], f"A script failed: {errors}"
    assert foreign == [], f"A page asked another host for something: {foreign}"
