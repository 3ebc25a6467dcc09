"""Runs the generated calls, and lays each mismatch on the method that it is due to.

First come the calls that are enumerated, so that what they find never depends on the seed: edges,
awkward things and long lists. What Hypothesis draws comes last.

A mismatch is laid on the fewest methods that must use the Service for it to show. Those then stay
on ACP, so that one fault neither hides another nor spreads to the methods that come after it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from wireproof.core.jsonvalue import dump_json
from wireproof.core.progress import announce
from wireproof.core.results import Status
from wireproof.engine.search import Effort
from wireproof.parity.data.differences import IntendedDifference
from wireproof.parity.data.openapi import OpenApiDocument
from wireproof.parity.data.outcomes import ACP, INVALID
from wireproof.parity.data.recording import CallAnswer, RecordedCall, SetupRefused
from wireproof.parity.data.scripts import CallScript, MethodCall, StateReading
from wireproof.parity.proofs.mismatch import Mismatch, comparable_length
from wireproof.parity.run.comparing import ComparedRuns, TransportComparer
from wireproof.parity.run.runner import StopWhen
from wireproof.parity.search.edges import EdgeMaker
from wireproof.parity.search.plans import BatchPlanner
from wireproof.parity.search.sequences import blank_params, drawn_sequences
from wireproof.parity.search.shrinking import Shrinker, as_scenario

# The state is read after each write, so it must not grow large in one run.
_WRITES_IN_A_RUN = 16
_BYTES_IN_A_RUN = 16_000
# A connection that ends at a message this large has a limit of its own, which is no fault.
_HUGE_BYTES = 2**16


def _size(call: MethodCall) -> int:
    return len(dump_json(call.params))


def _first_run(batch: CallScript) -> CallScript:
    """As many of the batch's calls as one run should have."""
    total = 0
    for count, call in enumerate(batch.calls):
        if count and (total := total + _size(call)) + _size(batch.calls[0]) > _BYTES_IN_A_RUN:
            return replace(batch, calls=batch.calls[:count])
    return batch


def _both_refused(runs: ComparedRuns) -> bool:
    """Whether the mismatch lies only in why each side refused the call."""
    index = len(runs.shortest_script.calls) - 1
    steps = [run.steps[index] for run in (runs.acp, runs.service) if index < len(run.steps)]
    is_about_outcomes = runs.mismatch is not None and not runs.mismatch.finding.pointer
    return is_about_outcomes and len(steps) == 2 and all(step.answer.failed for step in steps)


