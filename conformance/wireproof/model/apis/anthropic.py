"""Anthropic's messages API. A reply is a list of blocks, each opened, added to and closed."""

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.model.apis.base import (
    FinishReason,
    ModelApi,
    ProviderError,
    ReplyWriter,
    halves,
    server_sent_event,
)
from wireproof.model.request import Attachment, ChatMessage, ModelRequest, OfferedTool
from wireproof.model.script import ProviderFailure
from wireproof.model.tools import ToolUse

_STOP_REASONS = {
    "stop": "end_turn",
    "tool_call": "tool_use",
    "max_tokens": "max_tokens",
    "refusal": "refusal",
}
# The status, type and message of each failure.
_ERRORS = {
    ProviderFailure.UNAUTHORIZED: (
        401,
        "authentication_error",
        "invalid x-api-key (scripted failure)",
    ),
    ProviderFailure.RATE_LIMITED: (429, "rate_limit_error", "Rate limited (scripted failure)"),
    ProviderFailure.SERVER_ERROR: (500, "api_error", "Internal server error (scripted failure)"),
    ProviderFailure.OVERLOADED: (529, "overloaded_error", "Overloaded (scripted failure)"),
    ProviderFailure.CONTEXT_TOO_LONG: (
        400,
        "invalid_request_error",
        "prompt is too long: 210000 tokens > 200000 maximum (scripted failure)",
    ),
}
# Clients drop a thinking block that has no signature. Only the provider ever checks it.
_SIGNATURE = "d2lyZXByb29m"


class AnthropicApi(ModelApi):
    name = "anthropic"

    def serves(self, path: str) -> bool:
        return path.endswith("/messages")

    def read(self, body: Json, path: str) -> ModelRequest:
        messages = _read_blocks(ChatMessage("system"), body.get("system"))
        for item in body["messages"]:
            messages += _read_blocks(ChatMessage(item["role"]), item["content"])
        tools = [tool for tool in body.get("tools") or [] if "name" in tool]
        output_format = (body.get("output_config") or {}).get("format") or body.get("output_format")
        return ModelRequest(
            model=body.get("model", ""),
            streamed=bool(body.get("stream")),
            messages=messages,
            tools=[OfferedTool.declared_by(tool, tool.get("input_schema")) for tool in tools],
            response_schema=(output_format or {}).get("schema"),
            forced_tool=(body.get("tool_choice") or {}).get("name", ""),
        )

    def writer(self, request: ModelRequest, number: int) -> ReplyWriter:
        return _AnthropicWriter(request, number)

    def own_error(self, failure: ProviderFailure) -> ProviderError:
        status, kind, message = _ERRORS[failure]
        return ProviderError(status, message, _error_body(kind, message))

    def bad_request(self, message: str) -> Json:
        return _error_body("invalid_request_error", message)

    def count_tokens(self, body: Json, path: str) -> Json:
        if not path.endswith("/messages/count_tokens"):
            return None
        return {"input_tokens": self.read(body, path).token_count}


def describe_model(name: str) -> Json:
    return {"id": name, "type": "model", "display_name": name, "created_at": "2026-01-01T00:00:00Z"}


def _error_body(kind: str, message: str) -> Json:
    return {"type": "error", "error": {"type": kind, "message": message}}


def _read_blocks(message: ChatMessage, content: Json) -> list[ChatMessage]:
    """Fill the message. The tool results that it holds become messages before it."""
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    results = []
    for block in content or []:
        match block["type"]:
            case "text":
                message.texts.append(block["text"])
            case "image" | "document":
                _read_source(message, block["source"])
            case "tool_use":
                message.calls_a_tool = True
            case "tool_result":
                result = ChatMessage("tool", tool_call_id=block["tool_use_id"])
                result.is_error = bool(block.get("is_error"))
                results += _read_blocks(result, block.get("content"))
    return [*results, message]


def _read_source(message: ChatMessage, source: Json) -> None:
    if source["type"] == "base64":
        message.attachments.append(Attachment.from_base64(source["media_type"], source["data"]))
    elif source["type"] == "text":
        message.texts.append(source["data"])
    else:
        message.attachments.append(Attachment.from_url(source.get("url", "")))


class _AnthropicWriter(ReplyWriter):
    def __init__(self, request: ModelRequest, number: int) -> None:
        super().__init__(request, number)
        self._closed_blocks: list[Json] = []
        self._open_block: Json = None
        self._open_chunks: list[str] = []
        self._stop_reason: str | None = None

    def start(self) -> bytes:
        return _event("message_start", message=self.whole()) + _event("ping")

    def thought(self, text: str) -> bytes:
        sent = self._continue_or_open({"type": "thinking", "thinking": "", "signature": ""})
        self._open_chunks.append(text)
        return sent + self._delta(type="thinking_delta", thinking=text)

    def text(self, text: str) -> bytes:
        sent = self._continue_or_open({"type": "text", "text": ""})
        self._open_chunks.append(text)
        return sent + self._delta(type="text_delta", text=text)

    def tool_call(self, call_id: str, use: ToolUse) -> bytes:
        block = {"type": "tool_use", "id": call_id, "name": use.name, "input": {}}
        sent = self._continue_or_open(block)
        block["input"] = use.arguments
        for half in halves(dump_json(use.arguments)):
            sent += self._delta(type="input_json_delta", partial_json=half)
        return sent

    def finish(self, reason: FinishReason) -> bytes:
        self._stop_reason = _STOP_REASONS[reason]
        delta = {"stop_reason": self._stop_reason, "stop_sequence": None}
        ending = _event("message_delta", delta=delta, usage={"output_tokens": self.output_tokens})
        return self._close() + ending + _event("message_stop")

    def error(self, error: ProviderError) -> bytes:
        return server_sent_event(error.body, "error")

    def whole(self) -> Json:
        return {
            "id": f"msg_{self.number}",
            "type": "message",
            "role": "assistant",
            "model": self.request.model,
            "content": self._closed_blocks,
            "stop_reason": self._stop_reason,
            "stop_sequence": None,
            "usage": {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens},
        }

    def _continue_or_open(self, block: Json) -> bytes:
        if self._open_block and self._open_block["type"] == block["type"]:
            return b""
        sent = self._close()
        self._open_block = block
        index = len(self._closed_blocks)
        return sent + _event("content_block_start", index=index, content_block=block)

    def _delta(self, **delta: Json) -> bytes:
        return _event("content_block_delta", index=len(self._closed_blocks), delta=delta)

    def _close(self) -> bytes:
        block = self._open_block
        if block is None:
            return b""
        sent = b""
        if block["type"] == "text":
            block["text"] = "".join(self._open_chunks)
        elif block["type"] == "thinking":
            block |= {"thinking": "".join(self._open_chunks), "signature": _SIGNATURE}
            sent = self._delta(type="signature_delta", signature=_SIGNATURE)
        sent += _event("content_block_stop", index=len(self._closed_blocks))
        self._closed_blocks.append(block)
        self._open_block = None
        self._open_chunks = []
        return sent


def _event(kind: str, **members: Json) -> bytes:
    return server_sent_event({"type": kind, **members}, kind)
