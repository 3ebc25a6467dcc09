"""A trace that lacks something is never failed for what it lacks."""

from dataclasses import replace

import pytest

from tests.acp.script import *
from tests.acp.sound import NEAR_MISSES, TOUR
from wireproof.core.results import Status
from wireproof.jsonrpc.limitations import Limitation, limitations_of
from wireproof.suites.acp.dialects import callers_of, result_fits
from wireproof.transport.base import Traits

SOUND = [TOUR, *NEAR_MISSES.values()]


def limited(trace, *limitations):
    judge = Judge()
    judge.judge("trace", trace, limitations)
    return {result.requirement: result for result in judge.results()}


def test_a_sound_log_may_start_anywhere():
    judge = Judge()
    for trace in SOUND:
        for first in range(1 if trace is TOUR else 5, len(trace), 2):
            judge.judge(f"from {first}", trace[first:], [Limitation.STARTS_MIDWAY])
    assert [(f.message, f.trace) for result in judge.results() for f in result.findings] == []


def test_a_log_that_starts_midway_still_shows_faults():
    trace = [says(), prompt(), cancel(), *ping(), says(), stop(), END]
    assert breaches(limited(trace, Limitation.STARTS_MIDWAY)) == {"70"}


@pytest.mark.parametrize("side", Side)
def test_a_sound_log_may_hold_one_side(side):
    for trace in SOUND:
        half = [each for each in trace if getattr(each, "side", side) is side]
        assert breaches(limited(half, Limitation.ONE_SIDE_ONLY)) == set()


def test_a_reply_is_judged_by_the_method_that_the_log_gives_it():
    judge = Judge()
    trace = judge.trace("log", [Limitation.ONE_SIDE_ONLY])
    trace.feed(welcome(), 7, answers="initialize")
    trace.feed(give(1, sessionId="s"), 7, answers="session/new")
    trace.feed(stop(2, "error"), 7, answers="session/prompt")
    trace.finish()
    results = {result.requirement: result for result in judge.results()}
    assert breaches(results) == {"64"}
    assert results["acp.agent.64"].findings[0].place == "log:7"
    assert "one side only" in results["acp.agent.7"].note


def test_a_log_without_jsonrpc_is_judged_as_if_it_had_it():
    def without(event):
        return replace(event, message={k: v for k, v in event.message.items() if k != "jsonrpc"})

    trace = map(without, [*start(), prompt(), cancel(), *ping(), says(), stop()])
    results = limited(trace, Limitation.NO_JSONRPC_MEMBER)
    assert breaches(results) == {"70"}
    assert results["acp.agent.5"].status is Status.UNTESTED
    assert "leaves out" in results["acp.agent.5"].note


def test_only_redacted_paths_are_passed_over():
    def breaches_with(path):
        judge = Judge()
        trace = judge.trace("log", [Limitation.REDACTED_PATHS])
        trace.is_redacted = lambda each: each.startswith("<HOME>")
        for entry in during(*reads(path)):
            trace.feed(entry)
        return breaches({result.requirement: result for result in judge.results()})

    assert (breaches_with("<HOME>/a"), breaches_with("src/a")) == (set(), {"20"})


def test_between_streams_nothing_is_proven():
    http = limitations_of(Traits(bytes_visible=False, ordered=False, has_process=False))
    overtaken = [*start(), *turn(), reopen(), give(3), quotes(), says(), END]
    results = limited(overtaken, *http)
    assert breaches(results) == set()
    assert results["acp.agent.47"].status is Status.UNTESTED
    assert "several streams" in results["acp.agent.47"].note
    assert breaches(judged([probed(overtaken[0], unordered=True), *overtaken[1:]])) == set()
    assert breaches(limited(during(cancel(), *ping(), says()), *http)) == set()
    on_its_stream = [on_session(5, "session/set_mode", modeId="a"), give(5)]
    assert breaches(limited(during(cancel(), *on_its_stream, says()), *http)) == {"70"}


def test_a_finding_quotes_why_the_connection_ended():
    def finding(end):
        (found,) = judged([*start(), wire(CLIENT, "42"), new(5), end])["acp.agent.16"].findings
        return found

    closed = finding(End(None, Closer.AGENT, reason="closed the WebSocket with code 1002"))
    assert closed.message.endswith("no request, the agent closed the WebSocket with code 1002")
    assert closed.fingerprint == finding(DIED).fingerprint


def test_a_new_connection_keeps_the_history_and_owes_nothing():
    judge = Judge()
    trace = judge.trace("log")
    for connection in ([*start(), *turn(), new(5)], [*shake(), reopen(), give(3)]):
        trace.reconnect()
        for entry in connection:
            trace.feed(entry)
    trace.finish()
    assert breaches({result.requirement: result for result in judge.results()}) == {"46"}


def test_the_schemas_tell_who_sent_a_bare_message():
    assert (callers_of("session/update"), callers_of("nope")) == ({AGENT}, set())
    assert callers_of("$/cancel_request") == {AGENT, CLIENT}
    assert result_fits("session/new", {"sessionId": "s"})
    assert not result_fits("session/new", {"stopReason": "end_turn"})