class Exploration:
    """`on_acp` are the methods known to diverge, and `broken` those known to hang or crash.

    `calls` counts the generated calls of each method that were found alike, and `left_out` those
    that proved nothing because the target did not repeat itself.
    """

    def __init__(
        self,
        comparer: TransportComparer,
        openapi: OpenApiDocument | None,
        on_acp: Collection[str],
        broken: Collection[str],
    ) -> None:
        self._comparer, self._runner, self._data = comparer, comparer.runner, comparer.data
        entries = self._data.manifest.entries
        self._paired = sorted(name for name, entry in entries.items() if entry.service_form)
        self._over_service, self._broken = set(self._paired) - set(on_acp), set(broken)
        self._edge_maker = EdgeMaker(self._data.manifest, openapi)
        self._planner = BatchPlanner(self._runner, self._edge_maker, self._paired)
        self._wanted: set[str] = set()
        self._scripts_run: set[str] = set()
        self.mismatches: dict[str, Mismatch] = {}
        self.calls: Counter[str] = Counter()
        self.left_out: Counter[str] = Counter()

    def _open_methods(self) -> list[str]:
        """The wanted methods in which nothing has been found yet."""
        return sorted(self._wanted & self._over_service)

    def _usable(self, script: CallScript) -> CallScript:
        """The script without the calls that cannot, or need not, be compared."""
        calls = [
            call
            for call in script.calls
            if call.method not in self._broken
            and (call.method not in self._over_service or self._comparer.can_compare(call))
        ]
        return replace(script, calls=tuple(calls))

    def _compare(self, script: CallScript, stop_when: StopWhen | None = None) -> ComparedRuns:
        """A kept connection is trusted only as long as nothing goes wrong on it."""
        runs = self._comparer.compare(script, self._over_service, stop_when=stop_when)
        if runs.mismatch and self._runner.keeps_connection and not runs.service.hung:
            self._runner.keeps_connection = False
            runs = self._comparer.compare(script, self._over_service, stop_when=stop_when)
            self._runner.keeps_connection = runs.mismatch is not None
        return runs

    def _to_blame(self, script: CallScript) -> set[str]:
        blamed = {call.method for call in script.calls} & self._over_service
        for method in sorted(blamed):
            if self._comparer.compare(script, blamed - {method}).mismatch:
                blamed.remove(method)
        return blamed

    def _report(self, runs: ComparedRuns) -> None:
        assert runs.mismatch
        script = runs.shortest_script
        blamed = set() if runs.mismatch.status is Status.ERROR else self._to_blame(script)
        if not blamed:
            # A crash, a hang, or a target that differs from itself: the call is not made again.
            blamed = {script.calls[-1].method}
            self._broken |= blamed
        over_service = blamed & self._over_service
        if blamed & self._wanted and not runs.service.hung:
            runs = Shrinker(self._comparer, runs, over_service).shrink()
        mismatch = self._comparer.explained(runs)
        assert mismatch
        paste = as_scenario(runs.shortest_script, blamed, self._data.scenarios)
        mismatch = replace(mismatch, finding=replace(mismatch.finding, paste=paste))
        for method in blamed:
            self.mismatches.setdefault(method, mismatch.at("a generated sequence", "sequence"))
        self._over_service -= blamed

    def _examine(self, scripts: Iterable[CallScript]) -> None:
        """Run each script whole, and again without any method that it shows to diverge."""
        for whole in scripts:
            if whole.key in self._scripts_run:
                continue
            self._scripts_run.add(whole.key)
            while {call.method for call in whole.calls} & set(self._open_methods()):
                script = self._usable(whole)
                if not {call.method for call in script.calls} & set(self._open_methods()):
                    break
                runs = self._compare(script)
                # Things that each scenario can have alone need not all exist at once.
                if not runs.mismatch or isinstance(runs.acp.fault, SetupRefused):
                    self.calls.update(step.call.method for step in runs.service.steps)
                    break
                self._report(runs)

    def _is_spent(self, earlier: Sequence[RecordedCall], answer: CallAnswer) -> bool:
        """Whether an earlier call of the run may be why this one was refused.

        It may have removed the thing, or taken the name. Such a call is made again in a new run.
        """
        if not answer.failed or all(step.answer.failed for step in earlier):
            return False
        return self._data.manifest.class_of(earlier[-1].call.method, ACP, answer.value) != INVALID

    def _ends_the_run(self, earlier: Sequence[RecordedCall], answer: CallAnswer) -> bool:
        writes = sum(not step.answer.failed for step in earlier) + (not answer.failed)
        return writes == _WRITES_IN_A_RUN or self._is_spent(earlier, answer)

    def _confirmed(self, runs: ComparedRuns) -> ComparedRuns | None:
        """A careful run that shows the mismatch again, on a target that agrees with itself."""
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
            again = self._comparer.compare(script, self._over_service)
            if again.mismatch and not self._comparer.is_unsteady(again):
                return again
        return None

    def _run_part_of(self, batch: CallScript) -> int:
        """Compare the first calls of the batch. Gives how many of them are dealt with."""
        script = _first_run(batch)
        runs = self._compare(script, None if script.shares_state else self._ends_the_run)
        steps = runs.acp.steps
        if isinstance(runs.acp.fault, SetupRefused):
            self.left_out.update(call.method for call in batch.calls)
            return len(batch.calls)
        if runs.acp.fault and not runs.acp.hung and _size(script.calls[0]) > _HUGE_BYTES:
            self.left_out[script.calls[0].method] += 1
            return 1
        if runs.mismatch and (confirmed := self._confirmed(runs)):
            self._report(confirmed)
            return 0
        if runs.mismatch:
            done = len(runs.shortest_script.calls)
            self.left_out[script.calls[done - 1].method] += not _both_refused(runs)
            return done
        done = comparable_length(runs.acp, runs.service, self._comparer.terms)
        if (
            done == len(steps) > 1
            and not script.shares_state
            and self._is_spent(steps[:-1], steps[-1].answer)
        ):
            done -= 1
        elif done < len(steps) or not steps:
            # This call is declared to differ, or names a thing that could not be made.
            self.calls.update(call.method for call in script.calls[:done])
            return done + 1
        self.calls.update(call.method for call in script.calls[:done])
        return done

    def _examine_batches(self, batches: Iterable[CallScript]) -> None:
        for batch in map(self._usable, batches):
            while calls := [call for call in batch.calls if call.method in self._open_methods()]:
                batch = replace(batch, calls=tuple(calls))
                batch = replace(batch, calls=batch.calls[self._run_part_of(batch) :])

    def _show_param_difference(self, method: str, difference: IntendedDifference) -> bool:
        """Whether any call that the difference excuses does differ."""
        for scenario in self._data.scenarios.successes(method):
            script = self._data.scenarios.script(scenario)
            for edge in self._edge_maker.edges(scenario.call):
                call = self._edge_maker.call_at(scenario.call, edge)
                if difference in self._comparer.excusing(call) and self._comparer.can_send(call):
                    runs = self._comparer.compare(replace(script, calls=(call,)), [method])
                    if runs.mismatch:
                        return True
        return False

    def stale_differences(self, method: str) -> list[IntendedDifference]:
        """The method's declared differences that no call has shown. Ask once all have been made."""
        return [
            each
            for each in self._data.manifest.entry(method).differences
            if each not in self._comparer.shown_differences
            and not (each.param is not None and self._show_param_difference(method, each))
        ]

    def _draw_sequences(self, effort: Effort, known_gaps: Mapping[str, Collection[str]]) -> None:
        """A method with a known gap is searched on, even if an edge has shown another fault.

        The first release had no edges, and a gap that it wrote must not go stale because of them.
        """
        set_aside = {
            method: mismatch
            for method, mismatch in self.mismatches.items()
            if known_gaps.get(method) and mismatch.finding.fingerprint not in known_gaps[method]
        }
        for method in set_aside.keys() - self._broken:
            del self.mismatches[method]
            self._over_service.add(method)
            for scenario in self._data.scenarios.successes(method):
                self._examine(blank_params(self._data, scenario))
        self._examine(drawn_sequences(self._data, self._paired, effort))
        for method, mismatch in set_aside.items():
            found = self.mismatches.get(method)
            if not found or found.finding.fingerprint not in known_gaps[method]:
                self.mismatches[method] = mismatch

    def explore(
        self, wanted: Collection[str], effort: Effort, known_gaps: Mapping[str, Collection[str]]
    ) -> None:
        """Run what bears on `wanted`. `known_gaps` has the fingerprints of each method's gaps."""
        scenarios, planner = self._data.scenarios, self._planner
        self._wanted = set(wanted)
        self._scripts_run = {scenarios.script(s).key for m in self._paired for s in scenarios.of(m)}
        self._runner.keeps_connection = self._runner.system.can_keep_connection
        for method in self._open_methods():
            announce(f"edges of {method}")
            for batches in (planner.at_the_edges, planner.on_awkward_things):
                if method in self._over_service:
                    self._examine_batches(batches(method))
        announce("large states")
        self._examine_batches(planner.after_each_write(self._open_methods()))
        self._examine_batches(planner.on_many_things(self._open_methods()))
        announce("drawn calls")
        for method in self._open_methods():
            self._examine_batches(planner.at_several_edges(method, effort))
        self._draw_sequences(effort, known_gaps)
