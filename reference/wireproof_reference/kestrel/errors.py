"""How the library refuses. Each error says where, by JSON Pointer, and why."""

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
