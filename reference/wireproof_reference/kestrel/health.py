"""The health response, by which a client learns whether it can talk to a runner."""

from wireproof_reference.kestrel import names
from wireproof_reference.kestrel.errors import (
    HEALTH_INVALID,
    KestrelError,
    RunnerProtocolContractError,
)
from wireproof_reference.kestrel.names import Execution
from wireproof_reference.kestrel.parsed import RunnerHealth
from wireproof_reference.kestrel.shapes import Leaf, ListOf, OneOf, Record, Shape, trimmed

_TRUE = Leaf("true", lambda value: value is True)
_CAPABILITY = Leaf(
    "a string that is not empty", lambda value: isinstance(value, str) and value != ""
)


def _health(execution: Execution) -> Record:
    service: dict[str, Shape] = {"name": OneOf(names.RUNNER_SERVICE_NAME), "version": trimmed}
    contracts = {
        "execution": OneOf(execution.contract),
        "command": OneOf(names.RUNNER_COMMAND_CONTRACT_VERSION),
        "events": OneOf(names.RUNNER_EVENT_CONTRACT_VERSION),
    }
    return Record(
        {
            "version": OneOf(names.RUNNER_HEALTH_VERSION),
            "ok": _TRUE,
            "service": Record(service).rebuilt(),
            "contracts": Record(contracts).rebuilt(),
            "capabilities": ListOf(_CAPABILITY),
        }
    ).rebuilt()


HEALTH = {execution: _health(execution) for execution in Execution}


def parse_runner_health_v1(value: object, *, execution: Execution = Execution.V3) -> RunnerHealth:
    """The response without its unknown members. Each execution contract refuses the other's."""
    try:
        health: RunnerHealth = HEALTH[execution](value)
    except KestrelError as error:
        raise RunnerProtocolContractError(error.cause, error.pointer, HEALTH_INVALID) from None
    return health
