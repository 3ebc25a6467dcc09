"""The main job: put the planned checks to a driver, and record what comes of each."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from wireproof.core.cases import Case, Reply
from wireproof.core.errors import InputError, SetupError
from wireproof.core.report import ENGINE_SUITE, Target
from wireproof.core.results import Finding, Level, Requirement, Result, Status, fingerprint
from wireproof.core.text import counted
from wireproof.drivers.driver import Driver, Incidents
from wireproof.drivers.pool import start_driver
from wireproof.drivers.protocol import Hello
from wireproof.engine.job import JobContext
from wireproof.engine.judging import TIMES_ASKED_FOR_AN_ID, Breach, expects_ids, judge, repeated_id
from wireproof.engine.plan import Plan, make_plan
from wireproof.engine.registry import suite_of
from wireproof.engine.search import Effort, search
from wireproof.engine.selection import matches
from wireproof.engine.suite import Check, Suite, ops_of
from wireproof.engine.target_spec import TargetSpec, choose_target
from wireproof.engine.user_cases import OWN_CASE

_SOURCE = "docs/drivers.md"
_NO_LONE_SURROGATES = "the driver declares that its strings cannot hold a lone surrogate"
QUIET_STDOUT = Requirement(
    "wireproof.driver.stdout",
    "A driver writes only replies to stdout.",
    Level.SHOULD,
    source=_SOURCE,
)
STEADY = Requirement(
    "wireproof.driver.steady", "A driver answers every pipelined request, once.", source=_SOURCE
)
OFFERS_OP = Requirement(
    "wireproof.driver.required-op",
    "Under the gate, the target offers each required op of the suites that it lists.",
    source="docs/gating.md",
)


def _result(check: Check, status: Status, note: str = "", *findings: Finding) -> Result:
    suite = suite_of(check.op if isinstance(check, Case) else check.ops[0])
    return Result(check.id, suite, check.requirement or OWN_CASE.id, status, note, findings)


class CheckRunner:
    """Puts the checks of a plan to a started driver, and adds each result to the run."""

    def __init__(self, run: JobContext, spec: TargetSpec, plan: Plan, driver: Driver) -> None:
        self._run, self._spec, self._plan, self._driver = run, spec, plan, driver
        self._waiting: dict[str, Check] = {}
        self._queue_checks()

    def _wanted(self, op: str) -> bool:
        return not self._spec.ops or any(matches(pattern, op) for pattern in self._spec.ops)

    def _why_unsupported(self, op: str) -> str:
        if not self._wanted(op):
            return f"`ops` leaves out {op}"
        return "" if op in self._driver.hello.ops else f"the target does not offer {op}"

    def _demand_ops(self, suite: Suite) -> None:
        """Keep a target from passing by offering less.

        A named suite of which it offers nothing is a problem of the run. A missing required op
        fails under the gate, and is noted elsewhere.
        """
        run, offered = self._run, self._driver.hello.ops
        wanted = [op for op in suite.ops.values() if self._wanted(op.name)]
        present = any(op.name in offered for op in wanted)
        demanded = [op.name for op in wanted if op.required or op.name in self._spec.ops]
        lacking = [op for op in demanded if op not in offered and (present or self._spec.suites)]
        for op in (each.name for each in wanted):
            check = f"{suite.id}/offers/{op.removeprefix(f'{suite.id}.')}"
            if not run.settings.gated:
                run.pass_over([check])
            elif op in lacking and run.selects(check, OFFERS_OP.id):
                finding = Finding(self._why_unsupported(op), fingerprint("missing op"))
                run.cite([OFFERS_OP])
                run.add(Result(check, ENGINE_SUITE, OFFERS_OP.id, Status.FAIL, "", (finding,)))
        if present:
            run.not_offered(op for op in suite.ops if self._why_unsupported(op))
        if lacking and present and not run.settings.gated:
            run.note(f"Not offered, and required by the gate: {', '.join(lacking)}")
        if self._spec.suites and wanted and not present and not run.settings.gated:
            run.problem(f"the target offers no op of the suite {suite.id}")

    def _queue(self, check: Check, absent: Result | None) -> None:
        if absent:
            self._run.add(absent)
        elif isinstance(check, Case) and not self._driver.hello.can_hold(check):
            self._run.add(_result(check, Status.UNSUPPORTED, _NO_LONE_SURROGATES))
        elif self._waiting.setdefault(check.id, check) is not check:
            raise InputError(check.id, "two checks have this id")

    def _queue_checks(self) -> None:
        for suite, checks in self._plan.checks.items():
            self._demand_ops(suite)
            reasons = {op: self._why_unsupported(op) for op in suite.ops}
            for check in checks:
                reason = next(filter(None, map(reasons.get, ops_of(check))), "")
                self._queue(check, _result(check, Status.UNSUPPORTED, reason) if reason else None)
        for case in self._plan.own_cases:
            absent = None
            if case.op not in self._driver.hello.ops:
                finding = Finding(f"the target does not offer {case.op}", fingerprint("missing op"))
                absent = _result(case, Status.FAIL, "", finding)
            self._queue(case, absent)

    def _finish(self, result: Result) -> None:
        del self._waiting[result.id]
        self._run.add(result)

    def try_cases(self) -> None:
        """Put all the single cases to the driver, in one pipeline.

        A case that expects a fresh id is asked again, until the id has changed.
        """
        cases = [check for check in self._waiting.values() if isinstance(check, Case)]
        comparisons = self._plan.comparisons
        with_ids: dict[str, list[Reply]] = {}
        for time_asked in range(1, TIMES_ASKED_FOR_AN_ID + 1):
            again = []
            with closing(self._driver.ask(cases)) as replies:
                for case, reply in replies:
                    breach = judge(case, reply, comparisons)
                    if expects_ids(case) and (not breach or breach.status is Status.WARN):
                        earlier = with_ids.setdefault(case.id, [])
                        earlier.append(reply)
                        repeat = repeated_id(case, earlier)
                        if repeat and time_asked < TIMES_ASKED_FOR_AN_ID:
                            again.append(case)
                            continue
                        breach = repeat or breach
                    if breach:
                        finding = breach.finding(breach.exact)
                        self._finish(_result(breach.case, breach.status, "", finding))
                    else:
                        self._finish(_result(case, Status.PASS))
            cases = again

    def try_search(self, check_id: str) -> None:
        """Run one sweep or property, if it is still waiting."""
        check = self._waiting.get(check_id)
        if check is None or isinstance(check, Case):
            return
        suite = self._run.settings.registry.get(suite_of(check.ops[0]))

        def examine(cases: Iterable[Case]) -> Generator[Breach | None, None, None]:
            possible = filter(self._driver.hello.can_hold, cases)
            comparisons = self._plan.comparisons
            with closing(self._driver.ask(possible)) as replies:
                for case, reply in replies:
                    # The rule only says how grave a breach is, and copying every case is slow.
                    if breach := judge(case, reply, comparisons):
                        breach = judge(suite.under(check.requirement, case), reply, comparisons)
                    yield breach

        settings, gaps = self._run.settings, self._run.known_gaps(check.id)
        witnesses = [gap.witness for gap in gaps if gap.witness]
        excused = frozenset(gap.fingerprint for gap in gaps)
        effort = Effort(settings.seed, settings.depth)
        self._finish(search(suite.id, check, examine, effort, witnesses, excused))

    def try_all(self) -> None:
        try:
            self.try_cases()
            for check_id in list(self._waiting):
                self.try_search(check_id)
        except SetupError:
            for check in self._waiting.values():
                self._run.add(_result(check, Status.UNTESTED, "the driver was given up on"))
            raise


def record_incidents(run: JobContext, incidents: Incidents, driver: str = "driver") -> None:
    stdout, steady = f"{driver}/stdout-holds-only-replies", f"{driver}/survives-pipelining"
    run.pass_over([stdout, steady])
    if incidents.strays:
        finding = Finding(
            f"{counted(incidents.stray_count, 'stray line')} on stdout; send logs to stderr",
            fingerprint("stray"),
            trace=tuple(incidents.strays),
        )
        run.cite([QUIET_STDOUT])
        run.add(Result(stdout, ENGINE_SUITE, QUIET_STDOUT.id, Status.WARN, "", (finding,)))
    if faults := incidents.unexplained:
        note = "no case repeats this when it is sent alone"
        findings = tuple(Finding(f.message, fingerprint(f.kind), stderr=f.stderr) for f in faults)
        run.cite([STEADY])
        run.add(Result(steady, ENGINE_SUITE, STEADY.id, Status.ERROR, note, findings))


def named_by_hello(target: Target, hello: Hello) -> Target:
    reference = target.reference or hello.reference
    return replace(target, name=hello.name, version=hello.version, reference=reference)


def prepare(run: JobContext, spec: TargetSpec) -> Plan:
    run.add_target(spec.launch([]).target)
    run.limit_to_ops(spec.ops)
    run.require(spec.require)
    for option in spec.narrowing_options:
        run.narrow(option)
    run.repeat_with(["run"], spec.repeat_words)
    return make_plan(run, spec)


@contextmanager
def started_runner(run: JobContext, spec: TargetSpec, plan: Plan) -> Iterator[CheckRunner]:
    launch = replace(spec.launch(plan.involved, plan.own_ops), abridge=True)
    with closing(start_driver(launch, run.settings.target_limits, run.settings.jobs)) as driver:
        run.update_target(named_by_hello(launch.target, driver.hello))
        try:
            yield CheckRunner(run, spec, plan, driver)
        finally:
            record_incidents(run, driver.incidents)


def judge_target(run: JobContext, spec: TargetSpec) -> None:
    with started_runner(run, spec, prepare(run, spec)) as runner:
        runner.try_all()


def judge_configured(run: JobContext) -> None:
    judge_target(run, choose_target(run.settings.config))
