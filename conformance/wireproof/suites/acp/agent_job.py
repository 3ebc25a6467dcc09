"""The job that judges a live agent: replays and scenarios, then the rules' results on them.

Unless the user names a version, the agent is first spoken to in v1. If it refuses that, and accepts
a handshake in v2, the run starts again in v2 and the refusal is not held against it.
"""

from collections.abc import Sequence

from wireproof.core.errors import InputError, SetupError, suggestion
from wireproof.core.files import read_lines
from wireproof.engine.job import JobContext
from wireproof.engine.selection import demands_of
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp import SUITE, http, versions
from wireproof.suites.acp.catalogue import rule_name, version_of
from wireproof.suites.acp.client.agent_process import AgentRun, NeverStarted
from wireproof.suites.acp.client.agent_spec import PROTOCOLS, AgentSpec, choose_agent, timeouts_for
from wireproof.suites.acp.client.scripted_setup import scripted_setup
from wireproof.suites.acp.client.session_client import VersionRefused
from wireproof.suites.acp.client.workspace import temporary_workspace
from wireproof.suites.acp.live_judge import LiveJudge, introduced, judged_trace
from wireproof.suites.acp.replay.comparison import SAME_AS_RECORDED, compare_replay
from wireproof.suites.acp.replay.golden_trace import GoldenTrace, read_golden_trace
from wireproof.suites.acp.replay.player import play
from wireproof.suites.acp.scenarios.untested import without_what_was_tried
from wireproof.suites.acp.version_run import PLANS, VersionRun, also_offers_v2, why_not_v2
from wireproof.suites.acp.versions.job import add_comparison

TRACE_NAME = "agent-trace.jsonl"
_SECOND_TRACE_NAME = "agent-trace-v2.jsonl"
_ALSO_V2 = "The agent also offers ACP v2, which was not judged. --protocol all judges both."


class _SpeaksOnlyV2(Exception):
    pass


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
    known = [name for plan in PLANS.values() for name in plan.scenarios]
    for name in spec.skip:
        if name not in known:
            raise InputError("skip", f"unknown scenario {name!r}{suggestion(name, known)}")
    if not run.settings.gated:
        rules = {SAME_AS_RECORDED.id: SAME_AS_RECORDED}
        for suite in (SUITE, http.SUITE, versions.SUITE):
            rules |= suite.requirements
        demands_of([*run.settings.require, *spec.require], rules, run.settings)
    replays = [read_golden_trace(path) for path in spec.replay]
    run.digest(repr((spec.skip, spec.max_prompts, spec.ignore_wording)))
    if spec.scripted_model or spec.mode:
        run.digest(repr((spec.scripted_model, spec.mode)))
    for golden in replays:
        run.cite([SAME_AS_RECORDED])
        run.digest("\n".join(line for _, line in read_lines(golden.path)))
    return replays


