"""A request to a model, in one form for every provider."""

import base64
import hashlib
from dataclasses import dataclass, field
from typing import Literal

from wireproof.core.jsonvalue import Json


@dataclass(frozen=True)
class Attachment:
    """An image, a sound or a document: the digest of its bytes, or else the address given."""

    media_type: str
    sha256: str = ""
    url: str = ""

    @classmethod
    def from_base64(cls, media_type: str, data: str) -> "Attachment":
        # This decoder takes both alphabets, and ignores padding that is not needed.
        content = base64.urlsafe_b64decode(data + "==")
        return cls(media_type, sha256=hashlib.sha256(content).hexdigest())

    @classmethod
    def from_url(cls, url: str) -> "Attachment":
        header, separator, data = url.partition(";base64,")
        if separator and header.startswith("data:"):
            return cls.from_base64(header.removeprefix("data:"), data)
        return cls("", url=url)


@dataclass
class ChatMessage:
    """One message of the history. The result of each tool call is a message of its own."""

    role: Literal["system", "user", "assistant", "tool"]
    texts: list[str] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    calls_a_tool: bool = False
    tool_call_id: str = ""
    is_error: bool = False

    @property
    def text(self) -> str:
        return "\n".join(self.texts)


@dataclass(frozen=True)
class OfferedTool:
    name: str
    schema: Json
    description: str = ""

    @classmethod
    def declared_by(cls, declaration: Json, schema: Json) -> "OfferedTool":
        """Every API has `name` and `description`, and a name of its own for the schema."""
        return cls(declaration["name"], schema, str(declaration.get("description", "")))


@dataclass
class ModelRequest:
    """`response_schema` is set when the answer must be JSON, and `forced_tool` when a tool call."""

    model: str
    streamed: bool
    messages: list[ChatMessage]
    tools: list[OfferedTool]
    response_schema: Json = None
    forced_tool: str = ""
    # Whether the provider is to keep the history, for a later request to go on from.
    stored: bool = False

    def text_of(self, role: str) -> str:
        return "\n".join(message.text for message in self.messages if message.role == role)

    @property
    def first_new_message(self) -> int:
        """The index after the model's last message: what follows it, the model has not answered."""
        for index in reversed(range(len(self.messages))):
            if self.messages[index].role == "assistant":
                return index + 1
        return 0

    @property
    def token_count(self) -> int:
        """A rough count, at four characters to a token."""
        return 1 + sum(len(message.text) for message in self.messages) // 4
