"""The HTML page, in real Chromium."""

import json
from dataclasses import replace

from playwright.sync_api import expect

from tests.reports import made_reports as made
from tests.reports.reading import brightness, focused, lists
from wireproof.core.report import Subject, Target
from wireproof.core.results import Finding

COLOURS_IN_USE = """() => [...document.querySelectorAll("body *")].flatMap((node) => {
    const style = getComputedStyle(node);
    return [style.color, style.backgroundColor, style.fill];
})"""


def test_verdict_and_commit_come_first_and_failures_are_open(visit):
    page = visit(made.every_status(notes=("Against the base: 1 newly broken.",)))
    assert page.title() == "FAIL · my-port 1.2.0 · Wireproof"
    header = page.locator("main > :first-child").inner_text()
    assert header.startswith("FAIL") and made.SHA[:12] in header
    assert "1 newly broken" in page.locator(".caveat:visible").inner_text()
    opened = page.locator(".result[open]").all_inner_texts()
    assert len(opened) == 2
    assert '> {"method":"session/cancel"}' in opened[0] and "worker stalled" in opened[0]
    assert "Messages keep their order." in opened[1] and "wireproof run --only" in opened[1]


def test_only_real_differences_are_marked(visit):
    pairs = [
        (made.WRONG_ORDER.expected, made.WRONG_ORDER.got, ['"b"'], ['"c"']),
        ("[9007199254740992]", "[9007199254740993]", ["9007199254740992"], ["9007199254740993"]),
        ("[1, 2, 3, 4]", "[1, 3, 4]", ["2"], []),
        ('{"a": 1}', '{"a": true, "__proto__": {}}', ['"a": 1'], ['"a": true', '"__proto__": {}']),
        ('{"a": 1, "b": 2}', '{"b": 2, "a": 1}', ['{"a": 1, "b": 2}'], ['{"b": 2, "a": 1}']),
        ("a refusal", '{"a": [1, ... (9,000', ["a refusal"], ['{"a": [1, ... (9,000']),
        (json.dumps([*range(99), 1]), json.dumps([*range(99), 2]), ["1"], ["2"]),
    ]
    findings = [Finding("differs", expected=e, got=g, pointer="/items/1") for e, g, *_ in pairs]
    page = visit(made.report(made.result("mail/differs", "fail", *findings)))
    views = page.locator(".difference").all()
    for view, (_, _, left, right) in zip(views, pairs, strict=True):
        for side, lines in ((".expected", left), (".got", right)):
            assert [t.strip() for t in view.locator(f"{side}.changed").all_inner_texts()] == lines
    assert views[0].locator(".pointed mark").all_inner_texts() == ["b", "c"]
    assert "12345678901234567890" in views[0].inner_text()
    assert "93 equal" in views[-1].inner_text()
    left, right = (views[0].locator(f"{s}.changed").bounding_box() for s in (".expected", ".got"))
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"] + 1


def test_search_and_filters_narrow_the_list(visit):
    page = visit(made.every_status())
    page.get_by_label("Search results").fill("STALLED session/cancel")
    lists(page, "chat/cancels")
    page.get_by_label("Search results").fill("blank subject")
    lists(page, "mail/refuses-blank")
    page.get_by_role("button", name="Show all").click()
    page.get_by_role("button", name="fail", exact=True).click()
    page.get_by_role("button", name="error", exact=True).click()
    lists(page, "chat/cancels", "mail/keeps-order")
    page.get_by_label("Suite", exact=True).select_option("chat")
    lists(page, "chat/cancels")
    page.reload()
    lists(page, "chat/cancels")
    assert page.get_by_role("status").inner_text() == "1 of 7 results"
    page.locator("#suites").get_by_role("link", name="1 warn").click()
    lists(page, "mail/trims")
    page.go_back()
    lists(page, "chat/cancels")


def test_the_keyboard_is_enough(visit):
    page = visit(made.every_status())
    press = page.keyboard.press
    for key in "jjjk":
        press(key)
    assert focused(page) == "mail/keeps-order"
    press("j")
    press("Enter")
    expect(page.locator(".result[open]").last).to_contain_text("Messages keep their order.")
    assert "mail/trims" in page.locator(".result[open]").last.inner_text()
    press("/")
    page.keyboard.type("mail/keeps")
    lists(page, "mail/keeps-order", "mail/keeps-one")
    press("Enter")
    assert focused(page) == "mail/keeps-order"
    press("Escape")
    expect(page.locator(".result")).to_have_count(7)
    for key in ("/", "Tab", "Tab", "Space"):
        press(key)
    lists(page, "chat/cancels")


def test_dark_mode_follows_the_system_until_switched_for_good(visit):
    page = visit(made.passing())
    assert brightness(page) > 200
    page.emulate_media(color_scheme="dark")
    assert brightness(page) < 50
    page.get_by_role("button", name="Light / dark").click()
    assert brightness(page) > 200
    page.reload()
    assert brightness(page) > 200


