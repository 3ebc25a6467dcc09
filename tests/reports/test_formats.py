"""Markdown, JUnit XML, the badge and the terminal: what they say, and that text stays text."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from click import unstyle
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.reports import made_reports as made
from wireproof.core.report import Selection, Subject, Target
from wireproof.core.results import Finding, Requirement, Status
from wireproof.writers import badge, junit, markdown, markdown_text, terminal
from wireproof.writers.formats import FORMATS
from wireproof.writers.outputs import render

COMMENT_LIMIT = 65_536
GREEN = "#1a7f37"
REFERENCE = (Target("reference", reference=True),)
INCONCLUSIVE = {
    "a problem": made.passing(problems=("interrupted",)),
    "no results": made.report(),
    "nothing offered": made.report(made.result("mail/sorts", "unsupported")),
}
parse_markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse


def tokens(text):
    return [each for token in parse_markdown(text) for each in (token, *(token.children or ()))]


def terminal_text(report):
    problems = map(terminal.problem_text, report.problems)
    return "\n".join([*terminal.report_lines(report), *problems, terminal.verdict_text(report)])


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_shows_problems_and_caveats(name):
    report = made.every_status(
        targets=REFERENCE,
        subject=Subject(made.SHA, dirty=True),
        selection=Selection(("mail",), (2, 3)),
        problems=("the driver was given up on",),
        notes=("The base did not build",),
    )
    text = render(report, name)
    for words in (*report.problems, *report.notes, "own reference", "shard 2 of 3", "uncommitted"):
        assert words in text
    assert "Only these checks were selected" in text and made.SHA[:12] in text


@pytest.mark.parametrize("report", INCONCLUSIVE.values(), ids=INCONCLUSIVE)
def test_an_inconclusive_run_never_looks_green(report):
    root = ElementTree.fromstring(junit.render(report))
    assert root.get("errors") == "1" and root.find("testsuite/testcase/error") is not None
    assert GREEN not in badge.render(report) and ">inconclusive<" in badge.render(report)
    assert markdown.render(report).startswith("## ⚠️ INCONCLUSIVE")
    assert "✅" not in markdown.render_several([report, report])
    assert ">INCONCLUSIVE<" in render(report, "html")


def test_junit_maps_each_status_and_adds_up():
    root = ElementTree.fromstring(junit.render(made.every_status()))
    assert {case.get("name"): [part.tag for part in case] for case in root.iter("testcase")} == {
        "verdict and caveats": ["system-out"],
        "mail/keeps-one": [],
        "mail/keeps-order": ["failure"],
        "mail/trims": ["system-out"],
        "mail/refuses-blank": ["skipped"],
        "mail/exports": ["skipped"],
        "chat/cancels": ["error"],
        "chat/cancels-twice": ["skipped"],
    }
    totals = {
        node.get("name"): [node.get(name) for name in ("tests", "failures", "errors", "skipped")]
        for node in (root, *root)
    }
    assert totals["wireproof"] == ["8", "1", "1", "3"] and totals["chat"] == ["2", "0", "1", "1"]
    failure = root.find(".//failure")
    assert failure.get("message") == made.WRONG_ORDER.message
    assert "at /items/1" in failure.text and "wireproof run --only" in failure.text


@pytest.mark.parametrize(
    ("report", "message"),
    [
        (made.passing(), "2 passing"),
        (made.every_status(), "2 failing"),
        (made.passing(targets=REFERENCE), "2 passing, reference only"),
        (made.passing(selection=Selection(shard=(1, 2))), "2 passing, partial run"),
        (made.passing(selection=Selection(ops=("mail.sort",))), "2 passing, some ops"),
        (made.passing(subject=Subject(made.SHA, True)), "2 passing, uncommitted"),
        (made.report(made.result("mail/sorts", "gap")), "0 passing, 1 known gap"),
        (made.passing(parity=made.parity()), "2 passing, 2 parity gaps"),
    ],
)
def test_the_badge_is_green_only_for_a_plain_pass(report, message):
    svg = badge.render(report)
    assert ElementTree.fromstring(svg).get("aria-label") == f"wireproof: {message}"
    assert (GREEN in svg) == (message == "2 passing")


def test_markdown_leads_with_the_verdict_and_shows_each_failure():
    text = markdown.render(made.every_status(parity=made.parity()))
    assert text.startswith("## ❌ FAIL: Wireproof on `my-port 1.2.0`")
    blocks = [token.content for token in tokens(text) if token.type == "fence"]
    assert f"got       {made.WRONG_ORDER.got}" in blocks[0]
    assert blocks[1] == "wireproof run --only mail/keeps\n"
    assert "| `cron/list` | ✓ | ✓ | ✗ | gap | the default differs **Next:** Give both sides" in text
    for summary in ("1 of 4 methods verified", "1 warning", "1 known gap", "1 must rule unproven"):
        assert re.search(f"<summary>.*{summary}", text)


def test_a_parity_proof_that_was_never_tried_is_not_shown_as_failed():
    evidence = {name: {"passed": False, "sha": made.SHA} for name in ("service", "goldenFixture")}
    report = made.report(
        made.result("parity/session/new/service", "unsupported"),
        made.result("parity/session/new/golden-fixture", "fail"),
        parity=({"method": "session/new", "status": "gap", "evidence": evidence},),
    )
    assert "| `session/new` | · | ✗ | · | gap |" in markdown.render(report)


def test_markdown_keeps_both_ends_of_a_long_problem():
    problem = "the build failed\n" + "compiling\n" * 2_000 + "error: no such module"
    text = markdown.render(made.report(problems=(problem,)))
    assert "the build failed" in text and "error: no such module" in text


@pytest.mark.parametrize("filler", ["word ", "🚀" * 9, "`|\x00 "])
def test_markdown_fits_a_comment_however_much_went_wrong(filler):
    long, many = filler * 300, range(60)
    finding = Finding(long, input=long, expected=long, got=long, trace=(long,) * 9)
    results = [
        replace(made.result(f"{n}{s}{long}", s, finding, note=long, repeat=long), requirement=rule)
        for n in many
        for s in Status
        for rule in [f"{n}{s}"]
    ]
    unchecked = {f"{n}": Requirement(f"{n}", long, unchecked=long) for n in many}
    report = made.report(
        *results,
        requirements={r.requirement: Requirement(r.requirement, long) for r in results} | unchecked,
        ops_not_offered=(long,) * 60,
        targets=(Target("command", long),),
        command=long,
        problems=(f"first problem {long}",) * 60,
        notes=(f"first note {long}",) * 60,
        parity=tuple(
            {"method": long, "status": "gap", "reason": long, "evidence": {}} for _ in many
        ),
    )
    for text in (markdown.render(report), markdown.render_several([report] * 3)):
        assert len(text) < COMMENT_LIMIT
        assert "first problem" in text and "first note" in text
        assert re.search(r"…and \d+ more in `report.json`", text)
    assert "**FAIL**" in markdown.render(report) or "**ERROR**" in markdown.render(report)


@pytest.mark.parametrize("name", [*FORMATS, "terminal"])
def test_no_control_character_or_surrogate_reaches_any_format(name):
    report = made.hostile()
    if name == "terminal":
        text = terminal_text(report)
        assert r"\x1b[31m" in text and text.count("\x1b") == terminal_text(
            made.hostile(made.HOSTILE.replace("\x1b", ""))
        ).count("\x1b")
        text = unstyle(text)
    else:
        text = render(report, name)
    assert "MARK" in text and r"\ud800" in text
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("writer", [junit, badge])
def test_xml_keeps_its_shape_whatever_the_text(writer):
    plain, hostile = (
        ElementTree.fromstring(writer.render(made.hostile(text)).encode())
        for text in ("harmless", made.HOSTILE)
    )
    shapes = [[(node.tag, *node.attrib) for node in root.iter()] for root in (plain, hostile)]
    assert shapes[0] == shapes[1]
    assert "MARK</script><script>" in "".join(hostile.itertext())


@pytest.mark.parametrize("copies", [1, 2])
def test_markdown_holds_a_targets_text_only_as_code_or_plain_words(copies):
    report = made.hostile()
    text = markdown.render(report) if copies == 1 else markdown.render_several([report] * copies)
    parsed = tokens(text)
    assert not {t.type for t in parsed} & {"html_inline", "link_open", "image", "em_open"}
    assert "h1" not in {token.tag for token in parsed}
    for raw in (token.content for token in parsed if token.type == "html_block"):
        assert re.fullmatch(r"(<details><summary>[\w ,:()]+</summary>|</details>)\n", raw)
    outside_code = " ".join(token.content for token in parsed if token.type == "text")
    assert not re.search(r"[<>@#`|*\[]|www|bold", outside_code)
    assert any("@someone" in token.content for token in parsed if token.type == "code_inline")


def test_punctuation_stays_outside_a_code_span():
    assert markdown_text.prose("Use a.b, `c d`; or -32600.") == "Use `a.b`, `c d`; or `-32600`."


@given(st.text("a1 .,;)`|\\*_<>#@[]-+~&!:=\n", max_size=24))
def test_any_prose_stays_in_its_own_cell_and_paragraph(text):
    words = markdown_text.prose(text)
    row = markdown_text.table_row([words, markdown_text.code(text), "end"])
    table = tokens(f"| a | b | c |\n| - | - | - |\n{row}")
    assert [token.content for token in table if token.type == "inline"][5] == "end"
    kinds = {token.type for token in tokens(words)}
    assert kinds <= {"paragraph_open", "paragraph_close", "inline", "text", "code_inline"}
