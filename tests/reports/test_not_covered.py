"""Beside each verdict, in every format: what a pass does not cover."""

import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from click import unstyle

from tests.harness import ROOT
from tests.reports import made_reports as made
from wireproof.core.not_covered import not_covered
from wireproof.core.report import Selection
from wireproof.core.report_file import load_report
from wireproof.core.results import Finding, Provenance, Requirement, Status
from wireproof.writers import badge, junit, markdown, not_covered_text, terminal
from wireproof.writers.formats import FORMATS
from wireproof.writers.outputs import render

RULES = made.RULES | {
    rule.id: rule
    for rule in [
        Requirement("mail.guess", "Ties keep their order.", provenance=Provenance.ASSUMED),
        Requirement("chat.client", "A client answers.", unchecked="no client", out_of_scope=True),
        Requirement("fax.dials", "A fax dials."),
        Requirement("fax.hums", "A fax hums.", unchecked="only a person hears it"),
    ]
}
PARTIAL_PASS = made.report(
    made.result("mail/keeps-order", "pass"),
    made.result("mail/keeps-order-twice", "untested"),
    made.result("mail/ties", "pass", rule="mail.guess"),
    made.result("mail/blank", "unsupported", rule="mail.blank", note="no mail.send"),
    made.result("chat/cancels", "untested", rule="chat.cancel", note="Try --scripted-model."),
    made.result("fax/dials", "unsupported", rule="fax.dials"),
    requirements=RULES,
    ops_not_offered=("mail.send",),
)
SUMMARY = (
    "Not covered: 1 rule that never arose; 1 suite not offered (fax); 1 op not offered (mail.send);"
    " 1 rule for features not offered; 1 rule with no check in this run."
    " Of 2 passing checks, 1 rests on rules that Wireproof only assumes."
)


def test_each_rule_that_was_not_reached_is_in_one_list():
    assert not_covered(PARTIAL_PASS).to_json() == {
        "suitesNotOffered": ("fax",),
        "opsNotOffered": ("mail.send",),
        "rulesNotOffered": ["mail.blank"],
        "rulesThatNeverArose": ["chat.cancel"],
        "rulesWithNoCheck": ["chat.secret"],
        "parityGaps": (),
        "assumedRules": ["mail.guess"],
        "assumedPasses": 1,
    }


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_says_it(name):
    assert SUMMARY in re.sub("<[^>]*>|`", "", render(PARTIAL_PASS, name))


def test_an_overview_says_it_for_each_report():
    whole = made.passing(requirements={"mail.order": RULES["mail.order"]})
    text = markdown.render_several([PARTIAL_PASS, whole])
    assert "1 rule that never arose" in text and "Every rule was checked." in text


def test_a_badge_for_part_of_the_ops_is_not_green():
    svg = badge.render(made.passing(ops_not_offered=("mail.send", "mail.sort")))
    assert "wireproof: 2 passing, 2 ops not offered" in svg and "#1a7f37" not in svg


def test_a_partial_port_is_told_what_it_lacks_and_how_to_list_the_rest(cli):
    cli.write("port.py", "from wireproof_reference.hive import group_by_trace")
    done = cli("run", "--suite", "hive", "--module", "port.py", "--out", "my out")
    *_, summary, advice, _, verdict = done.stdout.splitlines()
    assert verdict.startswith("PASS") and "rules that Wireproof only assumes" in summary
    assert advice == "To list them: wireproof report --not-covered 'my out'"
    stored = json.loads((cli.folder / "my out/report.json").read_text())["notCovered"]
    assert "hive.createEnvelope" in stored["opsNotOffered"]
    assert "hive.groupByTrace" not in stored["opsNotOffered"]
    assert f"{len(stored['opsNotOffered'])} ops not offered" in summary
    listed = cli("report", "--not-covered", "my out").stdout
    for name in (*stored["opsNotOffered"], *stored["rulesNotOffered"], *stored["assumedRules"]):
        assert f"  {name}" in listed
    assert listed.endswith(f"{summary}\n")


def test_a_report_of_the_first_release_says_it_and_leaves_out_the_clients_rules():
    report = load_report(ROOT / "tests/samples/release-43bb2c1/agent")
    missed = not_covered(report)
    assert len(missed.rules_never_arose) == report.counts[Status.UNTESTED]
    assert not [each for each in missed.rules_without_check if ".client." in each.rule.id]
    numbers = [int(each.rule.id.rpartition(".")[2]) for each in missed.rules_not_offered]
    assert numbers == sorted(numbers)


def test_junit_has_the_caveats_in_a_test_case_and_a_time_everywhere():
    report = replace(PARTIAL_PASS, notes=("The base did not build",), seconds=1.501)
    root = ElementTree.fromstring(junit.render(report))
    assert all(suite.find("testcase") is not None for suite in root)
    said = root.find("testsuite/testcase/system-out").text
    assert SUMMARY in said and "The base did not build" in said and "Try --scripted-model." in said
    times = {case.get("name"): case.get("time") for case in root.iter("testcase")}
    assert (times["mail/keeps-order"], times["mail/ties"]) == ("0.751", "0.750")
    assert [node.get("time") for node in (root, *root)] == ["1.501", *["0.000"] * 3, "1.501"]


def test_the_terminal_shows_each_fault_with_its_count_before_a_second_example():
    lost = [Finding("lost", "a", count=252), Finding("lost", "a"), Finding("lost", "a")]
    others = [Finding("late", "b", severity=Status.WARN), Finding("odd", "c", severity=Status.GAP)]
    lines = terminal.result_lines(made.result("chat/replay", "fail", *lost, *others), None)
    assert [" ".join(unstyle(line).split()) for line in lines][1:] == [
        *("cause lost", "found 252 times", "and"),
        *("cause late", "found this only warns", "and"),
        *("cause odd", "found a known gap excuses this", "and 2 more in report.json"),
    ]


def test_a_run_with_no_results_claims_nothing():
    assert not_covered_text.summary(made.report()) == ""


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({}, "Every rule was checked."),
        ({"selection": Selection(shard=(1, 2))}, "Not covered: the checks that this run left out."),
        ({"problems": ("interrupted",)}, "Not covered: the checks that this run left out."),
        ({"command": "diff"}, "The targets were only compared, so a fault that both have is not"),
    ],
)
def test_only_a_whole_run_against_a_contract_says_that_every_rule_was_checked(members, said):
    report = made.passing(requirements={"mail.order": RULES["mail.order"]}, **members)
    assert not_covered_text.summary(report).startswith(said)
