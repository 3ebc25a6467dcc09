"""Ports with one realistic fault each, and the exact rules that fail."""

import textwrap
from pathlib import Path

import pytest

from tests.in_process import failed_rules
from wireproof.core.cases import Case, Value
from wireproof.engine.judging import judge
from wireproof.suites.hive import SUITE
from wireproof_reference.hive import create_envelope

PARTIAL = {"from": "falcon", "to": "*", "type": "event", "domain": "agent", "payload": 1}


def generating(fields):
    return f"""
        import datetime, time, uuid
        ID = real.create_envelope({PARTIAL})["id"]
        def create_envelope(partial):
            return real.create_envelope(partial) | {{
                field: value for field, value in {fields}.items() if field not in partial
            }}
        """


def validating(change):
    return f"""
        def validate_envelope(raw):
            outcome = real.validate_envelope(raw | {change} if isinstance(raw, dict) else raw)
            return outcome | {{"envelope": raw}}
        """


def chaining(body):
    return f"""
        def get_trace_chain(envelopes, trace):
            chain = [each for each in envelopes if each["trace"] == trace]
            return {body}
        """


ID_RULES = {"envelope.id", "envelope.fields", "create.id-order"}
PORTS = {
    "a version 4 id": (generating("{'id': str(uuid.uuid4())}"), ID_RULES),
    "a random id that says 7": (
        generating("{'id': uuid.uuid4().hex[:12] + ID[13:]}"),
        {"envelope.id", "create.id-order"},
    ),
    "seconds in the id": (
        generating("{'id': f'{int(time.time()):012x}7000' + uuid.uuid4().hex[16:]}"),
        {"envelope.id", "create.id-order"},
    ),
    "one id for all": (generating("{'id': ID}"), {"envelope.id", "create.id-order"}),
    "one trace for all": (generating("{'trace': ID}"), {"create.trace"}),
    "a space in ts": (
        generating("{'ts': str(datetime.datetime.now())}"),
        {"envelope.ts", "envelope.fields"},
    ),
    "no default ttl": (generating("{'ttl': None}"), {"envelope.values", "envelope.fields"}),
    "another default pri": (generating("{'pri': 3}"), set()),
    "pri or 5": (
        "def create_envelope(p): return real.create_envelope(p) | {'pri': p.get('pri') or 5}",
        {"create.supplied", "envelope.fields"},
    ),
    "a creator that its validator refuses": (
        generating("{'ttl': 0.5}") + validating("({'ttl': -1} if raw.get('ttl') == 0.5 else {})"),
        {"create.validates"},
    ),
    "true is a number": (
        validating("({'pri': 1} if raw.get('pri') is True else {})"),
        {"validate.types"},
    ),
    "pri up to 10": (
        validating("({'pri': 9} if raw.get('pri') == 10 else {})"),
        {"validate.priority"},
    ),
    "a falsy payload is missing": (
        validating("({} if raw.get('payload') != 0 else {'id': None})"),
        {"validate.accepts"},
    ),
    "the validator fills in ttl": (validating("{'ttl': raw.get('ttl', 0)}"), {"validate.missing"}),
    "any domain": (
        validating("({'domain': 'agent'} if isinstance(raw.get('domain'), str) else {})"),
        {"validate.names"},
    ),
    "a chain in arrival order": (chaining("chain"), {"chain.sorted"}),
    "a chain by id": (chaining("sorted(chain, key=lambda e: e['id'])"), {"chain.sorted"}),
    "a chain by spelling": (chaining("sorted(chain, key=lambda e: e['ts'])"), set()),
    "only the last of a group": (
        "def group_by_trace(envelopes): return {each['trace']: [each] for each in envelopes}",
        {"group.members"},
    ),
    "only the first match": (
        "def filter_by_domain(*args): return real.filter_by_domain(*args)[:1]",
        {"filter.members"},
    ),
}


@pytest.mark.parametrize(("source", "rules"), PORTS.values(), ids=PORTS)
def test_a_fault_fails_exactly_its_rules(source, rules):
    # Nine random ids are in order once in 362,880 tries, so that rule is left to its own test.
    chance = {"create.id-order"} if "uuid4" in source and "'id'" in source else set()
    assert failed_rules(SUITE, source) - chance == rules - chance


def test_ids_that_count_down_fail_the_order():
    source = generating("{'id': ID[:24] + f'{next(COUNT):012x}'}")
    source += "COUNT = iter(range(10**6, 0, -1))"
    assert failed_rules(SUITE, source) == {"create.id-order"}


def test_a_port_with_other_choices_gets_only_warnings(cli, node):
    done = cli("run", "--suite", "hive", "--module", Path(__file__).with_name("other_choices.mjs"))
    assert done.status == 0, done.output
    assert not done.ids("unsupported", "untested")
    assumed = {rule.id for rule in SUITE.requirements.values() if not rule.binding}
    assert done.requirements("warn") == assumed | {"hive.validate.missing"}


