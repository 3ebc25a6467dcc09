"""BeeOS ACP: session updates, content blocks, the JSON-RPC envelope and the method registry.

The functions here use `CONTRACT`, which is what is attested plus what we assume. For other facts,
build `Contract(ATTESTED_FACTS, ASSUMED_FACTS, yours)` and call its methods of the same names.
"""

from wireproof_reference.beeos.contract import (
    ASSUMED_FACTS,
    ATTESTED_FACTS,
    CONTRACT,
    Contract,
    Method,
)
from wireproof_reference.beeos.envelope import (
    ACP_PROTOCOL_VERSION,
    Failure,
    Message,
    Notification,
    Request,
    Success,
    format_message,
    message_to_json,
    parse_message,
    read_message,
    validate_message,
)
from wireproof_reference.beeos.errors import ErrorCode, RpcError, ShapeError
from wireproof_reference.beeos.factories import (
    make_agent_message_chunk,
    make_stream_complete_error,
    make_tool_call_start,
)
from wireproof_reference.beeos.router import handle_message
from wireproof_reference.beeos.wire_types import (
    JsonRpcId,
    MessageId,
    MessageRole,
    SessionId,
    Side,
    StopReason,
    ToolCallId,
    ToolKind,
    ToolStatus,
    WireId,
)

METHODS = CONTRACT.methods
normalize_session_update = CONTRACT.normalize_session_update
validate_content_block = CONTRACT.validate_content_block
validate_params = CONTRACT.validate_params
validate_result = CONTRACT.validate_result
validate_session_update = CONTRACT.validate_session_update

__all__ = [
    "ACP_PROTOCOL_VERSION",
    "ASSUMED_FACTS",
    "ATTESTED_FACTS",
    "CONTRACT",
    "METHODS",
    "Contract",
    "ErrorCode",
    "Failure",
    "JsonRpcId",
    "Message",
    "MessageId",
    "MessageRole",
    "Method",
    "Notification",
    "Request",
    "RpcError",
    "SessionId",
    "ShapeError",
    "Side",
    "StopReason",
    "Success",
    "ToolCallId",
    "ToolKind",
    "ToolStatus",
    "WireId",
    "format_message",
    "handle_message",
    "make_agent_message_chunk",
    "make_stream_complete_error",
    "make_tool_call_start",
    "message_to_json",
    "normalize_session_update",
    "parse_message",
    "read_message",
    "validate_content_block",
    "validate_message",
    "validate_params",
    "validate_result",
    "validate_session_update",
]
