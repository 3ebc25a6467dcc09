"""Makes the runs that each proof of an entry needs, and hands the recordings to that proof."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from wireproof.core.results import Result, Status
from wireproof.core.text import counted
from wireproof.parity import suite
from wireproof.parity.bindings.json_rpc import NO_SUCH_METHOD
from wireproof.parity.data.manifest import Covers, ManifestEntry
from wireproof.parity.data.outcomes import ACP, SERVICE
from wireproof.parity.data.recording import ScriptRecording
from wireproof.parity.data.scenarios import ParityScenario
from wireproof.parity.data.scripts import CallScript, MethodCall
from wireproof.parity.proofs import semantic
from wireproof.parity.proofs.conclusions import no_service_form, passed, untested
from wireproof.parity.proofs.concurrent import race_in
from wireproof.parity.proofs.evidence import ProofResult, Shortfall
from wireproof.parity.proofs.fixture import no_fixture, prove_fixture
from wireproof.parity.proofs.masked_runs import MaskedRun
from wireproof.parity.proofs.semantic import ScenarioRuns
from wireproof.parity.proofs.service import prove_service
from wireproof.parity.run.comparing import TransportComparer

# Long enough for a clock that shows whole seconds.
_LONGEST_PAUSE_SECONDS = 1.0
_RACE_ROUNDS = 2


class EntryProver:
    def __init__(self, comparer: TransportComparer, advertised: Sequence[str] | None) -> None:
        self._comparer, self._advertised = comparer, advertised
        self._runner, self._data, self._terms = comparer.runner, comparer.data, comparer.terms
        # The runs of the entry's scenarios over ACP, which its fixture most likely holds too.
        self._acp_runs: dict[str, ScriptRecording] = {}

    @cached_property
    def _state_unusable(self) -> Shortfall | None:
        if not self._runner.system.has_url("state") and not self._data.scenarios.observe:
            return semantic.STATE_UNSEEN
        idle = self._runner.run(CallScript((), (MethodCall(NO_SUCH_METHOD),)))
        return semantic.why_state_is_no_evidence(MaskedRun(idle, self._terms))

    def service(self, entry: ManifestEntry) -> ProofResult:
        if not entry.service_form:
            return no_service_form(entry, suite.SERVICE_PROOF)
        if not (successes := self._data.scenarios.successes(entry.method)):
            shortfall = semantic.missing_coverage(entry.method, [Covers.SUCCESS])
            return untested(entry.method, suite.SERVICE_PROOF, shortfall)
        script = self._data.scenarios.script(successes[0])
        recording = self._runner.run(script, [entry.method], with_events=True)
        return prove_service(
            entry, successes[0], MaskedRun(recording, self._terms), self._advertised
        )

    def golden_fixture(self, entry: ManifestEntry) -> ProofResult:
        if not (fixture := self._data.fixtures.get(entry.method)):
            return no_fixture(entry.method)
        recordings = []
        for script in (exchange.script for exchange in fixture.exchanges):
            recordings.append(self._acp_runs.get(script.key) or self._runner.run(script))
            if recordings[-1].hung:
                break
        return prove_fixture(fixture, recordings, self._terms)

    def _run_scenario(self, scenario: ParityScenario) -> tuple[ScenarioRuns, bool]:
        """Its runs, and whether the target hung in one."""
        comparer, call = self._comparer, scenario.call
        script = self._data.scenarios.script(scenario)
        if scenario.covers not in (Covers.BAD_INPUT, Covers.MISSING):
            script = replace(script, longest_pause=_LONGEST_PAUSE_SECONDS)
        acp = self._acp_runs[script.key] = self._runner.run(script)
        comparer.note_ids(acp)
        masked = MaskedRun(acp, self._terms)
        if scenario.covers is not Covers.SUCCESS and not comparer.can_send(call):
            return ScenarioRuns(scenario, masked, None, None), acp.hung
        runs = comparer.compare(script, [call.method], acp)
        if excusing := comparer.excusing(call):
            if runs.mismatch:
                comparer.shown_differences.update(excusing)
            return ScenarioRuns(scenario, masked, None, None), runs.service.hung
        service = MaskedRun(runs.service, self._terms)
        answered = zip(masked.steps, service.steps, strict=False)
        ends_alike = all(a.outcome == b.outcome for a, b in answered) or call.notify
        mismatch = comparer.explained(runs)
        return ScenarioRuns(
            scenario, masked, service if ends_alike else None, mismatch
        ), runs.service.hung

    def written_scenarios(self, entry: ManifestEntry) -> ProofResult:
        """The first half of semantic parity. If it passes, `search` has the last word."""
        method, rule = entry.method, suite.SEMANTIC_PARITY
        self._acp_runs.clear()
        if not entry.service_form:
            return no_service_form(entry, rule)
        runs = []
        for scenario in self._data.scenarios.of(method):
            each, hung = self._run_scenario(scenario)
            runs.append(each)
            if hung:
                break
        if mismatches := semantic.scenario_mismatches(entry, runs):
            return semantic.diverged(method, mismatches)
        state_unusable = None if entry.read_only else self._state_unusable
        if shortfall := semantic.semantic_shortfall(entry, runs, state_unusable):
            return untested(method, rule, shortfall)
        if semantic.updates_left_out(entry, runs):
            self._comparer.shown_differences.update(e for e in entry.differences if e.stream)
        note = counted(len(runs), "scenario")
        if acp_only := sum(each.service is None for each in runs):
            note += f" ({acp_only} over ACP alone)"
        return passed(method, rule, note)

    def concurrent_writes(self, entry: ManifestEntry, depth: int) -> Result:
        """For an entry whose calls, one at a time, are known to be alike on both transports."""
        method, rule = entry.method, suite.CONCURRENT_WRITES
        scenario = self._data.scenarios.successes(method)[0]
        if scenario.call.notify:
            return suite.result_of(method, rule, Status.UNSUPPORTED, "it is a notification")
        script = replace(self._data.scenarios.script(scenario), calls=(scenario.call,) * 2)
        findings, rounds = [], _RACE_ROUNDS * depth
        for transport, racing, orderly in ((ACP, [], [method]), (SERVICE, [method], [])):
            in_turn = self._runner.run(script, orderly)
            if in_turn.fault:
                note = f"it cannot be made twice in turn: {in_turn.fault}"
                return suite.result_of(method, rule, Status.UNTESTED, note)
            for _ in range(rounds):
                at_once = self._runner.run(replace(script, at_once=True), racing)
                if finding := race_in(at_once, in_turn, transport, self._terms):
                    findings.append(finding)
                    break
        if findings:
            return suite.verdict_on(method, rule, findings)
        return suite.result_of(
            method, rule, Status.PASS, f"{counted(rounds, 'round')} on each side"
        )
