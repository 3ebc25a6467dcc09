"""What depends on the browser, in real Firefox: layout, history, focus, storage and printing."""

import shutil

import pytest

from tests.harness import unavailable
from tests.reports import made_reports as made
from tests.reports.firefox import started_firefox
from tests.reports.reading import UNREADABLE
from wireproof.writers import html

ENTER, ESCAPE = "\ue007", "\ue00c"
COUNT = "document.querySelectorAll('{}').length".format


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or unavailable("Firefox ESR is not installed")
    with started_firefox(program, tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def show(firefox, tmp_path):
    def open_page(*reports, width=1280):
        file = tmp_path / f"report-{width}.html"
        file.write_text(html.render_several(reports), encoding="utf-8")
        firefox.open(file.as_uri(), width)
        return firefox

    yield open_page
    assert firefox.errors == []


@pytest.mark.parametrize(
    "reports",
    [[made.every_status(parity=made.parity())], [made.agent()], made.ten_agents()],
    ids=["parity", "an agent", "ten agents"],
)
def test_everything_is_readable_at_both_widths(show, reports):
    for width in (390, 1280):
        page = show(*reports, width=width)
        page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
        page.wait_until(f"{COUNT('.body')} === {COUNT('.result')}")
        assert page.evaluate(COUNT(".body")) > 0
        assert page.evaluate(UNREADABLE) == []


def test_search_back_focus_and_the_address(show):
    page = show(made.every_status())
    page.type(f"/keeps{ENTER}j{ENTER}")
    page.wait_until("location.hash.endsWith('open=mail/keeps-one')")
    page.type(ESCAPE)
    assert page.evaluate(COUNT(".result")) == 7
    assert page.evaluate("document.activeElement.parentElement.dataset.id") == "mail/keeps-one"
    page.evaluate("history.back()")
    page.wait_until(f"{COUNT('.result')} === 2")
    page.reload()
    assert page.evaluate(f"[search.value, {COUNT('.result[open]')}]") == ["keeps", 2]


def test_the_theme_outlasts_a_reload(show):
    page = show(made.passing())
    page.evaluate("document.getElementById('theme').click()")
    page.reload()
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"


def test_printing_unfolds_the_list(show):
    page = show(made.crowded(40))
    page.evaluate(f"addEventListener('beforeprint', () => (window.printed = {COUNT('.result')}))")
    page.print()
    assert page.evaluate("window.printed") == 40
