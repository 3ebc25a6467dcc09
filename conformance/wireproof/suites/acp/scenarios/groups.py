"""The plan for ACP v1: every scenario by name, in groups that share the client's capabilities.

The most telling scenarios come first, so that a cap on prompts cuts the least. The last group ends
with what may spoil the agent's login.
"""

from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.scenarios import cancels, model_failures, sessions, tools, turns, wire
from wireproof.suites.acp.scenarios.plan import Scenario, ScenarioGroup, ScenarioPlan

# The rules that only certain scenarios can show, by subject.
CANCEL = (
    "cancelled-turn-answers-cancelled",
    "cancel-is-no-error",
    "cancelled-turn-sends-nothing-late",
    "cancel-stops-work-promptly",
)
CLOSE = ("close-cancels-the-turn", "close-returns-an-object")
LOAD = (
    "load-replays-the-conversation",
    "load-answers-after-the-replay",
    "loaded-session-takes-prompts",
    "load-replays-tool-calls",
    "load-adds-no-user-text",
    "own-session-can-be-reopened",
    "reopening-keeps-the-settings",
)
RESUME = (
    "resume-replays-nothing",
    "resumed-session-takes-prompts",
    "own-session-can-be-reopened",
    "reopening-keeps-the-settings",
)
CWD = ("cwd-anchors-relative-paths",)
LIST = (
    "list-returns-sessions",
    "no-match-lists-nothing",
    "list-filters-by-cwd",
    "cursor-means-more-pages",
    "bad-cursor-is-an-error",
    "deleted-session-is-not-listed",
)

_HANDSHAKE = ("initialize-returns-a-version", "supported-version-is-returned", "agent-names-itself")
_REJECTION = ("rejection-is-respected",)
_TOOL_USE = CWD + _REJECTION + ("tool-results-reach-the-model",)
_SETTINGS = ("unknown-setting-is-invalid", "setting-an-option-returns-all")
_UNKNOWN_THINGS = ("unknown-method-is-not-found", "unknown-notifications-are-ignored")
_SYSTEM_PROMPT = ("system-prompt-is-applied", "unsupported-system-prompt-is-refused")
_FAILURE = ("model-failure-is-reported",)

_EVERYTHING = {
    "fs": {"readTextFile": True, "writeTextFile": True},
    "terminal": True,
    "auth": {"terminal": True},
    "elicitation": {"form": {}, "url": {}},
    "session": {"configOptions": {"boolean": {}}, "notices": {}, "compaction": {}},
    "plan": {},
}
_ONLY_READS = {
    "fs": {"readTextFile": True, "writeTextFile": False},
    "terminal": False,
    "elicitation": {},
}
_TOOLS = ("tools",)

