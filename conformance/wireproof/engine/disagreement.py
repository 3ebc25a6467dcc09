"""Puts the same inputs to two targets, and keeps one small input for each way they disagree.

The first target's answer stands where the reference's would, so the suites' own comparisons,
sorting into kinds and shrinking all apply unchanged.
"""

from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import groupby, islice

from wireproof.core.cases import Case, Fault, Refusal, Reply
from wireproof.core.difference import Difference
from wireproof.core.errors import SetupError
from wireproof.core.results import Level, Requirement, Result, Status
from wireproof.drivers.driver import WINDOW, Driver
from wireproof.drivers.pool import start_driver
from wireproof.engine.job import JobContext
from wireproof.engine.judging import Breach, judge
from wireproof.engine.plan import Plan, make_plan
from wireproof.engine.registry import suite_of
from wireproof.engine.search import Effort, search
from wireproof.engine.suite import Property, Sweep
from wireproof.engine.target_job import named_by_hello, record_incidents
from wireproof.engine.target_spec import TargetSpec

ALIKE = Requirement(
    "wireproof.diff.alike",
    "Both targets answer alike: `expected` is the first one's answer, `got` the second's.",
    source="docs/diff.md",
)


def _disagreement(case: Case, first: Reply, second: Reply, plan: Plan) -> Breach | None:
    if isinstance(first, Fault):
        if isinstance(second, Fault) and first.thrown and second.thrown:
            return None
        message = f"the first target: {first.message}"
        return Breach(case, first, Status.ERROR, Difference("", message, f"first {first.kind}"))
    as_first = replace(case, allowed=(first,), tolerated=(), level=Level.MUST, warn_on_error=False)
    if isinstance(first, Refusal):
        as_first = replace(as_first, about=case.about or "refused by the first")
    # A fresh id or time is judged by its properties, which the first answer may lack as well.
    own, other = (judge(as_first, reply, plan.comparisons) for reply in (first, second))
    if own is None or (other and other.kind != own.kind):
        return other
    if other:
        return None
    difference = replace(own.difference, message=f"the first target: {own.difference.message}")
    return replace(own, reply=second, difference=difference)


class _Pair:
    def __init__(self, first: Driver, second: Driver, plan: Plan) -> None:
        self._first, self._second, self._plan = first, second, plan

    def examine(self, cases: Iterable[Case]) -> Generator[Breach | None, None, None]:
        stream = iter(cases)
        while batch := list(islice(stream, WINDOW)):
            answers: dict[int, Reply] = {}
            with closing(self._first.ask(batch)) as replies:
                for case, reply in replies:
                    answers[id(case)] = reply
                    if isinstance(reply, Fault) and reply.fatal:
                        yield _disagreement(case, reply, reply, self._plan)
            with closing(self._second.ask(batch)) as replies:
                for case, reply in replies:
                    first = answers[id(case)]
                    if breach := _disagreement(case, first, reply, self._plan):
                        yield breach
                    elif not isinstance(first, Fault):
                        # Two exceptions are no disagreement, and no evidence of agreement either.
                        yield None


def _searches(plan: Plan, generated_only: bool) -> list[Sweep | Property]:
    """Fixtures become one sweep for each op, so that a fault is shown once and not by each."""
    checks = plan.all_checks
    if generated_only:
        return [check for check in checks if isinstance(check, Property)]
    fixtures = sorted((c for c in checks if isinstance(c, Case)), key=lambda case: case.op)
    sweeps = [
        Sweep(f"{op.replace('.', '/fixtures/', 1)}", ALIKE.id, (op,), list(cases).copy)
        for op, cases in groupby(fixtures, key=lambda case: case.op)
    ]
    return [*sweeps, *(check for check in checks if not isinstance(check, Case))]


def _add_what_is_new(run: JobContext, result: Result, seen: set[str]) -> None:
    fresh = tuple(f for f in result.findings if not f.fingerprint or f.fingerprint not in seen)
    seen.update(finding.fingerprint for finding in fresh)
    if fresh or not result.findings:
        run.add(replace(result, requirement=ALIKE.id, findings=fresh))


def compare_targets(run: JobContext, specs: Sequence[TargetSpec], generated_only: bool) -> None:
    settings = run.settings
    for spec in specs:
        run.add_target(spec.launch([]).target)
    plan = make_plan(run, specs[0])
    run.cite([ALIKE])
    with ExitStack() as stack:
        drivers = []
        for index, spec in enumerate(specs):
            launch = spec.launch(plan.involved, plan.own_ops)
            driver = stack.enter_context(
                closing(start_driver(launch, settings.patience, settings.jobs))
            )
            stack.callback(record_incidents, run, driver.incidents, f"driver-{index + 1}")
            run.update_target(named_by_hello(launch.target, driver.hello), index)
            drivers.append(driver)
        first, second = drivers
        if not (common := first.hello.ops & second.hello.ops):
            raise SetupError("the two targets offer no op in common")
        if one_sided := sorted(first.hello.ops ^ second.hello.ops):
            run.note(f"Offered by one target only, and not compared: {', '.join(one_sided)}")
        pair, seen = _Pair(first, second, plan), set[str]()
        effort = Effort(settings.seed, settings.depth)
        for check in _searches(plan, generated_only):
            if common.issuperset(check.ops):
                result = search(
                    suite_of(check.ops[0]), check, pair.examine, effort, (), frozenset(seen)
                )
                _add_what_is_new(run, result, seen)
