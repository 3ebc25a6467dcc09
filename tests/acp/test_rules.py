import ast
import json
from enum import auto

import pytest

from tests.acp import (
    faulty_conduct,
    faulty_messages,
    faulty_sessions,
    scripted_turns,
    toured_clients,
)
from tests.acp.fingerprints import fingerprints
from tests.acp.script import *
from tests.acp.sound import NEAR_MISSES, PROVOCATIONS, TOUR
from tests.harness import ROOT
from wireproof.core.results import Status
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.names import RpcRule
from wireproof.suites.acp import SUITE
from wireproof.suites.acp.catalogue import (
    CheckedRuleName,
    check_ids,
    rule_names,
    rules_hindered_by,
    untested_advice,
)

FAULTS = faulty_messages.FAULTS | faulty_sessions.FAULTS | toured_clients.FAULTS
FAULTS |= scripted_turns.FAULTS
NEAR_MISSES = NEAR_MISSES | scripted_turns.NEAR_MISSES
FAULTS |= faulty_conduct.FAULTS


def having(results, status):
    return {short_name(name) for name, result in results.items() if result.status is status}


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_trace_breaks_exactly_its_rules(name):
    expected, trace = FAULTS[name]
    results = judged(trace)
    assert breaches(results) == set(expected.split())
    for finding in (finding for result in results.values() for finding in result.findings):
        assert 1 <= len(finding.trace) <= 6
        assert finding.place.removeprefix("trace:") in [each.split()[0] for each in finding.trace]


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_breaks_nothing(name):
    assert breaches(judged(NEAR_MISSES[name])) == set()


def test_every_checked_rule_has_a_trace_that_breaks_it_at_its_own_level():
    tripped = {mark for expected, _ in FAULTS.values() for mark in expected.split()}
    rules = [SUITE.requirements[name] for name in check_ids() if not name.startswith("acp.v2.")]
    assert {("" if rule.binding else "~") + short_name(rule.id) for rule in rules} <= tripped


def test_every_checked_rule_can_be_kept():
    results = judged(
        toured_clients.RIGHT_CLIENT, TOUR, PROVOCATIONS, *scripted_turns.NEAR_MISSES.values()
    )
    assert {name for name, each in results.items() if each.status is not Status.PASS} == set()


def test_the_catalogue_is_whole():
    rules = SUITE.requirements
    numbered = [f"acp.agent.{n}" for n in range(1, 100)] + [f"acp.client.{n}" for n in range(1, 22)]
    unchecked = {short_name(name) for name in numbered if rules[name].unchecked}
    assert unchecked == {"74", "c12", "c14", "c15", "c21"}
    assert set(check_ids()) == {name for name, rule in rules.items() if not rule.unchecked}
    assert len(set(check_ids().values())) == len(check_ids())
    assert all(rule.source for rule in rules.values() if rule.provenance == "documented")


@pytest.mark.parametrize(
    "name",
    [
        "a cancel crosses the end of the turn",
        "updates in flight after a cancel",
        "a later answer just before the end",
        "an earlier request answered after the cancel",
        "a release answered after the cancel",
        "an outage crosses a cancel",
    ],
)
def test_a_race_proves_nothing(name):
    assert {"69", "70", "71", "72"} <= having(judged(NEAR_MISSES[name]), Status.UNTESTED)


def test_an_empty_replay_passes_nothing():
    results = judged(NEAR_MISSES["an empty replay of an unseen session"])
    assert {"46", "47"} <= having(results, Status.UNTESTED)


def test_what_is_owed_is_untested_without_an_end():
    results = judged([*start(), prompt(), *terminal(), cancel(), stop(2, "cancelled")])
    assert {"72", "92"} <= having(results, Status.UNTESTED)


def test_a_rule_without_its_capability_is_unsupported():
    bare = [*start({}, {}), *turn(), END]
    results = judged(bare)
    assert {"46", "49", "51", "53", "59", "84", "92", "95"} <= having(results, Status.UNSUPPORTED)
    assert {"32", "33", "34", "88", "90", "91", "94", "97"} <= having(results, Status.PASS)
    assert results["acp.agent.46"].note == "needs agent.loadSession"
    assert {"46", "92"} <= having(judged(bare, start()), Status.UNTESTED)
    assert {"90", "91"} <= having(judged(during()), Status.UNSUPPORTED)


def test_no_capability_is_absent_before_the_handshake():
    unused = {"subagents-announced", "terminal-shown"}
    assert having(judged([wire(AGENT, "banner")]), Status.UNSUPPORTED) == unused


def test_a_test_client_is_not_judged():
    assert not [name for name in judged(PROVOCATIONS) if name.startswith("acp.client.")]


def test_separate_traces_share_no_sessions():
    assert breaches(judged([*start(), *turn()], [*shake(), reopen(), give(3), END])) == set()


def test_a_fault_has_one_fingerprint_whatever_its_ids_and_places():
    def marks(trace):
        return [finding.fingerprint for finding in judged(trace)["acp.agent.64"].findings]

    one = marks([*start(), prompt(), stop(2, "error")])
    assert one == marks([*start(), *ping(), prompt("x", "Other"), stop("x", "error")])
    assert one != marks([*start(), prompt(), give(2)])


def test_a_finding_quotes_the_lines_that_prove_it():
    (finding,) = judged(FAULTS["cancel reported as a normal end"][1])["acp.agent.70"].findings
    starts = [" ".join(each.split()[:2]) for each in finding.trace]
    assert starts == ["5 >", "6 >", "8 <", "9 <", "10 <"]
    assert "session/cancel" in finding.trace[1]
    assert "end_turn" in finding.trace[-1]


def test_released_faults_keep_their_fingerprints():
    released = json.loads((ROOT / "tests/samples/acp-fingerprints-43bb2c1.json").read_text())
    lost = {name for name in released if set(released[name]) - set(fingerprints(FAULTS[name][1]))}
    # These were split from other faults; test_released_gaps.py shows that their gaps still hold.
    assert lost == {
        "load replays backwards",
        "load replays the last turn only",
        "load cuts a long answer",
    }


def test_every_rule_says_what_it_needs():
    assert [name for name in check_ids() if not untested_advice(name)] == []


def test_no_rule_is_cited_by_a_number_or_a_string():
    """mypy holds the first argument to `RuleName` too, but not where it comes from JSON."""
    literals = [
        f"{file.name}:{node.lineno}"
        for folder in ("jsonrpc", "suites/acp")
        for file in (ROOT / "conformance/wireproof" / folder).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if is_a_citation(node) and cites_a_literal(node.args[0])
    ]
    assert literals == []


def is_a_citation(node):
    verb = getattr(getattr(node, "func", None), "attr", "")
    return verb in ("held", "broke", "expect") and node.args


def cites_a_literal(node):
    if isinstance(node, ast.IfExp):
        return cites_a_literal(node.body) or cites_a_literal(node.orelse)
    return isinstance(node, ast.Constant | ast.JoinedStr)


def test_a_rule_can_be_cited_only_by_the_name_of_a_check():
    assert set(RpcRule) <= rule_names()
    assert all(rules_hindered_by(each) <= rule_names() for each in Limitation)
    with pytest.raises(LookupError, match="close-cancels-the-tern"):

        class Misspelt(CheckedRuleName):
            CLOSE_CANCELS_THE_TERN = auto()
