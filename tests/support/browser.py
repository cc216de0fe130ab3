"""The system's Chromium, signed in to the test's server. Any page error or CSP violation fails the test."""

import asyncio
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import chromium

# Only there to keep a broken test from hanging.
PATIENCE_MS = 20_000
QUIET_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
# Drawing directly is cheaper than emulating a graphics card.
_NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]
_REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) => {
  reportError(new Error(`CSP: ${event.violatedDirective} blocked ${event.blockedURI}`));
});
"""


@contextmanager
def _running_loop(loop):
    """Playwright marks its loop as running in this thread, which breaks `asyncio.run` and Django's ORM."""
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(None)


@pytest.fixture(scope="session")
def _chromium():
    # The same engine without a window's own interface, which takes two thirds of the browser's time.
    executable = shutil.which("chromium-headless-shell") or chromium()
    expect.set_options(timeout=PATIENCE_MS)
    with _running_loop(None):
        playwright = sync_playwright().start()
        launched = playwright.chromium.launch(executable_path=executable, args=QUIET_ARGUMENTS + _NO_GPU)
        loop = asyncio.get_running_loop()
    yield launched, loop
    with _running_loop(loop):
        launched.close()
        playwright.stop()


@pytest.fixture
def browser(_chromium):
    """One Chromium for the whole run. Its loop counts as running only during a test that uses it."""
    launched, loop = _chromium
    with _running_loop(loop):
        yield launched


@pytest.fixture
def open_page(browser):
    """`open_page(server, **context_options)` gives a blank page in a browser profile of its own."""
    contexts, faults = [], []

    def open_one(server, *, signed_in=True, **options):
        defaults = {"viewport": {"width": 1280, "height": 800}, "base_url": server.url}
        # Every frame of a transition would be drawn, and a click would wait for its end.
        defaults["reduced_motion"] = "reduce"
        context = browser.new_context(**defaults | options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.add_init_script(_REPORT_VIOLATIONS)
        context.on("weberror", lambda fault: faults.append(fault.error.stack or fault.error.message))
        if signed_in:
            assert context.request.get(f"/?token={server.token}", max_redirects=0).status == 302
        return context.new_page()

    yield open_one
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(server, open_page):
    """Signed in to the shared server. `page.goto` takes a path."""
    return open_page(server)
