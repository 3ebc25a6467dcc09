"""Google's Gemini API. Each event of a stream is a whole response that holds the next parts."""

import re

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.model.apis.base import (
    FinishReason,
    ModelApi,
    ProviderError,
    ReplyWriter,
    server_sent_event,
)
from wireproof.model.request import Attachment, ChatMessage, ModelRequest, OfferedTool
from wireproof.model.script import ProviderFailure
from wireproof.model.tools import ToolUse

_FINISH_REASONS = {
    "stop": "STOP",
    "tool_call": "STOP",
    "max_tokens": "MAX_TOKENS",
    "refusal": "SAFETY",
}
# The HTTP status, Google's name for it, and the message of each failure.
_ERRORS = {
    ProviderFailure.UNAUTHORIZED: (401, "UNAUTHENTICATED", "API key not valid (scripted failure)."),
    ProviderFailure.RATE_LIMITED: (
        429,
        "RESOURCE_EXHAUSTED",
        "Resource has been exhausted (scripted failure). Please retry in 50ms.",
    ),
    ProviderFailure.SERVER_ERROR: (500, "INTERNAL", "An internal error (scripted failure)."),
    ProviderFailure.OVERLOADED: (503, "UNAVAILABLE", "The model is overloaded (scripted failure)."),
    ProviderFailure.CONTEXT_TOO_LONG: (
        400,
        "INVALID_ARGUMENT",
        "The input token count (1100000) exceeds the maximum number of tokens allowed (1048576) "
        "(scripted failure).",
    ),
}
_RETRY_INFO = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.05s"}


class GeminiApi(ModelApi):
    name = "gemini"

    def serves(self, path: str) -> bool:
        return path.endswith((":generateContent", ":streamGenerateContent"))

    def read(self, body: Json, path: str) -> ModelRequest:
        messages = _read_parts(ChatMessage("system"), _member(body, "systemInstruction") or {})
        for content in body["contents"]:
            message = ChatMessage("assistant" if content.get("role") == "model" else "user")
            messages += _read_parts(message, content)
        model, _, method = path.rpartition("/")[2].rpartition(":")
        return ModelRequest(
            model=model,
            streamed=method == "streamGenerateContent",
            messages=messages,
            tools=_read_tools(body),
            response_schema=_read_response_schema(_member(body, "generationConfig") or {}),
            forced_tool=_read_forced_tool(_member(body, "toolConfig") or {}),
        )

    def writer(self, request: ModelRequest, number: int) -> ReplyWriter:
        return _GeminiWriter(request, number)

    def own_error(self, failure: ProviderFailure) -> ProviderError:
        status, name, message = _ERRORS[failure]
        error = {"code": status, "message": message, "status": name}
        if failure is ProviderFailure.RATE_LIMITED:
            error["details"] = [_RETRY_INFO]
        return ProviderError(status, message, {"error": error})

    def bad_request(self, message: str) -> Json:
        return {"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}

    def count_tokens(self, body: Json, path: str) -> Json:
        if not path.endswith(":countTokens"):
            return None
        request = _member(body, "generateContentRequest") or body
        return {"totalTokens": self.read(request, path).token_count}


def describe_model(name: str) -> Json:
    return {
        "name": f"models/{name}",
        "displayName": name,
        "inputTokenLimit": 1_048_576,
        "outputTokenLimit": 65_536,
        "supportedGenerationMethods": ["generateContent", "countTokens"],
    }


def _member(value: Json, name: str) -> Json:
    """Google's JSON may spell any member in camelCase or in snake_case, and its clients do both."""
    return value.get(name, value.get(re.sub("([A-Z])", r"_\1", name).lower()))


def _read_parts(message: ChatMessage, content: Json) -> list[ChatMessage]:
    """Fill the message. The tool results that it holds become messages before it."""
    results = []
    for part in content.get("parts") or []:
        if "text" in part and not part.get("thought"):
            message.texts.append(part["text"])
        elif blob := _member(part, "inlineData"):
            media_type = _member(blob, "mimeType") or ""
            message.attachments.append(Attachment.from_base64(media_type, blob["data"]))
        elif file := _member(part, "fileData"):
            message.attachments.append(Attachment.from_url(_member(file, "fileUri")))
        elif _member(part, "functionCall"):
            message.calls_a_tool = True
        elif result := _member(part, "functionResponse"):
            response = result.get("response") or {}
            texts = [
                each if isinstance(each, str) else dump_json(each) for each in response.values()
            ]
            call_id = result.get("id") or ""
            is_error = "error" in response
            results.append(ChatMessage("tool", texts, tool_call_id=call_id, is_error=is_error))
    return [*results, message]


def _read_tools(body: Json) -> list[OfferedTool]:
    tools = []
    for group in body.get("tools") or []:
        for function in _member(group, "functionDeclarations") or []:
            schema = _member(function, "parametersJsonSchema") or function.get("parameters")
            tools.append(OfferedTool.declared_by(function, schema))
    return tools


def _read_response_schema(config: Json) -> Json:
    schema = _member(config, "responseJsonSchema") or _member(config, "responseSchema")
    if schema is None and _member(config, "responseMimeType") == "application/json":
        return {"type": "object"}
    return schema


def _read_forced_tool(tool_config: Json) -> str:
    config = _member(tool_config, "functionCallingConfig") or {}
    names = _member(config, "allowedFunctionNames") or []
    return str(names[0]) if config.get("mode") == "ANY" and len(names) == 1 else ""


class _GeminiWriter(ReplyWriter):
    def __init__(self, request: ModelRequest, number: int) -> None:
        super().__init__(request, number)
        self._parts: list[Json] = []
        self._finish_reason = ""

    def start(self) -> bytes:
        return b""

    def thought(self, text: str) -> bytes:
        return self._add({"text": text, "thought": True})

    def text(self, text: str) -> bytes:
        return self._add({"text": text})

    def tool_call(self, call_id: str, use: ToolUse) -> bytes:
        return self._add({"functionCall": {"id": call_id, "name": use.name, "args": use.arguments}})

    def finish(self, reason: FinishReason) -> bytes:
        self._finish_reason = _FINISH_REASONS[reason]
        return server_sent_event(self._response([{"text": ""}]))

    def error(self, error: ProviderError) -> bytes:
        return server_sent_event(error.body)

    def whole(self) -> Json:
        return self._response(self._parts)

    def _add(self, part: Json) -> bytes:
        self._parts.append(part)
        return server_sent_event(self._response([part]))

    def _response(self, parts: list[Json]) -> Json:
        candidate: Json = {"index": 0, "content": {"role": "model", "parts": parts}}
        response: Json = {
            "candidates": [candidate],
            "modelVersion": self.request.model,
            "responseId": f"response-{self.number}",
        }
        if self._finish_reason:
            candidate["finishReason"] = self._finish_reason
            response["usageMetadata"] = {
                "promptTokenCount": self.input_tokens,
                "candidatesTokenCount": self.output_tokens,
                "totalTokenCount": self.input_tokens + self.output_tokens,
            }
        return response
