"""The Service proof: the Service takes the method's call, and carries it through."""

from collections.abc import Sequence
from dataclasses import replace

from wireproof.core.jsonvalue import show
from wireproof.core.results import Finding
from wireproof.parity.data.manifest import ManifestEntry
from wireproof.parity.data.scenarios import ParityScenario
from wireproof.parity.proofs.conclusions import failed, in_scenario, passed
from wireproof.parity.proofs.evidence import ProofResult
from wireproof.parity.proofs.expectations import wrong_outcome
from wireproof.parity.proofs.masked_runs import MaskedRun
from wireproof.parity.proofs.mismatch import Mismatch, contrast
from wireproof.parity.suite import SERVICE_PROOF


def _unfinished_operation(run: MaskedRun) -> Mismatch | None:
    answer = run.steps[0].recorded.answer
    if not answer.operation:
        cause = (
            "the Service answered 200 with no error; it accepts a call with 202 and an operation"
        )
        return Mismatch("no operation", Finding(cause))
    if answer.last_event is None:
        return None
    result, event = run.masked(answer.as_sent), run.masked(answer.last_event)
    if event.get("outcome") != "succeeded":
        cause = "the last event and the snapshot differ on the outcome"
        return Mismatch(
            cause, Finding(cause, expected='"succeeded"', got=show(event.get("outcome")))
        )
    cause = "the last event and the snapshot differ on the result"
    told = {"result": event.get("result", result)}
    return contrast(cause, {"result": result}, told, ("", "event: "))


def _not_advertised(entry: ManifestEntry, advertised: Sequence[str] | None) -> Mismatch | None:
    if advertised is None or entry.service_method in advertised:
        return None
    cause = "the method is served, but the capability document does not list it"
    return Mismatch(cause, Finding(cause, expected=entry.service_method, got=show(advertised)))


def prove_service(
    entry: ManifestEntry,
    scenario: ParityScenario,
    run: MaskedRun,
    advertised: Sequence[str] | None,
) -> ProofResult:
    """`advertised` are the methods in the capability document, if the target has one."""
    mismatch = wrong_outcome(scenario, run)
    if not mismatch and not entry.route:
        mismatch = _unfinished_operation(run) or _not_advertised(entry, advertised)
    if not mismatch:
        note = "its route succeeded" if entry.route else "its operation succeeded"
        return passed(entry.method, SERVICE_PROOF, note)
    mismatch = replace(mismatch, finding=replace(mismatch.finding, trace=run.trace()))
    name = "route" if entry.route else "serviceMethod"
    step = f'make {entry.service_form} succeed, or correct the entry\'s "{name}" or "mapping"'
    return failed(entry.method, SERVICE_PROOF, [in_scenario(mismatch, scenario)], step)
