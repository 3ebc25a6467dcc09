"""Judges what createEnvelope gives. Ids, times, traces and defaults differ from call to call and
from port to port, so each is held to a property, never to the value in a case.

No judgement depends on how long anything took: a clock reading need only lie between two readings
that were taken before and after it.
"""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

from wireproof.core.difference import Difference, first_difference
from wireproof.core.jsonvalue import Json, show, type_name
from wireproof.engine.suite import Comparison
from wireproof.suites.hive.documented import flaws, id_milliseconds, ts_milliseconds
from wireproof_reference.hive import FIELDS

Aspect: TypeAlias = Callable[[Json, Json, Json], Iterator[Difference | None]]
"""Takes the partial, the expected envelope and the one that came."""

GENERATED = ("id", "ts", "trace")
_FILLED_IN = (*GENERATED, "pri", "ttl")

# A target may run on another machine. A day forgives any time zone, yet no wrong unit or layout.
_DAY_MS, _MINUTE_MS = 86_400_000, 60_000
# Two ways of reading one clock may round differently.
_ROUNDING_MS = 2
_STARTED_MS = time.time() * 1000

_LOWER_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")
_UTC_MILLISECONDS = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)


def _fault(field: str, cause: str, value: Json) -> Difference:
    return Difference(f"/{field}", f"{field} {cause}: {show(value, 80)}", f"{field} {cause}")


def _is_now(milliseconds: int | None, slack: int) -> bool:
    latest = time.time() * 1000 + slack
    return milliseconds is not None and _STARTED_MS - slack <= milliseconds <= latest


def _only(envelope: Json, fields: Callable[[str], bool]) -> Json:
    return {field: value for field, value in envelope.items() if fields(field)}


def kept(partial: Json, expected: Json, got: Json) -> Iterator[Difference | None]:
    supplied = _only(partial, FIELDS.__contains__)
    wanted = supplied | _only(expected, supplied.__contains__)
    yield first_difference(wanted, _only(got, supplied.__contains__))


def well_formed(*fields: str) -> Aspect:
    def aspect(partial: Json, _: Json, got: Json) -> Iterator[Difference]:
        for flaw in flaws(got):
            if flaw.field in fields and flaw.field not in partial:
                yield Difference(f"/{flaw.field}", flaw.message, flaw.kind)
        if "ttl" in fields and "ttl" not in partial and got["ttl"] < 0:
            yield _fault("ttl", "is negative", got["ttl"])
        if "trace" in fields and "trace" not in partial and not got["trace"]:
            yield _fault("trace", "is empty", got["trace"])

    return aspect


def id_holds_the_time(partial: Json, _: Json, got: Json) -> Iterator[Difference]:
    # With a supplied ts, the id may as well hold that time.
    if not partial.keys() & {"id", "ts"} and not _is_now(id_milliseconds(got["id"]), _DAY_MS):
        yield _fault("id", "does not open with the time in Unix milliseconds", got["id"])


def same_apart_from(*fields: str) -> Aspect:
    def aspect(partial: Json, expected: Json, got: Json) -> Iterator[Difference | None]:
        def fixed(field: str) -> bool:
            return field not in fields and not (field in partial and field in FIELDS)

        yield first_difference(_only(expected, fixed), _only(got, fixed))

    return aspect


def same_keys(_: Json, expected: Json, got: Json) -> Iterator[Difference]:
    for field in sorted(expected.keys() ^ got.keys()):
        yield _fault(field, "was added to the argument, or removed", got.get(field))


def written_as_assumed(partial: Json, _: Json, got: Json) -> Iterator[Difference]:
    for field in [field for field in GENERATED if field not in partial]:
        form, name, read = (
            (_UTC_MILLISECONDS, "YYYY-MM-DDTHH:MM:SS.mmmZ", ts_milliseconds)
            if field == "ts"
            else (_LOWER_UUID, "a lower-case version 7 UUID", id_milliseconds)
        )
        if not form.fullmatch(got[field]):
            yield _fault(field, f"is not {name}", got[field])
        elif not _is_now(read(got[field]), _MINUTE_MS):
            yield _fault(field, "does not hold the current time", got[field])


class Fresh:
    """Finds a value that two different calls were given. Ops are stateless, so this remembers."""

    def __init__(self, field: str) -> None:
        self._field = field
        self._callers: dict[str, Json] = {}

    def forget(self) -> None:
        self._callers.clear()

    def __call__(self, partial: Json, _: Json, got: Json) -> Iterator[Difference]:
        if self._callers.setdefault(got[self._field], partial) != partial:
            yield _fault(self._field, "was given to an earlier envelope too", got[self._field])


def judged_by(*aspects: Aspect) -> Comparison:
    """The first fault, in order: an aspect may rely on those before it."""

    def compare(args: list[Json], expected: Json, got: Json) -> Difference | None:
        if not isinstance(got, dict):
            return Difference(
                "", f"expected an envelope, got {type_name(got)}", "no envelope", True
            )
        partial = args[0] if isinstance(args[0], dict) else {}
        found = (each for aspect in aspects for each in aspect(partial, expected, got) if each)
        return next((replace(each, volatile=True) for each in found), None)

    return compare


def _turn_fault(index: int, field: str, cause: str, *values: Json) -> Difference:
    message = f"{field} {cause}: {', '.join(map(show, values))}"
    return Difference(f"/{index}/envelope/{field}", message, f"{field} {cause}", volatile=True)


def compare_id_order(_: list[Json], expected: Json, got: Json) -> Difference | None:
    if len(got) != len(expected):
        return Difference("", f"expected {len(expected)} turns, got {len(got)}", "turns", True)
    for index, (earlier, later) in enumerate(pairwise(got), 1):
        one, other = earlier["envelope"]["id"], later["envelope"]["id"]
        if earlier["after"] + _ROUNDING_MS < later["before"] and one.lower() >= other.lower():
            return _turn_fault(index, "id", "does not sort after an older one", other, one)
    return None


def compare_clock(_: list[Json], expected: Json, got: Json) -> Difference | None:
    for index in range(len(expected)):
        turn = got[index]
        first, last = sorted([turn["before"], turn["after"]])
        for field, read in [("id", id_milliseconds), ("ts", ts_milliseconds)]:
            held = read(value := turn["envelope"][field])
            if held is None or not first - _ROUNDING_MS <= held <= last + _ROUNDING_MS:
                return _turn_fault(index, field, "does not hold the time of the call", value)
    return None


FRESH = {"id": Fresh("id"), "trace": Fresh("trace")}
CREATION_COMPARISONS: dict[str, Comparison] = {
    "hive.createEnvelope": judged_by(
        kept, well_formed(*_FILLED_IN), id_holds_the_time, same_apart_from(*_FILLED_IN)
    ),
    "hive.supplied-kept": judged_by(kept),
    "hive.all-fields": judged_by(kept, well_formed(*_FILLED_IN)),
    "hive.generated-id": judged_by(well_formed("id"), id_holds_the_time),
    "hive.generated-ts": judged_by(well_formed("ts")),
    "hive.generated-trace": judged_by(well_formed("trace")),
    "hive.defaults-in-range": judged_by(well_formed("pri", "ttl")),
    "hive.exact-defaults": judged_by(kept, same_apart_from(*GENERATED)),
    "hive.written-form": judged_by(well_formed(*GENERATED), written_as_assumed),
    **{f"hive.fresh-{field}": judged_by(well_formed(field), FRESH[field]) for field in FRESH},
    "hive.inputAfter.createEnvelope": judged_by(kept, same_keys),
    "hive.createInTurn": compare_id_order,
    "hive.holds-the-clock": compare_clock,
}
