"""The job that judges a live agent: scenarios and replays, then the rules' results on them."""

import sys

from wireproof.core.errors import SetupError
from wireproof.core.files import read_lines
from wireproof.engine.run import Run
from wireproof.engine.selection import demands_of
from wireproof.suites.acp import SUITE
from wireproof.suites.acp.judge import Judge
from wireproof.suites.acp.live.client import Progress
from wireproof.suites.acp.live.itinerary import Itinerary, check_scenario_names
from wireproof.suites.acp.live.live_judge import LiveJudge, introduced
from wireproof.suites.acp.live.recording import recording_to
from wireproof.suites.acp.live.replay import SAME_AS_RECORDED, Fixture, read_fixture, replay
from wireproof.suites.acp.live.spec import AgentSpec, choose_agent, waits_for
from wireproof.suites.acp.live.visit import NeverStarted, Venue
from wireproof.suites.acp.live.workspace import temporary_workspace
from wireproof.suites.acp.trace import Side
from wireproof_reference.acp.rpc import dig

TRACE_NAME = "agent-trace.jsonl"
_V2_ADVICE = "If the agent has a mode or a release that speaks v1, judge that"


def _converse(
    run: Run, venue: Venue, judge: Judge, fixtures: list[Fixture], scenarios: bool
) -> None:
    out, secrets, progress = run.settings.out, venue.spec.secrets, Progress()
    for fixture in fixtures:
        if run.selects(fixture.check_id, SAME_AS_RECORDED.id):
            with recording_to(out / f"replay-of-{fixture.path.stem}.jsonl", judge, secrets) as live:
                run.add(replay(fixture, venue, live, progress))
    wanted = scenarios and any(run.selects(each.id, each.requirement) for each in judge.results())
    # A shard with no check still learns the agent's name, which `merge` compares.
    if wanted or (run.settings.shard and venue.greeting is None):
        with recording_to(out / TRACE_NAME, judge, secrets) as live:
            itinerary = Itinerary(venue, live, judge, progress)
            if wanted:
                itinerary.follow()
            else:
                itinerary.greet()


def judge_agent(run: Run, spec: AgentSpec, scenarios: bool = True) -> None:
    """Without `scenarios`, only the traces that `spec` names are replayed."""
    run.targets.append(spec.target)
    if scenarios:
        run.require(spec.require)
    elif spec.require:
        run.notes.append("The 'require' of [agent] is for the scenarios, which were not run.")
    run.repeat_with(["agent"], spec.repeat_words)
    check_scenario_names(spec.skip)
    if not run.settings.gated:
        # A misspelt requirement is refused before any prompt is paid for.
        rules = {**SUITE.requirements, SAME_AS_RECORDED.id: SAME_AS_RECORDED}
        demands_of([*run.settings.require, *spec.require], rules, run.settings)
    fixtures = [read_fixture(path) for path in spec.replay]
    run.digest(repr((spec.skip, spec.max_prompts, spec.ignore_wording)))
    for fixture in fixtures:
        run.cite([SAME_AS_RECORDED])
        run.digest("\n".join(line for _, line in read_lines(fixture.path)))
    with temporary_workspace() as workspace:
        venue = Venue(spec, waits_for(spec, run.settings), workspace, run.notes)
        judge = LiveJudge(Side.AGENT, spec.secrets, spec.schema, venue.stderr_at, workspace.root)
        try:
            _converse(run, venue, judge, fixtures, scenarios)
        except SetupError as error:
            # It may quote the agent, and an agent that refuses a key often quotes the key.
            error.args = (spec.secrets.text(str(error)),)
            raise
        finally:
            run.targets[-1] = introduced(spec.target, dig(venue.greeting, "agentInfo"))
            # Neither a program that is no agent nor one that speaks only v2 has passed anything.
            if isinstance(sys.exception(), NeverStarted) or judge.problems:
                run.problems += [f"{problem}\n{_V2_ADVICE}" for problem in judge.problems]
            else:
                judge.add_to(run)
            # A replay need not meet a fault that the scenarios found, so it shows no gap as stale.
            for result in () if scenarios else judge.results():
                if not result.findings:
                    run.gaps.pop(result.id, None)


def judge_configured(run: Run) -> None:
    judge_agent(run, choose_agent(run.settings.config))
