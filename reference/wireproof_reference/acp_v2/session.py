"""One v2 conversation: its history, its state, and the prompts that wait to be inserted."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from wireproof_reference.acp.rpc import Json
from wireproof_reference.acp.session import Session

_MESSAGE_OF_CHUNK = {"agent_message_chunk": "agent_message", "agent_thought_chunk": "agent_thought"}
_RETAINED = {
    "user_message",
    "tool_call_update",
    "terminal_update",
    "terminal_output_chunk",
    "subagent_update",
}


@dataclass
class Submission:
    """A prompt. `request_ids` are the requests that wait for it: a repeated key adds to them."""

    blocks: list[Json]
    request_ids: list[Json]
    key: str | None = None
    message_id: str | None = None

    @property
    def text(self) -> str:
        return " ".join(block["text"] for block in self.blocks if block["type"] == "text")


@dataclass
class SessionV2:
    """`record` holds what the versions share: id, folders, settings and the updates to replay.

    `background` holds the ids of the tool calls that run on after their work, once there has been
    one. `children` holds the ids of the subagents' sessions.
    """

    record: Session
    notify: Callable[[str, Json], None]
    state: str = "idle"
    held: deque[Submission] = field(default_factory=deque)
    by_key: dict[str, Submission] = field(default_factory=dict)
    background: list[str] | None = None
    children: set[str] = field(default_factory=set)
    _messages_begun: set[str] = field(default_factory=set)

    @property
    def id(self) -> str:
        return self.record.id

    def _tell(self, update: Json) -> None:
        self.notify("session/update", {"sessionId": self.id, "update": update})

    def update(self, kind: str, /, **members: Json) -> None:
        """Send an update, and retain it for a replay if it is part of the conversation."""
        update = {"sessionUpdate": kind, **members}
        history = self.record.history
        if kind in _MESSAGE_OF_CHUNK and members.get("messageId") not in self._messages_begun:
            # A client may have the message already, so a replay empties it before its chunks.
            self._messages_begun.add(message := members["messageId"])
            history.append(
                {"sessionUpdate": _MESSAGE_OF_CHUNK[kind], "messageId": message, "content": []}
            )
        if kind in _MESSAGE_OF_CHUNK or kind in _RETAINED:
            history.append({key: value for key, value in update.items() if key != "capabilities"})
        self._tell(update)

    def enter(self, state: str, **members: Json) -> None:
        self.state = state
        if self.background is not None:
            members["background"] = [
                {"type": "tool_call", "toolCallId": tool} for tool in self.background
            ]
        self.update("state_update", state=state, **members)

    def stop_in_background(self, tool: str) -> None:
        """Its final status comes before the state that no longer lists it."""
        self.update("tool_call_update", toolCallId=tool, status="cancelled", capabilities=None)
        self.background = [each for each in self.background or () if each != tool]
        self.enter(self.state)

    def replay(self) -> None:
        for update in self.record.history:
            self._tell(update)
        self.update("replay_complete")

    def options(self) -> list[Json]:
        """As in v1, but `id` is called `configId`, and booleans need no capability."""
        options = self.record.options(booleans=True)
        return [{"configId": option.pop("id"), **option} for option in options]
