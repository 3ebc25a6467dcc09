"""Runs a plan's scenarios against the agent, group by group.

The scenarios of a group share a process, each in sessions of its own. If one of them kills or
stalls the agent, the next gets a fresh process.
"""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from wireproof.core.errors import SetupError
from wireproof.core.text import counted
from wireproof.suites.acp.client.agent_process import AgentProcess, AgentRun
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.client.progress import Progress, Skip, describe
from wireproof.suites.acp.judge import Judge
from wireproof.suites.acp.live_judge import JudgedTrace
from wireproof.suites.acp.scenarios.plan import ScenarioGroup, ScenarioPlan

# Each costs a whole time-out, and after so many the verdict is plain.
_MOST_STALLS = 3


class ScenarioRunner:
    def __init__(
        self,
        plan: ScenarioPlan,
        agent: AgentRun,
        trace: JudgedTrace,
        judge: Judge,
        progress: Progress,
    ) -> None:
        self._plan, self._agent, self._trace, self._judge = plan, agent, trace, judge
        self._progress = progress

    def run(self, needed: Collection[str]) -> None:
        """Run the scenarios with these names, but for those that the user skips."""
        spec, progress, note = self._agent.spec, self._progress, self._agent.note
        if spec.skip:
            note(f"These scenarios were skipped: {', '.join(spec.skip)}")
        for group in self._plan.groups:
            waiting = [
                name
                for name, scenario in group.scenarios.items()
                if name in needed and name not in spec.skip
                if spec.scripted_model or not scenario.needs_model
                if not (spec.url and scenario.needs_stdio)
            ]
            while waiting and not self._judge.problems:
                self._connect(group, waiting)
        if progress.prompts_withheld:
            cut = counted(progress.prompts_withheld, "scenario")
            note(f"The cap of {counted(progress.prompts_sent, 'prompt')} cut {cut} short.")
        if (first := progress.first_prompt) and not progress.turns_ended:
            answer = f"got {describe(first)}" if first.done else "was never answered"
            raise SetupError(f"the agent finished no turn: the first prompt {answer}")

    def only_initialize(self) -> None:
        self._connect(self._plan.groups[0], [])

    def _connect(self, group: ScenarioGroup, waiting: list[str]) -> None:
        """Take scenarios off `waiting` for as long as one process lasts."""
        if self._agent.stalls >= _MOST_STALLS:
            raise SetupError(f"the agent was given up on after {_MOST_STALLS} time-outs")
        client_type = self._plan.client_type
        process = AgentProcess(self._agent, self._trace, client_type.editor_type)
        client = client_type(self._agent, process, self._progress)
        try:
            self._trace.begin_scenario("")
            if group.initializes:
                self._attempt(client, "At initialize", partial(self._initialize, group))
                if client.introduction is None or process.stopped:
                    waiting.clear()
            while waiting and not process.stopped:
                scenario = group.scenarios[name := waiting.pop(0)]
                passes_anything = process.peer.transport.traits.passes_anything
                if passes_anything or not scenario.needs_anything_passed:
                    self._trace.begin_scenario(name)
                    self._attempt(client, f"In the scenario {name}", scenario.play)
            if not process.stopped:
                self._trace.begin_scenario("")
                self._attempt(client, "While its sessions were deleted", client_type.tidy_up)
            process.hang_up()
        finally:
            process.stop()

    def _attempt(self, client: Client, doing: str, step: Callable[[Client], None]) -> None:
        with suppress(Skip):
            client.process.attempt(doing, partial(step, client))

    def _initialize(self, group: ScenarioGroup, client: Client) -> None:
        call = client.initialize(group.capabilities)
        self._progress.startup_seconds = time.monotonic() - call.sent_at
        client.accept_introduction(call)
