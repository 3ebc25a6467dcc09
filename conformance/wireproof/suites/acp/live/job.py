"""The job that judges a live agent: scenarios and replays, then the rules' results on them."""

import sys
from dataclasses import replace

from wireproof.core.files import read_lines
from wireproof.core.jsonvalue import Json
from wireproof.core.report import Target
from wireproof.core.results import Result
from wireproof.engine.run import Run
from wireproof.suites.acp import SUITE
from wireproof.suites.acp.judge import Judge
from wireproof.suites.acp.live.client import Progress
from wireproof.suites.acp.live.itinerary import Itinerary, check_scenario_names
from wireproof.suites.acp.live.recording import Recording
from wireproof.suites.acp.live.replay import SAME_AS_RECORDED, Fixture, read_fixture, replay
from wireproof.suites.acp.live.spec import AgentSpec, choose_agent, waits_for
from wireproof.suites.acp.live.visit import NeverStarted, Venue
from wireproof.suites.acp.live.workspace import temporary_workspace
from wireproof.suites.acp.trace import Side
from wireproof_reference.acp import NAME
from wireproof_reference.acp.rpc import dig

TRACE_NAME = "agent-trace.jsonl"


def introduced(target: Target, info: Json) -> Target:
    """The target under the name that it gave in `agentInfo` or `clientInfo`."""
    name, version = (str(dig(info, key) or "")[:100] for key in ("name", "version"))
    return replace(target, name=name, version=version, reference=target.reference or name == NAME)


def _with_stderr(result: Result, venue: Venue) -> Result:
    findings = (replace(f, stderr=venue.stderr_at.get(f.place, "")) for f in result.findings)
    return replace(result, findings=tuple(findings))


def _converse(
    run: Run, venue: Venue, judge: Judge, fixtures: list[Fixture], scenarios: bool
) -> None:
    out, progress = run.settings.out, Progress()
    for fixture in fixtures:
        if run.selects(fixture.check_id, SAME_AS_RECORDED.id):
            recording = Recording(judge, out / f"replay-of-{fixture.path.stem}.jsonl")
            run.add(replay(fixture, venue, recording, progress))
    if scenarios:
        recording = Recording(judge, out / TRACE_NAME)
        try:
            Itinerary(venue, recording, judge, progress).follow()
        finally:
            recording.save()


def judge_agent(run: Run, spec: AgentSpec, scenarios: bool = True) -> None:
    """Without `scenarios`, only the traces that `spec` names are replayed."""
    run.targets.append(spec.target)
    run.require(spec.require)
    run.repeat_with(["agent"], spec.repeat_words)
    check_scenario_names(spec.skip)
    judge = Judge([Side.AGENT], spec.schema)
    fixtures = [read_fixture(path) for path in spec.replay]
    run.use(SUITE)
    run.digest(repr((spec.skip, spec.max_prompts, spec.ignore_wording)))
    for fixture in fixtures:
        run.cite([SAME_AS_RECORDED])
        run.digest("\n".join(line for _, line in read_lines(fixture.path)))
    with temporary_workspace() as workspace:
        venue = Venue(spec, waits_for(spec, run.settings), workspace, run.notes)
        try:
            _converse(run, venue, judge, fixtures, scenarios)
        finally:
            run.targets[-1] = introduced(spec.target, dig(venue.greeting, "agentInfo"))
            run.problems += judge.problems
            if not isinstance(sys.exception(), NeverStarted) and not judge.problems:
                for result in judge.results():
                    if run.selects(result.id, result.requirement):
                        run.add(_with_stderr(result, venue))


def judge_configured(run: Run) -> None:
    judge_agent(run, choose_agent(run.settings.config))
