"""Shakes hands with a driver, tries each op once, and says what it found."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from wireproof.core.cases import Case, Fault, Value
from wireproof.core.errors import suggestion
from wireproof.core.report import Target
from wireproof.drivers.driver import CommandDriver, Incidents
from wireproof.drivers.protocol import Hello
from wireproof.engine.settings import Settings
from wireproof.engine.suite import Suite
from wireproof.engine.target_job import named_by_hello
from wireproof.engine.target_spec import TargetSpec


@dataclass(frozen=True)
class Diagnosis:
    target: Target
    hello: Hello
    suites: list[Suite]
    faults: dict[str, Fault]
    incidents: Incidents

    @property
    def offered_suites(self) -> list[Suite]:
        return [suite for suite in self.suites if self.hello.ops & suite.ops.keys()]

    @property
    def exit_status(self) -> int:
        if self.faults or self.incidents.unexplained:
            return 1
        return 0 if self.offered_suites else 2

    def _op_lines(self, suite: Suite) -> Iterator[str]:
        offered = self.hello.ops & suite.ops.keys()
        yield f"{suite.id}: {len(offered)} of {len(suite.ops)} ops"
        for op in suite.ops.values() if offered or len(self.suites) == 1 else ():
            if op.name in self.faults:
                yield f"  broken   {op.name}: {self.faults[op.name].message}"
                yield from (
                    f"    stderr: {line}" for line in self.faults[op.name].stderr.splitlines()
                )
            elif op.name in offered:
                yield f"  offered  {op.name}"
            else:
                need = "required" if op.required else "optional"
                why = self.hello.missing.get(op.name)
                yield f"  missing  {op.name} ({need})" + (f": {why}" if why else "")

    def lines(self) -> Iterator[str]:
        yield f"{self.target.label} answered the handshake."
        for suite in self.suites:
            yield from self._op_lines(suite)
        known = {op for suite in self.suites for op in suite.ops}
        named = {suite.id for suite in self.suites}
        for op in sorted(self.hello.ops - known):
            if op.partition(".")[0] in named or not self.offered_suites:
                yield f"unknown op {op}{suggestion(op, known)}"
        yield from (f"warning: stray line on stdout: {line}" for line in self.incidents.strays)
        yield from (fault.message for fault in self.incidents.unexplained)
        if not self.offered_suites:
            yield "No op of these suites is offered, so a run would check nothing."


def _samples(suites: list[Suite], ops: frozenset[str]) -> list[Case]:
    """For each op, the first fixture that should simply be answered."""
    samples: dict[str, Case] = {}
    for case in (case for suite in suites for case in suite.fixtures() if case.op in ops):
        if isinstance(case.allowed[0], Value):
            samples.setdefault(case.op, case)
    return list(samples.values())


def diagnose(settings: Settings, spec: TargetSpec) -> Diagnosis:
    suites = [suite for suite in settings.registry.chosen(spec.suites) if suite.ops]
    launch = spec.launch(suites)
    with closing(CommandDriver(launch, settings.target_limits, window=1)) as driver:
        faults = {}
        for case, reply in driver.ask(_samples(suites, driver.hello.ops)):
            if isinstance(reply, Fault):
                faults[case.op] = reply
                if reply.fatal:
                    break
    target = named_by_hello(launch.target, driver.hello)
    return Diagnosis(target, driver.hello, suites, faults, driver.incidents)
