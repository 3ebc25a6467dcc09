"""The page's address, Back, filters, focus and printing, in real Chromium."""

from playwright.sync_api import expect

from tests.reports import made_reports as made
from tests.reports.reading import focused, lists


def open_checks(page, *checks):
    expect(page.locator(".result[open] > summary code")).to_have_text(list(checks))


def test_an_opened_result_is_in_the_address_even_past_the_first_page(visit):
    page = visit(made.crowded(90), address="#status=pass")
    page.get_by_role("button", name="Show more").click()
    page.get_by_text("mail/case-00077").click()
    page.wait_for_function("() => location.hash === '#status=pass&open=mail/case-00077'")
    page.reload()
    open_checks(page, "mail/case-00077")
    expect(page.locator(".result[open]")).to_be_in_viewport()


def test_a_failure_that_was_closed_stays_closed(visit):
    page = visit(made.agent())
    page.get_by_text("acp/agent/promise-2").click()
    page.wait_for_function("() => location.hash === '#open='")
    page.reload()
    open_checks(page)


def test_back_undoes_one_whole_search_and_stays_on_the_page(visit):
    page = visit(made.every_status())
    page.get_by_label("Search results").press_sequentially("keeps")
    page.get_by_role("button", name="pass", exact=True).click()
    lists(page, "mail/keeps-one")
    page.go_back()
    lists(page, "mail/keeps-order", "mail/keeps-one")
    page.go_back()
    expect(page.locator(".result")).to_have_count(7)
    expect(page.get_by_label("Search results")).to_have_value("")
    page.go_forward()
    expect(page.get_by_label("Search results")).to_have_value("keeps")


def test_links_to_a_section_and_to_a_result_keep_the_filters(visit):
    page = visit(made.every_status(), address="#q=keeps&suite=mail")
    for section in ("Requirements", "Results"):
        page.get_by_role("navigation").get_by_role("link", name=section).click()
        expect(page.locator(f"#{section.lower()} h2")).to_be_in_viewport()
        lists(page, "mail/keeps-order", "mail/keeps-one")
    page.get_by_role("link", name="Link to this result").click()
    lists(page, "mail/keeps-order")
    assert page.url.endswith("#q=keeps&suite=mail&result=mail/keeps-order")
    page.get_by_role("button", name="Remove the filter result").click()
    lists(page, "mail/keeps-order", "mail/keeps-one")


def test_no_filter_is_invisible(visit):
    failing = made.result("mail/keeps-order", "fail", made.WRONG_ORDER)
    page = visit(made.report(failing, made.result("mail/keeps-one", "pass")))
    page.locator("#broken a").click()
    expect(page.locator("#chips")).to_have_text("rule: mail.order ✕")
    page.get_by_role("button", name="fail", exact=True).click()
    lists(page, "mail/keeps-order", "mail/keeps-one")
    # The first release wrote this link, whether or not any result was an error.
    page.evaluate("location.hash = 'rule=mail.order&status=fail,error'")
    lists(page, "mail/keeps-order")
    page.get_by_role("button", name="fail", exact=True).click()
    lists(page, "mail/keeps-order", "mail/keeps-one")
    page.evaluate("location.hash = 'status=warn&suite=chat'")
    expect(page.locator(".chip")).to_have_text(["status: warn ✕", "suite: chat ✕"])


def test_escape_leaves_the_focus_where_it_was(visit):
    page = visit(made.every_status(), address="#status=pass,warn")
    page.keyboard.press("j")
    page.keyboard.press("Escape")
    expect(page.locator(".result")).to_have_count(7)
    assert focused(page) == "mail/keeps-one"
    page.keyboard.press("Escape")
    assert focused(page) == "mail/keeps-one"
    page.get_by_label("Search results").fill("trims")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Search results")).to_be_focused()


def test_printing_unfolds_the_list_or_says_that_it_is_cut(visit):
    page = visit(made.crowded(401))
    page.emulate_media(media="print")
    expect(page.locator("#not-printed")).to_be_visible()
    assert page.locator("#not-printed").inner_text().startswith("Not printed: 371 more.")
    count = """() => addEventListener("beforeprint", () => {
        window.printed = [".result", ".result[open] .difference", "#not-printed:not([hidden])"]
            .map((selector) => document.querySelectorAll(selector).length);
    })"""
    page.evaluate(count)
    page.pdf(page_ranges="1")
    assert page.evaluate("window.printed") == [401, 5, 0]
    expect(page.locator(".result")).to_have_count(30)