def test_nothing_in_an_inconclusive_run_is_green(visit):
    page = visit(made.passing())
    green = page.evaluate("getComputedStyle(document.querySelector('#verdict')).backgroundColor")
    page = visit(
        made.passing(problems=("the build failed:\nno such script",), parity=made.parity())
    )
    assert page.locator("#verdict").inner_text() == "INCONCLUSIVE"
    assert "no such script" in page.locator(".problem").inner_text()
    assert green not in page.evaluate(COLOURS_IN_USE)


def test_parity_and_coverage_are_there_without_a_script(visit):
    page = visit(made.every_status(parity=made.parity()), java_script_enabled=False)
    rows = [" ".join(row.split()) for row in page.locator("#parity tbody tr").all_inner_texts()]
    assert rows == [
        "cron/list ✓ ✓ ✗ gap the default differs Next: Give both sides one default.",
        f"cron/remove ○ ✓ ✓ gap passed at {made.OTHER_SHA[:12]}"
        " Next: Commit your changes, and run again on that commit.",
        "initialize · · · waived gap Waived: no Service form",
        "cron/add ✓ ✓ ✓ verified",
    ]
    standings = page.locator("#requirements tbody .pill").all_text_contents()
    assert standings == ["untested", "no check", "gap", "error"]
    assert "not seen on the wire" in page.locator("#requirements").text_content()


def test_twenty_thousand_results_are_drawn_a_page_at_a_time(visit):
    page = visit(made.crowded(20_000), address="#result=mail/case-19999")
    lists(page, "mail/case-19999")
    expect(page.locator(".result[open]")).to_be_in_viewport()
    page.keyboard.press("Escape")
    assert page.get_by_role("status").inner_text() == "20,000 results"
    assert page.locator("body *").count() < 1_000
    assert focused(page) == "mail/case-19999"
    page.get_by_role("button", name="Show more (19,969 left)").click()
    expect(page.locator(".result")).to_have_count(331)
    page.get_by_label("Search results").fill("case-1234")
    lists(page, *(f"mail/case-1234{digit}" for digit in range(10)))


def test_a_link_to_a_result_opens_it_whatever_its_id(visit):
    odd = "mail/a b&c=d#e+f%20é"
    page = visit(
        made.report(made.result(odd, "fail", Finding("odd")), made.result("mail/a", "pass"))
    )
    page.get_by_role("link", name="Link to this result").click()
    lists(page, odd)
    page.reload()
    lists(page, odd)
    assert focused(page) == odd


def test_targets_stand_side_by_side(visit):
    other = made.passing(targets=(Target("module", name="other-port"),), suite_digest="ab")
    page = visit(made.every_status(), other)
    assert page.locator(".columns span").all_inner_texts() == ["my-port 1.2.0", "other-port"]
    assert "suite digests differ" in page.locator(".caveat:visible").inner_text()
    assert page.locator(".result").nth(1).locator(".cell").all_inner_texts() == ["fail", "pass"]
    page.get_by_label("Search results").fill("keeps-o")
    page.get_by_role("button", name="Only differences").click()
    lists(page, "mail/keeps-order")
    assert page.locator("#trend").count() == 0


def test_one_target_across_commits_is_a_trend(visit):
    broken = replace(made.every_status(), subject=Subject(made.OTHER_SHA))
    unbuilt = made.report(targets=(Target("command"),), subject=Subject("c" * 40), problems=("no",))
    page = visit(made.passing(), broken, made.passing(), unbuilt)
    verdicts = page.locator("#trend .pill").all_inner_texts()
    assert verdicts == ["pass", "fail", "pass", "inconclusive"]
    assert page.locator("#verdict").inner_text() == "INCONCLUSIVE"
    assert page.locator("#verdicts td:last-child").all_inner_texts() == [
        "",
        "2 newly failing, 4 otherwise changed",
        "1 fixed, 5 otherwise changed",
        "2 no longer passing",
    ]


def test_a_targets_text_stays_text(visit):
    tags = (
        "[...document.querySelectorAll('*')].map((node) => node.tagName).filter(t => t != 'MARK')"
    )
    for copies in (1, 2):
        shapes = []
        for text in ("harmless\n" * made.HOSTILE.count("\n") + "text", made.HOSTILE):
            page = visit(*[made.hostile(text)] * copies)
            page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
            expect(page.locator(".body")).to_have_count(page.locator(".result").count())
            shapes.append(page.evaluate(tags))
        assert shapes[0] == shapes[1]
        assert page.evaluate("window.ran") is None
        shown = page.locator("main").inner_text()
        assert "MARK</script><script>window.ran=1</script>" in shown
        assert all(spelt in shown for spelt in (r"\x00", r"\x1b[31m", r"\ud800", r"\u202e"))
        assert not set(shown) & set("\x00\x1b\x9b\u202e\ufffd")
    page.locator("#suites a").first.click()
    expect(page.get_by_role("status")).to_have_text("10 of 10 results")