class _AgentJob:
    """One attempt to judge the agent, in these versions."""

    def __init__(self, run: JobContext, agent: AgentRun, wanted: Sequence[int]) -> None:
        self._run, self._agent, self._spec, self._wanted = run, agent, agent.spec, wanted
        self._in_version = {version: VersionRun(version, agent) for version in PLANS}
        self._judge = judge = LiveJudge(
            Side.AGENT, agent.spec.schema, agent.stderr_at, agent.workspace.root, wanted
        )
        judge.live_cause = self._why_untested
        judge.group_of = lambda check: self._in_version[version_of(check)].shard_group(check)

    def _why_untested(self, check_id: str, advice: str) -> str:
        cause = self._in_version[version_of(check_id)].why_untested(check_id)
        return cause or without_what_was_tried(advice, self._spec)

    def judge(self, replays: Sequence[GoldenTrace], scenarios: bool) -> None:
        """Whatever ends the conversation, the results so far are added to the run."""
        has_results = True
        try:
            self._replay(replays)
            if scenarios:
                self._play_scenarios()
            self._introduce_to_a_shard()
        except NeverStarted:
            has_results = False
            raise
        except VersionRefused as refusal:
            was_in_v1, has_results = self._wanted[0] == 1, False
            if was_in_v1 and not why_not_v2(self._agent):
                if self._spec.protocol or replays:
                    raise SetupError(f"{refusal}\nIt speaks only v2: try --protocol 2") from None
                raise _SpeaksOnlyV2 from None
            # A v1 agent that fails its handshake has broken a rule. One of another version has not.
            has_results = was_in_v1 and not self._judge.problems
            raise
        finally:
            self._report(has_results, scenarios)

    def _report(self, has_results: bool, scenarios: bool) -> None:
        run, judge = self._run, self._judge
        names = [each.agent_info for each in self._in_version.values() if each.agent_info]
        run.update_target(introduced(self._spec.target, names[0] if names else None))
        if has_results:
            judge.add_to(run)
        if not scenarios:
            for result in judge.results():
                run.tried_in_part(result.id)

    def _replay(self, replays: Sequence[GoldenTrace]) -> None:
        for golden in replays:
            if self._run.selects(golden.check_id, SAME_AS_RECORDED.id):
                part = self._in_version[golden.version]
                path = self._run.settings.out / f"replay-of-{golden.path.stem}.jsonl"
                with judged_trace(path, self._judge, golden.version) as trace:
                    play(golden, part.agent, trace, part.progress)
                self._run.add(compare_replay(golden, trace.path, self._spec.ignore_wording))

    def _needed_scenarios(self, part: VersionRun) -> set[str]:
        """The scenarios for the checks that `--only` and `--shard` keep."""
        run, judge = self._run, self._judge
        if self._spec.is_on_http and http.any_selected(run):
            return set(part.plan.scenarios)
        return part.plan.needed_for(
            rule_name(each.id)
            for each in judge.results()
            if version_of(each.id) == part.version
            and run.selects(each.id, each.requirement, judge.shard_group(each.id))
        )

    def _play_scenarios(self) -> None:
        run, parts = self._run, [self._in_version[version] for version in self._wanted]
        for part, name in zip(parts, (TRACE_NAME, _SECOND_TRACE_NAME), strict=False):
            if needed := self._needed_scenarios(part):
                part.play(needed, run.settings.out / name, self._judge)
        if self._spec.is_on_http:
            # It imports aiohttp, which an agent on stdio should not wait for.
            from wireproof.suites.acp.http.job import judge_http_server

            judge_http_server(run, self._agent, parts[0].plan.client_type.initialize_params({}))
        if len(parts) > 1:
            add_comparison(run, self._agent)
        elif not self._spec.protocol and also_offers_v2(self._in_version[1]):
            run.note(_ALSO_V2)

    def _introduce_to_a_shard(self) -> None:
        """A shard with no check still learns the agent's name, which `merge` compares."""
        is_known = any(each.agent.introduction for each in self._in_version.values())
        if self._run.settings.shard and not is_known:
            path = self._run.settings.out / TRACE_NAME
            self._in_version[self._wanted[0]].play((), path, self._judge)


def _versions_to_judge(
    spec: AgentSpec, replays: Sequence[GoldenTrace], scenarios: bool
) -> list[int]:
    """A trace is replayed in the version in which it was recorded."""
    recorded = sorted({golden.version for golden in replays})
    if spec.protocol and scenarios:
        return list(PROTOCOLS[spec.protocol])
    return (recorded[:1] if scenarios else recorded) or [1]


def judge_agent(run: JobContext, spec: AgentSpec, scenarios: bool = True) -> None:
    """Without `scenarios`, only the traces that `spec` names are replayed."""
    replays = _prepare(run, spec, scenarios)
    wanted = _versions_to_judge(spec, replays, scenarios)
    with temporary_workspace() as workspace, scripted_setup(spec, workspace) as scripted:
        agent = AgentRun(spec, timeouts_for(spec, run.settings), workspace, run.note, scripted)
        # Found out now, before the prompts of v1 are paid for.
        if len(wanted) > 1 and (cause := why_not_v2(agent)):
            raise SetupError(f"{cause}\nTo judge it in v1 alone, try --protocol 1")
        try:
            _AgentJob(run, agent, wanted).judge(replays, scenarios)
        except _SpeaksOnlyV2:
            _AgentJob(run, agent, [2]).judge(replays, scenarios)


def judge_configured(run: JobContext) -> None:
    judge_agent(run, choose_agent(run.settings.config))
