"""The ways in which a proof of one entry can end."""

from collections.abc import Sequence

from wireproof.core import limits
from wireproof.core.results import Finding, Requirement, Status, worst
from wireproof.core.text import counted
from wireproof.parity.data.manifest import ManifestEntry
from wireproof.parity.data.scenarios import ParityScenario
from wireproof.parity.proofs.evidence import ProofResult, Shortfall
from wireproof.parity.proofs.mismatch import Mismatch
from wireproof.parity.suite import result_of


def passed(method: str, rule: Requirement, note: str) -> ProofResult:
    return ProofResult(result_of(method, rule, Status.PASS, note))


def failed(
    method: str, rule: Requirement, mismatches: Sequence[Mismatch], next_step: str
) -> ProofResult:
    findings = [each.finding for each in mismatches[: limits.FINDINGS_PER_RESULT]]
    if left_out := len(mismatches) - len(findings):
        findings.append(Finding(f"and {counted(left_out, 'further failure')}"))
    status = worst(*(each.status for each in mismatches))
    return ProofResult(result_of(method, rule, status, "", findings), next_step)


def untested(method: str, rule: Requirement, shortfall: Shortfall) -> ProofResult:
    """A proof that has nothing to run never passes."""
    result = result_of(method, rule, Status.UNTESTED, shortfall.reason)
    return ProofResult(result, shortfall.next_step)


def no_service_form(entry: ManifestEntry, rule: Requirement) -> ProofResult:
    result = result_of(entry.method, rule, Status.UNSUPPORTED, f"no Service form: {entry.reason}")
    step = 'give its entry a "route" or a "serviceMethod"'
    if not entry.waiver:
        step += ', or a "waiver" that says why a release may go without'
    return ProofResult(result, step)


def in_scenario(mismatch: Mismatch, scenario: ParityScenario) -> Mismatch:
    return mismatch.at(f"scenario: {scenario.name}", scenario.name)
