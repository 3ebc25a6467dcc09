"""Logs of ACP v2, and logs of both versions that are cut at every line."""

import pytest

from tests.acp import script as s
from tests.acp import sound
from tests.acp_logs import forms
from tests.acp_v2 import script as v2
from tests.acp_v2 import sound as sound_v2
from wireproof.jsonrpc.trace import Event, Side
from wireproof.suites.acp.judge import Judge
from wireproof.suites.acp.logs.judging import LogJudge
from wireproof.suites.acp.logs.log_file import NoAcpTraffic, read_log


def messages_of(trace):
    return [Event(each.side, each.message) for each in trace if isinstance(each, Event)]


def broken_in(results):
    return {result.requirement for result in results if result.findings}


def broken_in_log(records):
    judge = Judge()
    with read_log("log", enumerate("\n".join(records).split("\n"), 1)) as log:
        judging = LogJudge(judge, "log")
        for message in log.messages():
            judging.add(message)
        judging.close()
    return broken_in(judge.results())


@pytest.mark.parametrize("form", forms.FORMS)
def test_a_log_of_v2_gets_the_findings_of_its_trace(form):
    for status, count in [("completed", 0), ("done", 1)]:
        events = messages_of(v2.asks("yes", v2.running(), v2.status(status)))
        found = broken_in_log(form(events))
        assert found == broken_in(s.judged(events).values())
        assert sum(name.startswith("acp.v2.agent.12") for name in found) == count


def test_each_connection_has_its_own_version():
    events = [*v2.start(), *v2.turn(), *s.start(), s.prompt(), s.stop(2, "error"), *v2.start()]
    assert broken_in_log(forms.bare(events)) == {"acp.agent.64"}


def test_the_version_may_show_only_late_in_a_log_that_starts_midway():
    assert broken_in_log(forms.bare([v2.new(), s.give(1, sessionId="s")])) == set()
    assert broken_in_log(forms.bare([*[v2.says()] * 250, v2.idle()])) == set()


SOUND = {
    "v1": sound.TOUR,
    **{
        name: sound_v2.NEAR_MISSES[name]
        for name in (
            "two prompts with the same words, one refused",
            "an earlier cancel ends the work",
            "unprompted work crosses a resume",
            "a prompt's result is no proof of a cancel",
            "a running tool is refused one step",
        )
    },
}


@pytest.mark.parametrize("name", SOUND)
def test_no_part_of_a_sound_conversation_shows_a_fault(name):
    events = messages_of(SOUND[name])
    parts = [events[start:] for start in range(0, len(events), 1 + len(events) // 30)]
    parts += [[event for event in events if event.side is side] for side in Side]
    for part in parts:
        try:
            assert broken_in_log(forms.bare(part)) == set(), part[0]
        except NoAcpTraffic:
            assert len(part) < 3
