"""The semantic-parity proof: whether what was compared is enough, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from wireproof.core.difference import first_difference
from wireproof.core.jsonvalue import Json, member, show
from wireproof.core.results import Finding
from wireproof.parity.data.differences import IntendedDifference
from wireproof.parity.data.manifest import REQUIRED_COVERAGE, Covers, ManifestEntry
from wireproof.parity.data.pointers import leaves
from wireproof.parity.data.scenarios import ParityScenario
from wireproof.parity.proofs.conclusions import failed, in_scenario
from wireproof.parity.proofs.evidence import ProofResult, Shortfall
from wireproof.parity.proofs.expectations import changed_state, unmet_expectation
from wireproof.parity.proofs.masked_runs import MaskedRun
from wireproof.parity.proofs.mismatch import Mismatch
from wireproof.parity.proofs.updates import uncompared_updates
from wireproof.parity.suite import SEMANTIC_PARITY

STATE_UNSEEN = Shortfall(
    "the state cannot be seen: set 'state' in [parity], or 'observe' in scenarios",
    'add "observe": [{"method": ...}] to a scenario file, with the calls that list the state',
)


@dataclass(frozen=True)
class ScenarioRuns:
    """`service` is None if the Service has no such call, or is declared to answer it otherwise."""

    scenario: ParityScenario
    acp: MaskedRun
    service: MaskedRun | None
    mismatch: Mismatch | None


def why_state_is_no_evidence(idle: MaskedRun) -> Shortfall | None:
    """`idle` is a run whose one call does nothing."""
    for step in idle.steps:
        if moved := first_difference(idle.before["state"], step.seen["state"], "/state"):
            reason = f"the state changes by itself; put {moved.pointer} under 'ignore'"
            return Shortfall(reason, f'add "ignore": [{show(moved.pointer)}] to the mapping')
    if fault := idle.recording.fault:
        return Shortfall(f"the state cannot be seen: {fault}", "mend 'state' or 'observe'")
    return None


def scenario_mismatches(entry: ManifestEntry, runs: Sequence[ScenarioRuns]) -> list[Mismatch]:
    """The first of each kind."""
    found: dict[str, Mismatch] = {}
    for each in runs:
        mismatch = each.mismatch or unmet_expectation(entry, each.scenario, each.acp)
        if not mismatch and each.service:
            mismatch = unmet_expectation(entry, each.scenario, each.service)
        if mismatch:
            found.setdefault(mismatch.key, in_scenario(mismatch, each.scenario))
    return list(found.values())


def updates_left_out(entry: ManifestEntry, runs: Sequence[ScenarioRuns]) -> list[Json]:
    calls = [step.recorded for each in runs for step in each.acp.steps]
    updates = [u for call in calls if call.call.method == entry.method for u in call.answer.updates]
    return uncompared_updates(updates, entry.stream)


def missing_coverage(method: str, left: Sequence[Covers]) -> Shortfall:
    scenario = {"method": method, "name": "...", "covers": left[0], "params": {}}
    step = f"add the scenario {show(scenario)}"
    if left[0] is not Covers.SUCCESS:
        step += f', or "notApplicable": {show({left[0]: "why"})} to its entry'
    return Shortfall(f"no scenario covers {', '.join(left)}", step)


def _effect_shortfall(
    entry: ManifestEntry, runs: Sequence[ScenarioRuns], state_unusable: Shortfall | None
) -> Shortfall | None:
    successes = [
        each.acp for each in runs if each.scenario.covers is Covers.SUCCESS and each.service
    ]
    if not successes:
        step = 'narrow the entry\'s "differences", or add a success that they leave alone'
        return Shortfall("no scenario that covers success is compared", step)
    if entry.read_only:
        read = [[run.steps[0].seen.get(key) for key in ("result", "updates")] for run in successes]
        if any(leaf is not None for leaf in leaves(read)):
            return None
        step = 'add "given": [THING] to a success, so that there is something to read'
        return Shortfall("no scenario reads anything but an empty result", step)
    if state_unusable or any(changed_state(run, 0) for run in successes):
        return state_unusable
    step = 'add a success that changes what "observe" shows, or "readOnly": true to its entry'
    return Shortfall("no scenario changes the state", step)


def _stream_shortfall(entry: ManifestEntry, runs: Sequence[ScenarioRuns]) -> Shortfall | None:
    left = updates_left_out(entry, runs)
    if not left or any(each.stream for each in entry.differences):
        return None
    names = (member(each, "update", "sessionUpdate") or "notifications" for each in left)
    kinds = sorted(set(map(str, names)))
    stream = {"members": {"/update/content/text": "/text"}}
    step = (
        f'add "stream": {show(stream)} to its entry, with the Service\'s own member, or'
        f' "differences": {show([{"stream": True, "reason": "..."}])}'
    )
    return Shortfall(f"what it streams over ACP is not compared ({', '.join(kinds)})", step)


def _review_shortfall(entry: ManifestEntry) -> Shortfall | None:
    for each in entry.differences:
        if each.guessed:
            step = 'if the difference is intended, give its reason and remove its "guessed"'
            return Shortfall(f"a guessed difference has not been reviewed: {each.about}", step)
    return None


def semantic_shortfall(
    entry: ManifestEntry, runs: Sequence[ScenarioRuns], state_unusable: Shortfall | None
) -> Shortfall | None:
    """Why scenarios that all passed are still no proof."""
    covered = {each.scenario.covers for each in runs} | entry.not_applicable
    if left := [each for each in REQUIRED_COVERAGE if each not in covered]:
        return missing_coverage(entry.method, left)
    return (
        _effect_shortfall(entry, runs, state_unusable)
        or _stream_shortfall(entry, runs)
        or _review_shortfall(entry)
    )


def diverged(method: str, mismatches: Sequence[Mismatch]) -> ProofResult:
    step = 'make the two sides agree, or declare the difference in the entry\'s "differences"'
    return failed(method, SEMANTIC_PARITY, mismatches, step)


def stale_differences(method: str, differences: Sequence[IntendedDifference]) -> ProofResult:
    """The findings have no fingerprint, so that no known gap can excuse them."""
    mismatches = []
    for each in differences:
        cause = f"a declared difference is no longer true; no call shows one in {each.about}"
        mismatches.append(Mismatch(cause, Finding(cause, place=each.place, expected=each.reason)))
    step = 'remove it from the entry\'s "differences", or add a scenario that shows it'
    return failed(method, SEMANTIC_PARITY, mismatches, step)
