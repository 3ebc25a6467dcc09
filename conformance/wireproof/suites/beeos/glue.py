"""The ops of the `beeos` suite that are no plain function of a Python module."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wireproof.drivers.hosts.host import Exports


def _protocol_version(exports: Exports) -> Callable[[], Any]:
    version = exports.value("ACP_PROTOCOL_VERSION")
    return lambda: version


def _input_after_normalizing(exports: Exports) -> Callable[[Any], Any]:
    normalize = exports.function("normalizeSessionUpdate")

    def op(raw: Any) -> Any:
        normalize(raw)
        return raw

    return op


OPS = {
    "beeos.ACP_PROTOCOL_VERSION": _protocol_version,
    "beeos.inputAfter.normalizeSessionUpdate": _input_after_normalizing,
}
