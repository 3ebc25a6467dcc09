"""The contract's constants, the names of its commands and events, and which answers which."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any


class Execution(StrEnum):
    """The execution contract: v3 at the 0.8.5 tag, v4 on the owner's main branch after it."""

    V3 = "v3"
    V4 = "v4"

    @property
    def contract(self) -> str:
        return f"execution-protocol-{self}"


def _under(stem: str, tails: str) -> tuple[str, ...]:
    return tuple(f"{stem}.{tail}" for tail in tails.split())


RUNNER_HEALTH_VERSION = "runner-health-v1"
RUNNER_COMMAND_CONTRACT_VERSION = "runner-command-v3"
RUNNER_EVENT_CONTRACT_VERSION = "dotted-runtime-events-v3"
EXECUTION_PROTOCOL_VERSION = Execution.V3.contract
RUNNER_SERVICE_NAME = "kestrel-runner"
RUNNER_CAPABILITIES = (
    *_under("events", "subscribe cursor"),
    "job.run",
    "mcp.refresh",
    *_under("operator", "control inspect"),
    "profile.read",
    "project.manage",
    *_under("run", "cancel continue_on_disconnect resume stream"),
    "session.read",
    "task.graph",
    *_under("workspace", "checkpoint promotion"),
)

RUN_ENDINGS = _under("run", "completed failed cancelled")
TOOL_EVENTS = _under("run.tool", "started completed failed")
REASONING_EVENTS = _under("run.model.reasoning", "started delta completed failed unavailable")
ACTIVITY = (
    *TOOL_EVENTS,
    *_under("run", "log console progress"),
    *REASONING_EVENTS,
    "run.agent_progress",
)
RUNNER_RUN_STREAM_EVENT_TYPES = (
    *_under("run", "started cancelled"),
    *ACTIVITY,
    *_under("run", "completed failed"),
    "runner.error",
    "task.updated",
)

# These commands share one response, whose `payload.operation` says which was answered.
CHECKPOINT_OPERATIONS = {
    command: command.removeprefix("workspace.").removeprefix("checkpoint.")
    for command in (
        *_under("workspace.checkpoint", "capture list inspect diff restore cleanup"),
        *_under("workspace.promotion", "list preview apply undo_latest"),
        *_under("workspace.managed", "inspect cleanup restore setup.retry"),
    )
}
_ANSWERED_BY_OWN_NAME = (
    "session.state",
    "mcp.status",
    *_under("operator", "inbox thread runs run run.reasoning"),
)
_ANSWERED_BY_STEM = {
    "task.graph": "get update",
    "project.review": "get action",
    "user.terminal": "start list read write resize stop",
    "workspace.changes": "inspect mutate",
    "workspace.feedback": "add list remove submit",
    "workspace.review": "run list update submit",
    "workspace.validation": "inspect run cancel submit",
    "workspace.git": "inspect action",
}
_RESPONSES: dict[str, tuple[str, ...]] = {
    "run.start": RUN_ENDINGS,
    "job.run": _under("job", "completed failed"),
    "run.cancel": ("run.cancelled",),
    "profile.list": ("profile.listed",),
    "profile.get": ("profile.loaded",),
    "execution-profile.resolve": ("execution-profile.resolved",),
    "session.describe": ("session.described",),
    "operator.control": ("operator.controlled",),
    "runner.ping": ("runner.pong",),
    "mcp.refresh": ("mcp.refreshed",),
    "conversation.message.submit": ("conversation.message.routed",),
    "conversation.messages.list": ("conversation.messages",),
    "mission_control.project.get": ("mission_control.project",),
    "mission_control.action.execute": ("mission_control.project",),
    "project.snapshot.get": ("project.snapshot",),
    "project.action": ("project.snapshot",),
    **dict.fromkeys(CHECKPOINT_OPERATIONS, ("workspace.checkpoint",)),
    **{command: (command,) for command in _ANSWERED_BY_OWN_NAME},
    **{
        command: (stem,)
        for stem, tails in _ANSWERED_BY_STEM.items()
        for command in _under(stem, tails)
    },
}
_STREAMED = {
    "run.start": RUNNER_RUN_STREAM_EVENT_TYPES,
    "conversation.message.submit": RUNNER_RUN_STREAM_EVENT_TYPES,
    "job.run": (*ACTIVITY, *_under("job", "started progress")),
}
_TERMINAL = frozenset({"runner.error"}).union(*_RESPONSES.values())

RUNNER_COMMAND_TYPES = frozenset(_RESPONSES)
RUNNER_EVENT_TYPES = _TERMINAL.union(*_STREAMED.values())


def operations_of(event_type: str) -> list[str]:
    """What the event's `operation` may be: the last word of each command that it answers."""
    return _ANSWERED_BY_STEM[event_type].split()


def is_runner_command_type(name: object) -> bool:
    return isinstance(name, str) and name in RUNNER_COMMAND_TYPES


def is_runner_event_type(name: object) -> bool:
    return isinstance(name, str) and name in RUNNER_EVENT_TYPES


def is_runner_streaming_command_type(name: str) -> bool:
    return name in _STREAMED


def is_runner_terminal_response_event(name: str) -> bool:
    """Whether an event of this name ends the stream of whichever command it answers."""
    return name in _TERMINAL


def is_runner_run_stream_event(event: Mapping[str, Any]) -> bool:
    return event.get("type") in RUNNER_RUN_STREAM_EVENT_TYPES


def is_runner_run_terminal_event(event: Mapping[str, Any]) -> bool:
    """Whether the event is one of a run's three endings, which runner.error is not."""
    return event.get("type") in RUN_ENDINGS


def is_runner_expected_response_event(command_type: str, event: Mapping[str, Any]) -> bool:
    """Whether the event is an answer to that command. An error answers any."""
    if event["type"] not in _RESPONSES.get(command_type, ()):
        return bool(event["type"] == "runner.error")
    operation = CHECKPOINT_OPERATIONS.get(command_type)
    return operation is None or event.get("payload", {}).get("operation") == operation


def is_runner_event_allowed_for_command(command_type: str, event: Mapping[str, Any]) -> bool:
    """Whether the event may appear on that command's own stream."""
    streamed = event["type"] in _STREAMED.get(command_type, ())
    return streamed or is_runner_expected_response_event(command_type, event)
