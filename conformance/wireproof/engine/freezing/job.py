"""Freezes a whole suite. Nothing is written here: the caller shows the changes and decides."""

import json
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePath

from wireproof.core.cases import Case
from wireproof.core.errors import InputError, SetupError, suggestion
from wireproof.core.matchers import TRIAL_ZONE, matcher_to_json
from wireproof.core.progress import announce
from wireproof.core.results import Requirement, fingerprint
from wireproof.core.version import VERSION
from wireproof.drivers.driver import CommandDriver, TargetLimits
from wireproof.drivers.protocol import Hello
from wireproof.engine.freezing import stored
from wireproof.engine.freezing.asking import TimedReply, observe, wait_for_the_clock
from wireproof.engine.freezing.inputs import OpInputs
from wireproof.engine.freezing.op_freezer import FrozenOp, OpFreezer, Process, rules_of
from wireproof.engine.freezing.record import RECORD_NAME, FreezeRecord, read_record
from wireproof.engine.ops import Op
from wireproof.engine.search import Effort
from wireproof.engine.settings import DEFAULT_SEED
from wireproof.engine.suite import Suite
from wireproof.engine.target_spec import TargetSpec


@dataclass(frozen=True)
class FrozenSuite:
    """`before` is the folder's record, and `files` are what the folder should hold now."""

    ops: list[FrozenOp]
    not_offered: list[str]
    changes: stored.CaseChanges
    before: FreezeRecord | None
    record: FreezeRecord
    files: dict[Path, str]

    @property
    def is_first(self) -> bool:
        changes = self.changes
        return not (self.before or changes.changed or changes.removed)

    @property
    def zone_matters_now(self) -> bool:
        return bool(self.before and self.before.time_zone != "UTC" == self.record.time_zone)

    @property
    def has_drifted(self) -> bool:
        """Inputs that only a newer Wireproof makes are no drift: an upgrade must not fail CI."""
        if not self.before or self.changes.changed or self.changes.removed or self.zone_matters_now:
            return True
        upgraded = self.before.wireproof != VERSION and self.before.inputs == self.record.inputs
        return bool(self.changes.added) and not upgraded


def _ops_to_freeze(suite: Suite, own: dict[str, list[Case]]) -> list[Op]:
    """An incremental op is judged by the cases of its one-shot op, unless it has inputs too."""
    ops = [op for op in suite.ops.values() if not op.incremental or op.args or own[op.name]]
    if not ops:
        raise InputError(suite.data / "suite.toml", "has no [[op]] to freeze")
    return ops


def _offered(ops: Sequence[Op], hello: Hello) -> list[Op]:
    for op in ops:
        if op.required and op.name not in hello.ops:
            cause = f": {hello.missing[op.name]}" if op.name in hello.missing else ""
            hint = suggestion(op.short_name, hello.exports or ()) or suggestion(op.name, hello.ops)
            raise SetupError(f"the reference does not offer {op.name}{cause}{hint}")
    if not (offered := [op for op in ops if op.name in hello.ops]):
        raise SetupError("the reference offers no op of the suite")
    return offered


def _matchers_digest(op: Op) -> str:
    matchers = {pointer: matcher_to_json(each) for pointer, each in op.matchers.items()}
    return fingerprint(matchers, op.unordered)


def _cases_to_store(
    frozen: FrozenOp, before: FreezeRecord | None, stored_cases: dict[str, Case]
) -> list[Case]:
    """A stored case that the reference still passes is kept as it is, so that files stay quiet."""
    if not before or before.matchers.get(frozen.op.name) != _matchers_digest(frozen.op):
        return frozen.cases
    cases = []
    for case in frozen.cases:
        old = stored_cases.get(case.id)
        holds = old and stored.still_holds(old, case, frozen.observations[case.id])
        cases.append(old if old and holds else case)
    return cases


def _rules(suite: Suite, ops: Sequence[Op], cases: Sequence[Case]) -> list[Requirement]:
    """Those that a case cites, unless the team has written a requirement of that id itself."""
    cited = {case.requirement for case in cases}
    own = suite.requirements_without(stored.rules_file(suite))
    return [rule for op in ops for rule in rules_of(op) if rule.id in cited and rule.id not in own]


def freeze_suite(
    suite: Suite, spec: TargetSpec, limits: TargetLimits, seed: int | None, depth: int | None
) -> FrozenSuite:
    """Without a `seed` or a `depth`, those of the last freeze hold."""
    before = read_record(suite.data)
    stored_cases, own = stored.stored_cases(suite), stored.own_cases(suite)
    last = Effort(before.seed, before.depth) if before else Effort(DEFAULT_SEED)
    effort = Effort(last.seed if seed is None else seed, depth or last.depth)
    wanted = _ops_to_freeze(suite, own)
    inputs = {op.name: OpInputs(suite, op, own[op.name]) for op in wanted}

    def cases_to_reuse(op: Op) -> list[Case] | None:
        """Inputs stay until the suite changes: another Hypothesis would draw others from a seed."""
        if not before or effort != last or before.inputs.get(op.name) != inputs[op.name].digest:
            return None
        return [case for case in stored_cases.values() if case.op == op.name]

    with ExitStack() as running:

        @cache
        def driver(process: Process) -> CommandDriver:
            zone = TRIAL_ZONE if process is Process.OTHER_ZONE else "UTC"
            launch = replace(spec, env=(("TZ", zone), *spec.env)).launch([suite])
            return running.enter_context(closing(CommandDriver(launch, limits)))

        def ask(process: Process, cases: Sequence[Case]) -> list[TimedReply]:
            return observe(driver(process), cases, process)

        hello = driver(Process.FIRST).hello
        ops = _offered(wanted, hello)
        freezers = [OpFreezer(op, inputs[op.name], ask) for op in ops]
        for op, freezer in zip(ops, freezers, strict=True):
            announce(f"exploring {op.name}")
            freezer.explore(effort, cases_to_reuse(op))
        announce("asking again")
        wait_for_the_clock(since=time.time())
        frozen = [freezer.freeze() for freezer in freezers]

    cases = [case for each in frozen for case in _cases_to_store(each, before, stored_cases)]
    record = FreezeRecord(
        VERSION,
        f"{PurePath(hello.name).name} {hello.version}".strip(),
        effort.seed,
        effort.depth,
        "UTC" if any(each.depends_on_zone for each in frozen) else TRIAL_ZONE,
        {op.name: inputs[op.name].digest for op in ops},
        {op.name: _matchers_digest(op) for op in ops},
    )
    files = {
        stored.rules_file(suite): stored.rules_text(_rules(suite, ops, cases)),
        **stored.case_texts(suite, cases),
        suite.data / RECORD_NAME: json.dumps(record.to_json(), indent=2) + "\n",
    }
    not_offered = [op.name for op in wanted if op not in ops]
    changes = stored.compare_cases(stored_cases, cases)
    return FrozenSuite(frozen, not_offered, changes, before, record, files)
