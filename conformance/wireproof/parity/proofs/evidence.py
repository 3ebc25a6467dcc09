"""Evidence, and the one function that turns it into a status."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from wireproof.core.jsonvalue import Json
from wireproof.core.results import UNPROVEN, Result, Status
from wireproof.parity.suite import PROOF_NAMES

GAP, VERIFIED = "gap", "verified"
_RUN_AGAIN = "run `wireproof parity` on this commit, with no --only or --proof"


@dataclass(frozen=True)
class Shortfall:
    """Why something is no proof, and what the user can do about it."""

    reason: str
    next_step: str


@dataclass(frozen=True)
class ProofResult:
    """`next_step` says what would make the proof pass, if it does not."""

    result: Result
    next_step: str = ""


@dataclass(frozen=True)
class Evidence:
    """`sha` is the commit that it speaks for, or None. `reason` says why it falls short."""

    passed: bool = False
    sha: str | None = None
    reason: str = "not run"
    next_step: str = ""

    def shortfall(self, sha: str | None) -> str:
        if not self.passed or not self.sha:
            return self.reason or "not proved"
        if self.sha != sha:
            return f"passed on the commit {self.sha[:12]}, not on {(sha or 'none')[:12]}"
        return ""

    def to_json(self) -> dict[str, Json]:
        members = {"passed": self.passed, "sha": self.sha, "reason": self.reason}
        return members | {"next": self.next_step} if self.next_step else members


def evidence_of(proof: ProofResult, sha: str | None, unbound: Shortfall | None) -> Evidence:
    """The proof is as it was made, before any known gap could soften it.

    `unbound` says why the run speaks for no commit, if it does not.
    """
    result = proof.result
    if unbound:
        sha = None
    if result.status is Status.PASS and unbound:
        return Evidence(True, None, f"passed, but {unbound.reason}", unbound.next_step)
    if result.status is Status.PASS:
        return Evidence(True, sha, "")
    if result.status in UNPROVEN:
        return Evidence(False, sha, result.note, proof.next_step)
    first = result.findings[0]
    at = f" at {first.pointer}" if first.pointer else ""
    headline = first.message.splitlines()[0].partition(";")[0]
    return Evidence(False, sha, f"failed{at}: {headline}", proof.next_step)


def computed_entry(
    facts: Mapping[str, Json], evidence: Mapping[str, Evidence], sha: str | None
) -> dict[str, Json]:
    """The entry as reports hold it. `facts` come from the manifest, and cannot set a status."""
    proofs = {key: evidence.get(key, Evidence()) for key in PROOF_NAMES}
    missing = defaultdict(list)
    for key, each in proofs.items():
        if shortfall := each.shortfall(sha):
            missing[shortfall].append(PROOF_NAMES[key])
    # A proof that has yet to pass comes before the commit that one which passed is waiting for.
    short = sorted(
        (each for each in proofs.values() if each.shortfall(sha)), key=lambda e: e.passed
    )
    steps = list(dict.fromkeys(each.next_step or _RUN_AGAIN for each in short))
    return {
        **facts,
        "status": GAP if missing else VERIFIED,
        "reason": "; ".join(f"{', '.join(names)}: {why}" for why, names in missing.items()),
        **({"next": steps} if steps else {}),
        "evidence": {key: each.to_json() for key, each in proofs.items()},
    }
