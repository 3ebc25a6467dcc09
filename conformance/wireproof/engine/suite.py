"""What a suite is made of: a folder of data, and optionally Python for what data cannot say."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from wireproof.core.cases import Case, Fault, ImpliedCases, Outcome, Refusal, read_cases
from wireproof.core.difference import Difference
from wireproof.core.errors import InputError, WireproofError, suggestion
from wireproof.core.files import read_toml
from wireproof.core.jsonvalue import Json, dump_json, show
from wireproof.core.report_file import requirement_from
from wireproof.core.results import Level, Requirement
from wireproof.core.table import Table
from wireproof.drivers.hosts.host import Exports, Host
from wireproof.drivers.protocol import read_reply, request_line
from wireproof.engine.freezing.record import read_record
from wireproof.engine.ops import Op, op_from
from wireproof.engine.splits import split_cases

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from wireproof.engine.edges import JsonSchema
    from wireproof.engine.tally import Tally

Comparison: TypeAlias = Callable[[list[Json], Json, Json], Difference | None]
"""Judges an answer, given the arguments, the expected value and the value that came."""

Smaller: TypeAlias = Callable[[Case], Iterable[Case]]
"""Gives cases that are strictly smaller than a failing one, the smallest first."""

_REQUIREMENT_KEYS = ("id", "statement", "level", "provenance", "source", "unchecked")
_VARYING = re.compile(r"""(?s)["'`].*["'`]|[^ -~]|\d+""")


@dataclass(frozen=True, slots=True)
class Context:
    """What a suite may build its checks from. `options` is `[suite.<id>]` of the configuration.

    With `samples`, a case needs no outcome, since two targets are compared with each other.
    """

    seed: int = 0
    corpus: Sequence[Path] = ()
    options: Table = field(default_factory=lambda: Table({}, "options"))
    folder: Path = Path()
    samples: bool = False


@dataclass(frozen=True)
class Sweep:
    """Many enumerated cases with one result. `note` tells the reader what they cover."""

    id: str
    requirement: str
    ops: tuple[str, ...]
    cases: Callable[[], Iterable[Case]]
    note: str = ""
    smaller: Smaller | None = None


@dataclass(frozen=True)
class Property:
    """Generated cases with one result: `cases` turns each drawn example into the calls to make.

    `strategy` is a function, so that Hypothesis is imported only when a property runs.
    """

    id: str
    requirement: str
    ops: tuple[str, ...]
    strategy: Callable[[], "SearchStrategy[Any]"]
    cases: Callable[[Any], Iterable[Case]]
    examples: int = 50
    smaller: Smaller | None = None


Check: TypeAlias = Case | Sweep | Property


def ops_of(check: Check) -> tuple[str, ...]:
    return (check.op,) if isinstance(check, Case) else check.ops


@dataclass(frozen=True, slots=True)
class FileKind:
    """A sort of file or folder that `wireproof validate` can judge.

    `matches` gets the path and its first record (None for a folder). `judge` streams the file,
    and tells the tally each rule that held or broke. `rules` are those that only this kind checks.
    """

    name: str
    summary: str
    matches: Callable[[Path, Json], bool]
    judge: Callable[[Path, Context, "Tally"], None]
    rules: tuple[Requirement, ...] = ()


def _split_rule(op: Op) -> Requirement:
    statement = f"However its input is cut into chunks, {op.name} answers as {op.incremental} does."
    return Requirement(f"{op.name}.any-split", statement, source="suite.toml")


def _split_sweep(suite_id: str, op: Op, fixtures: Sequence[Case]) -> Sweep:
    wholes = [case for case in fixtures if case.op == op.incremental]
    return Sweep(
        f"{suite_id}/{op.short_name}/any-split",
        _split_rule(op).id,
        (op.name,),
        partial(split_cases, op, wholes),
        f"cut from the cases of {op.incremental}",
    )


@dataclass(frozen=True, eq=False)
class Suite:
    """`data` holds suite.toml, requirements/*.toml, cases/*.jsonl and schemas/*.json.

    `reference` names the module that the glue in the `code` folder turns into ops. `comparisons`
    is keyed by op, or by the name that a case gives as `compare`.
    """

    data: Path
    code: Path | None = None
    reference: str = ""
    comparisons: Mapping[str, Comparison] = field(default_factory=dict)
    extra_checks: Callable[[Context], Iterable[Check]] = lambda _: ()
    file_kinds: Callable[[], Sequence[FileKind]] = tuple
    option_keys: tuple[str, ...] = ()
    reads_corpus: bool = False
    # From check id to requirement, for checks that a job of the suite's own carries out.
    check_names: Callable[[], Mapping[str, str]] = dict
    # What each option is when it is not given, so that writing that out changes no contract.
    option_defaults: Mapping[str, Json] = field(default_factory=dict)
    # What binding rules still demand of the answer to a case whose own rule only warns.
    implied_cases: ImpliedCases | None = None
    # A folder outside the suite whose code decides results too, and so counts in the suite digest.
    shared_code: Path | None = None

    @cached_property
    def _suite_table(self) -> Table:
        file = self.data / "suite.toml"
        return Table(read_toml(file), str(file)).allow(("id", "title", "op", "requirement"))

    @cached_property
    def id(self) -> str:
        return self._suite_table.need("id").text("id")

    @property
    def title(self) -> str:
        return self._suite_table.text("title", self.id)

    @property
    def glue_folder(self) -> Path:
        return self.code or self.data

    @cached_property
    def ops(self) -> dict[str, Op]:
        ops: dict[str, Op] = {}
        tables = self._suite_table.tables("op")
        for table in tables:
            op = op_from(table, self.id)
            if ops.setdefault(op.name, op) is not op:
                raise table.error(f"the op {op.name!r} is listed twice")
        for table, op in zip(tables, ops.values(), strict=True):
            one_shot = [name for name, other in ops.items() if not other.incremental]
            if op.incremental and op.incremental not in one_shot:
                cause = f"'incremental' names no one-shot op{suggestion(op.incremental, one_shot)}"
                raise table.error(cause)
        return ops

    @cached_property
    def requirements(self) -> dict[str, Requirement]:
        return self.requirements_without(None)

    def requirements_without(self, left_out: Path | None) -> dict[str, Requirement]:
        tables = self._suite_table.tables("requirement")
        for file in sorted(set(self.data.glob("requirements/*.toml")) - {left_out}):
            tables += Table(read_toml(file), str(file)).allow(["requirement"]).tables("requirement")
        found: dict[str, Requirement] = {}
        for table in tables:
            requirement = requirement_from(table.allow(_REQUIREMENT_KEYS))
            if found.setdefault(requirement.id, requirement) is not requirement:
                raise table.error(f"the requirement id {requirement.id!r} is used twice")
        for op in self.ops.values():
            if op.incremental:
                rule = _split_rule(op)
                found.setdefault(rule.id, rule)
        return found

    @property
    def case_files(self) -> list[Path]:
        return sorted(self.data.glob("cases/*.jsonl"))

    @cached_property
    def comparison_meanings(self) -> dict[str, str]:
        """What each comparison asks, in the words of comparisons.toml."""
        file = self.data / "comparisons.toml"
        table = Table(read_toml(file) if file.exists() else {}, str(file)).allow(self.comparisons)
        unexplained = f"The suite's own comparison, which its {file.name} does not describe."
        return {name: table.text(name, unexplained) for name in self.comparisons}

    def schema(self, name: str) -> "JsonSchema":
        """The schema that `args` names: a file, and after a `#` perhaps a place in it."""
        from wireproof.engine.edges import JsonSchema

        file, _, pointer = name.partition("#")
        return JsonSchema.from_file(self.data / file, pointer)

    @cached_property
    def time_zone(self) -> str:
        """The zone that a target is to run in, if the suite was frozen."""
        record = read_record(self.data)
        return record.time_zone if record else ""

    def check_names_in(self, case: Case, place: str) -> None:
        """A sample need not cite a requirement."""
        if (case.allowed or case.requirement) and case.requirement not in self.requirements:
            hint = suggestion(case.requirement, self.requirements)
            raise InputError(place, f"unknown requirement {case.requirement!r}{hint}")
        if case.op not in self.ops:
            raise InputError(place, f"unknown op {case.op!r}{suggestion(case.op, self.ops)}")

    def fixtures(self, keep_samples: bool = False) -> Iterator[Case]:
        """The cases that have an outcome. Each sample must have been frozen into one of them."""
        samples: list[tuple[str, Case]] = []
        cases: list[Case] = []
        for file in self.case_files:
            for number, case in read_cases(file, samples=True):
                self.check_names_in(case, f"{file}:{number}")
                if case.allowed or keep_samples:
                    cases.append(case)
                else:
                    samples.append((f"{file}:{number}", case))
        answered = {dump_json([case.op, case.args]) for case in cases} if samples else set()
        for place, sample in samples:
            if dump_json([sample.op, sample.args]) not in answered:
                cause = 'give exactly one outcome: "value", or "refused": true'
                raise InputError(place, f"{cause}; or have `wireproof freeze` ask your reference")
        return iter(cases)

    def checks(self, context: Context) -> Iterator[Check]:
        fixtures = list(self.fixtures(context.samples))
        answered = [case for case in fixtures if case.allowed]
        for check in [*answered, *self.extra_checks(context)]:
            yield self.under(check.requirement, check) if isinstance(check, Case) else check
        for op in self.ops.values():
            if op.incremental:
                yield _split_sweep(self.id, op, fixtures)

    def under(self, requirement: str, case: Case) -> Case:
        """The case as a check of that rule: it can only warn if the rule is not binding."""
        if self.requirements[requirement].binding:
            return (
                case if case.requirement == requirement else replace(case, requirement=requirement)
            )
        return replace(
            case,
            requirement=requirement,
            level=Level.SHOULD,
            warn_on_error=True,
            implied=self.implied_cases,
        )

    def reference_host(self) -> Host:
        glue = self.glue_folder / "glue.py"
        return Host(
            Exports(import_module(self.reference)), self.ops, [glue] if glue.is_file() else []
        )

    @cached_property
    def _reference_host(self) -> Host:
        return self.reference_host()

    def expected(self, op: str, args: list[Json]) -> Outcome:
        """What the reference answers, by the same route as any target's answer."""
        answer = read_reply(self._reference_host.answer(request_line(1, op, args)).encode())
        assert answer is not None
        if isinstance(reply := answer[1], Fault):
            raise WireproofError(
                f"the reference cannot answer {op}{show(args, 300)}: {reply.message}"
            )
        return reply

    def case(self, op: str, *args: Json, **labels: Any) -> Case:
        """A case that expects the reference's answer; `labels` are further members of `Case`."""
        outcome = self.expected(op, list(args))
        if isinstance(outcome, Refusal):
            labels.setdefault("about", gist(outcome.message))
        return Case(op, list(args), (outcome,), **labels)


def gist(message: str) -> str:
    """A refusal's words without the quoted values and numbers that vary from input to input."""
    return " ".join(_VARYING.sub("", message).split())[:120]
