"""Patterns that pick checks, ops and requirements, and what `require` demands of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TypeAlias

from wireproof.core.errors import InputError, suggestion
from wireproof.core.results import UNPROVEN, Finding, Requirement, Result, Status, fingerprint
from wireproof.engine.requirement_sets import EVERY_MUST, RequirementSet, requirement_sets
from wireproof.engine.settings import Settings


def matches(pattern: str, name: str) -> bool:
    """An id, a glob, or the start of an id up to a `/` or a `.`."""
    stem = pattern.rstrip("/.")
    return (
        name == pattern or name.startswith((f"{stem}/", f"{stem}.")) or fnmatchcase(name, pattern)
    )


Demands: TypeAlias = dict[str, frozenset[Status]]
"""For each required rule, the statuses that become failures."""

# What fails depends on how the rule was required: by its id, by `must`, or through a named set.
_NAMED = frozenset({Status.WARN, Status.UNTESTED, Status.UNSUPPORTED})
# An optional op or capability that the target does not claim binds it to nothing.
_BY_LEVEL = _NAMED - {Status.UNSUPPORTED}
# A set asks that its rules be put to the test. A warning is a guess, and stays a warning.
_IN_A_SET = _NAMED - {Status.WARN}
_IN_A_SET_IF_OFFERED = frozenset({Status.UNTESTED})


def _demands_of_set(rule_set: RequirementSet, cited: Mapping[str, Requirement]) -> Demands:
    wanted = dict.fromkeys(rule_set.if_offered, _IN_A_SET_IF_OFFERED)
    wanted |= dict.fromkeys(rule_set.rules, _IN_A_SET)
    # A run marks a rule as unchecked if it is about a side or a version that is not being judged.
    return {name: wanted[name] for name in wanted if name in cited and not cited[name].unchecked}


def _demands_of_pattern(
    pattern: str, cited: Mapping[str, Requirement], settings: Settings
) -> list[Demands]:
    if pattern == EVERY_MUST:
        musts = (rule for rule in cited.values() if rule.binding and not rule.unchecked)
        return [{rule.id: _BY_LEVEL for rule in musts}]
    if hits := [name for name in cited if matches(pattern, name)]:
        return [dict.fromkeys(hits, _NAMED)]
    all_sets = [each for suite in settings.registry for each in requirement_sets(suite)]
    named_sets = [each for each in all_sets if each.name == pattern.strip().lower()]
    if found := [demands for each in named_sets if (demands := _demands_of_set(each, cited))]:
        return found
    known = [name for suite in settings.registry for name in suite.requirements]
    if not named_sets and not any(matches(pattern, name) for name in known):
        set_names = sorted({each.name for each in all_sets})
        cause = f"unknown requirement {pattern!r}{suggestion(pattern, [*known, *set_names])}"
        raise InputError("require", f"{cause}\nThe sets are: {', '.join([EVERY_MUST, *set_names])}")
    if settings.gated:
        cause = f"{pattern!r} belongs to no suite that is run; add its suite, or remove it"
        raise InputError("require", cause)
    return []


def demands_of(
    patterns: Sequence[str], cited: Mapping[str, Requirement], settings: Settings
) -> Demands:
    """A pattern is `must`, a set's name or a pattern for ids. A rule's demands add up.

    A rule of a suite that is not being run is ignored, except under the gate.
    """
    demands: Demands = {}
    for pattern in patterns:
        for found in _demands_of_pattern(pattern, cited, settings):
            for rule, statuses in found.items():
                demands[rule] = demands.get(rule, frozenset()) | statuses
    return demands


def _with_warnings_as_failures(result: Result) -> Result:
    findings = tuple(
        replace(finding, severity=Status.FAIL) if finding.severity is Status.WARN else finding
        for finding in result.findings
    )
    status = Status.FAIL if result.status is Status.WARN else result.status
    return replace(result, status=status, findings=findings)


def with_demands_applied(demands: Demands, result: Result, strict: bool = False) -> Result:
    """The result under `require` and --strict, which turn some statuses into failures."""
    failing = demands.get(result.requirement, frozenset())
    if result.status in UNPROVEN and result.status in failing:
        cause = f"required, but {result.status}: {result.note}"
        finding = Finding(cause, fingerprint("required", result.status))
        return replace(result, status=Status.FAIL, note="", findings=(finding,))
    if strict or Status.WARN in failing:
        return _with_warnings_as_failures(result)
    return result
