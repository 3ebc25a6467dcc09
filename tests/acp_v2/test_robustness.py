"""No v2 trace ends in a traceback or a lack of memory, and no part of a sound one in a finding."""

import gc
import random

import pytest

from tests.acp import test_robustness as v1
from tests.acp_v2.script import *
from tests.acp_v2.shuffled import Conversation
from tests.acp_v2.test_orders import findings_of
from tests.acp_v2.test_rules import FAULTS, SOUND
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.trace import Event
from wireproof.suites.acp.judge import Judge

TRACES = [
    trace
    for trace in [*SOUND.values(), *(trace for _, trace in FAULTS.values())]
    if all(isinstance(entry, Event | End) for entry in trace)
]


@pytest.mark.parametrize("seed", range(2))
def test_any_messages_in_any_order_get_a_verdict(seed, monkeypatch):
    monkeypatch.setattr(v1, "TRACES", TRACES)
    if seed == 0:
        v1.remember_only(2, monkeypatch)
    chance, judge = random.Random(seed), Judge()
    for _ in range(v1.ROUNDS // 2):
        trace = judge.trace("trace", version=2)
        for entry in v1.mangled(chance):
            trace.feed(entry)
        trace.finish()
    assert len(breaches({result.requirement: result for result in judge.results()})) > 50


@pytest.mark.parametrize("seed", range(4))
def test_a_part_of_a_sound_conversation_breaks_nothing(seed, tmp_path):
    chance, judge = random.Random(seed), Judge()
    trace = Conversation(seed, tmp_path).play()
    first, last = sorted(chance.sample(range(2, len(trace)), 2))
    judge.judge("cut short", trace[:last])
    judge.judge("hung up", [*trace[:last], HUNG_UP])
    judge.judge("midway", trace[first:], [Limitation.STARTS_MIDWAY])
    assert findings_of(judge) == []


def test_memory_follows_open_state(monkeypatch):
    v1.remember_only(20, monkeypatch)
    judge = Judge()
    trace = judge.trace("trace")

    def lines_held_after(numbers):
        for number in numbers:
            asked = (tool(f"t{number}"), may_i(name=f"t{number}"), blocked(), choose("no"))
            work = begin(number, f"Question {number}", idempotencyKey=str(number))
            for entry in [*work, *asked, status("failed", f"t{number}"), idle()]:
                trace.feed(entry)
        gc.collect()
        return sum(type(each) is Line for each in gc.get_objects())

    for entry in start():
        trace.feed(entry)
    assert lines_held_after(range(10, 60)) == lines_held_after(range(60, 300))
    assert findings_of(judge) == []
