"""OpenAI's responses API.

A reply is a list of items: reasoning, a message, a function call. The stream opens each item, sends
its deltas, and closes it by sending it again whole. A client may leave the history with the
provider and send only `previous_response_id`, so the histories of stored responses are kept here.
"""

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
from wireproof.model.request import ChatMessage, ModelRequest, OfferedTool
from wireproof.model.tools import ToolUse

_INCOMPLETE_REASONS = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}


class ResponsesApi(OpenAiApi):
    name = "openai-responses"

    def __init__(self) -> None:
        self._histories: dict[str, list[ChatMessage]] = {}

    def serves(self, path: str) -> bool:
        return path.endswith("/responses")

    def read(self, body: Json, path: str) -> ModelRequest:
        messages = []
        if body.get("instructions"):
            messages.append(read_message("system", body["instructions"]))
        if previous := body.get("previous_response_id"):
            messages += self._histories[previous]
        items = body.get("input", [])
        if isinstance(items, str):
            items = [{"role": "user", "content": items}]
        tools = list(body.get("tools") or [])
        for item in items:
            if item.get("type") == "additional_tools":
                tools += item["tools"]
            elif message := _read_item(item):
                messages.append(message)
        functions = [tool for tool in tools if tool.get("type") == "function"]
        return ModelRequest(
            model=body.get("model", ""),
            streamed=bool(body.get("stream")),
            messages=messages,
            tools=[OfferedTool.declared_by(each, each.get("parameters")) for each in functions],
            response_schema=read_response_schema((body.get("text") or {}).get("format")),
            forced_tool=read_forced_tool(body.get("tool_choice")),
            stored=body.get("store") is not False,
        )

    def writer(self, request: ModelRequest, number: int) -> ReplyWriter:
        writer = _ResponsesWriter(request, number)
        if request.stored:
            history = [message for message in request.messages if message.role != "system"]
            self._histories[writer.response_id] = [*history, writer.answer]
        return writer

    def count_tokens(self, body: Json, path: str) -> Json:
        if not path.endswith("/responses/input_tokens"):
            return None
        count = self.read(body, path).token_count
        return {"object": "response.input_tokens", "input_tokens": count}


def _read_item(item: Json) -> ChatMessage | None:
    kind = item.get("type", "message")
    if kind == "message":
        return read_message(item["role"], item.get("content"))
    if kind.endswith("_call"):
        return ChatMessage("assistant", calls_a_tool=True)
    if kind.endswith("_call_output"):
        message = read_message("tool", item.get("output"))
        message.tool_call_id = item.get("call_id") or ""
        return message
    return None


class _ResponsesWriter(ReplyWriter):
    def __init__(self, request: ModelRequest, number: int) -> None:
        super().__init__(request, number)
        self.response_id = f"resp_{number}"
        self.answer = ChatMessage("assistant")
        self._closed_items: list[Json] = []
        self._open_item: Json = None
        self._open_chunks: list[str] = []
        self._sequence_number = 0
        self._outcome: Json = {"status": "in_progress"}

    def start(self) -> bytes:
        created = self._event("created", response=self.whole())
        return created + self._event("in_progress", response=self.whole())

    def thought(self, text: str) -> bytes:
        sent = b""
        if not self._is_open("reasoning"):
            sent += self._open("rs", type="reasoning", summary=[])
            part = {"type": "summary_text", "text": ""}
            sent += self._item_event("reasoning_summary_part.added", summary_index=0, part=part)
        self._open_chunks.append(text)
        return sent + self._item_event("reasoning_summary_text.delta", summary_index=0, delta=text)

    def text(self, text: str) -> bytes:
        sent = b""
        if not self._is_open("message"):
            sent += self._open("msg", type="message", role="assistant", content=[])
            sent += self._item_event("content_part.added", content_index=0, part=_text_part(""))
        self._open_chunks.append(text)
        delta = self._item_event("output_text.delta", content_index=0, delta=text, logprobs=[])
        return sent + delta

    def tool_call(self, call_id: str, use: ToolUse) -> bytes:
        self.answer.calls_a_tool = True
        sent = self._open("fc", type="function_call", call_id=call_id, name=use.name, arguments="")
        for half in halves(dump_json(use.arguments)):
            self._open_chunks.append(half)
            sent += self._item_event("function_call_arguments.delta", delta=half)
        return sent

    def finish(self, reason: FinishReason) -> bytes:
        sent = self._close()
        self._outcome = {"status": "completed", "usage": self._usage()}
        if reason in _INCOMPLETE_REASONS:
            details = {"reason": _INCOMPLETE_REASONS[reason]}
            self._outcome |= {"status": "incomplete", "incomplete_details": details}
        return sent + self._event(self._outcome["status"], response=self.whole())

    def error(self, error: ProviderError) -> bytes:
        details = {"code": error.body["error"]["code"], "message": error.message}
        self._outcome = {"status": "failed", "error": details}
        return self._event("failed", response=self.whole())

    def whole(self) -> Json:
        return {
            "id": self.response_id,
            "object": "response",
            "created_at": CREATED,
            "model": self.request.model,
            "output": self._closed_items,
            "error": None,
            "incomplete_details": None,
            "parallel_tool_calls": False,
            "tool_choice": "auto",
            "tools": [],
            **self._outcome,
        }

    def _is_open(self, kind: str) -> bool:
        return self._open_item is not None and self._open_item["type"] == kind

    def _open(self, id_prefix: str, **item: Json) -> bytes:
        sent = self._close()
        index = len(self._closed_items)
        item_id = f"{id_prefix}_{self.number}_{index}"
        self._open_item = {"id": item_id, "status": "in_progress", **item}
        return sent + self._event("output_item.added", output_index=index, item=self._open_item)

    def _close(self) -> bytes:
        item = self._open_item
        if item is None:
            return b""
        text = "".join(self._open_chunks)
        if item["type"] == "reasoning":
            part = {"type": "summary_text", "text": text}
            item["summary"] = [part]
            sent = self._item_event("reasoning_summary_text.done", summary_index=0, text=text)
            sent += self._item_event("reasoning_summary_part.done", summary_index=0, part=part)
        elif item["type"] == "message":
            self.answer.texts.append(text)
            item["content"] = [_text_part(text)]
            sent = self._item_event("output_text.done", content_index=0, text=text, logprobs=[])
            sent += self._item_event("content_part.done", content_index=0, part=_text_part(text))
        else:
            item["arguments"] = text
            sent = self._item_event(
                "function_call_arguments.done", name=item["name"], arguments=text
            )
        item["status"] = "completed"
        sent += self._event("output_item.done", output_index=len(self._closed_items), item=item)
        self._closed_items.append(item)
        self._open_item = None
        self._open_chunks = []
        return sent

    def _item_event(self, kind: str, /, **members: Json) -> bytes:
        index = len(self._closed_items)
        return self._event(kind, item_id=self._open_item["id"], output_index=index, **members)

    def _event(self, kind: str, /, **members: Json) -> bytes:
        data = {"type": f"response.{kind}", "sequence_number": self._sequence_number, **members}
        self._sequence_number += 1
        return server_sent_event(data, f"response.{kind}")

    def _usage(self) -> Json:
        return {
            "input_tokens": self.input_tokens,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": self.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": self.input_tokens + self.output_tokens,
        }


def _text_part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}
