"""The JSON-RPC 2.0 envelope: one object a WebSocket message, and no batches."""

import json
from dataclasses import dataclass
from typing import Any, TypeAlias

from wireproof_reference.beeos.errors import ErrorCode, RpcError
from wireproof_reference.beeos.shapes import is_integer, read_json
from wireproof_reference.beeos.wire_types import JsonObject, WireId

ACP_PROTOCOL_VERSION = 1


@dataclass(frozen=True)
class Request:
    """`params` is None if the message has none."""

    id: WireId
    method: str
    params: Any = None


@dataclass(frozen=True)
class Notification:
    method: str
    params: Any = None


@dataclass(frozen=True)
class Success:
    id: WireId
    result: Any


@dataclass(frozen=True)
class Failure:
    """`error` holds `code` and `message`, and may hold `data`."""

    id: WireId
    error: JsonObject

    @classmethod
    def of(cls, id: WireId, error: RpcError) -> "Failure":
        return cls(id, {"code": error.code, "message": str(error)})


Message: TypeAlias = Request | Notification | Success | Failure


def _invalid(cause: str, id: WireId = None) -> RpcError:
    return RpcError(ErrorCode.INVALID_REQUEST, cause, id)


def _read_answer(value: JsonObject, id: WireId) -> Success | Failure:
    if ("result" in value) == ("error" in value):
        raise _invalid("a message needs a method, or exactly one of result and error", id)
    if "id" not in value:
        raise _invalid("an answer needs an id")
    if "result" in value:
        return Success(id, value["result"])
    match value["error"]:
        case {"code": code, "message": str()} if is_integer(code):
            return Failure(id, value["error"])
    raise _invalid("error must be an object with a whole number code and a string message", id)


def read_message(value: Any) -> Message:
    """The message that a JSON value holds. RpcError says how to answer one that is invalid."""
    if not isinstance(value, dict):
        raise _invalid("a message must be one object")
    id = value.get("id")
    if id is not None and type(id) not in (str, int, float):
        raise _invalid("id must be a string, a number or null")
    if value.get("jsonrpc") != "2.0":
        raise _invalid('jsonrpc must be "2.0"', id)
    if "method" not in value:
        return _read_answer(value, id)
    if not isinstance(value["method"], str):
        raise _invalid("method must be a string", id)
    if "params" in value and not isinstance(value["params"], dict | list):
        raise _invalid("params must be an object or an array", id)
    call = value["method"], value.get("params")
    return Request(id, *call) if "id" in value else Notification(*call)


def parse_message(frame: str | bytes) -> Message:
    """`read_message` for the text of one WebSocket message; a binary one is read as UTF-8."""
    try:
        value = read_json(frame if isinstance(frame, str) else frame.decode())
    except (ValueError, RecursionError) as error:
        raise RpcError(ErrorCode.PARSE_ERROR, f"not JSON: {error}") from None
    return read_message(value)


def message_to_json(message: Message) -> JsonObject:
    members = vars(message).items()
    return {"jsonrpc": "2.0"} | {k: v for k, v in members if k != "params" or v is not None}


def validate_message(value: Any) -> JsonObject:
    read_message(value)
    return dict(value)


def format_message(message: Message) -> str:
    return json.dumps(message_to_json(message), allow_nan=False)
