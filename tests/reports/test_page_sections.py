"""What the page shows of a live agent, of parity and of several targets, in real Chromium."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.harness import ROOT
from tests.reports import made_reports as made
from tests.reports.reading import UNREADABLE, lists, words
from wireproof import load_report
from wireproof.core.report import Subject, Target

RELEASE = ROOT / "tests/samples/release-43bb2c1"


def test_a_finding_shows_its_conversation_as_a_timeline(visit):
    page = visit(made.agent())
    body = page.locator(".result[open]")
    assert "cancel-while-streaming" in body.inner_text() and "252 times" in body.inner_text()
    assert words(body.locator(".message.faulty > summary")) == [
        "Agent ← result: end_turn the fault answers session/prompt of line 9"
    ]
    assert words(body.locator(".tie"))[:3] == [
        "answered on line 16",
        "answered on line 15",
        "answers fs/read_text_file of line 14",
    ]
    client, agent, model = (
        body.locator(f".message.from-{speaker}").first.bounding_box()
        for speaker in ("client", "agent", "model")
    )
    assert client["x"] + client["width"] <= agent["x"] <= model["x"] - agent["width"]
    bracket = body.locator(".bracket.faulty").bounding_box()
    fault = body.locator(".message.faulty").bounding_box()
    assert client["y"] < bracket["y"] < client["y"] + client["height"]
    assert fault["y"] < bracket["y"] + bracket["height"] < fault["y"] + fault["height"]
    assert words(body.locator(".well .line")) == ['3 > {"method":"initialize"}']


def test_untested_rules_are_named_counted_alike_and_say_what_to_try(visit):
    page = visit(made.agent())
    assert "2 untested; 2 must rules unproven" in page.locator("header").inner_text()
    assert words(page.locator("#requirements .count")) == ["9 pass", "1 fail", "2 untested"]
    assert "Left out: 5 rules" in page.locator("#requirements").inner_text()
    assert words(page.locator("#unproven code")) == ["acp.agent.10", "acp.agent.11"]
    assert page.locator("#not-covered").inner_text().count("try --mode default") == 2
    page.locator("#unproven a").first.click()
    expect(page.locator(".result[open] .body")).to_contain_text("try --mode default")


def test_rules_are_in_natural_order_link_to_their_source_and_are_found_by_it(visit):
    page = visit(made.agent())
    assert words(page.locator("#requirements tbody code")) == [
        f"acp.agent.{number}" for number in range(1, 13)
    ]
    outward = page.locator("a:not([href^='#'])")
    assert [link.get_attribute("href") for link in outward.all()] == [made.SPECIFICATION] * 2
    searches = {"protocol/prompt-turn": 2, "should": 12, "observed": 12, "while-streaming": 2}
    for text, number in searches.items():
        page.get_by_label("Search results").fill(text)
        lists(page, f"acp/agent/promise-{number}")


def test_parity_gaps_come_first_and_a_method_links_only_to_its_own_results(visit):
    methods = ["cron/add", "cron/add/all", "cron/adds"]
    results = [made.result(f"parity/{method}/service", "pass") for method in methods]
    page = visit(made.report(*results, parity=made.parity()))
    assert "3 parity gaps" in page.locator("header").inner_text()
    expect(page.locator("#parity .next").first).to_be_in_viewport()
    shown = page.locator("#parity tbody tr:visible code")
    page.get_by_role("button", name="Only gaps").click()
    page.reload()
    expect(shown).to_have_text(["cron/list", "cron/remove", "initialize"])
    page.get_by_role("button", name="Only verified").click()
    page.get_by_role("link", name="cron/add", exact=True).click()
    lists(page, "parity/cron/add/service")


def test_differences_include_other_wrong_answers_and_show_the_right_one(visit):
    def target(name, *findings):
        results = [
            made.result(check, "fail", finding) if finding else made.result(check, "pass")
            for check, finding in zip(["mail/alike", "mail/one", "mail/two"], findings, strict=True)
        ]
        return made.report(*results, targets=(Target("module", name=name),))

    wrong, other = made.WRONG_ORDER, replace(made.WRONG_ORDER, got='{"items": []}')
    page = visit(target("first", wrong, wrong, wrong), target("second", wrong, None, other))
    page.get_by_role("button", name="Only differences").click()
    lists(page, "mail/one", "mail/two")
    page.get_by_text("mail/one").click()
    passing = page.locator(".outcome").last
    expect(passing.locator("h3")).to_have_text("pass second")
    expect(passing.locator(".well")).to_have_text(wrong.expected)


def test_ten_agents_fit_a_scoreboard_whose_marks_lead_to_findings(visit):
    page = visit(*made.ten_agents())
    assert page.evaluate(UNREADABLE) == []
    assert page.locator("#verdicts").inner_text().count("Not covered: 2 rules that never") == 10
    heads = page.locator("#broken thead .cell")
    assert words(heads) == [f"coding-agent-{number} 1.0.0" for number in range(10)]
    first_row = page.locator("#broken tbody tr").first
    assert "acp.agent.2" in first_row.inner_text()
    assert first_row.locator(".cell").all_text_contents() == ["pass", "fail", "fail"] * 3 + ["pass"]
    first_row.locator(".cell a").nth(4).click()
    expect(page.locator(".outcome h3")).to_have_text(["fail @some-vendor/coding-agent-4 1.0.0"])
    expect(page.locator(".message.faulty")).to_be_visible()


PAGES = {
    "a driver": lambda: [made.every_status(parity=made.parity())],
    "an agent": lambda: [made.agent()],
    "three targets": lambda: [made.every_status(parity=made.parity()), *made.ten_agents()[:2]],
    "ten agents": made.ten_agents,
    "a trend": lambda: [made.every_status(subject=Subject(digit * 40)) for digit in "12345"],
    "the first release's parity": lambda: [load_report(RELEASE / "parity")],
}


@pytest.mark.parametrize("reports", PAGES.values(), ids=PAGES)
def test_nothing_is_off_the_screen_of_a_phone_or_squeezed(visit, reports):
    page = visit(*reports(), viewport={"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
    expect(page.locator(".body")).to_have_count(page.locator(".result").count())
    assert page.evaluate(UNREADABLE) == []
