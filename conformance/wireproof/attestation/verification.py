"""Whether a signed report proves that one commit passed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from securesystemslib.signer import Key  # type: ignore[attr-defined]

from wireproof.attestation.envelope import unseal
from wireproof.attestation.statement import SavedReport, objections, read_claim
from wireproof.core.errors import InputError, SetupError
from wireproof.core.git import git


@dataclass(frozen=True, slots=True)
class Demand:
    """What the one who deploys insists on. Any of the keys, and any of the digests, will do."""

    keys: Sequence[Key]
    sha: str
    suite_digests: Sequence[str] = ()
    gated: bool = False


def resolve_commit(revision: str) -> str:
    """A whole SHA needs no repository; a short one is never compared as a mere prefix."""
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", whole := revision.strip().lower()):
        return whole
    try:
        return git(Path(), "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except SetupError:
        cause = f"{revision!r} names no commit here; without the repository, give the whole SHA"
        raise InputError("--sha", cause) from None


def refusals(saved: SavedReport, attestation: Path, demand: Demand) -> Iterator[str]:
    """Each reason to refuse. The report is parsed only once it is known to be the signed one."""
    if (statement := unseal(attestation, demand.keys)) is None:
        yield f"the signature does not hold: another key signed {attestation}, or it was changed"
        return
    claim = read_claim(statement)
    if claim.report_digest != saved.digest:
        yield f"{saved.path} is not the report that was signed: its digest differs"
        return
    report = saved.report
    reasons = list(objections(report))
    yield from reasons
    bound = (claim.sha, claim.suite_digest) == (report.subject.sha, report.suite_digest)
    if not bound or not (claim.passed or reasons):
        yield "the signed statement contradicts its report"
    if claim.sha != demand.sha:
        yield f"the attestation is for commit {claim.sha}, not {demand.sha}"
    if demand.suite_digests and claim.suite_digest not in demand.suite_digests:
        yield f"the suite digest is {claim.suite_digest}, not {' or '.join(demand.suite_digests)}"
    if demand.gated and report.command != "gate":
        yield f"the report comes from `wireproof {report.command}`, not from the gate"
