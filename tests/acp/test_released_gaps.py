"""Known gaps that the first release wrote still hold: none goes stale, and none lets a fault by.

tests/samples/acp-gaps-43bb2c1.json has the failures that it found in each trace of these tests.
"""

import json

import pytest

from tests.acp import faulty_conduct, faulty_messages, faulty_sessions
from tests.acp.script import *
from tests.acp.sound import NEAR_MISSES
from tests.harness import ROOT
from wireproof.core.results import Status
from wireproof.engine.corrections import read_corrections
from wireproof.engine.gap_file import Gap
from wireproof.engine.ratchet import Ratchet
from wireproof.suites.acp import SUITE

FAULTS = faulty_messages.FAULTS | faulty_sessions.FAULTS | faulty_conduct.FAULTS
TRACES = NEAR_MISSES | {name: trace for name, (_, trace) in FAULTS.items()}
RELEASED = json.loads((ROOT / "tests/samples/acp-gaps-43bb2c1.json").read_text())
CORRECTIONS = read_corrections(SUITE.data)


def under_gaps(trace, gaps):
    """The checks that still fail, and the notes."""
    notes = []
    ratchet = Ratchet(notes.append)
    ratchet.add_gaps(gaps)
    ratchet.add_corrections(CORRECTIONS)
    results = map(ratchet.apply, judged(trace).values())
    return {result.id for result in results if result.status is Status.FAIL}, notes


def released_gaps(name):
    return [Gap(check, mark, "known", failure) for check, mark, failure in RELEASED[name]]


def todays_gaps(trace):
    failures = [(r.id, f) for r in judged(trace).values() for f in r.findings]
    revision = CORRECTIONS[-1].revision
    return [
        Gap(check, f.fingerprint, "known", f.message, revision=revision) for check, f in failures
    ]


def test_no_released_gap_turns_a_run_red():
    red = {name: under_gaps(TRACES[name], released_gaps(name))[0] for name in RELEASED}
    assert {name: checks for name, checks in red.items() if checks} == {}


@pytest.mark.parametrize("name", ["a retired member", "a notice is not replayed"])
def test_a_gap_for_a_false_failure_gives_a_note(name):
    _, notes = under_gaps(TRACES[name], released_gaps(name))
    assert "predates a correction" in notes[0]


REPLAY_FAULTS = [
    "a notice is not replayed",
    "load replays nothing",
    "load leaves out the user",
    "load leaves out the agent",
    "load replays backwards",
    "load replays the last turn only",
    "load cuts a long answer",
]


def test_each_way_to_fall_short_in_a_replay_needs_its_own_gap():
    marks = [gap.fingerprint for name in REPLAY_FAULTS for gap in todays_gaps(TRACES[name])]
    assert len(set(marks)) == len(marks) == len(REPLAY_FAULTS)


def test_a_gap_for_one_loss_does_not_hide_another():
    gaps = todays_gaps(TRACES["load leaves out the user"])
    history = turn() + turn(4, "Name a fish", "A cod")
    worse = faulty_sessions.loaded(says(), quotes("Name a fish"), history=history)
    assert under_gaps(worse, gaps)[0] == {"acp/agent/load-replays-the-conversation"}
