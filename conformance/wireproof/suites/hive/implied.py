"""What the README still demands of an answer to a case that rests on one of our assumptions.

Such a case only warns when its answer differs from ours. But an answer can also break the README,
as a `groupByTrace` does that loses the trace `__proto__`. Each comparison here asks only what
every reading of the README asks, and a refusal always passes it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from wireproof.core.cases import Case, Value, implied_case
from wireproof.core.difference import Difference, first_difference, pointer_step
from wireproof.core.jsonvalue import Json, show, type_name
from wireproof.engine.suite import Comparison
from wireproof.suites.hive.comparisons import compare_verdict
from wireproof.suites.hive.documented import (
    FIELDS_RULE,
    VALUES_RULE,
    flaws,
    id_milliseconds,
    ts_milliseconds,
)
from wireproof_reference.hive import DOMAINS, FIELDS, validate_envelope


def _is_uuid(trace: str) -> bool:
    return id_milliseconds(trace) is not None


def _owed(envelopes: list[Json]) -> list[Json]:
    """The envelopes that no port may drop as invalid, expired or repeated."""
    valid = [each for each in envelopes if validate_envelope(each)["ok"]]
    ids = Counter(each.get("id") for each in envelopes)
    return [each for each in valid if each["ttl"] == 0 and ids[each["id"]] == 1]


def _members(field: str, key: str, owed: list[Json], got: Json, pointer: str) -> Difference | None:
    """`got` holds what is owed and nothing with another key. Letter case may be ignored."""
    if not isinstance(got, list):
        cause = f"expected an array, got {type_name(got)}"
        return Difference(pointer, cause, "no array") if owed else None
    for index, envelope in enumerate(got):
        if str(envelope[field]).lower() != key.lower():
            cause = f"an envelope has another {field}"
            return Difference(f"{pointer}/{index}", f"{cause}: {show(envelope[field], 80)}", cause)
    present = {envelope["id"].lower() for envelope in got}
    for envelope in owed:
        if envelope["id"].lower() not in present:
            return Difference(pointer, f"the envelope {show(envelope['id'])} is missing", "missing")
    return None


def _compare_selection(field: str, args: list[Json], owed: Json, got: Json) -> Difference | None:
    return _members(field, args[1], owed, got, "")


def _compare_groups(_: list[Json], owed: Json, got: Json) -> Difference | None:
    if not isinstance(got, dict):
        return Difference("", f"expected an object, got {type_name(got)}", "groups")
    for trace, group in got.items():
        if difference := _members("trace", trace, owed.get(trace, []), group, pointer_step(trace)):
            return difference
    # A port may hold that a trace is a UUID. One that groups some other text does not.
    takes_any_text = not all(map(_is_uuid, got))
    for trace in owed:
        if trace not in got and (takes_any_text or _is_uuid(trace)):
            cause = f"the trace {show(trace)} has no group"
            return Difference(pointer_step(trace), cause, "groups")
    return None


def _is_respelt(field: str, supplied: str, got: Json) -> bool:
    if field == "id":
        return str(got).lower() == supplied.lower()
    instants = ts_milliseconds(supplied), ts_milliseconds(str(got))
    return instants[0] is not None and instants[0] == instants[1]


def _compare_supplied(_: list[Json], supplied: Json, got: Json) -> Difference | None:
    kept = {field: got[field] for field in supplied if field in got}
    for field in kept.keys() & {"id", "ts"}:
        if _is_respelt(field, supplied[field], kept[field]):
            kept[field] = supplied[field]
    difference = first_difference(supplied, kept)
    return difference and replace(difference, volatile=True)


def _compare_accepted(_: list[Json], __: Json, got: Json) -> Difference | None:
    """A validator may refuse, or mend its input. What it accepts must be an envelope."""
    if (difference := compare_verdict(got, got)) or not got["ok"]:
        return difference
    if not isinstance(envelope := got.get("envelope"), dict):
        return Difference("/envelope", "accepted what is no envelope", "no envelope")
    for flaw in flaws(envelope):
        if flaw.rule in (FIELDS_RULE, VALUES_RULE):
            message = f"accepted an envelope in which {flaw.message}"
            return Difference(f"/envelope/{flaw.field}", message, flaw.kind)
    return None


def _validation_rule(raw: Json) -> str:
    if not isinstance(raw, dict):
        return "hive.validate.missing"
    for flaw in flaws(raw):
        if flaw.rule == FIELDS_RULE:
            return "hive.validate.types" if flaw.field in raw else "hive.validate.missing"
        if flaw.rule == VALUES_RULE:
            return "hive.validate.priority" if flaw.field == "pri" else "hive.validate.names"
    return "hive.validate.accepts"


def implied_cases(case: Case) -> Iterator[Case]:
    match case.op, case.args, case.allowed[0]:
        case "hive.createEnvelope", [dict(given)], Value():
            # A port may leave out a null payload, as JavaScript does an undefined one.
            supplied = {field: given[field] for field in FIELDS if given.get(field) is not None}
            yield implied_case(case, "hive.create.supplied", "hive.kept-in-any-spelling", supplied)
        case "hive.validateEnvelope", [raw], Value(answer):
            yield implied_case(case, _validation_rule(raw), "hive.accepts-only-envelopes", answer)
        case "hive.filterByDomain", [envelopes, str(domain)], _ if domain.lower() in DOMAINS:
            owed = [each for each in _owed(envelopes) if each["domain"] == domain]
            yield implied_case(case, "hive.filter.members", "hive.of-that-domain", owed)
        case "hive.getTraceChain", [envelopes, str(trace)], _:
            owed = [each for each in _owed(envelopes) if each["trace"] == trace and _is_uuid(trace)]
            yield implied_case(case, "hive.chain.sorted", "hive.of-that-trace", owed)
        case "hive.groupByTrace", [envelopes], _:
            groups: dict[str, list[Json]] = {}
            for envelope in (owed := _owed(envelopes)):
                groups.setdefault(envelope["trace"], []).append(envelope)
            implied = implied_case(case, "hive.group.members", "hive.each-in-its-group", groups)
            # An exception on nothing but sound envelopes, as on the trace `constructor`, loses all.
            yield replace(implied, warn_on_error=owed != envelopes)


IMPLIED_COMPARISONS: dict[str, Comparison] = {
    "hive.kept-in-any-spelling": _compare_supplied,
    "hive.accepts-only-envelopes": _compare_accepted,
    "hive.of-that-domain": partial(_compare_selection, "domain"),
    "hive.of-that-trace": partial(_compare_selection, "trace"),
    "hive.each-in-its-group": _compare_groups,
}
