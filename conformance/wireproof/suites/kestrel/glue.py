"""Turns a Python module's constants and event consumer into ops of the `kestrel` suite."""

from __future__ import annotations

from collections.abc import AsyncIterable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wireproof.drivers.hosts.host import Exports

_CONSTANTS = (
    "RUNNER_HEALTH_VERSION",
    "RUNNER_COMMAND_CONTRACT_VERSION",
    "RUNNER_EVENT_CONTRACT_VERSION",
    "RUNNER_RUN_STREAM_EVENT_TYPES",
    "RUNNER_CAPABILITIES",
    "EXECUTION_PROTOCOL_VERSION",
    "RUNNER_SERVICE_NAME",
)


def _constant(name: str, exports: Exports) -> Callable[[], Any]:
    value = exports.value(name)
    return lambda: value


async def _drain(events: AsyncIterable[Any]) -> list[Any]:
    return [event async for event in events]


def _consumer(exports: Exports) -> Callable[[Any], Any]:
    consume = exports.function("consumeRunnerEvents")

    def op(events: Any) -> Any:
        # A generator refuses only while it is drained, so that too is the module's own code.
        passed_on = consume(events)
        return exports.call(_drain if isinstance(passed_on, AsyncIterable) else list, passed_on)

    return op


OPS = {
    **{f"kestrel.{name}": partial(_constant, name) for name in _CONSTANTS},
    "kestrel.consumeRunnerEvents": _consumer,
}
