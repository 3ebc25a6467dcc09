"""OpenAI's chat completions, which most other providers and local servers speak too."""

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.model.apis.base import (
    CREATED,
    FinishReason,
    ProviderError,
    ReplyWriter,
    halves,
    server_sent_event,
)
from wireproof.model.apis.openai_shared import (
    OpenAiApi,
    read_forced_tool,
    read_message,
    read_response_schema,
)
from wireproof.model.request import ModelRequest, OfferedTool
from wireproof.model.tools import ToolUse

_FINISH_REASONS = {
    "stop": "stop",
    "tool_call": "tool_calls",
    "max_tokens": "length",
    "refusal": "content_filter",
}


class ChatCompletionsApi(OpenAiApi):
    name = "openai-chat"

    def serves(self, path: str) -> bool:
        return path.endswith("/chat/completions")

    def read(self, body: Json, path: str) -> ModelRequest:
        messages = []
        for item in body["messages"]:
            message = read_message(item["role"], item.get("content"))
            message.calls_a_tool = bool(item.get("tool_calls"))
            message.tool_call_id = item.get("tool_call_id") or ""
            messages.append(message)
        functions = [tool["function"] for tool in body.get("tools") or [] if "function" in tool]
        return ModelRequest(
            model=body.get("model", ""),
            streamed=bool(body.get("stream")),
            messages=messages,
            tools=[OfferedTool.declared_by(each, each.get("parameters")) for each in functions],
            response_schema=read_response_schema(body.get("response_format")),
            forced_tool=read_forced_tool(body.get("tool_choice")),
        )

    def writer(self, request: ModelRequest, number: int) -> ReplyWriter:
        return _ChatWriter(request, number)


class _ChatWriter(ReplyWriter):
    def __init__(self, request: ModelRequest, number: int) -> None:
        super().__init__(request, number)
        self._texts: list[str] = []
        self._thoughts: list[str] = []
        self._calls: list[Json] = []
        self._finish_reason = ""

    def start(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def thought(self, text: str) -> bytes:
        # OpenAI sends no reasoning in this API. This is where compatible providers put it.
        self._thoughts.append(text)
        return self._chunk({"reasoning_content": text})

    def text(self, text: str) -> bytes:
        self._texts.append(text)
        return self._chunk({"content": text})

    def tool_call(self, call_id: str, use: ToolUse) -> bytes:
        arguments = dump_json(use.arguments)
        call = {"id": call_id, "type": "function"}
        self._calls.append(call | {"function": {"name": use.name, "arguments": arguments}})
        deltas: list[Json] = [call | {"function": {"name": use.name, "arguments": ""}}]
        deltas += [{"function": {"arguments": half}} for half in halves(arguments)]
        return b"".join(self._chunk({"tool_calls": [{"index": 0, **each}]}) for each in deltas)

    def finish(self, reason: FinishReason) -> bytes:
        self._finish_reason = _FINISH_REASONS[reason]
        # Usage rides on the last choice. A chunk with no choices trips clients that did not ask.
        return self._chunk({}, usage=self._usage()) + b"data: [DONE]\n\n"

    def error(self, error: ProviderError) -> bytes:
        return server_sent_event(error.body)

    def whole(self) -> Json:
        message: Json = {"role": "assistant", "content": "".join(self._texts) or None}
        if self._thoughts:
            message["reasoning_content"] = "".join(self._thoughts)
        if self._calls:
            message["tool_calls"] = self._calls
        return self._envelope("chat.completion", message=message) | {"usage": self._usage()}

    def _chunk(self, delta: Json, **members: Json) -> bytes:
        return server_sent_event(self._envelope("chat.completion.chunk", delta=delta) | members)

    def _envelope(self, kind: str, **choice: Json) -> dict[str, Json]:
        return {
            "id": f"chatcmpl-{self.number}",
            "object": kind,
            "created": CREATED,
            "model": self.request.model,
            "choices": [{"index": 0, **choice, "finish_reason": self._finish_reason or None}],
        }

    def _usage(self) -> Json:
        return {
            "prompt_tokens": self.input_tokens,
            "completion_tokens": self.output_tokens,
            "total_tokens": self.input_tokens + self.output_tokens,
        }
