"""The two ways in which this library refuses."""

from enum import IntEnum


class ShapeError(ValueError):
    """A value that breaks the contract. `path` leads from the value's root to the fault."""

    def __init__(self, cause: str, *path: str | int) -> None:
        super().__init__(cause)
        self.cause, self.path = cause, path

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path)) or 'the value'} {self.cause}"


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
