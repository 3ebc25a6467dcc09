"""Compares a batch of generated calls, a run's worth at a time.

The calls of a run share one state, so one may bear on the next. A run therefore ends early at a
call that an earlier one may have spoilt, and a mismatch counts only once a careful run repeats it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from wireproof.core.jsonvalue import dump_json
from wireproof.parity.data.outcomes import ACP, INVALID
from wireproof.parity.data.recording import CallAnswer, RecordedCall, SetupRefused
from wireproof.parity.data.scripts import CallScript, MethodCall, StateReading
from wireproof.parity.proofs.mismatch import comparable_length
from wireproof.parity.run.comparing import ComparedRuns, TransportComparer

# The state is read after each write, so it must not grow large in one run.
_WRITES_IN_A_RUN = 16
_BYTES_IN_A_RUN = 16_000
# A connection that ends at a message this large has a limit of its own, which is no fault.
_HUGE_BYTES = 2**16


@dataclass(frozen=True)
class BatchProgress:
    """What came of a batch's first calls: some were `alike`, and the next `unproved` were not
    compared. Or `divergence` holds the runs that show one."""

    alike: int = 0
    unproved: int = 0
    divergence: ComparedRuns | None = None


def _size(call: MethodCall) -> int:
    return len(dump_json(call.params))


def _first_run(batch: CallScript) -> CallScript:
    """As many of the batch's calls as one run should have."""
    total = 0
    for count, call in enumerate(batch.calls):
        total += _size(call)
        if count and total > _BYTES_IN_A_RUN:
            return replace(batch, calls=batch.calls[:count])
    return batch


def _both_refused(runs: ComparedRuns) -> bool:
    """Whether the mismatch lies only in why each side refused the call."""
    index = len(runs.shortest_script.calls) - 1
    steps = [run.steps[index] for run in (runs.acp, runs.service) if index < len(run.steps)]
    is_about_outcomes = runs.mismatch is not None and not runs.mismatch.finding.pointer
    return is_about_outcomes and len(steps) == 2 and all(step.answer.failed for step in steps)


class BatchRunner:
    def __init__(self, comparer: TransportComparer) -> None:
        self._comparer = comparer

    def _is_spoilt(self, earlier: Sequence[RecordedCall], answer: CallAnswer) -> bool:
        """Whether an earlier call of the run may be why this one was refused.

        It may have removed the thing, or taken the name. Such a call is made again in a new run.
        """
        if not answer.failed or all(step.answer.failed for step in earlier):
            return False
        manifest = self._comparer.data.manifest
        return manifest.class_of(earlier[-1].call.method, ACP, answer.value) != INVALID

    def _ends_the_run(self, earlier: Sequence[RecordedCall], answer: CallAnswer) -> bool:
        answers = [*(step.answer for step in earlier), answer]
        writes = sum(not each.failed for each in answers)
        return writes == _WRITES_IN_A_RUN or self._is_spoilt(earlier, answer)

    def _confirmed(self, runs: ComparedRuns, over_service: Collection[str]) -> ComparedRuns | None:
        """A run that shows the mismatch again, on a target that agrees with itself."""
        if runs.service.hung:
            return runs
        careful = replace(runs.shortest_script, reading=StateReading.AROUND_EVERY_CALL)
        tries = [replace(careful, calls=careful.calls[-1:])]
        # After other calls, a bad param may meet a thing that is gone. Either refusal is right.
        if not _both_refused(runs):
            tries += [careful, runs.acp.script]
        # A read that counts its uses differs from itself on one state, and not on two.
        if careful.shares_state:
            tries.append(replace(careful, shares_state=False))
        for script in tries:
            again = self._comparer.compare(script, over_service)
            if again.mismatch and not self._comparer.is_unsteady(again):
                return again
        return None

    def _after_a_mismatch(self, runs: ComparedRuns, over_service: Collection[str]) -> BatchProgress:
        if runs.acp.fault and not runs.acp.hung and _size(runs.acp.script.calls[0]) > _HUGE_BYTES:
            return BatchProgress(unproved=1)
        if confirmed := self._confirmed(runs, over_service):
            return BatchProgress(divergence=confirmed)
        length = len(runs.shortest_script.calls)
        return BatchProgress(length) if _both_refused(runs) else BatchProgress(length - 1, 1)

    def run_first_calls(self, batch: CallScript, over_service: Collection[str]) -> BatchProgress:
        stop_when = None if batch.shares_state else self._ends_the_run
        runs = self._comparer.compare_generated(_first_run(batch), over_service, stop_when)
        if isinstance(runs.acp.fault, SetupRefused):
            return BatchProgress(unproved=len(batch.calls))
        if runs.mismatch:
            return self._after_a_mismatch(runs, over_service)
        steps = runs.acp.steps
        alike = comparable_length(runs.acp, runs.service, self._comparer.terms)
        if alike < len(steps) or not steps:
            # The next call is declared to differ, or names a thing that could not be made.
            return BatchProgress(alike, unproved=1)
        if stop_when and self._is_spoilt(steps[:-1], steps[-1].answer):
            return BatchProgress(alike - 1)
        return BatchProgress(alike)
