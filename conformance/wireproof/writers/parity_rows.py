"""A report's parity entries, as every format shows them."""

from dataclasses import dataclass

from wireproof.core.jsonvalue import Json
from wireproof.core.report import Report
from wireproof.core.text import counted

PROOFS = {
    "service": "Service",
    "goldenFixture": "Golden fixture",
    "semanticParity": "Semantic parity",
}
LEGEND = {
    "passed": ("✓", "passed"),
    "unbound": ("○", "passed, but not on this commit"),
    "unmet": ("✗", "not passed"),
    "absent": ("·", "no evidence"),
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

    @property
    def status(self) -> str:
        return "verified" if self.verified else "waived gap" if self.waiver else "gap"

    @property
    def reasons(self) -> list[str]:
        """The entry's own reason, then whatever its proofs add to it."""
        added = [proof.reason for proof in self.proofs if proof.reason not in self.reason]
        waiver = self.waiver and f"Waived: {self.waiver}"
        return list(dict.fromkeys(filter(None, [self.reason, *added, waiver])))

    @property
    def urgency(self) -> int:
        """Gaps with some proof come first: they are the ones that someone is about to close."""
        if self.verified:
            return 1
        started = any(proof.state in ("passed", "unbound") for proof in self.proofs)
        return 3 if self.waiver else 0 if started else 2


def _text(members: Json, key: str) -> str:
    return str(members.get(key) or "")


def _proof(evidence: Json, report: Report) -> Proof:
    reason, sha = _text(evidence, "reason"), _text(evidence, "sha")
    if evidence.get("passed") is not True:
        return Proof("unmet" if evidence else "absent", reason)
    if sha == report.subject.sha and not report.subject.dirty:
        return Proof("passed", reason)
    elsewhere = sha and sha != report.subject.sha
    return Proof("unbound", reason or (f"passed at {sha[:12]}" if elsewhere else ""))


def parity_rows(report: Report) -> list[ParityRow]:
    return [
        ParityRow(
            entry["method"],
            entry["status"] == "verified",
            tuple(_proof(entry["evidence"].get(name, {}), report) for name in PROOFS),
            *(_text(entry, key) for key in ("kind", "serviceMethod", "reason", "waiver")),
        )
        for entry in report.parity or ()
    ]


def parity_line(rows: list[ParityRow]) -> str:
    verified = sum(row.verified for row in rows)
    waived = sum(bool(row.waiver) for row in rows if not row.verified)
    line = f"{verified:,} of {counted(len(rows), 'method')} verified"
    return f"{line}, {counted(len(rows) - verified, 'gap')}" + f" ({waived:,} waived)" * bool(
        waived
    )
