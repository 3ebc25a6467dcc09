"""Puts the same inputs to two targets, and keeps one small input for each way they disagree.

The first target's answer stands where the reference's would, so the suites' own comparisons,
sorting into kinds and shrinking all apply unchanged. Each disagreement also goes to a `CauseLog`,
which groups them for the summary and says which of them fail the run.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice

from wireproof.core.cases import Case, Fault, Refusal, Reply, Value
from wireproof.core.diff_summary import ChangeKind
from wireproof.core.difference import Difference
from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import dump_json
from wireproof.core.report import ENGINE_SUITE
from wireproof.core.results import Finding, Level, Requirement, Result, Status, fingerprint
from wireproof.drivers.driver import WINDOW, Driver
from wireproof.drivers.pool import start_driver
from wireproof.engine.diff_causes import CauseLog, FailOn
from wireproof.engine.freezing.asking import TimedReply, observe
from wireproof.engine.freezing.comparing import compare_fresh_answers, input_sweeps
from wireproof.engine.job import JobContext
from wireproof.engine.judging import Breach, judge
from wireproof.engine.ops import Op
from wireproof.engine.plan import Plan, make_plan
from wireproof.engine.registry import suite_of
from wireproof.engine.search import Effort, search
from wireproof.engine.suite import Property, Suite, Sweep
from wireproof.engine.target_job import named_by_hello, record_incidents
from wireproof.engine.target_spec import TargetSpec

ALIKE = Requirement(
    "wireproof.diff.alike",
    "Both targets answer alike: `expected` is the first one's answer, `got` the second's.",
    source="docs/diff.md",
)
SAME_NAMES = Requirement(
    "wireproof.diff.same-names",
    "Both targets offer the same ops, and have the same exports.",
    source="docs/diff.md",
)
_NO_EXPORTS = "Exports were not compared, since a driver does not list them in its handshake."


@dataclass(frozen=True)
class DiffSide:
    """One of the two targets. Its driver is started, and restarted, inside `surroundings`.

    A git `revision` has `suites` of its own, which give its glue, and `cases` of its own. Those are
    tried too, or a release could hide a change by deleting the case that shows it.
    """

    spec: TargetSpec
    revision: str = ""
    surroundings: Callable[[], AbstractContextManager[object]] = nullcontext
    suites: Sequence[Suite] = ()
    cases: Sequence[Case] = ()


def _disagreement(case: Case, first: Reply, second: Reply, plan: Plan) -> Breach | None:
    if isinstance(first, Fault):
        if isinstance(second, Fault) and first.thrown and second.thrown:
            return None
        if isinstance(second, Refusal) and first.thrown and case.may_throw:
            return None
        message = f"the first target: {first.message}"
        return Breach(case, first, Status.ERROR, Difference("", message, f"first {first.kind}"))
    as_first = replace(case, allowed=(first,), tolerated=(), level=Level.MUST)
    as_first = replace(as_first, warn_on_error=False, may_throw=False)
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


def _answers(side: DiffSide, driver: Driver, cases: Sequence[Case]) -> dict[int, Reply]:
    """The replies by the identity of their cases, up to the first crash, which costs a restart."""
    answers = {}
    with side.surroundings(), closing(driver.ask(cases)) as replies:
        for case, reply in replies:
            answers[id(case)] = reply
            if isinstance(reply, Fault) and reply.fatal:
                break
    return answers


def _observe(side: DiffSide, driver: Driver, cases: Sequence[Case]) -> list[TimedReply]:
    with side.surroundings():
        return observe(driver, cases)


class _Pair:
    """`compared_any` says that some input got an answer or a refusal from either target."""

    def __init__(
        self, sides: Sequence[DiffSide], drivers: Sequence[Driver], plan: Plan, log: CauseLog
    ) -> None:
        self._first, self._second = zip(sides, drivers, strict=True)
        self._drivers, self._plan, self._log = drivers, plan, log
        self.compared_any = False

    def _both_can_hold(self, case: Case) -> bool:
        return all(driver.hello.can_hold(case) for driver in self._drivers)

    def _replies(self, cases: Iterable[Case]) -> Iterator[tuple[Case, Reply, Reply]]:
        stream = filter(self._both_can_hold, cases)
        batch: list[Case] = []
        while batch := batch or list(islice(stream, WINDOW)):
            firsts = _answers(*self._first, batch)
            seconds = _answers(*self._second, [case for case in batch if id(case) in firsts])
            for case in batch:
                if id(case) in seconds:
                    yield case, firsts[id(case)], seconds[id(case)]
            batch = [case for case in batch if id(case) not in seconds]

    def _may_hold_fresh_values(self, case: Case) -> bool:
        """A suite with a reference or a comparison says for itself what is fresh."""
        if (case.compare or case.op) in self._plan.comparisons:
            return False
        return not any(suite.reference for suite in self._plan.involved if case.op in suite.ops)

    def _without_fresh_values(
        self, name: str, differing: list[tuple[Case, Reply, Reply, Breach]]
    ) -> Iterator[Breach | None]:
        """Of answers that differ, those that do so in more than their ids and times."""
        ops = (suite.ops[name] for suite in self._plan.involved if name in suite.ops)
        first, second = partial(_observe, *self._first), partial(_observe, *self._second)
        cases = [case for case, *_ in differing]
        again = compare_fresh_answers(next(ops, Op(name)), cases, first, second)
        for _, one, other, breach in {id(each[0]): each for each in [*differing, *again]}.values():
            yield breach and self._log.add(breach, one, other)

    def examine(self, cases: Iterable[Case]) -> Generator[Breach | None, None, None]:
        differing = defaultdict[str, list[tuple[Case, Reply, Reply, Breach]]](list)
        for case, first, second in self._replies(cases):
            self.compared_any |= not (isinstance(first, Fault) and isinstance(second, Fault))
            breach = _disagreement(case, first, second, self._plan)
            both_answered = isinstance(first, Value) and isinstance(second, Value)
            if breach and both_answered and self._may_hold_fresh_values(case):
                differing[case.op].append((case, first, second, breach))
            elif breach:
                yield self._log.add(breach, first, second)
            elif not isinstance(first, Fault):
                # Two exceptions are no disagreement, and no evidence of agreement either.
                yield None
        for name, each in differing.items():
            yield from self._without_fresh_values(name, each)


def _with_cases_of(sides: Sequence[DiffSide], cases: list[Case]) -> list[Case]:
    known = {(case.op, dump_json(case.args)) for case in cases}
    theirs = {(case.op, dump_json(case.args)): case for side in sides for case in side.cases}
    return [*cases, *(case for call, case in theirs.items() if call not in known)]


def _searches(
    plan: Plan, sides: Sequence[DiffSide], effort: Effort, generated_only: bool
) -> list[Sweep | Property]:
    """Fixtures become one sweep for each op, so that a fault is shown once and not by each."""
    checks = plan.all_checks
    plain = [suite for suite in plan.checks if not suite.reference]
    generated = [sweep for suite in plain for sweep in input_sweeps(suite, effort)]
    if generated_only:
        return [*generated, *(check for check in checks if isinstance(check, Property))]
    fixtures = _with_cases_of(sides, [check for check in checks if isinstance(check, Case)])
    fixtures.sort(key=lambda case: case.op)
    sweeps = [
        Sweep(f"{op.replace('.', '/fixtures/', 1)}", ALIKE.id, (op,), list(cases).copy)
        for op, cases in groupby(fixtures, key=lambda case: case.op)
    ]
    return [*sweeps, *generated, *(check for check in checks if not isinstance(check, Case))]


def _add_what_is_new(run: JobContext, result: Result, seen: set[str]) -> None:
    fresh = tuple(f for f in result.findings if not f.fingerprint or f.fingerprint not in seen)
    seen.update(finding.fingerprint for finding in fresh)
    if fresh or not result.findings:
        run.add(replace(result, requirement=ALIKE.id, findings=fresh))


def _add_name(run: JobContext, log: CauseLog, kind: ChangeKind, name: str) -> None:
    cause = log.add_name(kind, name)
    if log.fail_on is not FailOn.ANSWERS:
        whose = "first" if kind.breaks_callers else "second"
        finding = Finding(f"only the {whose} target has {name}", fingerprint(cause.id))
        status = Status.FAIL if cause.fails else Status.WARN
        run.cite([SAME_NAMES])
        run.add(Result(f"diff/{cause.id}", ENGINE_SUITE, SAME_NAMES.id, status, "", (finding,)))


def _are_modules_of_one_language(sides: Sequence[DiffSide]) -> bool:
    first, second = (s.spec.module and s.spec.module.language(s.spec.folder) for s in sides)
    return first is not None and first == second


def _compare_names(
    run: JobContext, sides: Sequence[DiffSide], drivers: Sequence[Driver], log: CauseLog
) -> None:
    first, second = (driver.hello for driver in drivers)
    one_sided = {
        ChangeKind.OP_GONE: first.ops - second.ops,
        ChangeKind.OP_ADDED: second.ops - first.ops,
    }
    # A port spells its exports in its own way, so they matter only between releases.
    if log.fail_on is not FailOn.ANSWERS or _are_modules_of_one_language(sides):
        if first.exports is not None and second.exports is not None:
            one_sided[ChangeKind.EXPORT_GONE] = first.exports - second.exports - second.other_names
            one_sided[ChangeKind.EXPORT_ADDED] = second.exports - first.exports - first.other_names
        else:
            run.note(_NO_EXPORTS)
    for kind, names in one_sided.items():
        for name in sorted(names):
            _add_name(run, log, kind, name)
    if ops := sorted(first.ops ^ second.ops):
        run.note(f"Offered by one target only, and not compared: {', '.join(ops)}")


def _start(
    run: JobContext, sides: Sequence[DiffSide], index: int, plan: Plan, stack: ExitStack
) -> Driver:
    side, settings = sides[index], run.settings
    others = [suite for each in sides for suite in each.suites]
    suites = {suite.id: suite for suite in [*others, *plan.involved, *side.suites]}
    ops = {op for suite in [*others, *plan.involved] for op in suite.ops}
    ops |= {case.op for each in sides for case in each.cases}
    launch = side.spec.launch(list(suites.values()), [*plan.own_ops, *sorted(ops)])
    try:
        with side.surroundings():
            driver = start_driver(launch, settings.target_limits, settings.jobs)
    except SetupError as error:
        raise SetupError(f"{side.revision}: {error}" if side.revision else str(error)) from None
    stack.callback(driver.close)
    stack.callback(record_incidents, run, driver.incidents, f"driver-{index + 1}")
    target = named_by_hello(launch.target, driver.hello)
    if side.revision:
        target = replace(target, name=target.name or target.address, version=side.revision)
    run.update_target(target, index)
    return driver


def compare_targets(
    run: JobContext, sides: Sequence[DiffSide], log: CauseLog, generated_only: bool
) -> None:
    """The inputs are those that the second side's `spec` names, and each side's own `cases`."""
    for side in sides:
        run.add_target(side.spec.launch([]).target)
    plan = make_plan(run, sides[1].spec, samples=True)
    run.cite([ALIKE])
    with ExitStack() as stack:
        drivers = [_start(run, sides, index, plan, stack) for index in range(len(sides))]
        _compare_names(run, sides, drivers, log)
        if not (common := drivers[0].hello.ops & drivers[1].hello.ops):
            raise SetupError("the two targets offer no op in common")
        pair, seen = _Pair(sides, drivers, plan, log), set[str]()
        effort = Effort(run.settings.seed, run.settings.depth)
        searches = _searches(plan, sides, effort, generated_only)
        checks = [check for check in searches if common.issuperset(check.ops)]
        for check in checks:
            suite = suite_of(check.ops[0])
            result = search(suite, check, pair.examine, effort, (), frozenset(seen))
            _add_what_is_new(run, result, seen)
    in_use = {suite.id for suite in plan.checks}
    idle = common.difference(*(check.ops for check in checks))
    if names := ", ".join(sorted(op for op in idle if suite_of(op) in in_use)):
        run.note(f"Not compared, since no input was tried on them: {names}")
    if checks and not pair.compared_any:
        run.problem("neither target answered any input, so nothing was compared")
    if unused := ", ".join(log.unused_patterns()):
        run.note(f"Accepted, but not found: {unused}")
