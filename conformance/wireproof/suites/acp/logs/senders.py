"""What a message says by itself about who sent it, and whether it is ACP at all."""

from functools import lru_cache

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import INITIALIZE
from wireproof.suites.acp.dialects import callers_of, versions_that_take
from wireproof.suites.acp.logs.records import Record
from wireproof.suites.acp.negotiation import is_only_in_v2

# Of ACP's own methods, a result with this member can only be for this one.
_TELLTALE_MEMBERS = {
    "protocolVersion": INITIALIZE,
    "stopReason": "session/prompt",
    "messageId": "session/prompt",
    "outcome": "session/request_permission",
    "terminalId": "terminal/create",
    "action": "elicitation/create",
    "content": "fs/read_text_file",
    "sessions": "session/list",
    "sessionId": "session/new",
}
# MCP and the Language Server Protocol also start with `initialize`, and often share a log with ACP.
_OTHER_PROTOCOLS = (
    "initialized",
    "notifications/",
    "prompts/",
    "resources/",
    "tools/",
    "textDocument/",
    "window/",
    "workspace/",
)


@lru_cache(maxsize=256)
def caller_of(method: str) -> Side | None:
    """The one side that may call this method, in any version of ACP."""
    callers = callers_of(method)
    return next(iter(callers)) if len(callers) == 1 else None


def method_answered(reply: Record) -> str:
    """The method that a reply is for, as far as that can be told without its request."""
    result = reply.message.get("result")
    if reply.answers or type(result) is not dict or is_of_another_protocol(reply):
        return reply.answers
    return next((method for key, method in _TELLTALE_MEMBERS.items() if key in result), "")


def evident_sender(record: Record) -> Side | None:
    if record.method is not None:
        return caller_of(record.method)
    caller = caller_of(method_answered(record))
    return caller.peer if caller else None


def version_shown(record: Record, sender: Side) -> int | None:
    """The version of ACP that alone has such a message."""
    if is_only_in_v2(record.message):
        return 2
    if record.method is None:
        return None if member(record.message, "result", "stopReason") is None else 1
    versions = versions_that_take(sender, record.method, record.message.get("params"))
    return versions.pop() if len(versions) == 1 else None


def _lacks_an_acp_version(hello: Json) -> bool:
    """Whether this half of a handshake is shaped like MCP's or the Language Server Protocol's."""
    has_number = type(member(hello, "protocolVersion")) is int
    return member(hello, "capabilities") is not None and not has_number


def may_greet_another_protocol(record: Record) -> bool:
    """A faulty ACP client may send the same, so only the rest of the log can tell."""
    return record.method == INITIALIZE and _lacks_an_acp_version(record.message.get("params"))


def is_of_another_protocol(record: Record) -> bool:
    if record.method is None:
        return _lacks_an_acp_version(record.message.get("result"))
    return record.method.startswith(_OTHER_PROTOCOLS) and not callers_of(record.method)


def is_surely_acp(record: Record) -> bool:
    if record.method is None:
        return method_answered(record) in (INITIALIZE, "session/prompt")
    if record.method == INITIALIZE:
        return not may_greet_another_protocol(record)
    # MCP has elicitation too, and any protocol may have a `logout`.
    is_ours_alone = "/" in record.method and not record.method.startswith("elicitation/")
    return is_ours_alone and bool(callers_of(record.method))
