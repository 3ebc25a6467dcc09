"""A manifest and scenarios that are still being written, and trial calls made with them."""

from collections.abc import Sequence
from dataclasses import replace

from wireproof.core.jsonvalue import Json
from wireproof.core.table import Table
from wireproof.parity.data.folder import ParityData
from wireproof.parity.data.manifest import manifest_from
from wireproof.parity.data.scripts import MethodCall
from wireproof.parity.proofs.masked_runs import MaskedCall
from wireproof.parity.proofs.mismatch import RunPair
from wireproof.parity.run.comparing import TransportComparer
from wireproof.parity.run.runner import ScriptRunner
from wireproof.parity.run.system import SystemUnderTest


class ManifestDraft:
    """`mapping`, `entries`, `observe`, `things` and `scenarios` are JSON, to be added to `data`."""

    def __init__(self, system: SystemUnderTest, data: ParityData) -> None:
        self._system, self.data = system, data
        self.mapping: dict[str, Json] = {}
        self.entries: dict[str, dict[str, Json]] = {}
        self.observe: list[Json] = []
        self.things: dict[str, Json] = {}
        self.scenarios: list[dict[str, Json]] = []

    def comparer(self) -> TransportComparer:
        """One that knows the draft as it stands. Trials leave the state unread."""
        members = {"mapping": self.mapping, "entries": list(self.entries.values())}
        manifest = manifest_from(Table(members, "the proposed manifest"), self.data.manifest)
        scenarios = replace(
            self.data.scenarios, observe=(), things=dict(self.data.scenarios.things)
        )
        scenarios.add(
            [Table({"things": self.things}, "the proposed things")], "the proposed things"
        )
        runner = ScriptRunner(self._system, ParityData(manifest, scenarios, {}))
        runner.keeps_connection = self._system.can_keep_connection
        return TransportComparer(runner)

    def over_acp(self, call: MethodCall) -> tuple[str, Json]:
        """How the call ends, and its result or error."""
        comparer = self.comparer()
        recording = comparer.runner.run(comparer.data.scenarios.script_of((), [call]))
        if not recording.steps:
            return "a fault", str(recording.fault)
        return comparer.terms.outcome_of(step := recording.steps[0]), step.answer.value

    def over_both(
        self, call: MethodCall, given: Sequence[MethodCall] = ()
    ) -> tuple[MaskedCall, MaskedCall] | None:
        """The call as ACP and the Service answer it; None unless it succeeds on both."""
        comparer = self.comparer()
        script = comparer.data.scenarios.script_of(given, [call])
        recordings = comparer.runner.run(script), comparer.runner.run(script, [call.method])
        if not all(each.steps and not each.steps[0].answer.failed for each in recordings):
            return None
        pair = RunPair(*recordings, comparer.terms)
        return pair.acp.steps[0], pair.service.steps[0]
