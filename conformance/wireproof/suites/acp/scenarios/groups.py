"""Every scenario by name, in groups that share the client's capabilities.

The most telling scenarios come first, so that a cap on prompts cuts the least.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from wireproof.core.errors import InputError, suggestion
from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.scenarios import sessions, turns, wire
from wireproof.transport.base import Traits


@dataclass(frozen=True)
class ScenarioGroup:
    """`capabilities` is None to leave the member out."""

    capabilities: Json
    scenarios: dict[str, Callable[[Client], None]]
    initializes: bool = True


GROUPS = (
    ScenarioGroup(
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
    ScenarioGroup(
        {}, {"load-after-restart": sessions.load_after_restart, "no-capabilities": turns.tools}
    ),
    ScenarioGroup(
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
    ScenarioGroup(
        None,
        {
            "long-line": wire.long_line,
            "broken-json": wire.broken_json,
            "not-a-request": wire.not_a_request,
        },
    ),
    ScenarioGroup(
        None,
        {"before-initialize": wire.before_initialize, "future-version": wire.future_version},
        initializes=False,
    ),
)
SCENARIOS = tuple(name for group in GROUPS for name in group.scenarios)

# An HTTP server may refuse these messages by a status, so that they never reach the agent.
_NEED_ANYTHING_PASSED = {"bad-params", "broken-json", "not-a-request", "before-initialize"}


def suits(scenario: str, traits: Traits) -> bool:
    """Whether the scenario can show anything on a transport with these traits."""
    return traits.passes_anything or scenario not in _NEED_ANYTHING_PASSED


def check_scenario_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in SCENARIOS:
            raise InputError("skip", f"unknown scenario {name!r}{suggestion(name, SCENARIOS)}")