_MAIN = {
    "initialize": Scenario(wire.only_the_handshake, _HANDSHAKE, after=()),
    "first-turn": Scenario(turns.first_turn, after=()),
    "cancel": Scenario(cancels.cancel, CANCEL),
    "load": Scenario(sessions.load, LOAD + CLOSE[1:] + _SETTINGS),
    "tools": Scenario(tools.tools, _TOOL_USE),
    "cancel-while-asking": Scenario(cancels.cancel_while_asking, CANCEL + CWD + _REJECTION, _TOOLS),
    "refusal": Scenario(tools.refusal, _TOOL_USE, _TOOLS),
    "resource-link": Scenario(turns.resource_link, ("resource-links-are-accepted",)),
    "resume": Scenario(sessions.resume, RESUME + CLOSE[1:]),
    "prompt-after-cancel": Scenario(cancels.prompt_after_cancel, CANCEL, ("cancel",)),
    "list": Scenario(sessions.listing, LIST, ("load",)),
    "delete": Scenario(sessions.delete, (*LIST, "deleting-twice-succeeds")),
    "settings": Scenario(sessions.settings, _SETTINGS, after=()),
    "unknown-things": Scenario(wire.unknown_things, _UNKNOWN_THINGS),
    "unadvertised": Scenario(wire.unadvertised, ("unadvertised-method-is-not-found",), after=()),
    "bad-params": Scenario(
        wire.bad_params, ("malformed-params-are-invalid",), after=(), needs_anything_passed=True
    ),
    "odd-ids": Scenario(wire.odd_ids),
    "several-to-a-write": Scenario(wire.several_to_a_write),
    "split-writes": Scenario(wire.split_writes),
}
_WITH_NOTHING = {
    "load-after-restart": Scenario(sessions.load_after_restart, LOAD + CWD + _SETTINGS, ("load",)),
    "no-capabilities": Scenario(tools.use_tools, _TOOL_USE),
}
_WITH_ONLY_READS = {
    "read-only": Scenario(tools.writing, CWD, _TOOLS),
    "close": Scenario(cancels.close, CLOSE + CANCEL[2:] + _REJECTION, ("read-only",)),
    "cancel-request": Scenario(
        cancels.cancel_request,
        (*CANCEL, *_REJECTION, "withdrawn-request-is-answered"),
        ("read-only",),
    ),
    "mcp-stdio": Scenario(
        sessions.mcp_stdio, ("stdio-mcp-servers-are-accepted", "mcp-servers-are-connected")
    ),
    "mcp-remote": Scenario(sessions.mcp_remote, ("remote-mcp-servers-are-accepted",)),
    "rich-content": Scenario(turns.rich_content, ("advertised-content-is-accepted",)),
    "extra-folders": Scenario(
        sessions.extra_folders, (*LOAD, *RESUME, *LIST, "additional-directories-are-accepted")
    ),
    "meta": Scenario(turns.meta),
    "unknown-session": Scenario(wire.unknown_session),
}
_BROKEN_LINES = ("broken-lines-get-an-error",)
_WITHOUT_THE_MEMBER = {
    "long-line": Scenario(wire.long_line, ("survives-a-long-line",)),
    "broken-json": Scenario(wire.broken_json, _BROKEN_LINES, needs_anything_passed=True),
    "not-a-request": Scenario(wire.not_a_request, _BROKEN_LINES, needs_anything_passed=True),
}
_WITHOUT_HANDSHAKE = {
    "before-initialize": Scenario(
        wire.before_initialize, ("requests-wait-for-initialize",), needs_anything_passed=True
    ),
    "future-version": Scenario(wire.future_version, ("unsupported-version-gets-the-newest",)),
}
_UNHAPPY_PATHS = {
    "cancel-around-load": Scenario(cancels.cancel_around_load, CANCEL + LOAD + RESUME),
    "two-sessions": Scenario(cancels.two_sessions, CANCEL + CWD + CLOSE[1:] + _FAILURE, _TOOLS),
    "cancel-while-idle": Scenario(cancels.cancel_while_idle),
    "unknown-outcome": Scenario(
        tools.unknown_outcome, (*CWD, "unknown-outcome-is-no-grant"), _TOOLS
    ),
    "system-prompt": Scenario(sessions.system_prompt, _SYSTEM_PROMPT),
    "cancel-during-tool": Scenario(cancels.cancel_during_tool, CANCEL + CWD, needs_model=True),
    "cancel-at-once": Scenario(cancels.cancel_at_once, CANCEL, needs_model=True),
    "cancel-later-call": Scenario(cancels.cancel_later_call, CANCEL + _FAILURE, needs_model=True),
    "failing-tool": Scenario(tools.failing_tool, needs_model=True),
    "subagent": Scenario(tools.subagent, needs_model=True),
    "awkward-text": Scenario(turns.awkward_text, needs_model=True),
    "slow-reader": Scenario(turns.slow_reader, needs_model=True),
    "model-stops": Scenario(
        model_failures.model_stops, ("stop-reason-tells-why",), needs_model=True
    ),
    "model-errors": Scenario(model_failures.model_errors, _FAILURE, needs_model=True),
    "model-breaks-off": Scenario(model_failures.model_breaks_off, _FAILURE, needs_model=True),
    "model-refuses-key": Scenario(model_failures.model_refuses_key, _FAILURE, needs_model=True),
    "logout": Scenario(sessions.logout, ("logout-ends-the-login",), after=()),
}

V1_PLAN = ScenarioPlan(
    Client,
    (
        ScenarioGroup(_EVERYTHING, _MAIN),
        ScenarioGroup({}, _WITH_NOTHING),
        ScenarioGroup(_ONLY_READS, _WITH_ONLY_READS),
        ScenarioGroup(None, _WITHOUT_THE_MEMBER),
        ScenarioGroup(None, _WITHOUT_HANDSHAKE, initializes=False),
        ScenarioGroup(_EVERYTHING | {"subagents": {}}, _UNHAPPY_PATHS),
    ),
)
SCENARIOS = tuple(V1_PLAN.scenarios)
