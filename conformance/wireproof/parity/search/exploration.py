"""Runs the generated calls, and lays each mismatch on the method that it is due to.

First come the calls that are enumerated, so that what they find never depends on the seed: long
lists, edges and awkward things. What Hypothesis draws comes last.

A mismatch is laid on the fewest methods that must use the Service for it to show. Those then stay
on ACP, so that one fault neither hides another nor spreads to the methods that come after it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from wireproof.core.progress import announce
from wireproof.core.results import Status
from wireproof.engine.search import Effort
from wireproof.parity.bindings.json_rpc import NO_SUCH_METHOD
from wireproof.parity.data.differences import IntendedDifference
from wireproof.parity.data.openapi import OpenApiDocument
from wireproof.parity.data.recording import SetupRefused
from wireproof.parity.data.scripts import CallScript, MethodCall
from wireproof.parity.proofs.mismatch import Mismatch
from wireproof.parity.run.comparing import ComparedRuns, TransportComparer
from wireproof.parity.search.batches import BatchRunner
from wireproof.parity.search.edges import EdgeMaker
from wireproof.parity.search.plans import BatchPlanner
from wireproof.parity.search.sequences import blank_params, drawn_sequences
from wireproof.parity.search.shrinking import Shrinker, as_scenario


class Exploration:
    """`on_acp` are the methods known to diverge, and `broken` those known to hang or crash.

    `calls` counts the generated calls of each method that were found alike, and `left_out` those
    that could not be compared.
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
        self._batch_runner = BatchRunner(comparer)
        self._wanted: set[str] = set()
        self._scripts_run: set[str] = set()
        self.mismatches: dict[str, Mismatch] = {}
        self.calls: Counter[str] = Counter()
        self.left_out: Counter[str] = Counter()

    def _is_open(self, method: str) -> bool:
        """Whether it is wanted, and nothing has been found in it yet."""
        return method in self._wanted and method in self._over_service

    def _open_methods(self) -> list[str]:
        return sorted(filter(self._is_open, self._paired))

    def _usable(self, script: CallScript) -> CallScript:
        """The script without the calls that cannot, or need not, be compared."""
        calls = [
            call
            for call in script.calls
            if call.method not in self._broken
            and (call.method not in self._over_service or self._comparer.can_compare(call))
        ]
        return replace(script, calls=tuple(calls))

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
            while True:
                script = self._usable(whole)
                if not any(self._is_open(call.method) for call in script.calls):
                    break
                runs = self._comparer.compare_generated(script, self._over_service)
                # Things that each scenario can have alone need not all exist at once.
                if not runs.mismatch or isinstance(runs.acp.fault, SetupRefused):
                    self.calls.update(step.call.method for step in runs.service.steps)
                    break
                self._report(runs)

    def _try_blank_params(self, method: str) -> None:
        for scenario in self._data.scenarios.successes(method):
            self._examine(blank_params(self._data, scenario))

    def _examine_batches(self, batches: Iterable[CallScript]) -> None:
        for batch in map(self._usable, batches):
            calls = list(batch.calls)
            while calls := [call for call in calls if self._is_open(call.method)]:
                rest = replace(batch, calls=tuple(calls))
                progress = self._batch_runner.run_first_calls(rest, self._over_service)
                if progress.divergence:
                    self._report(progress.divergence)
                done = progress.alike + progress.unproved
                self.calls.update(call.method for call in calls[: progress.alike])
                self.left_out.update(call.method for call in calls[progress.alike : done])
                calls = calls[done:]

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
            self._try_blank_params(method)
        self._examine(drawn_sequences(self._data, self._paired, effort))
        for method, mismatch in set_aside.items():
            found = self.mismatches.get(method)
            if not found or found.finding.fingerprint not in known_gaps[method]:
                self.mismatches[method] = mismatch

    def _check_the_reset(self) -> None:
        """Batches do not read the state before their calls, so they must be able to trust it."""
        scenarios = self._data.scenarios
        given = [replace(call, may_fail=True) for call in scenarios.with_makers(scenarios.things)]
        idle = CallScript((), (MethodCall(NO_SUCH_METHOD),))
        first = self._runner.run(idle)
        self._runner.run(CallScript(tuple(given), ()))
        runs = self._comparer.compare(idle, (), first)
        # A mismatch that comes before any call is one in what the reset left.
        if runs.mismatch and not runs.mismatch.length and not runs.acp.fault:
            # Where a method's own calls show it, it keeps the fingerprint that known gaps have.
            for method in self._open_methods():
                self._try_blank_params(method)
            for method in self._open_methods():
                self.mismatches[method] = runs.mismatch.at("a generated sequence", "sequence")
                self._over_service.remove(method)

    def explore(
        self, wanted: Collection[str], effort: Effort, known_gaps: Mapping[str, Collection[str]]
    ) -> None:
        """Run what bears on `wanted`. `known_gaps` has the fingerprints of each method's gaps."""
        scenarios, planner = self._data.scenarios, self._planner
        self._wanted = set(wanted)
        self._scripts_run = {scenarios.script(s).key for m in self._paired for s in scenarios.of(m)}
        self._check_the_reset()
        self._runner.keeps_connection = self._runner.system.can_keep_connection
        # A list that is cut short would show among awkward things too, but less plainly.
        announce("large states")
        self._examine_batches(planner.on_many_things(self._open_methods()))
        for method in self._open_methods():
            announce(f"edges of {method}")
            for batches in (planner.at_the_edges, planner.on_awkward_things):
                if method in self._over_service:
                    self._examine_batches(batches(method))
        announce("reads after writes")
        self._examine_batches(planner.after_each_write(self._open_methods()))
        announce("drawn calls")
        for method in self._open_methods():
            self._examine_batches(planner.at_several_edges(method, effort))
        self._draw_sequences(effort, known_gaps)
