"""Two ways to read events.

The owner's documentation tells a consumer to tolerate names that it does not know, which
`consume_runner_events` does. The owner's own client fails a command on one, as does
`read_command_stream`. Neither checks the order of events, and nor does the owner's package.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Literal

from wireproof_reference.kestrel.errors import RunnerProtocolContractError
from wireproof_reference.kestrel.events import parse_runner_event_v2
from wireproof_reference.kestrel.names import (
    is_runner_event_allowed_for_command,
    is_runner_event_type,
    is_runner_terminal_response_event,
)
from wireproof_reference.kestrel.parsed import CommandStream, RunnerEvent


def has_unknown_name(event: object) -> bool:
    """Whether this could be an event of a later contract: it has a name, but not a known one."""
    name = event.get("type") if isinstance(event, dict) else None
    return isinstance(name, str) and not is_runner_event_type(name)


def consume_runner_events(
    events: Iterable[Any], *, unknown: Literal["keep", "skip"] = "keep"
) -> Iterator[RunnerEvent]:
    """Parse events as they come. One with an unknown name is skipped, or kept unchecked."""
    keeps = {"keep": True, "skip": False}[unknown]
    for event in events:
        if not has_unknown_name(event):
            yield parse_runner_event_v2(event)
        elif keeps:
            yield event


def _may_reattach(command: Mapping[str, Any]) -> bool:
    durability = command.get("metadata", {}).get("durability")
    return bool(command["type"] == "run.start" and durability == "continue_on_disconnect")


def read_command_stream(
    command: Mapping[str, Any], events: Iterable[object], *reattached: Iterable[object]
) -> CommandStream:
    """Read a command's own stream up to its first terminal response.

    `reattached` are later connections. They are read only for a run that continues on disconnect,
    and an event that was seen before is then skipped.
    """
    durable = _may_reattach(command)
    read: list[RunnerEvent] = []
    seen: set[str] = set()
    for event in map(parse_runner_event_v2, chain(events, *reattached) if durable else events):
        if event.get("commandId") != command["id"]:
            raise RunnerProtocolContractError("must be the id of the command", "/commandId")
        if not is_runner_event_allowed_for_command(command["type"], event):
            raise RunnerProtocolContractError(f"is not allowed for {command['type']}", "/type")
        if durable and event["id"] in seen:
            continue
        seen.add(event["id"])
        read.append(event)
        if is_runner_terminal_response_event(event["type"]):
            return {"events": read, "ended": True}
    return {"events": read, "ended": False}
