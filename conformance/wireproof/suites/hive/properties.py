"""The generated checks. Under a documented rule, an input leans on none of our assumptions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from functools import partial
from importlib import import_module
from itertools import combinations
from typing import Any

from wireproof.core.cases import Case, Value
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Check, Property, Suite, Sweep
from wireproof.suites.hive.created import FRESH
from wireproof_reference.hive import DOMAINS, FIELDS

_CREATE, _VALIDATE = "hive.createEnvelope", "hive.validateEnvelope"
_FILTER, _GROUP, _CHAIN = "hive.filterByDomain", "hive.groupByTrace", "hive.getTraceChain"
_OPTIONAL = ("id", "ts", "trace", "pri", "ttl")
_NEW_YEAR = datetime(2024, 1, 1, tzinfo=UTC)
_WRONG_TYPES: list[Json] = [None, True, False, 0, 1, "", "1", [], {}]
# Names that mean something to an object or a dictionary in some language.
_SPECIAL_NAMES = ("__proto__", "constructor", "toString", "__class__", "length", "0", "null", "a.b")


def _uuid(number: int) -> str:
    return f"018cc251-f400-7000-8000-{number:012x}"


def _envelope(number: int) -> dict[str, Json]:
    """A valid envelope. Its time is unrelated to its id, and to its place in a list."""
    instant = _NEW_YEAR + timedelta(seconds=number * 7919 % 100_003 - 50_000)
    return {
        "id": _uuid(number),
        "ts": instant.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
        "from": "falcon",
        "to": ["kairos", "cell:intelligence", "*"][number % 3],
        "type": "event",
        "domain": DOMAINS[number % 5],
        "pri": number // 5 % 10,
        "ttl": 0,
        "trace": _uuid(0xA if number % 4 < 3 else 0xB),
        "payload": {},
    }


def _respelt(number: int) -> dict[str, Json]:
    """An envelope that may be expired, with one of a few close instants in any zone."""
    zone = timezone(timedelta(minutes=(number % 49 - 24) * 30))
    instant = (_NEW_YEAR + timedelta(microseconds=number % 11 * 400)).astimezone(zone)
    return _envelope(number) | {"ts": instant.isoformat(), "ttl": number % 2}


def _without(envelope: dict[str, Json], *fields: str) -> dict[str, Json]:
    return {field: value for field, value in envelope.items() if field not in fields}


def _create(supplied: Json, compare: str) -> Case:
    # Only what is supplied is stated, so that a saved failure is the same in every run.
    return Case(_CREATE, [supplied], (Value(supplied),), compare=compare)


def _supplied(drawn: tuple[int, Json]) -> Iterator[Case]:
    whole = _envelope(drawn[0]) | {"payload": drawn[1]}
    for left_out in [(), *combinations(_OPTIONAL, 1), *combinations(_OPTIONAL, 4)]:
        yield _create(_without(whole, *left_out), "hive.supplied-kept")


def _every_subset() -> Iterator[Case]:
    for size in range(1, len(_OPTIONAL) + 1):
        for left_out in combinations(_OPTIONAL, size):
            yield _create(_without(_envelope(0), *left_out), "hive.all-fields")


def _fresh(field: str) -> Iterator[Case]:
    FRESH[field].forget()
    for number in range(100):
        supplied = _without(_envelope(0), *_OPTIONAL) | {"payload": {"n": number}}
        yield _create(supplied, f"hive.fresh-{field}")


def _valid(suite: Suite, drawn: tuple[int, Json]) -> Iterator[Case]:
    envelope = _envelope(drawn[0]) | {"payload": drawn[1]}
    yield suite.case(_VALIDATE, envelope, compare="hive.same-meaning")


def _wrong_types(suite: Suite) -> Iterator[Case]:
    for field in FIELDS[:-1]:
        right = (whole := _envelope(0))[field]
        for value in [*_WRONG_TYPES, [right]]:
            if type(value) is not type(right):
                yield suite.case(_VALIDATE, whole | {field: value}, about=field)


def _filtered(suite: Suite, numbers: list[int]) -> Iterator[Case]:
    envelopes = list(map(_envelope, numbers))
    for domain in dict.fromkeys(envelope["domain"] for envelope in envelopes):
        yield suite.case(_FILTER, envelopes, domain, compare="hive.any-order")


def _grouped(suite: Suite, numbers: list[int]) -> Iterator[Case]:
    yield suite.case(_GROUP, list(map(_envelope, numbers)), compare="hive.groups-in-any-order")


def _special_names(suite: Suite) -> Iterator[Case]:
    """Each name comes beside an ordinary one, which shows whether any text may be a trace."""
    for name in _SPECIAL_NAMES:
        traces = enumerate(["order-17", name, name])
        yield suite.case(_GROUP, [_envelope(number) | {"trace": trace} for number, trace in traces])


def _chained(suite: Suite, numbers: list[int], make: Callable[[int], Json]) -> Iterator[Case]:
    envelopes = list(map(make, numbers))
    for trace in dict.fromkeys(envelope["trace"] for envelope in envelopes):
        yield suite.case(_CHAIN, envelopes, trace)


def _sorted(suite: Suite, numbers: list[int]) -> Iterator[Case]:
    for case in _chained(suite, numbers, _envelope):
        yield replace(case, compare="hive.sorted-either-way")


def _strategy(name: str) -> Any:
    return import_module("wireproof.suites.hive.strategies").STRATEGIES[name]


def generated_checks(suite: Suite) -> Iterator[Check]:
    sweeps: list[tuple[str, str, str, Callable[[], Iterator[Case]]]] = [
        ("whatever-is-left-out-is-filled-in", "envelope.fields", _CREATE, _every_subset),
        ("each-call-gets-its-own-id", "envelope.id", _CREATE, partial(_fresh, "id")),
        ("each-call-gets-its-own-trace", "create.trace", _CREATE, partial(_fresh, "trace")),
        ("any-wrong-type-is-invalid", "validate.types", _VALIDATE, partial(_wrong_types, suite)),
        ("no-trace-name-is-special", "lists.exact", _GROUP, partial(_special_names, suite)),
    ]
    for name, rule, op, enumerated in sweeps:
        yield Sweep(f"hive/sweep/{name}", f"hive.{rule}", (op,), enumerated)
    in_any_zone = partial(_chained, suite, make=_respelt)
    properties: list[tuple[str, str, str, str, Callable[[Any], Iterator[Case]]]] = [
        ("any-supplied-field-is-kept", "create.supplied", _CREATE, "one", _supplied),
        ("any-envelope-is-valid", "validate.accepts", _VALIDATE, "one", partial(_valid, suite)),
        ("a-filter-keeps-its-domain", "filter.members", _FILTER, "many", partial(_filtered, suite)),
        ("groups-partition-the-input", "group.members", _GROUP, "many", partial(_grouped, suite)),
        ("any-chain-is-sorted", "chain.sorted", _CHAIN, "many", partial(_sorted, suite)),
        ("any-zone-sorts-by-instant", "chain.instants", _CHAIN, "many", in_any_zone),
    ]
    for name, rule, op, drawn, cases in properties:
        strategy = partial(_strategy, drawn)
        yield Property(f"hive/property/{name}", f"hive.{rule}", (op,), strategy, cases, 25)
