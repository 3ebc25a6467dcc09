"""The ops of the `hive` suite that take more than one call of a Python module's exports."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wireproof.drivers.hosts.host import Exports

_PAUSE_SECONDS = 0.005


def _clock() -> int:
    return time.time_ns() // 1_000_000


def _create_in_turn(exports: Exports) -> Callable[..., Any]:
    create = exports.function("createEnvelope")

    def turn(partial: Any) -> Any:
        time.sleep(_PAUSE_SECONDS)
        return {
            "before": _clock(),
            "envelope": exports.snapshot(create(partial)),
            "after": _clock(),
        }

    return lambda partials: [turn(partial) for partial in partials]


def _validate_created(exports: Exports) -> Callable[..., Any]:
    create, validate = exports.function("createEnvelope"), exports.function("validateEnvelope")
    return lambda partial: validate(exports.snapshot(create(partial)))


def _input_after(name: str) -> Callable[[Exports], Callable[..., Any]]:
    def build(exports: Exports) -> Callable[..., Any]:
        function = exports.function(name)

        def op(first: Any, *rest: Any) -> Any:
            exports.snapshot(function(first, *rest))
            return first

        return op

    return build


OPS = {
    "hive.createInTurn": _create_in_turn,
    "hive.validateCreated": _validate_created,
    **{
        f"hive.inputAfter.{name}": _input_after(name)
        for name in ("createEnvelope", "filterByDomain", "groupByTrace", "getTraceChain")
    },
}
