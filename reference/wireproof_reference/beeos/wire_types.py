"""Static types. The four id types are all strings, and a type checker keeps them apart."""

from typing import Any, Literal, NewType, TypeAlias

JsonObject: TypeAlias = dict[str, Any]

JsonRpcId = NewType("JsonRpcId", str)
SessionId = NewType("SessionId", str)
ToolCallId = NewType("ToolCallId", str)
MessageId = NewType("MessageId", str)

WireId: TypeAlias = str | float | None
"""An id as it is read. Write a JsonRpcId, but real clients send numbers too."""

Side: TypeAlias = Literal["server", "client"]
StopReason: TypeAlias = Literal[
    "end_turn", "cancelled", "error", "max_tokens", "max_turn_requests", "refusal"
]
ToolStatus: TypeAlias = Literal["completed", "failed", "pending", "in_progress"]
ToolKind: TypeAlias = Literal[
    "read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"
]
MessageRole: TypeAlias = Literal["user", "assistant", "system", "tool"]
