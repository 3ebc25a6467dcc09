"""What a run did not reach, so that a pass claims no more than it showed.

All of it is worked out from the report, so a report of an earlier release says it too. Each rule
that was cited and never put to the test is in exactly one list. A suite of which the target offers
nothing is named once, in place of all its rules.
"""

from collections import defaultdict
from dataclasses import dataclass

from wireproof.core.jsonvalue import Json
from wireproof.core.report import Report
from wireproof.core.results import UNPROVEN, Provenance, Requirement, Result, Status

_NO_CHECK_RAN = "No check of this rule ran."


@dataclass(frozen=True, slots=True)
class UnreachedRule:
    """`why` says what the rule needed and, where that is known, what to try."""

    rule: Requirement
    why: str


@dataclass(frozen=True, slots=True)
class NotCovered:
    """`assumed` holds the assumed rules that passed, and `assumed_passes` counts their checks."""

    suites_not_offered: tuple[str, ...]
    ops_not_offered: tuple[str, ...]
    rules_not_offered: tuple[UnreachedRule, ...]
    rules_never_arose: tuple[UnreachedRule, ...]
    rules_without_check: tuple[UnreachedRule, ...]
    parity_gaps: tuple[str, ...]
    assumed: tuple[Requirement, ...]
    assumed_passes: int

    def to_json(self) -> dict[str, Json]:
        return {
            "suitesNotOffered": self.suites_not_offered,
            "opsNotOffered": self.ops_not_offered,
            "rulesNotOffered": [each.rule.id for each in self.rules_not_offered],
            "rulesThatNeverArose": [each.rule.id for each in self.rules_never_arose],
            "rulesWithNoCheck": [each.rule.id for each in self.rules_without_check],
            "parityGaps": self.parity_gaps,
            "assumedRules": [rule.id for rule in self.assumed],
            "assumedPasses": self.assumed_passes,
        }


def suites_not_offered(report: Report) -> list[str]:
    """A narrowed run may have met only the part of a suite that the target lacks."""
    if report.selection.only or report.selection.shard:
        return []
    seen = {(result.suite, result.status) for result in report.results}
    offered = {suite for suite, status in seen if status is not Status.UNSUPPORTED}
    return sorted({suite for suite, _ in seen} - offered)


def _passes(results: list[Result]) -> int:
    return sum(result.status is Status.PASS for result in results)


def not_covered(report: Report) -> NotCovered:
    absent_suites = suites_not_offered(report)
    results_by_rule: dict[str, list[Result]] = defaultdict(list)
    for result in report.results:
        results_by_rule[result.requirement].append(result)

    not_offered, never_arose, without_check, assumed = [], [], [], []
    assumed_passes = 0
    for rule in report.rules_in_scope:
        results = results_by_rule[rule.id]
        if rule.id.partition(".")[0] in absent_suites:
            continue
        if not results:
            without_check.append(UnreachedRule(rule, rule.unchecked or _NO_CHECK_RAN))
        elif all(result.status in UNPROVEN for result in results):
            if untested := [result for result in results if result.status is Status.UNTESTED]:
                never_arose.append(UnreachedRule(rule, untested[0].note))
            else:
                not_offered.append(UnreachedRule(rule, results[0].note))
        elif rule.provenance is Provenance.ASSUMED and (passes := _passes(results)):
            assumed.append(rule)
            assumed_passes += passes

    return NotCovered(
        suites_not_offered=tuple(absent_suites),
        ops_not_offered=report.ops_not_offered,
        rules_not_offered=tuple(not_offered),
        rules_never_arose=tuple(sorted(never_arose, key=lambda each: not each.rule.binding)),
        rules_without_check=tuple(without_check),
        parity_gaps=tuple(e["method"] for e in report.parity or () if e["status"] != "verified"),
        assumed=tuple(assumed),
        assumed_passes=assumed_passes,
    )
