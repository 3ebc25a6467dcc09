"""The order of the scenarios, and the connections that they share.

Scenarios with the same client capabilities share a process, each in sessions of its own. If one
kills or stalls the agent, the next gets a fresh process. The most telling come first, so that a
cap on prompts cuts the least.
"""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from wireproof.core.errors import InputError, SetupError, suggestion
from wireproof.core.jsonvalue import Json
from wireproof.core.text import counted
from wireproof.suites.acp.judge import Judge
from wireproof.suites.acp.live import session_scenarios as sessions
from wireproof.suites.acp.live import turn_scenarios as turns
from wireproof.suites.acp.live import wire_scenarios as wire
from wireproof.suites.acp.live.client import Client, Progress, Skip, describe
from wireproof.suites.acp.live.recording import Recording
from wireproof.suites.acp.live.visit import Venue, Visit

# Each costs a whole time-out, and after so many the verdict is plain.
_MOST_STALLS = 3


@dataclass(frozen=True)
class Leg:
    """`capabilities` is None to leave the member out."""

    capabilities: Json
    scenarios: dict[str, Callable[[Client], None]]
    shakes_hands: bool = True


_LEGS = (
    Leg(
        {
            "fs": {"readTextFile": True, "writeTextFile": True},
            "terminal": True,
            "auth": {"terminal": True},
            "elicitation": {"form": {}, "url": {}},
            "session": {"configOptions": {"boolean": {}}, "notices": {}, "compaction": {}},
            "plan": {},
        },
        {
            "first-turn": turns.first_turn,
            "cancel": turns.cancel,
            "load": sessions.load,
            "tools": turns.tools,
            "cancel-while-asking": turns.cancel_while_asking,
            "refusal": turns.refusal,
            "resource-link": turns.resource_link,
            "resume": sessions.resume,
            "prompt-after-cancel": turns.prompt_after_cancel,
            "list": sessions.listing,
            "delete": sessions.delete,
            "settings": sessions.settings,
            "unknown-things": wire.unknown_things,
            "unadvertised": wire.unadvertised,
            "bad-params": wire.bad_params,
            "odd-ids": wire.odd_ids,
            "several-to-a-write": wire.several_to_a_write,
            "split-writes": wire.split_writes,
        },
    ),
    Leg({}, {"load-after-restart": sessions.load_after_restart, "no-capabilities": turns.tools}),
    Leg(
        {
            "fs": {"readTextFile": True, "writeTextFile": False},
            "terminal": False,
            "elicitation": {},
        },
        {
            "read-only": turns.writing,
            "close": turns.close,
            "cancel-request": turns.cancel_request,
            "mcp-stdio": sessions.mcp_stdio,
            "mcp-remote": sessions.mcp_remote,
            "rich-content": turns.rich_content,
            "extra-folders": sessions.extra_folders,
            "meta": turns.meta,
            "unknown-session": wire.unknown_session,
        },
    ),
    Leg(
        None,
        {
            "long-line": wire.long_line,
            "broken-json": wire.broken_json,
            "not-a-request": wire.not_a_request,
        },
    ),
    Leg(
        None,
        {"before-initialize": wire.before_initialize, "future-version": wire.future_version},
        shakes_hands=False,
    ),
)
SCENARIOS = tuple(name for leg in _LEGS for name in leg.scenarios)


def check_scenario_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in SCENARIOS:
            raise InputError("skip", f"unknown scenario {name!r}{suggestion(name, SCENARIOS)}")


class Itinerary:
    def __init__(
        self, venue: Venue, recording: Recording, judge: Judge, progress: Progress
    ) -> None:
        self._venue, self._recording, self._judge = venue, recording, judge
        self._progress = progress

    def follow(self) -> None:
        spec, progress, notes = self._venue.spec, self._progress, self._venue.notes
        if spec.skip:
            notes.append(f"These scenarios were skipped: {', '.join(spec.skip)}")
        for leg in _LEGS:
            waiting = [name for name in leg.scenarios if name not in spec.skip]
            while waiting and not self._judge.problems:
                self._connect(leg, waiting)
        if progress.prompts_withheld:
            cut = counted(progress.prompts_withheld, "scenario")
            notes.append(f"The cap of {counted(progress.prompts_sent, 'prompt')} cut {cut} short.")
        if (first := progress.first_prompt) and not progress.turns_ended:
            answer = f"got {describe(first)}" if first.done else "was never answered"
            raise SetupError(f"the agent finished no turn: the first prompt {answer}")

    def greet(self) -> None:
        self._connect(_LEGS[0], [])

    def _connect(self, leg: Leg, waiting: list[str]) -> None:
        """Take scenarios off `waiting` for as long as one process lasts."""
        if self._venue.stalls >= _MOST_STALLS:
            raise SetupError(f"the agent was given up on after {_MOST_STALLS} time-outs")
        visit = Visit(self._venue, self._recording)
        client = Client(self._venue, visit, self._progress)
        try:
            if leg.shakes_hands:
                self._attempt(client, "At initialize", partial(self._shake_hands, leg))
                if client.greeting is None or visit.over:
                    waiting.clear()
            while waiting and not visit.over:
                name = waiting.pop(0)
                self._attempt(client, f"In the scenario {name}", leg.scenarios[name])
            if not visit.over:
                self._attempt(client, "While its sessions were deleted", Client.delete_own_sessions)
            visit.leave()
        finally:
            visit.stop()

    def _attempt(self, client: Client, doing: str, scenario: Callable[[Client], None]) -> None:
        with suppress(Skip):
            client.visit.attempt(doing, partial(scenario, client))

    def _shake_hands(self, leg: Leg, client: Client) -> None:
        call = client.hello(leg.capabilities)
        self._progress.startup_seconds = time.monotonic() - call.sent_at
        if not self._judge.problems:
            client.greeted(call)
