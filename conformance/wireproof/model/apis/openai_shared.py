"""What OpenAI's two APIs have in common: errors, content parts and the list of models."""

from wireproof.core.jsonvalue import Json
from wireproof.model.apis.base import CREATED, ModelApi, ProviderError
from wireproof.model.request import Attachment, ChatMessage
from wireproof.model.script import ProviderFailure

# The status, type, code and message of each failure.
_ERRORS = {
    ProviderFailure.UNAUTHORIZED: (
        401,
        "invalid_request_error",
        "invalid_api_key",
        "Incorrect API key provided (scripted failure).",
    ),
    ProviderFailure.RATE_LIMITED: (
        429,
        "requests",
        "rate_limit_exceeded",
        "Rate limit reached (scripted failure). Please try again in 50ms.",
    ),
    ProviderFailure.SERVER_ERROR: (
        500,
        "server_error",
        "server_error",
        "The server had an error (scripted failure).",
    ),
    ProviderFailure.OVERLOADED: (
        503,
        "server_error",
        "server_is_overloaded",
        "The engine is currently overloaded (scripted failure).",
    ),
    ProviderFailure.CONTEXT_TOO_LONG: (
        400,
        "invalid_request_error",
        "context_length_exceeded",
        "This model's maximum context length is 128000 tokens. However, your messages resulted in "
        "130000 tokens (scripted failure).",
    ),
}


class OpenAiApi(ModelApi):
    def own_error(self, failure: ProviderFailure) -> ProviderError:
        status, kind, code, message = _ERRORS[failure]
        return ProviderError(status, message, _error_body(kind, code, message))

    def bad_request(self, message: str) -> Json:
        return _error_body("invalid_request_error", None, message)


def _error_body(kind: str, code: str | None, message: str) -> Json:
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def describe_model(name: str) -> Json:
    return {"id": name, "object": "model", "created": CREATED, "owned_by": "wireproof"}


def read_message(role: str, content: Json) -> ChatMessage:
    match role:
        case "system" | "developer":
            message = ChatMessage("system")
        case "assistant":
            message = ChatMessage("assistant")
        case "tool" | "function":
            message = ChatMessage("tool")
        case _:
            message = ChatMessage("user")
    if isinstance(content, str):
        message.texts.append(content)
        return message
    for part in content or []:
        if "text" in part:
            message.texts.append(part["text"])
        elif attachment := _read_attachment(part):
            message.attachments.append(attachment)
    return message


def _read_attachment(part: Json) -> Attachment | None:
    if image := part.get("image_url"):
        return Attachment.from_url(image if isinstance(image, str) else image["url"])
    if audio := part.get("input_audio"):
        if audio["data"].startswith("data:"):
            return Attachment.from_url(audio["data"])
        return Attachment.from_base64(f"audio/{audio.get('format', '')}", audio["data"])
    file = part.get("file", part)
    if data := file.get("file_data"):
        if data.startswith("data:"):
            return Attachment.from_url(data)
        return Attachment.from_base64("", data)
    if address := file.get("file_url") or file.get("audio_url") or file.get("file_id"):
        return Attachment.from_url(address)
    return None


def read_response_schema(response_format: Json) -> Json:
    """The schema that an answer must fit, or None if it is to be text."""
    match (response_format or {}).get("type"):
        case "json_schema":
            return response_format.get("json_schema", response_format).get("schema", {})
        case "json_object":
            return {"type": "object"}
    return None


def read_forced_tool(tool_choice: Json) -> str:
    if not isinstance(tool_choice, dict):
        return ""
    return str(tool_choice.get("function", tool_choice).get("name", ""))
