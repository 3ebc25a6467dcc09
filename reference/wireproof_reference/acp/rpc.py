"""JSON-RPC errors, and reading the params of a request."""

import os
from typing import Any, TypeAlias

Json: TypeAlias = Any

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
CANCELLED = -32800
LOGIN_NEEDED = -32000
NOT_FOUND = -32002


class RpcError(Exception):
    def __init__(self, code: int, message: str, **data: Json) -> None:
        super().__init__(message)
        self.body = {"code": code, "message": message, **({"data": data} if data else {})}


def required(params: Json, name: str, kind: type) -> Json:
    if not isinstance(params, dict) or type(params.get(name)) is not kind:
        raise RpcError(INVALID_PARAMS, f"{name} is missing or has the wrong type")
    return params[name]


def optional(params: Json, name: str, kind: type, default: Json = None) -> Json:
    absent = isinstance(params, dict) and params.get(name) is None
    return default if absent else required(params, name, kind)


def absolute(path: Json) -> str:
    if not isinstance(path, str) or not os.path.isabs(path):
        raise RpcError(INVALID_PARAMS, "a folder must be given as an absolute path")
    return path


def dig(value: Json, *keys: str) -> Json:
    """The member at this path, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
