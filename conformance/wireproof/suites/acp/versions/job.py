"""Plays the same turns in both versions, and adds the comparison to the run.

These conversations have traces of their own, which the rules of `acp` do not judge. So the results
of each version are the same whether or not the other is judged beside it.
"""

from contextlib import ExitStack
from dataclasses import replace

from wireproof.core.results import Result
from wireproof.engine.job import JobContext
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.client.agent_process import AgentRun
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.client.intents import Intents
from wireproof.suites.acp.client.progress import Progress
from wireproof.suites.acp.live_judge import JudgedTrace, LiveJudge, judged_trace
from wireproof.suites.acp.live_v2.client import ClientV2
from wireproof.suites.acp.scenarios.plan import ScenarioPlan
from wireproof.suites.acp.scenarios.runner import ScenarioRunner
from wireproof.suites.acp.versions import SUITE, VersionRule
from wireproof.suites.acp.versions.rules import compare_versions, untested_results
from wireproof.suites.acp.versions.scenarios import VersionRecord, reopening_plan, turns_plan

_CLIENTS = {1: Client, 2: ClientV2}
_NEEDS_THE_MODEL = "It needs the model to do the same in both versions. Try --scripted-model."


def _play_in_both(run: JobContext, agent: AgentRun) -> list[Result]:
    judge = LiveJudge(Side.AGENT)
    records = {
        version: VersionRecord(version, run.settings.out / f"comparison-trace-v{version}.jsonl")
        for version in _CLIENTS
    }

    def play(plan: ScenarioPlan, trace: JudgedTrace) -> None:
        # New intents count from the start, so both versions get the same words and file names.
        progress = Progress(Intents(agent.spec))
        fresh = replace(agent, introduction=None)
        ScenarioRunner(plan, fresh, trace, judge, progress).run(plan.scenarios)

    with ExitStack() as stack:
        traces = {
            version: stack.enter_context(judged_trace(record.trace, judge, version))
            for version, record in records.items()
        }
        for version, client_type in _CLIENTS.items():
            play(turns_plan(client_type, records[version]), traces[version])
        for version, other in [(1, 2), (2, 1)]:
            plan = reopening_plan(_CLIENTS[version], records[version], records[other])
            play(plan, traces[version])
    return compare_versions(records[1], records[2])


def add_comparison(run: JobContext, agent: AgentRun) -> None:
    run.use(SUITE)
    run.pass_over(rule.check_id for rule in VersionRule)
    wanted = {
        rule.check_id
        for rule in VersionRule
        if run.selects(rule.check_id, rule.requirement, SUITE.id)
    }
    if not wanted:
        return
    results = _play_in_both(run, agent) if agent.scripted else untested_results(_NEEDS_THE_MODEL)
    for result in results:
        if result.id in wanted:
            run.add(result)
