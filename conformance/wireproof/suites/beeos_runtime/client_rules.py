"""Judges what a lease client holds, and plans next, after each answer of the gateway."""

from collections.abc import Iterator

from wireproof.core.difference import Difference, first_difference
from wireproof.core.jsonvalue import Json


def _call_faults(
    expected: list[Json], got: list[Json], place: str, waits: bool
) -> Iterator[Difference | None]:
    wanted, found = expected[-1]["next"], got[-1]["next"]
    if wanted is None or found is None:
        if wanted is not found:
            fault = "gave up for good" if found is None else "went on where it is to stop for good"
            yield Difference(place, fault, fault, True)
        return
    for name in ("call", "afterMs") if waits else ("call",):
        yield first_difference({name: wanted[name]}, {name: found[name]}, place)
    # A proof may ride along, and a new id is the client's own choice.
    body = dict(wanted["body"])
    if "registrationId" in body:
        body["registrationId"] = found["registrationId"]
    sent = {name: value for name, value in found["body"].items() if name in body}
    yield first_difference(body, sent, f"{place}/body")
    for model, earlier in zip(expected[:-1], got, strict=False):
        kept = wanted["registrationId"] == model["next"]["registrationId"]
        if kept != (found["registrationId"] == earlier["next"]["registrationId"]):
            fault = "changed its registrationId" if kept else "used a registrationId again"
            yield Difference(f"{place}/registrationId", fault, fault, True)


def faults(
    _: list[Json], expected: list[Json], got: list[Json], *, calls: bool, waits: bool
) -> Iterator[Difference | None]:
    for index, (wanted, found) in enumerate(zip(expected, got, strict=False)):
        if wanted["credential"] != found["credential"]:
            lacks = found["credential"] is None
            fault = "holds no lease" if lacks else "holds a credential that it is not to use"
            yield Difference(f"/{index}/credential", fault, fault, True)
        if calls:
            upto = index + 1
            for each in _call_faults(expected[:upto], got[:upto], f"/{index}/next", waits):
                yield each and Difference(each.pointer, each.message, each.kind, volatile=True)
