"""The two ways in which this library refuses."""

from enum import IntEnum

from wireproof_reference.shapes import ShapeError as ShapeError


class ErrorCode(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    HANDLER_FAILED = -32000


class RpcError(ValueError):
    """A refusal that has a JSON-RPC code. `id` is that of the message, if it could be read."""

    def __init__(self, code: int, message: str, id: str | float | None = None) -> None:
        super().__init__(message)
        self.code, self.id = code, id
