"""A call, the outcomes that it may have, and the case file that stores both."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from wireproof.core.files import read_json_lines
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.results import Level
from wireproof.core.table import Table


@dataclass(frozen=True, slots=True)
class Value:
    value: Json


@dataclass(frozen=True, slots=True)
class Refusal:
    """The target declined the input. `code` is the contract's reason code, if it names one."""

    code: Json = None
    message: str = ""


@dataclass(frozen=True, slots=True)
class Fault:
    """A crash, time-out or broken reply. It is `fatal` if the driver had to be restarted."""

    kind: str
    message: str
    stderr: str = ""
    fatal: bool = False

    @property
    def thrown(self) -> bool:
        """Whether the driver itself reported it, in a well-formed error reply."""
        return self.kind.startswith("error ")


Outcome: TypeAlias = Value | Refusal
Reply: TypeAlias = Value | Refusal | Fault


@dataclass(frozen=True, slots=True)
class Case:
    """One call and what must come of it.

    An outcome in `tolerated` only warns, and with `warn_on_error` so does an exception that the
    driver reports. `compare` picks one of the suite's named comparisons. `about` sorts the
    failures of generated cases into kinds, so that one cannot hide another.
    """

    op: str
    args: list[Json]
    allowed: tuple[Outcome, ...]
    id: str = ""
    requirement: str = ""
    level: Level = Level.MUST
    tolerated: tuple[Outcome, ...] = ()
    compare: str = ""
    about: str = ""
    warn_on_error: bool = False
    # For a case that can only warn: gives the cases by which binding rules judge the same answer.
    implied: "ImpliedCases | None" = field(default=None, compare=False, repr=False)


ImpliedCases: TypeAlias = Callable[[Case], Iterable[Case]]


def implied_case(case: Case, requirement: str, compare: str, value: Json) -> Case:
    """The same call under a binding rule, which a refusal or an exception does not break."""
    allowed = (Value(value), Refusal())
    return Case(
        case.op,
        case.args,
        allowed,
        case.id,
        requirement,
        compare=compare,
        about=case.about,
        warn_on_error=True,
    )


_OUTCOME_KEYS = ("value", "refused", "code")
_LABEL_KEYS = ("requirement", "compare", "about")
_OPTIONAL_KEYS = ("level", "anyOf", "warnOn", "warnOnError", "note")
_CASE_KEYS = ("id", "op", "args", *_OPTIONAL_KEYS, *_LABEL_KEYS, *_OUTCOME_KEYS)
_PLAIN_KEYS = {"id", "op", "args", "value"}


def _outcome_from(table: Table) -> Outcome:
    if ("value" in table) == table.flag("refused"):
        raise table.error('give exactly one outcome: "value", or "refused": true')
    if "value" not in table:
        return Refusal(table.members.get("code"))
    if "code" in table:
        raise table.error('"code" belongs to a refusal')
    return Value(table.members["value"])


def _outcomes_from(table: Table, key: str) -> tuple[Outcome, ...]:
    return tuple(_outcome_from(item.allow(_OUTCOME_KEYS)) for item in table.tables(key))


def case_from_json(record: Json, place: str) -> Case:
    table = Table(record, place).allow(_CASE_KEYS).need("id", "op", "args")
    if not table.text("id") or not table.text("op"):
        raise table.error('"id" and "op" cannot be empty')
    if "anyOf" not in table:
        allowed: tuple[Outcome, ...] = (_outcome_from(table),)
    elif any(key in table for key in _OUTCOME_KEYS) or not table.array("anyOf"):
        raise table.error('"anyOf" lists one outcome or more, in place of "value" or "refused"')
    else:
        allowed = _outcomes_from(table, "anyOf")
    return Case(
        table.text("op"),
        table.array("args"),
        allowed,
        id=table.text("id"),
        level=table.choice("level", Level.MUST),
        tolerated=_outcomes_from(table, "warnOn"),
        warn_on_error=table.flag("warnOnError"),
        requirement=table.text("requirement"),
        compare=table.text("compare"),
        about=table.text("about"),
    )


def outcome_to_json(outcome: Outcome) -> dict[str, Json]:
    if isinstance(outcome, Value):
        return {"value": outcome.value}
    return {"refused": True} if outcome.code is None else {"refused": True, "code": outcome.code}


def case_to_json(case: Case) -> dict[str, Json]:
    record: dict[str, Json] = {"id": case.id}
    record |= {key: label for key in _LABEL_KEYS if (label := getattr(case, key))}
    if case.level is not Level.MUST:
        record["level"] = case.level.value
    record |= {"op": case.op, "args": case.args}
    outcomes = [outcome_to_json(outcome) for outcome in case.allowed]
    record |= outcomes[0] if len(outcomes) == 1 else {"anyOf": outcomes}
    if case.tolerated:
        record["warnOn"] = [outcome_to_json(outcome) for outcome in case.tolerated]
    if case.warn_on_error:
        record["warnOnError"] = True
    return record


def read_cases(path: Path) -> Iterator[tuple[int, Case]]:
    """Stream a case file; each case comes with its line number."""
    for number, record in read_json_lines(path):
        # Most lines of a large file have this form, and reading it directly is four times faster.
        if type(record) is dict and record.keys() == _PLAIN_KEYS:
            name, op, args = record["id"], record["op"], record["args"]
            if type(name) is str and type(op) is str and type(args) is list and name and op:
                yield number, Case(op, args, (Value(record["value"]),), name)
                continue
        yield number, case_from_json(record, f"{path}:{number}")


def json_lines(records: Iterable[Json]) -> str:
    return "".join(dump_json(record) + "\n" for record in records)
