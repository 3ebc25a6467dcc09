"""Patterns that pick checks, ops and requirements, and what `require` demands of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TypeAlias

from wireproof.core.errors import InputError, suggestion
from wireproof.core.results import Finding, Requirement, Result, Status, fingerprint
from wireproof.engine.settings import Settings

EVERY_MUST = "must"


def matches(pattern: str, name: str) -> bool:
    """An id, a glob, or the start of an id up to a `/` or a `.`."""
    stem = pattern.rstrip("/.")
    return (
        name == pattern or name.startswith((f"{stem}/", f"{stem}.")) or fnmatchcase(name, pattern)
    )


Demands: TypeAlias = dict[str, frozenset[Status]]
"""For each required rule, the statuses that become failures."""

_NAMED = frozenset({Status.WARN, Status.UNTESTED, Status.UNSUPPORTED})
# An optional op or capability that the target does not claim binds it to nothing.
_BY_LEVEL = _NAMED - {Status.UNSUPPORTED}


def demands_of(
    patterns: Sequence[str], cited: Mapping[str, Requirement], settings: Settings
) -> Demands:
    """A rule of a suite that is not being run is let be, except under the gate."""
    musts = cited.values() if EVERY_MUST in patterns else ()
    demands = {rule.id: _BY_LEVEL for rule in musts if rule.binding and not rule.unchecked}
    for pattern in (pattern for pattern in patterns if pattern != EVERY_MUST):
        if hits := [name for name in cited if matches(pattern, name)]:
            demands |= dict.fromkeys(hits, _NAMED)
            continue
        known = [name for suite in settings.registry for name in suite.requirements]
        if not any(matches(pattern, name) for name in known):
            cause = f"unknown requirement {pattern!r}{suggestion(pattern, known)}"
            raise InputError("require", cause)
        if settings.gated:
            raise InputError("require", f"{pattern!r} belongs to no suite that is run")
    return demands


def held_to(demands: Demands, result: Result) -> Result:
    if result.status not in demands.get(result.requirement, ()):
        return result
    if result.status is Status.WARN:
        return replace(result, status=Status.FAIL)
    cause = f"required, but {result.status}: {result.note}"
    finding = Finding(cause, fingerprint("required", result.status))
    return replace(result, status=Status.FAIL, note="", findings=(finding,))
