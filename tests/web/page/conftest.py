"""The page, in a real Chromium against the real server."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=60_000)


@pytest.fixture
def visit(browser):
    """Opens a server's page. Script errors, policy violations and other hosts fail the test."""
    faults = []

    def open_page(server, **options):
        page = stack.enter_context(browser.new_context(**options)).new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m))
        page.on("request", lambda r: server.url in r.url or faults.append(r))
        page.goto(server.url)
        return page

    with ExitStack() as stack:
        yield open_page
    assert not faults


@pytest.fixture
def page(visit, server):
    return visit(server)
