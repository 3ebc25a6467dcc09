"""The health response, by which a client learns whether it can talk to a runner."""

from collections.abc import Mapping
from typing import Any

from wireproof_reference.kestrel import names
from wireproof_reference.kestrel.errors import HEALTH_INVALID, checked
from wireproof_reference.kestrel.names import Execution
from wireproof_reference.kestrel.parsed import RunnerHealth
from wireproof_reference.kestrel.values import TRIMMED
from wireproof_reference.shapes import JsonObject, Leaf, ListOf, OneOf, Record, Shape

_TRUE = Leaf("true", lambda value: value is True)
_CAPABILITY = Leaf(
    "a string that is not empty", lambda value: isinstance(value, str) and value != ""
)


def _health(execution: Execution) -> Record:
    service: dict[str, Shape] = {"name": OneOf(names.RUNNER_SERVICE_NAME), "version": TRIMMED}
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
    health: RunnerHealth = checked(HEALTH[execution], value, HEALTH_INVALID)
    return health


def create_runner_health_v1(
    options: Mapping[str, Any], *, execution: Execution = Execution.V3
) -> RunnerHealth:
    """The response for a `serviceVersion`. Its `capabilities`, if given, are copied unchecked."""
    given: JsonObject = checked(Record({"serviceVersion": TRIMMED}), options, HEALTH_INVALID)
    capabilities = given.get("capabilities")
    return {
        "version": names.RUNNER_HEALTH_VERSION,
        "ok": True,
        "service": {"name": names.RUNNER_SERVICE_NAME, "version": given["serviceVersion"]},
        "contracts": {
            "execution": execution.contract,
            "command": names.RUNNER_COMMAND_CONTRACT_VERSION,
            "events": names.RUNNER_EVENT_CONTRACT_VERSION,
        },
        "capabilities": list(names.RUNNER_CAPABILITIES if capabilities is None else capabilities),
    }
