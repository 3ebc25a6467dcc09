"""Works out, before any process starts, which checks a target is to face."""

from dataclasses import dataclass, replace
from pathlib import Path

from wireproof.core.cases import Case
from wireproof.core.errors import InputError, suggestion
from wireproof.core.files import read_text
from wireproof.engine.job import JobContext
from wireproof.engine.registry import comparisons_of
from wireproof.engine.run import family
from wireproof.engine.selection import matches
from wireproof.engine.suite import Check, Comparison, Suite, ops_of
from wireproof.engine.target_spec import TargetSpec
from wireproof.engine.user_cases import check_comparisons, load_cases, requirements_of


@dataclass(frozen=True)
class Plan:
    """`involved` adds to the suites that run those whose ops the user's own cases call."""

    checks: dict[Suite, list[Check]]
    own_cases: list[Case]
    own_ops: list[str]
    involved: list[Suite]
    comparisons: dict[str, Comparison]

    @property
    def all_checks(self) -> list[Check]:
        return [*(check for checks in self.checks.values() for check in checks), *self.own_cases]


def _suites_for(run: JobContext, spec: TargetSpec) -> list[Suite]:
    registry = run.settings.registry
    if not spec.suites:
        return [] if spec.cases else [suite for suite in registry if suite.ops]
    suites = list(dict.fromkeys(map(registry.get, spec.suites)))
    for suite in suites:
        if not suite.ops:
            raise InputError(
                "--suite",
                f"{suite.id} has no driver ops; see `wireproof --help` for its commands",
            )
    return suites


def _check_names(run: JobContext, spec: TargetSpec, suites: list[Suite]) -> None:
    if spec.ops:
        known = [op for suite in run.settings.registry for op in suite.ops]
        for pattern in spec.ops:
            if not any(matches(pattern, op) for op in known):
                place = run.settings.config.root.table("target").place
                raise InputError(place, f"unknown op {pattern!r}{suggestion(pattern, known)}")
    for folder in spec.corpus:
        if not folder.exists():
            raise InputError(folder, "no such corpus")
        if not any(suite.reads_corpus for suite in suites):
            raise InputError(folder, "none of the suites that are run reads a corpus")


def _check_frozen(suite: Suite, checks: list[Check]) -> None:
    """An op that was added after the last freeze would otherwise pass untried."""
    if waiting := {op.name for op in suite.ops.values() if op.args and op.required}:
        for op in sorted(waiting.difference(*map(ops_of, checks))):
            cause = f"{op} has no cases yet; `wireproof freeze` asks your reference for them"
            raise InputError(suite.data / "suite.toml", cause)


def _content(file: Path) -> str:
    return "\n".join(filter(None, map(str.strip, read_text(file).split("\n"))))


def make_plan(run: JobContext, spec: TargetSpec, samples: bool = False) -> Plan:
    """With `samples`, cases need no outcome."""
    settings = run.settings
    suites = _suites_for(run, spec)
    _check_names(run, spec, suites)
    checks = {}
    for suite in suites:
        run.use(suite)
        every = list(suite.checks(replace(settings.context(suite, spec.corpus), samples=samples)))
        if not samples:
            _check_frozen(suite, every)
        checks[suite] = [check for check in every if run.selects(check.id, check.requirement)]
    cases = load_cases(spec.cases, samples)
    own_ops = sorted({case.op for case in cases})
    involved = list(dict.fromkeys([*suites, *settings.registry.owning(own_ops)]))
    comparisons = comparisons_of(involved)
    check_comparisons(cases, comparisons)
    known = {name: rule for suite in involved for name, rule in suite.requirements.items()}
    run.cite(requirements_of(cases, known))
    for file in spec.cases:
        run.digest(_content(file))
    if settings.gaps:
        run.cover({family(case.id) for case in cases} - set(settings.registry.ids))
    if settings.only or settings.shard:
        cases = [case for case in cases if run.selects(case.id, case.requirement)]
    return Plan(checks, cases, own_ops, involved, comparisons)
