"""Patterns that pick checks, ops and requirements, and what `require` demands of them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from wireproof.core.errors import InputError, suggestion
from wireproof.core.results import UNPROVEN, Finding, Requirement, Result, Status, fingerprint
from wireproof.engine.settings import Settings

EVERY_MUST = "must"


def matches(pattern: str, name: str) -> bool:
    """An id, a glob, or the start of an id up to a `/` or a `.`."""
    stem = pattern.rstrip("/.")
    return (
        name == pattern or name.startswith((f"{stem}/", f"{stem}.")) or fnmatchcase(name, pattern)
    )


def required_ids(
    patterns: Iterable[str], cited: Mapping[str, Requirement], settings: Settings
) -> set[str]:
    """A rule of a suite that is not being run is let be, except under the gate."""
    found: set[str] = set()
    for pattern in patterns:
        if pattern == EVERY_MUST:
            found |= {rule.id for rule in cited.values() if rule.binding and not rule.unchecked}
        elif hits := {name for name in cited if matches(pattern, name)}:
            found |= hits
        else:
            known = [name for suite in settings.registry for name in suite.requirements]
            if not any(matches(pattern, name) for name in known):
                cause = f"unknown requirement {pattern!r}{suggestion(pattern, known)}"
                raise InputError("require", cause)
            if settings.gated:
                raise InputError("require", f"{pattern!r} belongs to no suite that is run")
    return found


def held_to_pass(result: Result) -> Result:
    if result.status in UNPROVEN:
        cause = f"required, but {result.status}: {result.note}"
        finding = Finding(cause, fingerprint("required", result.status))
        return replace(result, status=Status.FAIL, note="", findings=(finding,))
    return replace(result, status=Status.FAIL) if result.status is Status.WARN else result
