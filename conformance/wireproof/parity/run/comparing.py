"""Runs a script over both transports, and makes sure of a mismatch before it is believed."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from wireproof.core.jsonvalue import Json
from wireproof.parity.data.differences import IntendedDifference
from wireproof.parity.data.recording import ScriptRecording
from wireproof.parity.data.scripts import VARIANT_MARK, CallScript, MethodCall
from wireproof.parity.data.templates import filled, references
from wireproof.parity.proofs.masked_runs import ComparisonTerms
from wireproof.parity.proofs.mismatch import Mismatch, RunPair, are_identical
from wireproof.parity.run.runner import ScriptRunner, StopWhen

_UNSTEADY = (
    "Two runs over ACP alone differ too. If that is meant, list the member in the mapping"
    " under 'ignore', 'unordered', 'idMembers' or 'timeMembers'."
)
# A time such as "the next full minute" jumps between two runs now and then, but not three times.
_TIME_CONFIRMATIONS = 2
# Two items in a random order fall alike half of the time.
_STEADINESS_RUNS = 4


@dataclass(frozen=True)
class ComparedRuns:
    acp: ScriptRecording
    service: ScriptRecording
    mismatch: Mismatch | None

    @property
    def shortest_script(self) -> CallScript:
        """The script, up to the call that shows the mismatch."""
        script, length = self.acp.script, self.mismatch.length if self.mismatch else 0
        return replace(script, calls=script.calls[: length or 1])


class TransportComparer:
    """`shown_differences` are the declared ones that some pair of runs has shown to be true."""

    def __init__(self, runner: ScriptRunner) -> None:
        self.runner, self.data = runner, runner.data
        self.terms = ComparisonTerms(runner.data.manifest, runner.system.endpoints.variables)
        self.shown_differences: set[IntendedDifference] = set()
        self._sample_ids: dict[str, Json] = {}
        self._usual_params: dict[str, list[Json]] = {}

    def _sample_id(self, name: str) -> Json:
        """An id that this thing has had. Only a run can tell whether it is text or a number."""
        scenarios = self.data.scenarios
        if name not in self._sample_ids and name not in scenarios.things:
            name = name.rpartition(VARIANT_MARK)[0] or name
        if name not in self._sample_ids and name in scenarios.things:
            self._sample_ids[name] = name
            self.note_ids(self.runner.run(CallScript(scenarios.with_makers([name]), ())))
        return self._sample_ids.get(name, name)

    def _with_sample_ids(self, params: Json) -> Json:
        return filled(params, {name: self._sample_id(name) for name in references(params)})

    def note_ids(self, recording: ScriptRecording) -> None:
        self._sample_ids |= recording.setup_things

    def can_send(self, call: MethodCall) -> bool:
        """Whether the Service has a way to say just what the call says."""
        method = call.method
        if not self.data.manifest.entry(method).route:
            return self.runner.beeos.can_send(method, call.params, ())
        if method not in self._usual_params:
            successes = self.data.scenarios.successes(method)
            self._usual_params[method] = [self._with_sample_ids(s.call.params) for s in successes]
        params = self._with_sample_ids(call.params)
        return self.runner.service_for(method).can_send(method, params, self._usual_params[method])

    def excusing(self, call: MethodCall) -> list[IntendedDifference]:
        """The declared differences by which this call need not be alike on both sides."""
        if not (differences := self.data.manifest.entry(call.method).differences):
            return []
        usual = [each.call.params for each in self.data.scenarios.successes(call.method)]
        return [each for each in differences if each.excuses(call.params, usual)]

    def can_compare(self, call: MethodCall) -> bool:
        return not self.excusing(call) and self.can_send(call)

    def _run_both(
        self,
        script: CallScript,
        over_service: Collection[str],
        acp: ScriptRecording | None = None,
        stop_when: StopWhen | None = None,
    ) -> tuple[ScriptRecording, ScriptRecording]:
        if script.shares_state:
            return self.runner.run_on_shared_state(script, over_service)
        acp = acp or self.runner.run(script, stop_when=stop_when)
        if acp.fault:
            return acp, acp
        if stop_when:
            acp.script = script = replace(script, calls=script.calls[: len(acp.steps) or 1])
        return acp, self.runner.run(script, over_service)

    def _time_keys(self, script: CallScript, over_service: Collection[str]) -> set[str]:
        pair = RunPair(*self._run_both(script, over_service), self.terms)
        return set() if pair.value_mismatch() else {each.key for each in pair.time_mismatches()}

    def _confirmed_time_mismatch(
        self, pair: RunPair, over_service: Collection[str]
    ) -> Mismatch | None:
        """One that shows again and again, and never between two runs over ACP."""
        script, found = pair.acp.recording.script, list(pair.time_mismatches())
        for _ in range(_TIME_CONFIRMATIONS):
            if found:
                keys = self._time_keys(script, over_service) - self._time_keys(script, ())
                found = [each for each in found if each.key in keys]
        return found[0] if found else None

    def _note_shown_differences(self, acp: ScriptRecording, service: ScriptRecording) -> None:
        manifest = self.data.manifest
        for method in {call.method for call in acp.script.calls}:
            for each in manifest.entry(method).differences:
                if (each.at or each.outcomes) and each not in self.shown_differences:
                    undeclared = replace(self.terms, manifest=manifest.without(method, each))
                    if RunPair(acp, service, undeclared).mismatch():
                        self.shown_differences.add(each)

    def compare(
        self,
        script: CallScript,
        over_service: Collection[str],
        acp: ScriptRecording | None = None,
        stop_when: StopWhen | None = None,
    ) -> ComparedRuns:
        """`acp` is the run over ACP, if it has been made. `stop_when` may cut the script short."""
        acp, service = self._run_both(script, over_service, acp, stop_when)
        if are_identical(acp, service, self.terms):
            return ComparedRuns(acp, service, None)
        pair = RunPair(acp, service, self.terms)
        mismatch = pair.value_mismatch() or self._confirmed_time_mismatch(pair, over_service)
        if not mismatch:
            self._note_shown_differences(acp, service)
        return ComparedRuns(acp, service, mismatch)

    def compare_generated(
        self, script: CallScript, over_service: Collection[str], stop_when: StopWhen | None = None
    ) -> ComparedRuns:
        """As `compare`. A kept connection is given up if a mismatch shows only on it."""
        runs = self.compare(script, over_service, stop_when=stop_when)
        if runs.mismatch and self.runner.keeps_connection and not runs.service.hung:
            self.runner.keeps_connection = False
            runs = self.compare(script, over_service, stop_when=stop_when)
            self.runner.keeps_connection = runs.mismatch is not None
        return runs

    def is_unsteady(self, runs: ComparedRuns) -> bool:
        """Whether the target differs from itself, which no change to an adapter would mend."""
        if not runs.mismatch or not runs.mismatch.finding.pointer or runs.mismatch.is_about_times:
            return False
        for _ in range(_STEADINESS_RUNS):
            if RunPair(*self._run_both(runs.acp.script, (), runs.acp), self.terms).value_mismatch():
                return True
        return False

    def explained(self, runs: ComparedRuns) -> Mismatch | None:
        """The mismatch as it is reported."""
        if not runs.mismatch:
            return None
        mismatch = RunPair(runs.acp, runs.service, self.terms).with_all_differences(runs.mismatch)
        mismatch = mismatch.shortened()
        return mismatch.with_line(_UNSTEADY) if self.is_unsteady(runs) else mismatch
