import json

import pytest
from hypothesis import given, strategies

from wireproof.core import large_json
from wireproof.core.cases import AbridgedValue, Case, Fault, Refusal, Value
from wireproof.core.extra_members import allow_extra_members
from wireproof.core.jsonvalue import JsonError
from wireproof.core.results import Status
from wireproof.drivers.protocol import read_reply
from wireproof.engine.judging import judge

TEXTS = strategies.text('a"\\,[]{}: ', max_size=4)
VALUES = strategies.recursive(
    TEXTS | strategies.sampled_from([None, True, -1.5e30, 0]),
    lambda inner: strategies.lists(inner, max_size=6) | strategies.dictionaries(TEXTS, inner),
)
ROWS = [{"n": [number]} for number in range(200)]


@pytest.fixture(scope="module", autouse=True)
def small_sizes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(large_json, "_MOST_VALUES_READ_WHOLE", 100)
        patch.setattr(large_json, "_RUN_CHARACTERS", 20)
        patch.setattr(large_json, "_KEPT_CHARACTERS", 1000)
        yield


def reply_to(result):
    line = f'{{"result": {result}, "jsonrpc": "2.0", "id": 7}}'
    number, reply = read_reply(line.encode(), abridge=True)
    assert number == 7
    return reply


@given(VALUES, strategies.sampled_from([None, 1]))
def test_what_is_kept_whole_is_the_value(value, indent):
    start, is_abridged = large_json.parse_start(json.dumps(value, indent=indent))
    assert is_abridged != (start == value)


@pytest.mark.parametrize(
    "text",
    ["[1,]", "[1,,2]", "[ ,1]", "[1 2]", '{"a" 1}', '{"a":1,"a":2}', "[1}", "[1] 1", "[NaN]"],
)
def test_broken_text_is_refused(text):
    with pytest.raises(JsonError):
        large_json.parse_start(text)


def test_only_the_start_is_kept_and_is_enough_to_fail():
    reply = reply_to(json.dumps({"rows": ROWS}))
    assert type(reply) is AbridgedValue
    assert 0 < len(reply.value["rows"]) < len(ROWS)
    for outcome in (Value({"rows": []}), Refusal()):
        breach = judge(Case("toy.op", [], (outcome,)), reply, {})
        assert (breach.status, breach.difference.kind) == (Status.FAIL, "far too large")


def test_an_answer_passes_only_as_a_whole():
    reply = reply_to(json.dumps({"rows": ROWS, "last": 1}))

    def breach(expected, comparisons):
        return judge(Case("toy.op", [], (Value(expected),)), reply, comparisons)

    assert breach({"rows": ROWS, "last": 1}, {}) is None
    assert breach(reply.value, {}).difference.pointer.startswith("/rows/")
    assert breach({"last": 1}, {"toy.op": allow_extra_members}) is None
    assert breach({"last": 2}, {"toy.op": allow_extra_members}).difference.pointer == "/last"


def test_a_flaw_far_into_a_reply_is_still_an_error():
    assert type(reply_to(json.dumps([*ROWS, float("nan")]))) is Fault
