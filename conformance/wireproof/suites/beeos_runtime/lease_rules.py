"""Judges the outcomes of a lease script. Ids, epochs and the length of a lease are the target's."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from wireproof.core.difference import Difference, first_difference
from wireproof.core.jsonvalue import Json, show

if TYPE_CHECKING:
    from wireproof_reference.beeos_runtime.forms import Form

_OPAQUE = ("leaseId", "runtimeLeaseCredential")
_ECHOED = ("instanceId", "journalStoreId", "journalGeneration")
_HINT = re.compile(r"\b(current|expected)=(\d+)")
_CONFLICTS = {
    "active runtime lease requires explicit handoff": "a handoff conflict",
    "journal generation must advance exactly once": "a generation conflict",
    "registration_id intent conflict": "an intent conflict",
    "journal store change requires owner reset authorization": "a store conflict",
}
# What else says as much, as far as the owner's clients can tell.
_AS_GOOD = {
    "a refusal": set(_CONFLICTS.values()),
    "a handoff conflict": {"a waiting state"},
    "fenced": {"expired", "a refusal", *_CONFLICTS.values()},
    "expired": {"fenced"},
}


def _sort(outcome: Json) -> str:
    if "refused" in outcome:
        named = (name for words, name in _CONFLICTS.items() if words in outcome["refused"])
        return next(named, "a refusal")
    result = outcome["result"]
    if not isinstance(result, dict):
        return "acceptance" if result is True else "no result"
    if result.get("status") in ("active", "renewed", "fenced", "expired"):
        return str(result["status"])
    return "a waiting state" if "retryAfterMs" in result else "an unknown status"


@cache
def _forms() -> dict[str, "Form"]:
    from wireproof_reference.beeos_runtime.forms import COUNT, COUNTER, TEXT, TIMESTAMP, members

    term = {"leaseExpiresAt": TIMESTAMP, "runtimeLeaseCredential": TEXT}
    grant = {"leaseId": TEXT, "runtimeEpoch": COUNTER, "issuedAt": TIMESTAMP}
    return {
        "renewed": members(term),
        "active": members({**term, **grant, "heartbeatIntervalMs": COUNT}),
    }


def _expiry(outcome: Json) -> int:
    from wireproof_reference.beeos_runtime.forms import to_milliseconds

    return to_milliseconds(outcome["result"]["leaseExpiresAt"])


def _lease_faults(expected: list[Json], got: list[Json]) -> Iterator[str]:
    """What is wrong with the lease that the last of these outcomes grants or renews."""
    wanted, found = expected[-1]["result"], got[-1]["result"]
    try:
        _forms()[wanted["status"]](found, "result")
    except ValueError as error:
        yield str(error)
        return
    for name in _ECHOED:
        if name in wanted and found.get(name) != wanted[name]:
            yield f"result.{name} is wrong: `{show(found.get(name), 80)}`"
    if _expiry(got[-1]) <= got[-1]["atMs"] and _expiry(expected[-1]) > expected[-1]["atMs"]:
        yield "the lease has already run out"
    for model, earlier in zip(expected[:-1], got, strict=False):
        if _sort(model) not in _forms():
            continue
        if _expiry(expected[-1]) > _expiry(model) and _expiry(got[-1]) <= _expiry(earlier):
            yield "the lease ends no later than it did before"
        if wanted["status"] == _sort(model) == "active":
            same = wanted["leaseId"] == model["result"]["leaseId"]
            if same != (found["leaseId"] == earlier["result"]["leaseId"]):
                yield "a replay got a new leaseId" if same else "a leaseId is used again"


def _faults(expected: list[Json], got: list[Json]) -> Iterator[str]:
    wanted, found = _sort(expected[-1]), _sort(got[-1])
    if found != wanted:
        if found not in _AS_GOOD.get(wanted, ()):
            yield f"expected {wanted}, got {found}"
    elif wanted in _forms():
        yield from _lease_faults(expected, got)
    elif wanted == "a generation conflict":
        hints = dict(_HINT.findall(expected[-1]["refused"]))
        for name, number in _HINT.findall(got[-1]["refused"]):
            if number != hints[name]:
                yield f"the conflict gives the wrong {name} generation, `{number}`"


def attested(args: list[Json], expected: list[Json], got: list[Json]) -> Iterator[Difference]:
    for count, (step, _) in enumerate(zip(args[1], got, strict=False), 1):
        for fault in _faults(expected[:count], got[:count]):
            kind = f"{step['do']}: {fault.partition('`')[0]}"
            yield Difference(f"/{count - 1}", f"step {count}, {step['do']}: {fault}", kind, True)


def _echo(outcome: Json) -> list[Json]:
    return [outcome["result"].get(name) for name in _ECHOED]


def at_most(args: list[Json], expected: list[Json], got: list[Json]) -> Iterator[Difference]:
    """Any step may be refused, in any way. None may get a lease that is not its due."""
    for index, (step, wanted, found) in enumerate(zip(args[1], expected, got, strict=False)):
        fault = ""
        if _sort(found) not in _forms():
            if _sort(wanted) in _forms():
                # The target holds other leases than the script thinks, so the rest proves nothing.
                return
        elif _sort(wanted) not in _forms():
            fault = f"expected {_sort(wanted)}, got {_sort(found)}"
        elif _sort(wanted) == "active" and _echo(wanted) != _echo(found):
            fault = "the lease is for another instance or journal"
        if fault:
            kind = f"{step['do']}: {fault}"
            yield Difference(f"/{index}", f"step {index + 1}, {kind}", kind, True)


def _comparable(outcome: Json) -> Json:
    if "refused" in outcome:
        return {"refused": _sort(outcome), "hints": dict(_HINT.findall(outcome["refused"]))}
    if isinstance(result := outcome["result"], dict):
        return {name: value for name, value in result.items() if name not in _OPAQUE}
    return result


def exact(args: list[Json], expected: list[Json], got: list[Json]) -> Iterator[Difference | None]:
    yield from attested(args, expected, got)
    for index, (wanted, found) in enumerate(zip(expected, got, strict=False)):
        yield first_difference(_comparable(wanted), _comparable(found), f"/{index}/result")
        if found.get("code") is not None:
            yield first_difference(wanted.get("code"), found["code"], f"/{index}/code")
