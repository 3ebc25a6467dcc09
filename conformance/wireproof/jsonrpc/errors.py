"""JSON-RPC's error codes, and refusing a request whose params are wrong."""

from enum import IntEnum

from wireproof.core.jsonvalue import Json, member


class Code(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    # These lie in the range that JSON-RPC leaves to its users. The meanings are ACP's.
    CANCELLED = -32800
    LOGIN_NEEDED = -32000
    NOT_FOUND = -32002


class RequestRefused(Exception):
    """Raised by code that serves a request. `error` goes into the response."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.error = {"code": code.value, "message": message}


def required_param(params: Json, name: str, kind: type) -> Json:
    if type(value := member(params, name)) is not kind:
        raise RequestRefused(Code.INVALID_PARAMS, f"{name} is missing or has the wrong type")
    return value


def optional_param(params: Json, name: str, kind: type, default: Json = None) -> Json:
    return default if member(params, name) is None else required_param(params, name, kind)
