"""A report's parity entries, as every format shows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wireproof.core.jsonvalue import Json
from wireproof.core.report import Report, Subject
from wireproof.core.results import UNPROVEN, Status
from wireproof.core.table import Table
from wireproof.core.text import counted

PROOFS = {
    "service": "Service",
    "goldenFixture": "Golden fixture",
    "semanticParity": "Semantic parity",
}
LEGEND = {
    "passed": ("✓", "passed"),
    "unbound": ("○", "passed, but not on this commit"),
    "unmet": ("✗", "failed"),
    "absent": ("·", "not tried"),
}
# For the reports of the first release, whose gaps name no next step of their own.
_USUAL_STEPS = {
    "unmet": "Mend the failure, which is among the results.",
    "absent": "Supply the proof that was not tried, or give the manifest's entry a waiver.",
    "unbound": "Commit your changes, and run again on that commit.",
}


@dataclass(frozen=True, slots=True)
class Proof:
    """`state` is `passed` only on the report's own clean commit; `unbound` passed elsewhere."""

    state: str
    reason: str

    @property
    def mark(self) -> str:
        return LEGEND[self.state][0]

    @property
    def word(self) -> str:
        return LEGEND[self.state][1]


@dataclass(frozen=True, slots=True)
class ParityRow:
    method: str
    verified: bool
    proofs: tuple[Proof, ...]
    kind: str
    service_method: str
    reason: str
    waiver: str
    next_steps: tuple[str, ...]
    intended_differences: tuple[str, ...]

    @property
    def status(self) -> str:
        return "verified" if self.verified else "waived gap" if self.waiver else "gap"

    @property
    def reasons(self) -> list[str]:
        """The entry's own reason, then whatever its proofs add to it."""
        added = [proof.reason for proof in self.proofs if proof.reason not in self.reason]
        waiver = self.waiver and f"Waived: {self.waiver}"
        reasons = [self.reason, *added, waiver, *self.intended_differences]
        return list(dict.fromkeys(filter(None, reasons)))

    @property
    def urgency(self) -> int:
        """A sort key: failed proofs, the other gaps, waived gaps, and then verified methods."""
        if self.verified:
            return 3
        if any(proof.state == "unmet" for proof in self.proofs):
            return 0
        return 2 if self.waiver else 1


def _text(members: Json, key: str) -> str:
    return str(members.get(key) or "")


def _difference(members: Json) -> str:
    return f"Intended difference in {_text(members, 'about')}: {_text(members, 'reason')}"


def _proof(evidence: Json, status: Status | None, subject: Subject) -> Proof:
    """`status` is that of the proof's own check. It tells a failure from a proof never tried."""
    reason, sha = _text(evidence, "reason"), _text(evidence, "sha")
    if evidence.get("passed") is not True:
        tried = status not in UNPROVEN if status else bool(sha)
        return Proof("unmet" if tried else "absent", reason)
    if sha == subject.sha and not subject.dirty:
        return Proof("passed", reason)
    return Proof("unbound", reason or (f"passed at {sha[:12]}" if sha else ""))


def _next_steps(entry: Json, proofs: Sequence[Proof]) -> tuple[str, ...]:
    if "next" in entry or entry["status"] == "verified" or entry.get("waiver"):
        return Table(entry, "parity").texts("next")
    states = {proof.state for proof in proofs}
    return tuple(step for state, step in _USUAL_STEPS.items() if state in states)


def _row(entry: Json, statuses: Mapping[str, Status], subject: Subject) -> ParityRow:
    proofs = []
    for name, title in PROOFS.items():
        check = f"parity/{entry['method']}/{title.lower().replace(' ', '-')}"
        proofs.append(_proof(entry["evidence"].get(name, {}), statuses.get(check), subject))
    return ParityRow(
        method=entry["method"],
        verified=entry["status"] == "verified",
        proofs=tuple(proofs),
        kind=_text(entry, "kind"),
        service_method=_text(entry, "route") or _text(entry, "serviceMethod"),
        reason=_text(entry, "reason"),
        waiver=_text(entry, "waiver"),
        next_steps=_next_steps(entry, proofs),
        intended_differences=tuple(map(_difference, entry.get("differences", ()))),
    )


def parity_rows(report: Report) -> list[ParityRow]:
    """A row for each method, with the gaps first."""
    if not report.parity:
        return []
    statuses = {result.id: result.status for result in report.results}
    rows = (_row(entry, statuses, report.subject) for entry in report.parity)
    return sorted(rows, key=lambda row: row.urgency)


def parity_line(rows: list[ParityRow]) -> str:
    verified = sum(row.verified for row in rows)
    waived = sum(bool(row.waiver) for row in rows if not row.verified)
    line = f"{verified:,} of {counted(len(rows), 'method')} verified"
    line += f", {counted(len(rows) - verified, 'gap')}"
    return f"{line} ({waived:,} waived)" if waived else line
