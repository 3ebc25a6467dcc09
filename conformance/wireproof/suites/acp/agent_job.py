"""The job that judges a live agent: replays and scenarios, then the rules' results on them."""

from wireproof.core.files import read_lines
from wireproof.core.jsonvalue import member
from wireproof.engine.job import JobContext
from wireproof.engine.selection import demands_of
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp import SUITE
from wireproof.suites.acp.client.agent_process import AgentRun, NeverStarted
from wireproof.suites.acp.client.agent_spec import AgentSpec, choose_agent, timeouts_for
from wireproof.suites.acp.client.client import Progress
from wireproof.suites.acp.client.workspace import temporary_workspace
from wireproof.suites.acp.judge import Judge
from wireproof.suites.acp.live_judge import LiveJudge, introduced, judged_trace
from wireproof.suites.acp.replay.comparison import SAME_AS_RECORDED, compare_replay
from wireproof.suites.acp.replay.golden_trace import GoldenTrace, read_golden_trace
from wireproof.suites.acp.replay.player import play
from wireproof.suites.acp.scenarios.groups import check_scenario_names
from wireproof.suites.acp.scenarios.runner import ScenarioRunner

TRACE_NAME = "agent-trace.jsonl"
_V2_ADVICE = "If the agent has a mode or a release that speaks v1, judge that"


def _converse(
    run: JobContext, agent: AgentRun, judge: Judge, replays: list[GoldenTrace], scenarios: bool
) -> None:
    out, progress = run.settings.out, Progress()
    for golden in replays:
        if run.selects(golden.check_id, SAME_AS_RECORDED.id):
            with judged_trace(out / f"replay-of-{golden.path.stem}.jsonl", judge) as trace:
                play(golden, agent, trace, progress)
            run.add(compare_replay(golden, trace.path, agent.spec.ignore_wording))
    wanted = scenarios and any(run.selects(each.id, each.requirement) for each in judge.results())
    # A shard with no check still learns the agent's name, which `merge` compares.
    if wanted or (run.settings.shard and agent.introduction is None):
        with judged_trace(out / TRACE_NAME, judge) as trace:
            runner = ScenarioRunner(agent, trace, judge, progress)
            if wanted:
                runner.run_all()
            else:
                runner.only_initialize()


def _prepare(run: JobContext, spec: AgentSpec, scenarios: bool) -> list[GoldenTrace]:
    """Check all that the user gave before any prompt is paid for. Gives the traces to replay."""
    run.add_target(spec.target)
    if scenarios:
        run.require(spec.require)
    elif spec.require:
        run.note("The 'require' of [agent] is for the scenarios, which were not run.")
    run.repeat_with(["agent"], spec.repeat_words)
    check_scenario_names(spec.skip)
    if not run.settings.gated:
        rules = {**SUITE.requirements, SAME_AS_RECORDED.id: SAME_AS_RECORDED}
        demands_of([*run.settings.require, *spec.require], rules, run.settings)
    replays = [read_golden_trace(path) for path in spec.replay]
    run.digest(repr((spec.skip, spec.max_prompts, spec.ignore_wording)))
    for golden in replays:
        run.cite([SAME_AS_RECORDED])
        run.digest("\n".join(line for _, line in read_lines(golden.path)))
    return replays


def judge_agent(run: JobContext, spec: AgentSpec, scenarios: bool = True) -> None:
    """Without `scenarios`, only the traces that `spec` names are replayed."""
    replays = _prepare(run, spec, scenarios)
    with temporary_workspace() as workspace:
        agent = AgentRun(spec, timeouts_for(spec, run.settings), workspace, run.note)
        judge = LiveJudge(Side.AGENT, spec.schema, agent.stderr_at, workspace.root)
        is_an_agent = True
        try:
            _converse(run, agent, judge, replays, scenarios)
        except NeverStarted:
            is_an_agent = False
            raise
        finally:
            run.update_target(introduced(spec.target, member(agent.introduction, "agentInfo")))
            for problem in judge.problems:
                run.problem(f"{problem}\n{_V2_ADVICE}")
            # Neither a program that is no agent nor one that speaks only v2 has passed anything.
            if is_an_agent and not judge.problems:
                judge.add_to(run)
            if not scenarios:
                for result in judge.results():
                    run.tried_in_part(result.id)


def judge_configured(run: JobContext) -> None:
    judge_agent(run, choose_agent(run.settings.config))
