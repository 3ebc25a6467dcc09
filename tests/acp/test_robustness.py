"""No trace ends in a traceback, and no length of trace in a lack of memory."""

import gc
import json
import os
import random
from dataclasses import replace

import pytest

from tests.acp.script import *
from tests.acp.sound import PROVOCATIONS, TOUR
from tests.acp.test_check import ALL_FAULTS
from wireproof.core.errors import InputError
from wireproof.jsonrpc import recent
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.rules.exchange import MOST_OPEN_REQUESTS
from wireproof.jsonrpc.trace import read_trace, trace_line
from wireproof.suites.acp.state import histories

ROUNDS = int(os.environ.get("WIREPROOF_FUZZ_ROUNDS", "400"))
TRACES = [*[TOUR, PROVOCATIONS] * 60, *(trace for _, trace in ALL_FAULTS.values())]
ODD = [None, True, False, 0, 1, 2, -1, 1.5, 1e308, 10**400, "", "s", "t", "\ud800", "\0", "/"]
ODD += [[], [None], [[]], [{}], {}, {"type": []}, {"id": {}}, "session/prompt", "cancelled"]
JUNK = [b"", b"{", b"}", b"\r", b"\n", b"\xff", b'"', b"[" * 2000, b"1e999", b"\\"]


def garbled(value, chance):
    """The value with one member, at any depth, dropped or swapped for something odd."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.1:
        return chance.choice(ODD)
    copy = type(value)(value)
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if chance.random() < 0.15:
        del copy[key]
    else:
        copy[key] = garbled(copy[key], chance)
    return copy


def spliced(event, chance):
    data = json.dumps(event.message).encode()
    cut = chance.randrange(len(data))
    data = data[:cut] + chance.choice(JUNK) + data[cut:] * chance.randrange(2)
    return wire(event.side, data, ended=chance.random() < 0.9)


def mangled(chance):
    trace = list(chance.choice(TRACES))
    for _ in range(1 + len(trace) // chance.choice([2, 5, 30])):
        at, roll = chance.randrange(len(trace)), chance.random()
        entry = trace[at]
        if roll < 0.25 or isinstance(entry, End):
            trace.insert(at, chance.choice(chance.choice([trace, chance.choice(TRACES)])))
        elif roll < 0.3:
            trace[at] = replace(entry, side=entry.side.peer)
        elif roll < 0.35:
            trace.insert(chance.randrange(len(trace)), trace.pop(at))
        elif roll < 0.45:
            trace[at] = spliced(entry, chance)
        else:
            trace[at] = replace(entry, message=garbled(entry.message, chance))
    return [each for each in trace[:-1] if each not in (END, DIED, HUNG_UP)] + trace[-1:]


@pytest.mark.parametrize("seed", range(4))
def test_any_messages_in_any_order_get_a_verdict(seed, monkeypatch):
    if seed == 0:
        remember_only(2, monkeypatch)
    chance, judge = random.Random(seed), Judge()
    for _ in range(ROUNDS):
        judge.judge("trace", mangled(chance))
    assert len(breaches({result.requirement: result for result in judge.results()})) > 60


def test_any_file_is_judged_or_refused(tmp_path):
    chance, path, refused = random.Random(0), tmp_path / "t.jsonl", 0
    for _ in range(ROUNDS):
        records = [json.loads(trace_line(entry)) for entry in chance.choice(TRACES)[-8:]]
        path.write_text("\n".join(map(json.dumps, garbled_lines(records, chance))))
        try:
            Judge().judge("trace", (entry for _, entry in read_trace(path)))
        except InputError:
            refused += 1
    assert 0 < refused < ROUNDS


def garbled_lines(records, chance):
    return [garbled(record, chance) if chance.random() < 0.2 else record for record in records]


def remember_only(count, monkeypatch):
    for module in (recent, histories):
        monkeypatch.setattr(module, "REMEMBERED", count)


def busy_session(number):
    name, call = f"s{number}", f"t{number}"
    return [
        *(new(1), give(1, sessionId=name), prompt(number, f"Question {number}", session=name)),
        update("tool_call", name, toolCallId=call, title="a", status="completed"),
        *(says(f"Answer {number}", name, messageId=call), stop(number)),
    ]


def test_memory_follows_open_state(monkeypatch):
    remember_only(20, monkeypatch)
    trace = Judge().trace("trace")

    def lines_held_after(numbers):
        for entry in (entry for number in numbers for entry in busy_session(number)):
            trace.feed(entry)
        gc.collect()
        return sum(type(each) is Line for each in gc.get_objects())

    for entry in shake():
        trace.feed(entry)
    assert lines_held_after(range(10, 100)) == lines_held_after(range(100, 1000))


def test_what_is_forgotten_is_never_held_against_anyone(monkeypatch):
    remember_only(3, monkeypatch)
    many = [entry for number in range(10, 20) for entry in busy_session(number)]
    trace = [*start(), prompt(), tool(), *many, status("completed"), stop(), *turn(4)]
    assert (
        breaches(judged([*trace, reopen(), quotes(), tool(), says(), quotes(), says(), give(3)]))
        == set()
    )


@pytest.mark.parametrize(("last_word", "expected"), [("end", set()), ("", {"46"})])
def test_a_huge_answer_is_compared_by_its_ends(last_word, expected):
    middle = " b" * 2_100_000
    history = [prompt(), says("start"), says(middle), says(" end"), stop()]
    replay = [reopen(), quotes(), says(f"start{middle} {last_word}"), give(3)]
    assert breaches(judged([*start(), *history, *replay])) == expected


def test_the_limit_of_open_requests():
    trace = Judge().trace("trace")
    for number in range(MOST_OPEN_REQUESTS):
        trace.feed(ask(number, "_a", AGENT))
    with pytest.raises(InputError, match="trace:20001: more unanswered requests than the limit"):
        trace.feed(ask("last", "_a", AGENT))
