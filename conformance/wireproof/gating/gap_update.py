"""Brings the known gaps in line with a report: adds its failures, drops what no longer holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from wireproof.core.cases import case_from_json
from wireproof.core.errors import WireproofError
from wireproof.core.jsonvalue import clip
from wireproof.core.report import Report
from wireproof.core.results import FAILING, Finding, Result, Status
from wireproof.engine.gap_file import FAILURE_CHARACTERS, Gap
from wireproof.engine.ratchet import GAPS_ARE_CURRENT, STALE
from wireproof.engine.selection import matches


@dataclass(frozen=True)
class GapUpdate:
    """`inexcusable` holds the checks with a failure that no gap can match, and that failure.

    Such a check fails whatever gaps it has, so none is added for it.
    """

    kept: list[Gap] = field(default_factory=list)
    added: list[Gap] = field(default_factory=list)
    removed: list[Gap] = field(default_factory=list)
    inexcusable: dict[str, str] = field(default_factory=dict)


def _gap_for(result: Result, finding: Finding, model: Gap) -> Gap:
    case = case_from_json(finding.case, result.id) if finding.case else None
    return replace(
        model,
        check=result.id,
        fingerprint=finding.fingerprint,
        failure=clip(finding.message, FAILURE_CHARACTERS),
        witness=case if case and case.id != result.id else None,
        revision=result.revision,
    )


def _is_stale(finding: Finding) -> bool:
    return not finding.fingerprint and finding.message.startswith(STALE)


def _inexcusable_failure(result: Result) -> str:
    for finding in result.findings:
        is_failure = result.severity_of(finding) in FAILING
        if is_failure and not finding.fingerprint and not _is_stale(finding):
            return finding.message
    return ""


def _is_for(gap: Gap, result: Result, finding: Finding) -> bool:
    severity = result.severity_of(finding)
    has_its_message = clip(finding.message, FAILURE_CHARACTERS).strip() == gap.failure
    return severity is Status.GAP or (severity in FAILING and has_its_message)


def _holds(gap: Gap, result: Result, is_whole_run: bool) -> bool:
    if result.requirement == GAPS_ARE_CURRENT.id:
        return False
    # A check that was cut short may not have reached this gap's fault.
    if gap.intermittent or _inexcusable_failure(result):
        return True
    own = [finding for finding in result.findings if finding.fingerprint == gap.fingerprint]
    if gap.revision >= result.revision:
        return bool(own)
    # The gap predates a correction, so its fingerprint alone no longer says which fault it is for.
    if any(_is_for(gap, result, finding) for finding in own):
        return True
    # That fault may now belong to a check which this run left out.
    return not (is_whole_run or own or any(map(_is_stale, result.findings)))


def _carried_over(gaps: Sequence[Gap], results: Sequence[Result]) -> dict[str, list[Gap]]:
    """What replaces each gap from before a correction that still excuses a fault, by its name."""
    earlier = {gap.name: gap for gap in gaps}
    replacements: dict[str, list[Gap]] = {}
    for result in results:
        for finding in result.findings:
            if gap := earlier.get(finding.excused_by):
                replacements.setdefault(gap.name, []).append(_gap_for(result, finding, gap))
    return replacements


def update_gaps(gaps: Sequence[Gap], report: Report, model: Gap, only: Sequence[str]) -> GapUpdate:
    """New gaps take their reason, owner and so on from `model`. Other checks' gaps are kept."""
    if report.problems:
        raise WireproofError(f"a set-up error cannot be excused: {report.problems[0]}")
    results = {
        result.id: result
        for result in report.results
        if not only or any(matches(p, result.id) or matches(p, result.requirement) for p in only)
    }
    is_whole_run = not (only or report.selection.only or report.selection.shard)
    carried_over = _carried_over(gaps, list(results.values()))
    update, known = GapUpdate(), set()

    def keep(gap: Gap) -> None:
        if gap.name not in known:
            known.add(gap.name)
            is_renewed = model.expires and gap.expired and gap.check in results
            update.kept.append(replace(gap, expires=model.expires) if is_renewed else gap)

    for gap in gaps:
        if gap.name in carried_over:
            for replacement in carried_over[gap.name]:
                keep(replacement)
        elif gap.check not in results or _holds(gap, results[gap.check], is_whole_run):
            keep(gap)
        else:
            update.removed.append(gap)
    for result in results.values():
        if result.status not in FAILING:
            continue
        if failure := _inexcusable_failure(result):
            update.inexcusable[result.id] = failure
            continue
        for finding in result.findings:
            if finding.fingerprint and result.severity_of(finding) in FAILING:
                gap = _gap_for(result, finding, model)
                if gap.name not in known:
                    known.add(gap.name)
                    update.added.append(gap)
    return update
