"""Build session updates. An option that is None is left out, never sent as null."""

from collections.abc import Mapping
from typing import Any

from wireproof_reference.beeos.wire_types import JsonObject, ToolCallId


def _with_options(update: JsonObject, options: Mapping[str, Any] | None) -> JsonObject:
    return {key: value for key, value in (options or {}).items() if value is not None} | update


def make_agent_message_chunk(text: str, options: Mapping[str, Any] | None = None) -> JsonObject:
    content = {"type": "text", "text": text}
    return _with_options({"sessionUpdate": "agent_message_chunk", "content": content}, options)


def make_tool_call_start(
    tool_call_id: ToolCallId, title: str, options: Mapping[str, Any] | None = None
) -> JsonObject:
    update = {"sessionUpdate": "tool_call", "toolCallId": tool_call_id, "title": title}
    return _with_options(update, options)


def make_stream_complete_error(error: str) -> JsonObject:
    return {"sessionUpdate": "stream_complete", "stopReason": "error", "error": error}
