"""The parity job: gather the three proofs of each entry, and work out its status."""

from dataclasses import replace

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.progress import announce
from wireproof.core.report import Target
from wireproof.core.results import FAILING, Status, fingerprint
from wireproof.core.text import command_line, counted
from wireproof.engine.job import JobContext
from wireproof.engine.search import Effort
from wireproof.parity import suite
from wireproof.parity.config import ParityConfig, parity_config
from wireproof.parity.data.folder import ParityData, read_data
from wireproof.parity.data.manifest import ManifestEntry
from wireproof.parity.demands import ParityDemands, hold_to_demands
from wireproof.parity.proofs import completeness, semantic
from wireproof.parity.proofs.conclusions import passed
from wireproof.parity.proofs.evidence import (
    Evidence,
    ProofResult,
    Shortfall,
    computed_entry,
    evidence_of,
)
from wireproof.parity.run import commit
from wireproof.parity.run.comparing import TransportComparer
from wireproof.parity.run.discovery import TargetFacts, ask_target, unlisted_methods
from wireproof.parity.run.proving import EntryProver
from wireproof.parity.run.runner import ScriptRunner
from wireproof.parity.run.system import running_system
from wireproof.parity.search.exploration import Exploration
from wireproof.parity.suite import MANIFEST, SEMANTIC_PARITY, check_id, is_selected
from wireproof_reference.beeos_server import RUNTIME_NAME

_DEMONSTRATION = (
    "This is a demonstration on the reference runtime. To judge your own system, add a [parity]"
    " table to wireproof.toml."
)


def _target_of(config: ParityConfig) -> Target:
    if config.demonstration:
        return Target("reference", reference=True)
    if command := config.endpoints.acp_command:
        return Target("command", command_line(command))
    return Target("url", config.endpoints.urls["acp"].partition("?")[0].split("@")[-1])


def _final_result(method: str, written: ProofResult, exploration: Exploration) -> ProofResult:
    """The semantic parity of a method whose written scenarios have passed."""
    if mismatch := exploration.mismatches.get(method):
        return semantic.diverged(method, [mismatch])
    if stale := exploration.stale_differences(method):
        return semantic.stale_differences(method, stale)
    note = f"{written.result.note}, {counted(exploration.calls[method], 'generated call')}"
    if left_out := exploration.left_out[method]:
        note += f"; {left_out:,} more could not be compared"
    return passed(method, SEMANTIC_PARITY, note)


class _ParityJob:
    def __init__(self, run: JobContext, config: ParityConfig, data: ParityData) -> None:
        self._run, self._config, self._data = run, config, data
        # By check id, and as they were made: a known gap excuses a failure, but verifies nothing.
        self._proofs: dict[str, ProofResult] = {}
        self._unbound: Shortfall | None = Shortfall("the run did not finish", "run it again")
        table = run.settings.config.root.table("parity").members
        self._digest = fingerprint(data.digest, dump_json(table))
        run.digest(self._digest)

    def _add(self, proof: ProofResult) -> None:
        self._proofs[proof.result.id] = proof
        self._run.add(proof.result)

    def _judge_manifest(self, runner: ScriptRunner, facts: TargetFacts) -> None:
        run, manifest = self._run, self._data.manifest
        if is_selected(run, MANIFEST, suite.COMPLETE):
            run.add(completeness.judge_completeness(unlisted_methods(runner, facts)))
        if is_selected(run, MANIFEST, suite.NO_DUPLICATE):
            run.add(completeness.judge_duplicates(manifest))
        if is_selected(run, MANIFEST, suite.NO_INTERNAL_ROUTE):
            run.add(completeness.judge_internal_routes(manifest))
        if facts.openapi and is_selected(run, MANIFEST, suite.OPENAPI_COVERED):
            routes = completeness.uncovered_routes(
                manifest, facts.openapi, runner.system.own_paths()
            )
            run.add(completeness.judge_openapi_coverage(routes))

    def _prove_written(self, prover: EntryProver) -> dict[str, ProofResult]:
        """Gives the semantic parity so far of each method whose written scenarios passed."""
        run, manifest, waiting = self._run, self._data.manifest, {}
        for method, entry in manifest.entries.items():
            chosen = [rule for rule in suite.PROOFS.values() if is_selected(run, method, rule)]
            if not chosen or completeness.why_unprovable(manifest, entry):
                continue
            announce(f"scenarios of {method}")
            if suite.SERVICE_PROOF in chosen:
                self._add(prover.service(entry))
            if SEMANTIC_PARITY in chosen:
                if (proof := prover.written_scenarios(entry)).result.status is Status.PASS:
                    waiting[method] = proof
                else:
                    self._add(proof)
            if suite.GOLDEN_FIXTURE in chosen:
                self._add(prover.golden_fixture(entry))
        return waiting

    def _semantic_status(self, method: str) -> Status | None:
        proof = self._proofs.get(check_id(method, SEMANTIC_PARITY))
        return proof.result.status if proof else None

    def _prove_generated(
        self, comparer: TransportComparer, facts: TargetFacts, waiting: dict[str, ProofResult]
    ) -> None:
        run, methods = self._run, self._data.manifest.entries
        diverging = [method for method in methods if self._semantic_status(method) in FAILING]
        broken = [method for method in methods if self._semantic_status(method) is Status.ERROR]
        known_gaps = {
            method: {gap.fingerprint for gap in run.known_gaps(check_id(method, SEMANTIC_PARITY))}
            for method in waiting
        }
        exploration = Exploration(comparer, facts.openapi, diverging, broken)
        exploration.explore(waiting, Effort(run.settings.seed, run.settings.depth), known_gaps)
        for method, written in waiting.items():
            self._add(_final_result(method, written, exploration))
        for route, cause in facts.openapi.unusable.items() if facts.openapi else ():
            run.note(f"The schema of {route} was not used: {cause}")

    def _try_concurrent_writes(self, prover: EntryProver) -> None:
        run, rule = self._run, suite.CONCURRENT_WRITES
        for method, entry in self._data.manifest.entries.items():
            if entry.read_only or not entry.service_form or not is_selected(run, method, rule):
                continue
            status = self._semantic_status(method)
            if status in (Status.PASS, None) and self._data.scenarios.successes(method):
                announce(f"{method} twice at once")
                run.add(prover.concurrent_writes(entry, run.settings.depth))
            else:
                run.pass_over([check_id(method, rule)])

    def carry_out(self) -> None:
        run, config, checkout = self._run, self._config, self._run.settings.folder
        tree = commit.tracked_state(checkout)
        with running_system(config, run.settings.target_limits) as system:
            facts = ask_target(runner := ScriptRunner(system, self._data))
            reference = config.demonstration or facts.name == RUNTIME_NAME
            named = replace(_target_of(config), name=facts.name, version=facts.version)
            run.update_target(replace(named, reference=reference))
            commit.check_build(facts.build_sha, run.subject)
            self._judge_manifest(runner, facts)
            prover = EntryProver(comparer := TransportComparer(runner), facts.advertised)
            if waiting := self._prove_written(prover):
                self._prove_generated(comparer, facts, waiting)
            self._try_concurrent_writes(prover)
            if facts.build_sha is not None:
                system.reset()
                if ask_target(runner).build_sha != facts.build_sha:
                    raise SetupError("the target's build SHA changed during the run")
        self._unbound = commit.why_unbound(config, run.subject, checkout, facts.build_sha)
        if not self._unbound and commit.tracked_state(checkout) != tree:
            step = "keep the target from writing to tracked files"
            self._unbound = Shortfall("the tree changed during the run", step)
        if self._unbound:
            run.note(f"Nothing is verified: {self._unbound.reason}.")

    def _computed(self, entry: ManifestEntry) -> Json:
        sha, evidence = self._run.subject.sha, {}
        unprovable = completeness.why_unprovable(self._data.manifest, entry)
        for key, rule in suite.PROOFS.items():
            if proof := self._proofs.get(check_id(entry.method, rule)):
                evidence[key] = evidence_of(proof, sha, self._unbound)
            elif unprovable:
                evidence[key] = Evidence(reason=unprovable.reason, next_step=unprovable.next_step)
        optional = {
            "route": str(entry.route or ""),
            "waiver": entry.waiver,
            "differences": [{"about": d.about, "reason": d.reason} for d in entry.differences],
        }
        facts = {
            "method": entry.method,
            "kind": entry.kind,
            "serviceMethod": entry.service_method or None,
            "command": entry.command or None,
            **{key: value for key, value in optional.items() if value},
            "dataDigest": self._digest,
        }
        return computed_entry(facts, evidence, sha)

    def entries(self) -> list[Json]:
        """An entry of this shard is listed even if `--only` keeps none of its checks."""
        entries = sorted(self._data.manifest.entries.items())
        return [self._computed(entry) for method, entry in entries if self._run.in_shard(method)]


def judge_parity(run: JobContext, asked: ParityDemands) -> None:
    run.add_target(Target("url"))
    config = parity_config(run.settings.config)
    run.update_target(_target_of(config))
    if config.demonstration:
        run.note(_DEMONSTRATION)
    demands = ParityDemands(config.release, config.baseline) | asked
    verified_before = demands.verified_before()
    job = _ParityJob(run, config, read_data(config.data))
    run.use(suite.SUITE)
    run.repeat_with(["parity"])
    try:
        job.carry_out()
    finally:
        run.set_parity(job.entries())
    hold_to_demands(run, demands, verified_before, job.entries(), again=True)


def judge_configured(run: JobContext) -> None:
    judge_parity(run, ParityDemands())
