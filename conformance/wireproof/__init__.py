"""Wireproof: conformance and parity for agent wire protocols.

The names here are the whole public API. They load on first use, since pytest imports this package
in every project that has it installed.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wireproof.api import gate, run
    from wireproof.core.cases import Case, Refusal, Value
    from wireproof.core.difference import Difference
    from wireproof.core.errors import WireproofError
    from wireproof.core.report import Report, Verdict
    from wireproof.core.report_file import load_report
    from wireproof.core.results import Finding, Requirement, Result, Status
    from wireproof.engine.suite import Context, Property, Suite, Sweep

__all__ = [
    "Case",
    "Context",
    "Difference",
    "Finding",
    "Property",
    "Refusal",
    "Report",
    "Requirement",
    "Result",
    "Status",
    "Suite",
    "Sweep",
    "Value",
    "Verdict",
    "WireproofError",
    "gate",
    "load_report",
    "run",
]

_HOMES = {
    "api": ("gate", "run"),
    "core.cases": ("Case", "Refusal", "Value"),
    "core.difference": ("Difference",),
    "core.errors": ("WireproofError",),
    "core.report": ("Report", "Verdict"),
    "core.report_file": ("load_report",),
    "core.results": ("Finding", "Requirement", "Result", "Status"),
    "engine.suite": ("Context", "Property", "Suite", "Sweep"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
