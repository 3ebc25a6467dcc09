"""Judges the requests that a gateway dispatches, wherever in them it puts the documented members.

The contract allows the new form once it is advertised, and does not demand it.
"""

from collections.abc import Iterator

from wireproof.core.difference import Difference, first_difference, same_json
from wireproof.core.jsonvalue import Json, dump_json

_REVISION, _BINDINGS = "resourceBindingContractRevision", "resourceBindings"


def _found(value: Json, name: str) -> list[Json]:
    if not isinstance(value, dict):
        return []
    nested = [each for member in value.values() for each in _found(member, name)]
    return [value[name], *nested] if name in value else nested


def _count(request: Json) -> int:
    return sum(len(each) if isinstance(each, list) else 1 for each in _found(request, _BINDINGS))


def _first_dispatch_fault(operation: str, wanted: Json, found: Json) -> str:
    if "refused" not in found and dump_json(operation) not in dump_json(found.get("result")):
        return "gave no request for that operation"
    new_form = _found(found, _REVISION) or _found(found, _BINDINGS)
    if "refused" in wanted:
        return "dispatched a binding that is not valid" if new_form else ""
    if "refused" in found:
        return "refused a valid call"
    if not new_form:
        return ""
    if not _found(wanted, _REVISION):
        return "used the new form, which the runtime has not advertised"
    if _found(found, _REVISION) != _found(wanted, _REVISION):
        return "used the new form without its revision"
    if _count(found) != _count(wanted):
        return "sent the wrong number of bindings"
    # Whatever its members are called, a binding has to name its resource.
    sent = dump_json(_found(found, _BINDINGS))
    named = (each["resourceRef"] in sent for each in wanted["result"].get(_BINDINGS, []))
    return "" if all(named) else "bound another resource"


def documented(args: list[Json], expected: list[Json], got: list[Json]) -> Iterator[Difference]:
    first: dict[str, Json] = {}
    for index, (step, wanted, found) in enumerate(zip(args[0], expected, got, strict=False)):
        move, subject = step[:2]
        if move == "advertise":
            continue
        operation = subject if move == "redeliver" else subject["operationId"]
        if operation not in first:
            fault = _first_dispatch_fault(operation, wanted, found)
            if "result" in found:
                first[operation] = found["result"]
        elif "refused" in found:
            fault = "lost a dispatched request" if move == "redeliver" else ""
        else:
            same = same_json(first[operation], found["result"])
            fault = "" if same else "rewrote a dispatched request"
        if fault:
            yield Difference(f"/{index}", f"step {index + 1}, {move}: {fault}", fault, True)


def exact(args: list[Json], expected: list[Json], got: list[Json]) -> Iterator[Difference | None]:
    yield from documented(args, expected, got)
    for index, (step, wanted, found) in enumerate(zip(args[0], expected, got, strict=False)):
        if step[0] != "advertise":
            yield first_difference(wanted.get("result"), found.get("result"), f"/{index}/result")
