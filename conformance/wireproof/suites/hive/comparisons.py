"""Comparisons that leave free what the README leaves free: the wording of errors, and order."""

import re
from dataclasses import replace
from itertools import pairwise

from wireproof.core.difference import Difference, first_difference, pointer_step, same_json
from wireproof.core.jsonvalue import Json, show, type_name
from wireproof.engine.suite import Comparison
from wireproof.suites.hive.created import CREATION_COMPARISONS
from wireproof.suites.hive.documented import id_milliseconds, ts_milliseconds
from wireproof_reference.hive import FIELDS


def compare_verdict(expected: Json, got: Json) -> Difference | None:
    if not isinstance(got, dict) or not isinstance(got.get("ok"), bool):
        return Difference("", "expected an object whose `ok` is true or false", "no verdict")
    if got["ok"] is not expected["ok"]:
        cause = "accepted an invalid envelope" if got["ok"] else "refused a valid envelope"
        return Difference("/ok", cause, cause)
    errors = got.get("errors")
    if not got["ok"] and (type(errors) is not list or any(type(e) is not str for e in errors)):
        return Difference("/errors", "expected a list of strings", "errors are no list of strings")
    return None


def compare_validation(_: list[Json], expected: Json, got: Json) -> Difference | None:
    if (difference := compare_verdict(expected, got)) or not got["ok"]:
        return difference
    return first_difference(expected["envelope"], got.get("envelope"), "/envelope")


def _meaning(envelope: Json) -> Json:
    fields = {field: envelope[field] for field in FIELDS if field in envelope}
    id, ts = fields["id"].lower().replace("-", ""), fields["ts"]
    return fields | {"id": id if id_milliseconds(id) else fields["id"], "ts": ts_milliseconds(ts)}


def compare_meaning(args: list[Json], expected: Json, got: Json) -> Difference | None:
    """As `compare_validation`, but the id and the time may come back in another spelling."""
    difference = compare_validation(args, expected, got)
    respelt = difference and difference.pointer.startswith("/envelope/")
    if respelt and same_json(_meaning(expected["envelope"]), _meaning(got["envelope"])):
        return None
    return difference


def compare_errors(args: list[Json], expected: Json, got: Json) -> Difference | None:
    if (difference := compare_validation(args, expected, got)) or got["ok"]:
        return difference
    fields, errors = [error.split()[0] for error in expected["errors"]], got["errors"]
    if len(errors) != len(fields):
        message = f"expected one error for each of {', '.join(fields)}; got {len(errors)}"
        return Difference("/errors", message, "number of errors")
    for index, (field, error) in enumerate(zip(fields, errors, strict=True)):
        if field in FIELDS and not re.search(rf"\b{field}\b", error):
            return Difference(f"/errors/{index}", f"does not name {field}", "field not named")
    return None


def compare_round_trip(_: list[Json], expected: Json, got: Json) -> Difference | None:
    difference = compare_verdict(expected, got)
    return difference and replace(difference, volatile=True)


def _same_members(expected: Json, got: Json, pointer: str = "") -> Difference | None:
    if not isinstance(got, list):
        return Difference(pointer, f"expected an array, got {type_name(got)}", "no array")
    owed = list(expected)
    for index, envelope in enumerate(got):
        at = next((at for at, each in enumerate(owed) if same_json(each, envelope)), None)
        if at is None:
            cause = "an envelope is extra or changed"
            return Difference(f"{pointer}/{index}", cause, cause)
        del owed[at]
    if owed:
        return Difference(pointer, f"the envelope {show(owed[0]['id'])} is missing", "missing")
    return None


def compare_members(_: list[Json], expected: Json, got: Json) -> Difference | None:
    return _same_members(expected, got)


def compare_groups(_: list[Json], expected: Json, got: Json) -> Difference | None:
    if not isinstance(got, dict) or got.keys() != expected.keys():
        return Difference("", f"expected one group for each of {show(list(expected))}", "groups")
    found = (_same_members(expected[trace], got[trace], pointer_step(trace)) for trace in expected)
    return next(filter(None, found), None)


def compare_chain(_: list[Json], expected: Json, got: Json) -> Difference | None:
    """The README says "sorted by timestamp", and not which way."""
    if difference := _same_members(expected, got):
        return difference
    steps = list(pairwise(ts_milliseconds(envelope["ts"]) or 0 for envelope in got))
    if all(one <= other for one, other in steps) or all(one >= other for one, other in steps):
        return None
    return Difference("", "the chain is not sorted by timestamp", "not sorted")


COMPARISONS: dict[str, Comparison] = {
    **CREATION_COMPARISONS,
    "hive.validateEnvelope": compare_validation,
    "hive.same-meaning": compare_meaning,
    "hive.one-error-a-field": compare_errors,
    "hive.validateCreated": compare_round_trip,
    "hive.any-order": compare_members,
    "hive.groups-in-any-order": compare_groups,
    "hive.sorted-either-way": compare_chain,
}
