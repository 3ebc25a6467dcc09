"""What a turn came to, in terms that are the same for both versions. Nothing here does I/O."""

from collections.abc import Iterable
from dataclasses import dataclass

from wireproof.core.jsonvalue import Json, member
from wireproof.suites.acp.client.progress import items

# v1 has no status for a cancelled tool call, and calls it failed.
_STATUS_IN_V1 = {"cancelled": "failed"}


@dataclass(frozen=True)
class TurnOutcome:
    """`place` is the prompt's line in its trace. A member is None where timing decides it."""

    place: str
    conversation: Json
    tools: Json
    stop_reason: str
    files: Json


@dataclass(frozen=True)
class HistoryOutcome:
    """A session of the other version was reopened. `in_replay` is None if there was no replay."""

    place: str
    in_replay: bool | None
    sent_to_model: bool


def _text_of(blocks: Iterable[Json]) -> str:
    return "".join(str(member(block, "text") or "") for block in blocks)


def shown_text(updates: Iterable[Json], kind: str) -> str:
    """The text that a client ends up showing for a kind of message, such as "agent_message".

    Chunks append to their message. In v2 an update with `content` replaces what it had.
    """
    messages: dict[str, str] = {}
    for update in updates:
        name, message_id = member(update, "sessionUpdate"), str(member(update, "messageId"))
        if name == f"{kind}_chunk":
            messages[message_id] = messages.get(message_id, "") + _text_of([update.get("content")])
        elif name == kind and "content" in update:
            messages[message_id] = _text_of(items(update["content"]))
    return "".join(messages.values()).strip()


def tool_outcomes(updates: Iterable[Json]) -> list[Json]:
    """The kind and the last status of each tool call, in the order of their first mention."""
    tools: dict[str, Json] = {}
    for update in updates:
        if member(update, "sessionUpdate") in ("tool_call", "tool_call_update"):
            tool = tools.setdefault(
                str(update.get("toolCallId")), {"kind": "other", "status": "pending"}
            )
            tool["kind"] = update.get("kind") or tool["kind"]
            status = str(update.get("status") or tool["status"])
            tool["status"] = _STATUS_IN_V1.get(status, status)
    return list(tools.values())
