"""A call, the outcomes that it may have, and the case file that stores both."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from wireproof.core.files import read_json_lines
from wireproof.core.jsonvalue import Json, dump_json, parse_json, show
from wireproof.core.matchers import Matcher, matcher_from_json, matcher_to_json
from wireproof.core.results import Level, fingerprint
from wireproof.core.table import Table


@dataclass(frozen=True, slots=True)
class Value:
    value: Json


@dataclass(frozen=True, slots=True)
class Template(Value):
    """An expected value that leaves some things open.

    Each key of `matchers` is a placeholder in the value, such as `<id>`, for something that is
    fresh in each answer. `unordered` holds pointers to the arrays whose order is free.
    """

    matchers: Mapping[str, Matcher] = field(default_factory=dict)
    unordered: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class AbridgedValue(Value):
    """An answer with so many values that `value` holds only its start. `line` is the reply."""

    line: bytes = field(default=b"", repr=False)

    def whole(self) -> Json:
        return parse_json(self.line.decode())["result"]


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
    """One call and what must come of it. A sample is a case that has no `allowed` outcome yet.

    An outcome in `tolerated` only warns, and with `warn_on_error` so does an exception that the
    driver reports; with `may_throw`, such an exception passes.

    `compare` picks one of the suite's named comparisons. `about` sorts the failures of generated
    cases into kinds, so that one cannot hide another.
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
    may_throw: bool = False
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


OUTCOME_KEYS = ("value", "refused", "code", "match", "unordered")
_LABEL_KEYS = ("requirement", "compare", "about")
_OPTIONAL_KEYS = ("level", "anyOf", "warnOn", "warnOnError", "mayThrow", "note")
_CASE_KEYS = ("id", "op", "args", *_OPTIONAL_KEYS, *_LABEL_KEYS, *OUTCOME_KEYS)
_PLAIN_KEYS = {"id", "op", "args", "value"}


def unordered_from(table: Table) -> tuple[str, ...]:
    for pointer in (pointers := table.texts("unordered")):
        if pointer and not pointer.startswith("/"):
            raise table.error(f'"unordered" takes JSON Pointers such as "/tags", got {pointer!r}')
    return pointers


def _template_from(table: Table) -> Template:
    value, match, matchers = table.members["value"], table.table("match"), {}
    text = dump_json(value)
    for name, written in match.members.items():
        if not name or dump_json(name)[1:-1] not in text:
            raise match.error(f'the placeholder {show(name, 60)} is nowhere in "value"')
        matchers[name] = matcher_from_json(written, f"{match.place} {name}")
    return Template(value, matchers, unordered_from(table))


def _outcome_from(table: Table) -> Outcome:
    if ("value" in table) == table.flag("refused"):
        raise table.error('give exactly one outcome: "value", or "refused": true')
    leaves_open = "match" in table or "unordered" in table
    if "value" not in table:
        if leaves_open:
            raise table.error('"match" and "unordered" belong to a "value"')
        return Refusal(table.members.get("code"))
    if "code" in table:
        raise table.error('"code" belongs to a refusal')
    return _template_from(table) if leaves_open else Value(table.members["value"])


def _outcomes_from(table: Table, key: str) -> tuple[Outcome, ...]:
    return tuple(_outcome_from(item.allow(OUTCOME_KEYS)) for item in table.tables(key))


def _sample_from(table: Table) -> Case:
    """A sample needs no id. One is made from its input, so that it stays when lines move."""
    op, args = table.need("op", "args").text("op"), table.array("args")
    name = table.text("id") or f"sample-{fingerprint(op, args)[:6]}"
    level = table.choice("level", Level.MUST)
    return Case(op, args, (), name, table.text("requirement"), level)


def case_from_json(record: Json, place: str, samples: bool = False) -> Case:
    """With `samples`, a case may have no outcome."""
    table = Table(record, place).allow(_CASE_KEYS)
    if samples and not any(key in table for key in ("anyOf", *OUTCOME_KEYS)):
        return _sample_from(table)
    table.need("id", "op", "args")
    if not table.text("id") or not table.text("op"):
        raise table.error('"id" and "op" cannot be empty')
    if "anyOf" not in table:
        allowed: tuple[Outcome, ...] = (_outcome_from(table),)
    elif any(key in table for key in OUTCOME_KEYS) or not table.array("anyOf"):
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
        may_throw=table.flag("mayThrow"),
        requirement=table.text("requirement"),
        compare=table.text("compare"),
        about=table.text("about"),
    )


def outcome_to_json(outcome: Outcome) -> dict[str, Json]:
    if isinstance(outcome, Template):
        matchers = {name: matcher_to_json(each) for name, each in outcome.matchers.items()}
        left_open = {"match": matchers, "unordered": list(outcome.unordered)}
        return {"value": outcome.value} | {key: each for key, each in left_open.items() if each}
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
    if len(outcomes) == 1:
        record |= outcomes[0]
    elif outcomes:
        record["anyOf"] = outcomes
    if case.tolerated:
        record["warnOn"] = [outcome_to_json(outcome) for outcome in case.tolerated]
    if case.warn_on_error:
        record["warnOnError"] = True
    if case.may_throw:
        record["mayThrow"] = True
    return record


def read_cases(path: Path, samples: bool = False) -> Iterator[tuple[int, Case]]:
    """Stream a case file; each case comes with its line number."""
    for number, record in read_json_lines(path):
        # Most lines of a large file have this form, and reading it directly is four times faster.
        if type(record) is dict and record.keys() == _PLAIN_KEYS:
            name, op, args = record["id"], record["op"], record["args"]
            if type(name) is str and type(op) is str and type(args) is list and name and op:
                yield number, Case(sys.intern(op), args, (Value(record["value"]),), name)
                continue
        yield number, case_from_json(record, f"{path}:{number}", samples)


def json_lines(records: Iterable[Json]) -> str:
    return "".join(dump_json(record) + "\n" for record in records)
