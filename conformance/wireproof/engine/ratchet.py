"""Holds results to the known gaps, in both directions: a gap that no longer holds fails too.

A gap names a check and the fingerprint of one fault. It excuses the findings with that fingerprint
and no others, so the result's status is worked out again from the findings that are left. A gap
that matches no finding is stale, and becomes a failing finding itself.

The one exception is a gap that predates a correction of its check (see `engine.corrections`). It is
never stale. It excuses its fault wherever the correction says that the fault is reported today,
and the run gets a note that asks the user to update the file.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, KeysView, Sequence
from dataclasses import replace

from wireproof.core.report import ENGINE_SUITE
from wireproof.core.results import (
    FAILING,
    Finding,
    Requirement,
    Result,
    Status,
    gravest_first,
    worst,
)
from wireproof.engine.corrections import Correction
from wireproof.engine.gap_file import Gap

STALE = "known gap: "
GAPS_ARE_CURRENT = Requirement(
    "wireproof.gaps.current",
    "Every known gap names a check that exists.",
    source="docs/known-gaps.md",
)


def _stale_finding(gap: Gap, cause: str) -> Finding:
    """It has no fingerprint, so that no further gap can excuse it."""
    message = f"{STALE}{cause}; `wireproof gaps` updates the file ({gap.reason})"
    return Finding(message, severity=Status.FAIL)


def _why_unmatched(result: Result, findings: Sequence[Finding]) -> str:
    if any(finding.severity in FAILING for finding in findings):
        return "the check now fails differently"
    if any(finding.severity is Status.GAP for finding in findings):
        return "this failure is gone, though others of the check remain"
    if findings:
        return "the check now only warns"
    if result.status is Status.PASS:
        return "the check now passes"
    return f"the check is {result.status}"


def _describe(gap: Gap) -> str:
    details = [gap.owner, gap.link, f"until {gap.expires}" if gap.expires else ""]
    return ", ".join(filter(None, [gap.reason, *details]))


class Ratchet:
    """The known gaps of one run. `note` takes what the report's reader should be told."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note
        self._gaps: dict[str, list[Gap]] = {}
        self._corrections: list[Correction] = []
        # The corrections that cover a gap, by the gap's name. Most gaps have none.
        self._covering: dict[str, list[Correction]] = defaultdict(list)
        # The covered gaps whose fault may be reported today by this check.
        self._inherited: dict[str, list[Gap]] = defaultdict(list)

    def add_gaps(self, gaps: Iterable[Gap]) -> None:
        """Call this before `add_corrections`."""
        for gap in gaps:
            self._gaps.setdefault(gap.check, []).append(gap)

    def add_corrections(self, corrections: Iterable[Correction]) -> None:
        for correction in corrections:
            if correction in self._corrections:
                continue
            self._corrections.append(correction)
            for gaps in self._gaps.values():
                for gap in filter(correction.covers, gaps):
                    self._covering[gap.name].append(correction)
                    for successor in correction.now:
                        self._inherited[successor.check or gap.check].append(gap)

    @property
    def checks(self) -> KeysView[str]:
        """The checks that a gap names."""
        return self._gaps.keys()

    def current_gaps(self, check_id: str) -> list[Gap]:
        """The check's gaps that no correction covers. The witness of any other may be wrong."""
        return [gap for gap in self._gaps.get(check_id, ()) if gap.name not in self._covering]

    def without_check(self, check_id: str) -> Result:
        """The result for the gaps of a check that does not exist. It uses those gaps up."""
        current = self.current_gaps(check_id)
        stale = tuple(_stale_finding(gap, "it matches no check") for gap in current)
        self._note_corrections(self._gaps.pop(check_id))
        if stale:
            return Result(check_id, ENGINE_SUITE, GAPS_ARE_CURRENT.id, Status.FAIL, "", stale)
        note = "a correction of Wireproof retired this check"
        return Result(check_id, ENGINE_SUITE, GAPS_ARE_CURRENT.id, Status.UNSUPPORTED, note)

    def apply(self, result: Result, tried_in_part: bool = False) -> Result:
        """The result under its gaps. A check that was only `tried_in_part` may miss faults."""
        revisions = [each.revision for each in self._corrections if each.touches(result.id)]
        if revisions:
            result = replace(result, revision=max(revisions))
        if result.id not in self._gaps and result.id not in self._inherited:
            return result
        findings, used = self._excuse(result)
        # An intermittent gap that was not needed this time cannot be updated from this run.
        steady = [gap for gap in self._gaps.get(result.id, ()) if not gap.intermittent]
        self._note_corrections([*steady, *used.values()])
        stale = self._stale_findings(result, findings, used, tried_in_part)
        if not used and not stale:
            return result
        findings = list(gravest_first([*findings, *stale]))
        if failing := [f.severity for f in findings if f.severity and f.severity in FAILING]:
            return replace(result, status=worst(*failing), findings=tuple(findings))
        note = "; ".join(dict.fromkeys(map(_describe, used.values())))
        return replace(result, status=Status.GAP, note=note, findings=tuple(findings))

    def _excuse(self, result: Result) -> tuple[list[Finding], dict[str, Gap]]:
        """Each finding with its severity under the gaps, and the gaps that were used, by name."""
        current = {gap.fingerprint: gap for gap in self.current_gaps(result.id)}
        findings, used = [], {}
        for finding in result.findings:
            severity, excused_by = result.severity_of(finding), ""
            gap = current.get(finding.fingerprint)
            if gap is None and severity in FAILING:
                gap = self._earlier_gap_for(result.id, finding)
                excused_by = gap.name if gap else ""
            if gap:
                used[gap.name], severity = gap, Status.GAP
            findings.append(replace(finding, severity=severity, excused_by=excused_by))
        return findings, used

    def _earlier_gap_for(self, check_id: str, finding: Finding) -> Gap | None:
        """The gap from before a correction that was written for this fault, if there is one."""
        for gap in self._gaps.get(check_id, []) + self._inherited.get(check_id, []):
            successors = [s for each in self._covering.get(gap.name, ()) for s in each.now]
            if successors:
                is_its_fault = any(each.reports(gap, check_id, finding) for each in successors)
            else:
                is_its_fault = gap.fingerprint == finding.fingerprint
            if is_its_fault:
                return gap
        return None

    def _stale_findings(
        self, result: Result, findings: Sequence[Finding], used: dict[str, Gap], tried_in_part: bool
    ) -> list[Finding]:
        judged = dict(used)
        if not tried_in_part:
            judged |= {gap.name: gap for gap in self.current_gaps(result.id)}
        stale = []
        for name, gap in judged.items():
            if gap.expired:
                stale.append(_stale_finding(gap, f"it expired on {gap.expires}"))
            elif name not in used and not gap.intermittent:
                stale.append(_stale_finding(gap, _why_unmatched(result, findings)))
        return stale

    def _note_corrections(self, gaps: Iterable[Gap]) -> None:
        for gap in gaps:
            for correction in self._covering.get(gap.name, ()):
                self._note(
                    f"A known gap of {gap.check} predates a correction of that check:"
                    f" {correction.why} Run `wireproof gaps` to update the file."
                )
