"""Holds one run to its scenario. Transports that both do nothing are alike, yet prove nothing."""

from dataclasses import replace

from wireproof.core.difference import same_json
from wireproof.core.jsonvalue import show
from wireproof.core.results import Finding
from wireproof.parity.data.manifest import Covers, ManifestEntry
from wireproof.parity.data.outcomes import SUCCESS, TRANSPORT_NAMES, UNANSWERED, UNSUPPORTED
from wireproof.parity.data.pointers import ABSENT, find, parse_pointer
from wireproof.parity.data.scenarios import ANY_ERROR, ANYTHING, ParityScenario
from wireproof.parity.data.templates import filled
from wireproof.parity.proofs.masked_runs import MaskedCall, MaskedRun
from wireproof.parity.proofs.mismatch import Mismatch, fault_in


def _unmet(run: MaskedRun, step: MaskedCall, cause: str, expected: str, got: str) -> Mismatch:
    cause = f"over {TRANSPORT_NAMES[step.recorded.transport]}, {cause}"
    sent = str(step.recorded.call)
    return Mismatch(
        cause, Finding(cause, input=sent, expected=expected, got=got, trace=run.trace())
    )


def _allows(expect: str, outcome: str) -> bool:
    if expect == ANYTHING:
        return outcome != UNSUPPORTED
    if expect == ANY_ERROR:
        return outcome not in (UNSUPPORTED, SUCCESS)
    return outcome in (expect, UNANSWERED)


def wrong_outcome(scenario: ParityScenario, run: MaskedRun) -> Mismatch | None:
    wanted = [SUCCESS, scenario.expect] if scenario.covers is Covers.REPEAT else [scenario.expect]
    for expect, step in zip(wanted, run.steps, strict=False):
        if not _allows(expect, step.outcome):
            is_served = step.outcome != UNSUPPORTED
            cause = f"the call ends in {step.outcome}" if is_served else "the method is not served"
            return _unmet(run, step, cause, expect, run.answer_text(step))
    if not run.steps and not run.recording.fault:
        cause = "the call names a thing that was not made"
        return Mismatch(cause, Finding(cause, input=str(scenario.call), trace=run.trace()))
    return fault_in(run)


def _wrong_result(scenario: ParityScenario, run: MaskedRun, index: int) -> Mismatch | None:
    step = run.steps[index]
    if scenario.call.notify:
        return None
    result = step.recorded.answer.value if step.outcome == SUCCESS else None
    for text, template in scenario.result.items():
        value = find(result, pointer := parse_pointer(text))
        if value is ABSENT or not same_json(filled(template, step.recorded.things), value):
            masked = find(step.seen.get("result"), pointer)
            got = "nothing" if masked is ABSENT else show(masked)
            cause = "the result differs from the scenario's `result`"
            finding = _unmet(run, step, cause, show(template), got).finding
            # The wording of the first release, which known gaps hold a hash of.
            key = f"over {TRANSPORT_NAMES[step.recorded.transport]}, the result is not as said"
            return Mismatch(f"{key}/result{text}", replace(finding, pointer=f"/result{text}"))
    return None


def changed_state(run: MaskedRun, index: int) -> bool:
    """Whether that call did. A time that moves on is no change."""
    before = run.steps[index - 1].seen if index else run.before
    return not same_json(before.get("state"), run.steps[index].seen.get("state"))


def _wrong_effect(
    entry: ManifestEntry, scenario: ParityScenario, run: MaskedRun, index: int
) -> Mismatch | None:
    step, wanted = run.steps[index], scenario.changes
    if wanted is None and scenario.covers is Covers.SUCCESS and not entry.read_only:
        wanted = True
    if wanted is None or "state" not in step.seen or wanted == changed_state(run, index):
        return None
    if not wanted:
        return _unmet(run, step, "the state changes", "no change", show(step.seen["state"]))
    unmet = _unmet(run, step, "a success changes no state", "a change", "the state as it was")
    return unmet.with_line(
        'If it only reads, give its entry "readOnly": true. If its effect cannot be seen, add a'
        " call that shows it to 'observe'."
    )


def _wrong_command(entry: ManifestEntry, run: MaskedRun) -> Mismatch | None:
    step = run.steps[0]
    names = [command.get("name") for command in step.seen.get("commands", ())]
    if entry.command and "commands" in step.seen and entry.command not in names:
        cause = "the entry's canonical command is not made"
        return _unmet(run, step, cause, show(entry.command), show(names))
    return None


def unmet_expectation(
    entry: ManifestEntry, scenario: ParityScenario, run: MaskedRun
) -> Mismatch | None:
    index = len(scenario.own_calls) - 1
    return (
        wrong_outcome(scenario, run)
        or _wrong_effect(entry, scenario, run, index)
        or _wrong_result(scenario, run, index)
        or _wrong_command(entry, run)
    )
