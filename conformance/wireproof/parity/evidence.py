"""Evidence, and the one function that turns it into a status."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from wireproof.core.jsonvalue import Json
from wireproof.core.results import UNPROVEN, Result, Status
from wireproof.parity.rules import PROOF_NAMES

GAP, VERIFIED = "gap", "verified"


@dataclass(frozen=True)
class Evidence:
    """`sha` is the commit that it speaks for, or None. `reason` says why it falls short."""

    passed: bool = False
    sha: str | None = None
    reason: str = "not run"

    def shortfall(self, sha: str | None) -> str:
        if not self.passed or not self.sha:
            return self.reason or "not proved"
        if self.sha != sha:
            return f"passed on the commit {self.sha[:12]}, not on {(sha or 'none')[:12]}"
        return ""


def evidence_of(result: Result, sha: str | None, unbound: str) -> Evidence:
    """`result` is as the proof gave it, before any known gap could soften it."""
    sha = None if unbound else sha
    if result.status is Status.PASS:
        return Evidence(True, sha, unbound and f"passed, but {unbound}")
    if result.status in UNPROVEN:
        return Evidence(False, sha, result.note)
    first = result.findings[0]
    at = f" at {first.pointer}" if first.pointer else ""
    return Evidence(False, sha, f"failed{at}: {first.message.splitlines()[0].partition(';')[0]}")


def computed_entry(
    facts: Mapping[str, Json], evidence: Mapping[str, Evidence], sha: str | None
) -> dict[str, Json]:
    """The entry as reports hold it. `facts` come from the manifest, and cannot set a status."""
    proofs = {key: evidence.get(key, Evidence()) for key in PROOF_NAMES}
    missing = defaultdict(list)
    for key, each in proofs.items():
        if shortfall := each.shortfall(sha):
            missing[shortfall].append(PROOF_NAMES[key])
    return {
        **facts,
        "status": GAP if missing else VERIFIED,
        "reason": "; ".join(f"{', '.join(names)}: {why}" for why, names in missing.items()),
        "evidence": {key: asdict(each) for key, each in proofs.items()},
    }
