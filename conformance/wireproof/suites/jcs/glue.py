"""Turns a Python module's canonicalizer into the op of the `jcs` suite."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wireproof.drivers.hosts.host import Exports


def _canonicalize(exports: Exports) -> Callable[[str], Any]:
    canonicalize = exports.function("canonicalize", "canonicalizeJcs")
    return lambda text: canonicalize(json.loads(text))


OPS = {"jcs.canonicalize": _canonicalize}
