"""Each rule has a port with one fault that trips it. A fault against a soft rule fails nothing."""

import sys
import tomllib
from importlib.machinery import SourceFileLoader
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.in_process import all_cases, breach_of
from wireproof.core.cases import Refusal, Value
from wireproof.core.results import Status
from wireproof.engine.judging import judge
from wireproof.suites.beeos_runtime import SUITE, implied

FAULTS = tomllib.loads(Path(__file__).with_name("faults.toml").read_text("utf-8"))


def port_with(module, old, new):
    """A fresh copy of the reference with that text replaced, behind the suite's glue."""
    unchanged = SourceFileLoader.get_code

    def get_code(loader, name):
        if not (name.startswith(SUITE.reference) and name.endswith(f".{module}")):
            return unchanged(loader, name)
        source = loader.get_source(name)
        assert source.count(old) == 1
        return compile(source.replace(old, new), loader.path, "exec")

    with (
        patch.dict(sys.modules),
        patch.dict(vars(sys.modules["wireproof_reference"])),
        patch.object(SourceFileLoader, "get_code", get_code),
    ):
        for name in [name for name in sys.modules if name.startswith(SUITE.reference)]:
            del sys.modules[name]
        return SUITE.reference_host()


def test_every_rule_has_a_fault():
    assert {f"{SUITE.id}.{name}" for name in FAULTS} == SUITE.requirements.keys()


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_trips_its_rule(name):
    rule, port = SUITE.requirements[f"{SUITE.id}.{name}"], port_with(*FAULTS[name])
    cases = [
        case for _, case in all_cases(SUITE) if case.requirement == rule.id or not rule.binding
    ]
    judged = (breach_of(SUITE, port, case) for case in cases)
    found = {(breach.case.requirement, breach.status) for breach in judged if breach}
    assert (rule.id, rule.breach) in found
    if not rule.binding:
        assert {each for each in found if each[1] is not Status.WARN} == set()


def test_no_binding_rule_asks_for_a_reason_code():
    for _, case in all_cases(SUITE):
        if SUITE.requirements[case.requirement].binding:
            assert all(each.code is None for each in case.allowed if isinstance(each, Refusal))


def test_a_script_that_is_answered_in_part_or_with_junk_never_passes():
    scripts = [case for _, case in all_cases(SUITE) if ".run" in case.op]
    asking = [case for case in scripts if "Lease" in case.op or "dispatch" in str(case.args)]
    assert len({case.op for case in asking}) == 3
    for case in asking:
        whole = case.allowed[0].value
        junk = [[each] * len(whole) for each in ({}, {"result": None}, {"result": {}}, "x")]
        for answer in ([], whole[:-1], [*whole, whole[-1]], *junk):
            assert judge(case, Value(answer), SUITE.comparisons), (case.id, answer)


def test_advertise_may_return_the_gateway_itself():
    line = "self._revisions[instance_id] = revision"
    port = port_with("gateway", line, f"{line}; return self")
    scripts = [case for _, case in all_cases(SUITE) if case.op.endswith(".runGateway")]
    assert scripts and not any(breach_of(SUITE, port, case) for case in scripts)


def listed_in(table):
    cases = dict(all_cases(SUITE))
    return [(rule, cases[f"{SUITE.id}/{name}"]) for rule in table for name in table[rule]]


def assert_fails(case, answer, rule):
    breach = judge(case, Value(answer), SUITE.comparisons)
    assert (breach.status, breach.case.requirement) == (Status.FAIL, f"{SUITE.id}.{rule}"), case.id


def test_to_accept_what_the_owner_refuses_fails_under_an_assumed_rule_too():
    for rule, case in listed_in(implied._MUST_BE_REFUSED):
        assert_fails(case, True, rule)
        other_code = judge(case, Refusal("OTHER"), SUITE.comparisons)
        assert other_code is None or other_code.status is Status.WARN


def test_a_lease_that_is_not_due_fails_under_an_assumed_rule_too():
    for rule, case in listed_in(implied._MUST_GRANT_NO_MORE):
        first, *rest = case.allowed[0].value
        assert_fails(case, [first, *(first | {"atMs": each["atMs"]} for each in rest)], rule)
        refusals = [first, *({"refused": "no", "code": None, "atMs": 0} for _ in rest)]
        breach = judge(case, Value(refusals), SUITE.comparisons)
        assert breach is None or breach.status is Status.WARN


def test_a_gateway_that_dispatches_nothing_fails_under_an_assumed_rule_too():
    for rule, case in listed_in(implied._MUST_KEEP_THE_ROLLOUT_RULES):
        assert_fails(case, [{"result": {}} for _ in case.allowed[0].value], rule)
