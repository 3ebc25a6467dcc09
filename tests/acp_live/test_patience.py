"""Waits count an agent's idle time, so that a busy machine changes no verdict."""

import sys

import pytest

from tests.acp_live.runs import with_model
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.client import agent_process
from wireproof.suites.acp.client.activity import cpu_seconds, is_at_work
from wireproof.suites.acp.client.agent_process import AgentProcess, AgentRun
from wireproof.suites.acp.client.agent_spec import AgentSpec, Timeouts
from wireproof.suites.acp.client.workspace import Workspace
from wireproof.suites.acp.live_judge import LiveJudge, judged_trace


@pytest.fixture
def start(tmp_path):
    started = []
    with judged_trace(tmp_path / "trace.jsonl", LiveJudge(Side.AGENT)) as trace:

        def start(command):
            timeouts = Timeouts(30, 30, 30, stretch_under_load=True)
            run = AgentRun(AgentSpec(tuple(command)), timeouts, Workspace(tmp_path), print)
            started.append(AgentProcess(run, trace))
            return started[-1]

        yield start
        for process in started:
            process.stop()


@pytest.mark.parametrize(
    ("at_work", "cpu_per_look", "is_waited_for"),
    [(False, 0, False), (True, 0.01, True), (True, 1, False)],
    ids=["idle", "starved", "spinning"],
)
def test_only_an_agent_that_is_starved_of_cpu_gets_longer(
    start, monkeypatch, at_work, cpu_per_look, is_waited_for
):
    looks = []
    monkeypatch.setattr(agent_process, "is_at_work", lambda _: at_work)
    monkeypatch.setattr(agent_process, "cpu_seconds", lambda _: len(looks) * cpu_per_look)

    def is_done_at_the_hundredth_look(seconds):
        looks.append(seconds)
        return len(looks) == 100

    process = start(with_model())
    assert process.wait_while_at_work(is_done_at_the_hundredth_look, 1) is is_waited_for


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a thread's state")
def test_a_process_that_computes_is_told_from_one_that_waits(start):
    program = "import sys\nprint('{}', flush=True)\nif sys.argv[1:]:\n while True: pass\ninput()"
    busy, idle = (start([sys.executable, "-S", "-c", program, *more]) for more in (["busy"], []))
    for process in (busy, idle):
        assert process.peer.listen(lambda peer=process.peer: peer.spoke_json, 60)
    assert is_at_work(busy.child.tree)
    assert cpu_seconds(busy.child.tree) > 0
    busy.stop()
    assert not idle.listen_patiently(lambda: False, 0.2)
    assert not is_at_work(idle.child.tree)
