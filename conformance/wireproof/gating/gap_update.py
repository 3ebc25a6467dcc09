"""Brings the known gaps in line with a report: adds its failures, drops what no longer holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from wireproof.core.cases import case_from_json
from wireproof.core.errors import WireproofError
from wireproof.core.jsonvalue import clip
from wireproof.core.report import Report
from wireproof.core.results import FAILING, Finding, Result
from wireproof.engine.gap_file import Gap
from wireproof.engine.ratchet import GAPS_ARE_CURRENT, STALE
from wireproof.engine.selection import matches


@dataclass(frozen=True)
class GapUpdate:
    """`inexcusable` names the checks with a failure that no gap can match."""

    kept: list[Gap]
    added: list[Gap]
    removed: list[Gap]
    inexcusable: list[str]


def _gap_for(result: Result, finding: Finding, model: Gap) -> Gap:
    case = case_from_json(finding.case, result.id) if finding.case else None
    return replace(
        model,
        check=result.id,
        fingerprint=finding.fingerprint,
        failure=clip(finding.message, 200),
        witness=case if case and case.id != result.id else None,
    )


def _holds(gap: Gap, result: Result) -> bool:
    if gap.intermittent:
        return result.requirement != GAPS_ARE_CURRENT.id
    return any(finding.fingerprint == gap.fingerprint for finding in result.findings)


def update_gaps(gaps: Sequence[Gap], report: Report, model: Gap, only: Sequence[str]) -> GapUpdate:
    """New gaps take their reason, owner and so on from `model`. Other checks' gaps are kept."""
    if report.problems:
        raise WireproofError(f"a set-up error cannot be excused: {report.problems[0]}")
    results = {
        result.id: result
        for result in report.results
        if not only or any(matches(p, result.id) or matches(p, result.requirement) for p in only)
    }
    kept, removed = [], []
    for gap in gaps:
        result = results.get(gap.check)
        if result and not _holds(gap, result):
            removed.append(gap)
        elif result and model.expires and gap.expired:
            kept.append(replace(gap, expires=model.expires))
        else:
            kept.append(gap)
    known = {(gap.check, gap.fingerprint) for gap in kept}
    added: dict[tuple[str, str], Gap] = {}
    inexcusable: dict[str, None] = {}
    for result in (result for result in results.values() if result.status in FAILING):
        for finding in result.findings:
            if finding.fingerprint and (key := (result.id, finding.fingerprint)) not in known:
                added.setdefault(key, _gap_for(result, finding, model))
            elif not finding.fingerprint and not finding.message.startswith(STALE):
                inexcusable[result.id] = None
    return GapUpdate(kept, list(added.values()), removed, list(inexcusable))
