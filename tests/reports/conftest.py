import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.harness import unavailable
from wireproof.writers import html

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Playwright keeps an event loop running, so it must stop before any other module's tests start.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or unavailable("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens reports as a file. Any request, script error or policy breach fails the test."""
    contexts, complaints = [], []
    file = tmp_path / "report.html"

    def open_page(*reports, address="", **options):
        file.write_text(html.render_several(reports), encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda r: r.url.startswith(file.as_uri()) or complaints.append(r.url))
        page.goto(file.as_uri() + address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []
