"""The parity job: gather the three proofs of each entry, and work out its status."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.report import Target
from wireproof.core.results import FAILING, Result, Status, fingerprint
from wireproof.core.text import counted
from wireproof.engine.run import Run
from wireproof.engine.search import Effort
from wireproof.parity import binding, completeness, rules
from wireproof.parity.config import ParityConfig, parity_config
from wireproof.parity.data import Data, read_data
from wireproof.parity.demands import Demands, hold_to_demands
from wireproof.parity.discovery import Introduction, introduce
from wireproof.parity.evidence import Evidence, computed_entry, evidence_of
from wireproof.parity.manifest import Entry
from wireproof.parity.proofs import concluded, prove_fixture, prove_scenarios, prove_service
from wireproof.parity.selection import in_shard, is_selected
from wireproof.parity.sequences import Exploration
from wireproof.parity.stage import Stage
from wireproof.parity.target import live_target
from wireproof_reference.beeos_server import RUNTIME_NAME

_DEMONSTRATION = (
    "This is a demonstration on the reference runtime. To judge your own system, add a [parity]"
    " table to wireproof.toml."
)


class _Examination:
    def __init__(self, run: Run, config: ParityConfig, data: Data) -> None:
        self._run, self._config, self._data = run, config, data
        self._entries = [e for m, e in sorted(data.manifest.entries.items()) if in_shard(run, m)]
        self._results: dict[tuple[str, str], Result] = {}
        self._unbound = "the run did not finish"
        table = run.settings.config.root.table("parity").members
        self._digest = fingerprint(data.digest, dump_json(table))
        run.digest(self._digest)

    def _conclude(self, method: str, proof: str, result: Result) -> None:
        self._results[method, proof] = result
        self._run.add(result)

    def _judge_manifest(self, stage: Stage, introduction: Introduction) -> None:
        manifest = self._data.manifest
        checks: list[Callable[[], Result]] = [
            partial(completeness.judge_completeness, stage.target, self._data, introduction),
            partial(completeness.judge_duplicates, manifest),
            partial(completeness.judge_internal_routes, manifest),
        ]
        for rule, check in zip(rules.MANIFEST_RULES, checks, strict=True):
            if is_selected(self._run, rules.MANIFEST, rule):
                self._run.add(check())

    def _prove(self, stage: Stage, introduction: Introduction) -> None:
        run, waiting = self._run, {}
        for entry in self._data.manifest.entries.values():
            method = entry.method
            chosen = {key for key, rule in rules.PROOFS.items() if is_selected(run, method, rule)}
            if completeness.flaw_of(self._data.manifest, entry):
                continue
            if "service" in chosen:
                result = prove_service(stage, entry, introduction.advertised)
                self._conclude(method, "service", result)
            if "goldenFixture" in chosen:
                self._conclude(method, "goldenFixture", prove_fixture(stage, entry))
            if "semanticParity" in chosen:
                if (result := prove_scenarios(stage, entry)).status is Status.PASS:
                    waiting[method] = result
                else:
                    self._conclude(method, "semanticParity", result)
            stage.forget()
        if waiting:
            self._explore(stage, waiting)

    def _explore(self, stage: Stage, waiting: dict[str, Result]) -> None:
        semantic = {m: r.status for (m, key), r in self._results.items() if key == "semanticParity"}
        exploration = Exploration(
            stage,
            [method for method, status in semantic.items() if status in FAILING],
            [method for method, status in semantic.items() if status is Status.ERROR],
        )
        exploration.explore(waiting, Effort(self._run.settings.seed, self._run.settings.depth))
        for method, result in waiting.items():
            flaws = [exploration.flaws[method]] if method in exploration.flaws else []
            note = f"{result.note}, {counted(exploration.calls[method], 'generated call')}"
            result = concluded(method, rules.SEMANTIC_PARITY, flaws, note)
            self._conclude(method, "semanticParity", result)

    def carry_out(self) -> None:
        run, config, checkout = self._run, self._config, self._run.settings.folder
        tree = binding.tracked_state(checkout)
        with live_target(config, run.settings.patience) as target:
            introduction = target.run(introduce(target, self._data, config.declared))
            name, version, reported = (
                introduction.name,
                introduction.version,
                introduction.build_sha,
            )
            reference = config.demonstration or name == RUNTIME_NAME
            run.targets[-1] = replace(
                run.targets[-1], name=name, version=version, reference=reference
            )
            binding.check_build(reported, run.subject, target.secrets)
            stage = Stage(target, self._data)
            self._judge_manifest(stage, introduction)
            self._prove(stage, introduction)
            if reported is not None:
                target.run(target.freshen())
                if target.run(introduce(target, self._data, config.declared)).build_sha != reported:
                    raise SetupError("the target's build SHA changed during the run")
        self._unbound = binding.why_unbound(config, run.subject, checkout, reported)
        if not self._unbound and binding.tracked_state(checkout) != tree:
            self._unbound = "the tree changed during the run"
        if self._unbound:
            run.notes.append(f"Nothing is verified: {self._unbound}.")

    def _computed(self, entry: Entry) -> Json:
        sha, flaw = self._run.subject.sha, completeness.flaw_of(self._data.manifest, entry)
        evidence = {
            key: evidence_of(result, sha, self._unbound)
            if (result := self._results.get((entry.method, key)))
            else Evidence(reason=f"not run, as {flaw}" if flaw else "not run")
            for key in rules.PROOFS
        }
        facts = {
            "method": entry.method,
            "kind": entry.kind,
            "serviceMethod": entry.service_method or None,
            "command": entry.command or None,
            **({"waiver": entry.waiver} if entry.waiver else {}),
            "dataDigest": self._digest,
        }
        return computed_entry(facts, evidence, sha)

    @property
    def entries(self) -> list[Json]:
        return [self._computed(entry) for entry in self._entries]


def judge_parity(run: Run, asked: Demands) -> None:
    run.targets.append(Target("url"))
    config = parity_config(run.settings.config)
    if config.demonstration:
        run.targets[-1] = Target("reference", reference=True)
        run.notes.append(_DEMONSTRATION)
    else:
        run.targets[-1] = Target(
            "url", config.endpoints.urls["acp"].partition("?")[0].split("@")[-1]
        )
    demands = Demands(config.release, config.baseline) | asked
    before = demands.verified_before()
    examination = _Examination(run, config, read_data(config.data))
    run.cite([*rules.PROOFS.values(), *rules.MANIFEST_RULES])
    run.families.add(rules.SUITE)
    run.repeat_with(["parity"])
    try:
        examination.carry_out()
    finally:
        run.parity = examination.entries
    hold_to_demands(run, demands, before, run.parity, again=True)


def judge_configured(run: Run) -> None:
    judge_parity(run, Demands())
