"""Varies every member of a valid sample, one at a time.

A line of samples/*.jsonl is a call that is accepted, and says what to vary:

    vary     the route from the arguments to the value whose members are varied, at every depth
    stop     members that are replaced but not entered, since another sample does that
    known    members whose shape another sample varies in full: what is in them is only made null,
             which is enough to show that the shape is checked in this place too
    choices  further values for a member, such as its other words or both sides of its bounds
    longest  for a text that is trimmed and then measured, the most UTF-16 code units it may have
    leave    probes that would take a member outside what the contract says
    brief    fewer probes, for a shape that another sample varies in full

The probes for a member follow from its value in the sample. Between them they tell apart each of
the contract's types, absent from null, and open objects from closed and rebuilt ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import getitem
from typing import TypeAlias

from wireproof.core.cases import Case, Refusal
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Sweep
from wireproof.suites.kestrel.oracle import Oracle

Route: TypeAlias = tuple[str | int, ...]

_ABSENT = object()
_IN_EVERY_ANSWER = ("sessionId", "threadId", "operation", "snapshot")
_BRIEF = {"absent", "null", "of another type", "blank", "with an extra member"}


def _probes_for(value: Json) -> dict[str, Json]:
    match value:
        case bool():
            return {"of another type": int(value), "negated": not value, "as text": "true"}
        case int():
            numbers = {"negative": -1, "zero": 0, "a fraction": 1.5, "huge": 1e21}
            spelt = {"as text": "1", "with a decimal point": float(value)}
            return {"of another type": True, **spelt, **numbers}
        case str():
            # Python's own strip() would leave this blank text standing.
            texts = {"empty": "", "blank": " \ufeff", "padded": f" {value}\n"}
            return {"of another type": 1, **texts, "in the other case": value.swapcase()}
        case list():
            probes = {"of another type": {}, "as text": "x", "with a null item": [*value, None]}
            return probes | ({"empty": [], "with a repeat": [*value, value[0]]} if value else {})
        case dict():
            return {
                "of another type": [],
                "as text": "x",
                "with an extra member": {**value, "extra": None},
                "with a member named constructor": {**value, "constructor": 1},
            }
    return {"of another type": 0, "as text": "x", "empty": ""}


def _probes_of_length(most: int) -> dict[str, Json]:
    return {
        "at its longest, and padded": f" {'x' * most}\ufeff",
        # The last character is two code units, so in code points this is still short enough.
        "one code unit too long": "x" * (most - 1) + "\U0001f600",
    }


def _replaced(owner: Json, route: Route, value: Json) -> Json:
    if not route:
        return value
    copy = owner.copy()
    if (inner := _replaced(owner[route[0]], route[1:], value)) is _ABSENT:
        del copy[route[0]]
    else:
        copy[route[0]] = inner
    return copy


def _routes(value: Json, route: Route, stop: list[str]) -> Iterator[Route]:
    yield route
    if isinstance(value, dict | list) and route[-1] not in stop:
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _routes(member, (*route, key), stop)


@dataclass(frozen=True)
class MemberChange:
    route: Route
    label: str
    value: Json

    @property
    def about(self) -> str:
        return f"{'/'.join(map(str, self.route))} {self.label}"

    def applied(self, args: list[Json]) -> list[Json]:
        return list(_replaced(args, self.route, self.value))


@dataclass(frozen=True)
class Sample:
    id: str
    requirement: str
    op: str
    args: list[Json]
    vary: list[str | int]
    stop: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    choices: dict[str, list[Json]] = field(default_factory=dict)
    longest: dict[str, int] = field(default_factory=dict)
    leave: dict[str, list[str]] = field(default_factory=dict)
    brief: bool = False

    def _at(self, route: Route) -> Json:
        args: Json = self.args
        return reduce(getitem, route, args)

    def _changes_at(self, route: Route) -> Iterator[MemberChange]:
        if any(step in self.known for step in route[:-1]):
            return iter([MemberChange(route, "null", None)])
        name, value = str(route[-1]), self._at(route)
        probes = {"null": None, **_probes_for(value)}
        if isinstance(route[-1], str):
            probes["absent"] = _ABSENT
        if self.brief:
            probes = {label: probe for label, probe in probes.items() if label in _BRIEF}
        if name in self.choices:
            probes |= {"another word": "other", "in an array": [value]}
            probes |= {f"as {word}": word for word in self.choices[name]}
        if name in self.longest:
            probes |= _probes_of_length(self.longest[name])
        left = self.leave.get(name, ())
        return (
            MemberChange(route, label, probe)
            for label, probe in probes.items()
            if label not in left
        )

    def changes(self) -> Iterator[MemberChange]:
        top = tuple(self.vary)
        for route in _routes(self._at(top), top, self.stop):
            yield from self._changes_at(route)


def samples(oracle: Oracle) -> list[Sample]:
    return [Sample(**record) for record in oracle.records("samples/*.jsonl")]


def _why(case: Case) -> str | None:
    outcome = case.allowed[0]
    return outcome.message if isinstance(outcome, Refusal) else None


def smaller(oracle: Oracle, case: Case) -> Iterator[Case]:
    """The case less one member, wherever that leaves it valid, or invalid for the same reason."""
    for index, argument in enumerate(case.args):
        for route in _routes(argument, (index,), []):
            if route[1:]:
                args = MemberChange(route, "", _ABSENT).applied(case.args)
                if _why(cut := oracle.case(case.op, *args, about=case.about)) == _why(case):
                    yield cut


def _cases(oracle: Oracle, sample: Sample) -> Iterator[Case]:
    yield oracle.case(sample.op, *sample.args, about="unchanged")
    for change in sample.changes():
        yield oracle.case(sample.op, *change.applied(sample.args), about=change.about)


def _under_every_operation(oracle: Oracle, sample: Sample) -> Iterator[Case]:
    """An event's `operation` neither demands a member, nor excuses one that is wrong."""
    event = sample.args[0]
    payload = event["payload"]
    needed = {name: payload[name] for name in _IN_EVERY_ANSWER if name in payload}
    for operation in [payload["operation"], *sample.choices["operation"]]:
        for more in [{}, *({name: None} for name in payload if name not in needed)]:
            changed = event | {"payload": needed | {"operation": operation} | more}
            yield oracle.case(sample.op, changed, about=" ".join([operation, *more]))


def sweeps(oracle: Oracle) -> Iterator[Sweep]:
    note = "each member absent, null, of another type and at its edges"
    for each in samples(oracle):
        cases = partial(_cases, oracle, each)
        yield Sweep(each.id, each.requirement, (each.op,), cases, note, partial(smaller, oracle))
        if each.vary == [0, "payload"] and "operation" in each.args[0]["payload"]:
            name = f"kestrel/event/every-operation-of-{each.args[0]['type']}"
            cases = partial(_under_every_operation, oracle, each)
            yield Sweep(name, each.requirement, (each.op,), cases)
