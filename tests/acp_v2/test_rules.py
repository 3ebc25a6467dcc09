import re

import pytest

from tests.acp_v2 import faulty_messages, faulty_sessions, watched
from tests.acp_v2.script import *
from tests.acp_v2.sound import KEEPERS, NEAR_MISSES, PROVOCATIONS
from wireproof.suites.acp import SUITE
from wireproof.suites.acp.catalogue import check_ids, untested_advice

FAULTS = faulty_messages.FAULTS | faulty_sessions.FAULTS | watched.FAULTS
SOUND = KEEPERS | NEAR_MISSES | watched.SOUND
RULES = [rule for name, rule in SUITE.requirements.items() if name.startswith("acp.v2.")]


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_trace_breaks_exactly_its_rules(name):
    expected, trace = FAULTS[name]
    results = judged(trace)
    assert breaches(results) == set(expected.split())
    for finding in (finding for result in results.values() for finding in result.findings):
        assert 1 <= len(finding.trace) <= 6
        assert finding.place.removeprefix("trace:") in [each.split()[0] for each in finding.trace]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_trace_breaks_nothing(name):
    assert breaches(judged(SOUND[name])) == set()


def test_every_rule_has_a_trace_that_breaks_it_at_its_own_level():
    tripped = {mark for expected, _ in FAULTS.values() for mark in expected.split()}
    assert {
        ("" if rule.binding else "~") + short_name(rule.id) for rule in RULES
    } - tripped == set()


def test_every_rule_has_a_trace_that_keeps_it():
    kept = having(judged(*KEEPERS.values(), *watched.SOUND.values()), Status.PASS)
    kept |= having(judged(*PROVOCATIONS.values(), sides=[CLIENT]), Status.PASS)
    assert {short_name(rule.id) for rule in RULES} - kept == set()


def test_all_81_rules_are_checked_and_say_what_they_need():
    numbers = (re.search(r"\.(\d+)[a-z]?$", rule.id) for rule in RULES)
    assert {int(number[1]) for number in numbers if number} == set(range(1, 82))
    assert all(rule.id in check_ids() and untested_advice(rule.id) for rule in RULES)


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("a cancel crosses the end of the work", "58a 58b 59a"),
        ("a prompt's result is no proof of a cancel", "58a"),
        ("the result after the closing idle", "45b"),
        ("nothing is retained", "32 35a 35b"),
        ("a key is forgotten with its message", "53a 53b"),
        ("the client answers ahead of the withdrawal", "61"),
        ("a prompt is inserted just before the cancel", "60"),
        ("the client hangs up during work", "46 49a 49b"),
        ("item cancels are not implemented", "65b"),
        ("a tool's cancel crosses its end", "65a"),
    ],
)
def test_what_a_trace_does_not_show_is_no_pass(name, rules):
    assert set(rules.split()) <= having(judged(NEAR_MISSES[name]), Status.UNTESTED)


def test_a_rule_without_its_capability_is_unsupported():
    results = judged(session(*turn(), agent=BARE_AGENT))
    assert {"22a", "28b", "41a", "42c", "76a"} <= having(results, Status.UNSUPPORTED)
    assert results["acp.v2.agent.41a"].note == "needs agent.session.delete"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("an invented stop reason", "/update/stopReason is no value of ACP"),
        ("an invented state", "/update/state is no value of ACP"),
        ("a known state with two broken members", "/update/background must be array or null"),
        ("Git's default prefixes", 'has a prefix such as a/; got "a/work/a"'),
    ],
)
def test_a_finding_names_the_real_fault(name, message):
    findings = [each for result in judged(FAULTS[name][1]).values() for each in result.findings]
    assert message in findings[0].message
