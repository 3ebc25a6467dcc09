"""How this library refuses, and the names that the Service gives to refusals."""

_NAMES = (
    *("METHOD_NOT_SUPPORTED", "USE_AGENTS_API", "CONTRACT_VERSION_MISMATCH", "INSTANCE_OFFLINE"),
    *("INSTANCE_EPOCH_MISMATCH", "IDEMPOTENCY_CONFLICT", "COMMAND_EXPIRED", "OUTCOME_UNKNOWN"),
    *("OPERATION_NOT_FOUND", "OPERATION_NOT_CANCELLABLE", "CONVERSATION_CLEARING"),
    *("PROJECTION_PENDING", "PROJECTION_BLOCKED", "UNAUTHORIZED_TARGET", "INVALID_INVOCATION"),
    *("INVALID_EXECUTION_GRANT", "UNAUTHORIZED_PUBLISHER", "OPERATION_CANCELLED"),
    *("HISTORY_GENERATION_MISMATCH", "AGENT_DEFAULT_MODEL_NOT_CONFIGURED"),
    "RUNTIME_EXECUTION_FAILED",
)

BUSINESS_ERRORS = {name: -32001 - place for place, name in enumerate(_NAMES)}
"""Name to JSON-RPC code. The names and the range are the owner's; the pairing is assumed."""


class ContractError(ValueError):
    """The input breaks the contract. Which `code` goes with which refusal is assumed."""

    code = "INVALID_INVOCATION"


class VersionMismatch(ContractError):
    """The two sides do not speak the same contract."""

    code = "CONTRACT_VERSION_MISMATCH"


class Unauthorized(ContractError):
    """The caller did not prove who it is, or asks for what is not its own."""

    code = "UNAUTHORIZED_TARGET"


class Fenced(ContractError):
    """The lease in question is not the live one."""

    code = "INSTANCE_EPOCH_MISMATCH"