def test_a_slow_call_still_holds_the_clock():
    envelope = create_envelope(PARTIAL)
    now = int(envelope["id"].replace("-", "")[:12], 16)
    turns = [{"before": now - 600_000, "envelope": envelope, "after": now + 600_000}]
    compare = SUITE.comparisons["hive.holds-the-clock"]
    assert compare([], turns, turns) is None
    assert compare([], turns, [turns[0] | {"before": now + 10}]).volatile


def test_a_fault_in_a_generated_value_has_one_fingerprint():
    case = Case("hive.createEnvelope", [PARTIAL], (Value(create_envelope(PARTIAL)),))
    answers = [create_envelope(PARTIAL) | {"id": f"id-{number}"} for number in (1, 2)]
    first, second = (judge(case, Value(each), SUITE.comparisons) for each in answers)
    assert first.exact == second.exact


def test_own_cases_leave_generated_values_free(cli):
    recorded = PARTIAL | {"id": "any", "ts": "any", "trace": "any", "pri": 5, "ttl": 0}
    cases = {
        "recorded": (PARTIAL, recorded),
        "only-what-was-supplied": (PARTIAL, PARTIAL),
        "another-sender": (PARTIAL, recorded | {"from": "ollama"}),
        "another-supplied-pri": (PARTIAL | {"pri": 0}, recorded),
        "an-extra-member": (PARTIAL, recorded | {"hops": 1}),
    }
    records = [
        {"id": name, "op": "hive.createEnvelope", "args": [partial], "value": value}
        for name, (partial, value) in cases.items()
    ]
    pinned = {"id": "pinned", "compare": "hive.exact-defaults", "value": recorded | {"pri": 3}}
    done = cli("run", "--cases", cli.write_lines("own.jsonl", [*records, records[0] | pinned]))
    assert done.ids("pass") == {"recorded", "only-what-was-supplied"}
    assert done.ids("fail") == {
        "another-sender",
        "another-supplied-pri",
        "an-extra-member",
        "pinned",
    }


# Each of these is right on every case of a documented rule.
HIDDEN_BY_AN_ASSUMPTION = {
    "the trace __proto__ is lost": (
        """
        def group_by_trace(envelopes):
            return {k: v for k, v in real.group_by_trace(envelopes).items() if k != "__proto__"}
        """,
        "group.members",
    ),
    "the trace constructor throws": (
        """
        def group_by_trace(envelopes):
            if any(each["trace"] == "constructor" for each in envelopes):
                raise TypeError("push is not a function")
            return real.group_by_trace(envelopes)
        """,
        "group.members",
    ),
    "a chain matches the start of a trace": (
        """
        def get_trace_chain(envelopes, trace):
            chain = [each for each in envelopes if each["trace"].startswith(trace)]
            return sorted(chain, key=lambda each: each["ts"])
        """,
        "chain.sorted",
    ),
    "a chain loses times with an offset": (
        chaining("sorted((e for e in chain if e['ts'][-1] == 'Z'), key=lambda e: e['ts'])"),
        "chain.sorted",
    ),
    "a trace that is no UUID is replaced": (
        """
        def create_envelope(partial):
            odd = len(partial.get("trace", "")) != 36
            return real.create_envelope({k: partial[k] for k in partial if k != "trace" or not odd})
        """,
        "create.supplied",
    ),
    "a pattern lets a line end through": (
        validating("({'type': 'event'} if str(raw.get('type')).endswith('\\n') else {})"),
        "validate.names",
    ),
    "an empty domain is taken for none": (
        validating("({'domain': 'agent'} if raw.get('domain') == '' else {})"),
        "validate.names",
    ),
}


@pytest.mark.parametrize(
    ("source", "rule"), HIDDEN_BY_AN_ASSUMPTION.values(), ids=HIDDEN_BY_AN_ASSUMPTION
)
def test_an_assumed_case_does_not_hide_a_documented_breach(source, rule):
    assert failed_rules(SUITE, source) == {rule}


def test_such_a_breach_is_reported_under_the_documented_rule_and_replays(cli):
    source = textwrap.dedent(HIDDEN_BY_AN_ASSUMPTION["the trace __proto__ is lost"][0])
    cli.write("port.py", f"import wireproof_reference.hive as real\n{source}")
    done = cli("run", "--only", "hive.lists", "--module", "port.py")
    assert (done.status, done.requirements("fail")) == (1, {"hive.group.members"})
    saved = ("run", "--cases", "wireproof-out/failures.jsonl", "--out", "again")
    assert (cli(*saved, "--module", "port.py").status, cli(*saved).status) == (1, 0)
