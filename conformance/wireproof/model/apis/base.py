"""What the file of each API provides, and the little that they share."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from wireproof.core.jsonvalue import Json
from wireproof.model.request import ModelRequest
from wireproof.model.script import ProviderFailure
from wireproof.model.tools import ToolUse

FinishReason: TypeAlias = Literal["stop", "tool_call", "max_tokens", "refusal"]

MODEL_NAME = "mock"
# Every reply bears the same time, so that two runs send the same bytes.
CREATED = 1_767_225_600
# Google's own clients take these for the end of a line, which is no fault of an agent's.
_ESCAPED_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


@dataclass(frozen=True)
class ProviderError:
    status: int
    message: str
    body: Json


def json_bytes(value: Json) -> bytes:
    """Characters are sent as UTF-8 and not as escapes, so that a cut can fall inside one."""
    text = json.dumps(value, ensure_ascii=False).translate(_ESCAPED_LINE_ENDS)
    return text.encode(errors="backslashreplace")


def server_sent_event(data: Json, name: str = "") -> bytes:
    line = b"data: " + json_bytes(data) + b"\n\n"
    return f"event: {name}\n".encode() + line if name else line


class ReplyWriter(ABC):
    """Writes one reply. Each step gives the bytes to stream; `whole` gives the unstreamed body."""

    def __init__(self, request: ModelRequest, number: int) -> None:
        self.request = request
        self.number = number
        self.input_tokens = request.token_count
        # One for each chunk: enough for an agent to have a figure to report.
        self.output_tokens = 0

    @abstractmethod
    def start(self) -> bytes: ...

    @abstractmethod
    def thought(self, text: str) -> bytes: ...

    @abstractmethod
    def text(self, text: str) -> bytes: ...

    @abstractmethod
    def tool_call(self, call_id: str, use: ToolUse) -> bytes: ...

    @abstractmethod
    def finish(self, reason: FinishReason) -> bytes: ...

    @abstractmethod
    def error(self, error: ProviderError) -> bytes:
        """An error inside a stream that has begun."""

    @abstractmethod
    def whole(self) -> Json: ...


class ModelApi(ABC):
    """Each running model has its own instance, as an API may keep state between requests."""

    name: ClassVar[str]

    @abstractmethod
    def serves(self, path: str) -> bool:
        """Whether a POST to this path asks for a reply. Agents differ in the prefix they add."""

    @abstractmethod
    def read(self, body: Json, path: str) -> ModelRequest: ...

    @abstractmethod
    def writer(self, request: ModelRequest, number: int) -> ReplyWriter: ...

    def error(self, failure: ProviderFailure) -> ProviderError:
        if failure is ProviderFailure.BAD_REQUEST:
            message = "The request is not valid (scripted failure)."
            return ProviderError(400, message, self.bad_request(message))
        return self.own_error(failure)

    @abstractmethod
    def own_error(self, failure: ProviderFailure) -> ProviderError:
        """The provider's own form. Agents match on its codes, and on phrases in its message."""

    @abstractmethod
    def bad_request(self, message: str) -> Json: ...

    def count_tokens(self, body: Json, path: str) -> Json:
        """The answer, if the path is this API's for counting tokens, or else None."""
        return None


def halves(text: str) -> tuple[str, str]:
    """Providers stream a tool's arguments in pieces that are not JSON by themselves."""
    middle = len(text) // 2
    return text[:middle], text[middle:]
