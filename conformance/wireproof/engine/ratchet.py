"""Holds results to the known gaps, in both directions: a gap that no longer holds fails too."""

from collections.abc import Sequence
from dataclasses import replace

from wireproof.core.report import ENGINE_SUITE
from wireproof.core.results import FAILING, Finding, Requirement, Result, Status
from wireproof.engine.gap_file import Gap

STALE = "known gap: "
GAPS_ARE_CURRENT = Requirement(
    "wireproof.gaps.current", "Every known gap names a check that exists.", source="docs/gating.md"
)


def stale_finding(gap: Gap, cause: str) -> Finding:
    """It has no fingerprint, so that no further gap can excuse it."""
    return Finding(f"{STALE}{cause}; `wireproof gaps` updates the file ({gap.reason})")


def orphan(check: str, gaps: Sequence[Gap]) -> Result:
    findings = tuple(stale_finding(gap, "it matches no check") for gap in gaps)
    return Result(check, ENGINE_SUITE, GAPS_ARE_CURRENT.id, Status.FAIL, findings=findings)


def _complaint(gap: Gap, result: Result) -> str:
    if gap.expired:
        return f"it expired on {gap.expires}"
    if gap.intermittent or any(f.fingerprint == gap.fingerprint for f in result.findings):
        return ""
    if result.findings:
        return "the check now fails differently"
    return (
        "the check now passes" if result.status is Status.PASS else f"the check is {result.status}"
    )


def _excuse(gap: Gap) -> str:
    details = [gap.owner, gap.link, f"until {gap.expires}" if gap.expires else ""]
    return ", ".join(filter(None, [gap.reason, *details]))


def apply_gaps(result: Result, gaps: Sequence[Gap]) -> Result:
    """The result of one check, given the gaps that name it."""
    known = {gap.fingerprint for gap in gaps}
    new = [finding for finding in result.findings if finding.fingerprint not in known]
    old = [finding for finding in result.findings if finding.fingerprint in known]
    stale = [stale_finding(gap, cause) for gap in gaps if (cause := _complaint(gap, result))]
    if stale or new:
        status = Status.FAIL if stale and result.status not in FAILING else result.status
        return replace(result, status=status, findings=(*new, *stale, *old))
    if not old:
        return result
    return replace(result, status=Status.GAP, note="; ".join(dict.fromkeys(map(_excuse, gaps))))
