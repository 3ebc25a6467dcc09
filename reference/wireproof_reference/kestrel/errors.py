"""How the library refuses. Each error says where, by JSON Pointer, and why."""

from typing import Any

from wireproof_reference.shapes import Shape, ShapeError

PROTOCOL_INVALID = "RUNNER_PROTOCOL_INVALID"
HEALTH_INVALID = "RUNNER_HEALTH_INVALID"


class KestrelError(ValueError):
    """A refusal. Raised as it is where the owner's package throws an error with no code."""

    def __init__(self, cause: str, pointer: str = "") -> None:
        super().__init__(cause)
        self.cause, self.pointer = cause, pointer

    def __str__(self) -> str:
        return f"{self.pointer or 'the value'} {self.cause}"


class RunnerProtocolContractError(KestrelError):
    """A value breaks the runner contract."""

    def __init__(self, cause: str, pointer: str = "", code: str = PROTOCOL_INVALID) -> None:
        super().__init__(cause, pointer)
        self.code = code


class UncodedFault(ShapeError):
    """A fault for which the owner's package throws a plain error, where others have a code."""


def checked(shape: Shape, value: object, code: str | None = PROTOCOL_INVALID) -> Any:
    """What the shape returns. A fault becomes this library's refusal, with `code` if it has one."""
    try:
        return shape(value)
    except ShapeError as fault:
        if code is None or isinstance(fault, UncodedFault):
            raise KestrelError(fault.cause, fault.pointer) from None
        raise RunnerProtocolContractError(fault.cause, fault.pointer, code) from None
