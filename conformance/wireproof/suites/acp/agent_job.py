"""The job that judges a live agent: replays and scenarios, then the rules' results on them."""

from wireproof.core.errors import InputError, suggestion
from wireproof.core.files import read_lines
from wireproof.core.jsonvalue import member
from wireproof.engine.job import JobContext
from wireproof.engine.selection import demands_of
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp import SUITE
from wireproof.suites.acp.catalogue import rule_name
from wireproof.suites.acp.client.agent_process import AgentRun, NeverStarted
from wireproof.suites.acp.client.agent_spec import AgentSpec, choose_agent, timeouts_for
from wireproof.suites.acp.client.intents import Intents
from wireproof.suites.acp.client.progress import Progress
from wireproof.suites.acp.client.scripted_setup import scripted_setup
from wireproof.suites.acp.client.workspace import temporary_workspace
from wireproof.suites.acp.live_judge import LiveJudge, introduced, judged_trace
from wireproof.suites.acp.replay.comparison import SAME_AS_RECORDED, compare_replay
from wireproof.suites.acp.replay.golden_trace import GoldenTrace, read_golden_trace
from wireproof.suites.acp.replay.player import play
from wireproof.suites.acp.scenarios.groups import SCENARIOS, V1_PLAN
from wireproof.suites.acp.scenarios.plan import ScenarioPlan
from wireproof.suites.acp.scenarios.runner import ScenarioRunner
from wireproof.suites.acp.scenarios.untested import live_cause

TRACE_NAME = "agent-trace.jsonl"
_V2_ADVICE = "If the agent has a mode or a release that speaks v1, judge that"


def _replay(
    run: JobContext,
    agent: AgentRun,
    judge: LiveJudge,
    replays: list[GoldenTrace],
    progress: Progress,
) -> None:
    out = run.settings.out
    for golden in replays:
        if run.selects(golden.check_id, SAME_AS_RECORDED.id):
            with judged_trace(out / f"replay-of-{golden.path.stem}.jsonl", judge) as trace:
                play(golden, agent, trace, progress)
            run.add(compare_replay(golden, trace.path, agent.spec.ignore_wording))


def _needed_scenarios(run: JobContext, judge: LiveJudge, plan: ScenarioPlan) -> set[str]:
    """The scenarios for the checks that `--only` and `--shard` keep."""
    return plan.needed_for(
        rule_name(each.id)
        for each in judge.results()
        if run.selects(each.id, each.requirement, judge.shard_group(each.id))
    )


def _converse(
    run: JobContext, agent: AgentRun, judge: LiveJudge, replays: list[GoldenTrace], scenarios: bool
) -> None:
    plan, progress = V1_PLAN, Progress(Intents(agent.spec))
    judge.live_cause = lambda check: live_cause(plan, agent.spec, progress, rule_name(check))
    # Checks that need the same scenarios share a shard, so that the other shards are spared those.
    judge.group_of = lambda check: " ".join(plan.showing(rule_name(check)))
    _replay(run, agent, judge, replays, progress)
    needed = _needed_scenarios(run, judge, plan) if scenarios else set()
    # A shard with no check still learns the agent's name, which `merge` compares.
    if needed or (run.settings.shard and agent.introduction is None):
        with judged_trace(run.settings.out / TRACE_NAME, judge) as trace:
            runner = ScenarioRunner(plan, agent, trace, judge, progress)
            if needed:
                runner.run(needed)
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
    for option in spec.narrowing_options:
        run.narrow(option)
    for name in spec.skip:
        if name not in SCENARIOS:
            raise InputError("skip", f"unknown scenario {name!r}{suggestion(name, SCENARIOS)}")
    if not run.settings.gated:
        rules = {**SUITE.requirements, SAME_AS_RECORDED.id: SAME_AS_RECORDED}
        demands_of([*run.settings.require, *spec.require], rules, run.settings)
    replays = [read_golden_trace(path) for path in spec.replay]
    run.digest(repr((spec.skip, spec.max_prompts, spec.ignore_wording)))
    if spec.scripted_model or spec.mode:
        run.digest(repr((spec.scripted_model, spec.mode)))
    for golden in replays:
        run.cite([SAME_AS_RECORDED])
        run.digest("\n".join(line for _, line in read_lines(golden.path)))
    return replays


def judge_agent(run: JobContext, spec: AgentSpec, scenarios: bool = True) -> None:
    """Without `scenarios`, only the traces that `spec` names are replayed."""
    replays = _prepare(run, spec, scenarios)
    with temporary_workspace() as workspace, scripted_setup(spec, workspace) as scripted:
        agent = AgentRun(spec, timeouts_for(spec, run.settings), workspace, run.note, scripted)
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
