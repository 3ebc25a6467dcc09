"""The part of a live run that takes place in one version of ACP."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.catalogue import rule_name
from wireproof.suites.acp.client.agent_process import AgentRun
from wireproof.suites.acp.client.intents import Intents
from wireproof.suites.acp.client.progress import Progress
from wireproof.suites.acp.client.session_client import is_v2_introduction
from wireproof.suites.acp.live_judge import LiveJudge, judged_trace
from wireproof.suites.acp.live_v2.plan import V2_PLAN
from wireproof.suites.acp.scenarios.groups import V1_PLAN
from wireproof.suites.acp.scenarios.runner import ScenarioRunner
from wireproof.suites.acp.scenarios.untested import live_cause

PLANS = {1: V1_PLAN, 2: V2_PLAN}


class VersionRun:
    """What was learnt about the agent in one version says nothing about it in the other."""

    def __init__(self, version: int, agent: AgentRun) -> None:
        self.version, self.plan = version, PLANS[version]
        self.agent = replace(agent, introduction=None)
        self.progress = Progress(Intents(agent.spec))

    def why_untested(self, check_id: str) -> str:
        return live_cause(self.plan, self.agent.spec, self.progress, rule_name(check_id))

    def shard_group(self, check_id: str) -> str:
        """Checks that need the same scenarios share a shard, which spares the other shards."""
        return " ".join(self.plan.showing(rule_name(check_id)))

    def play(self, scenarios: Collection[str], path: Path, judge: LiveJudge) -> None:
        """With no scenario, there is only a handshake."""
        with judged_trace(path, judge, self.version) as trace:
            runner = ScenarioRunner(self.plan, self.agent, trace, judge, self.progress)
            if scenarios:
                runner.run(scenarios)
            else:
                runner.only_initialize()

    @property
    def agent_info(self) -> Json:
        introduction = self.agent.introduction or {}
        return introduction.get("agentInfo" if self.version == 1 else "info")


def why_not_v2(agent: AgentRun) -> str:
    """Make a handshake in v2 that no rule judges. Gives nothing if the agent accepts it."""
    # A login is left out, since it may open a browser.
    trial = VersionRun(2, replace(agent, spec=replace(agent.spec, auth=""), note=lambda _: None))
    try:
        trial.play((), agent.workspace.root / "handshake.jsonl", LiveJudge(Side.AGENT))
    except SetupError as error:
        return str(error)
    return ""


def also_offers_v2(v1: VersionRun) -> bool:
    """The answer to a version from the future tells, unless the agent refused to give one."""
    if (handshake := v1.progress.future_handshake) is None:
        return False
    if handshake.result is None:
        return not why_not_v2(v1.agent)
    return is_v2_introduction(handshake.result)
