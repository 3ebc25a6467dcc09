"""Where an answer is compared more loosely, or more strictly, than as plain JSON."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from wireproof.core.difference import Difference, first_difference, pointer_step, same_json
from wireproof.core.extra_members import allow_extra_members
from wireproof.core.jsonvalue import Json, show
from wireproof.engine.suite import Comparison

PLANS_ONLY = "cao.plans-only"
TOP_ROWS = "cao.top-rows"
IDENTITY = {
    "cao.identity.list": ("sameList", "steadyList"),
    "cao.identity.nodes": ("newNodes",),
    "cao.identity.sharing": ("deltaInTree", "entriesAreInputs", "mutated"),
}


def _first(differences: Iterable[Difference | None]) -> Difference | None:
    return next(filter(None, differences), None)


def _of_kind(difference: Difference | None, kind: str) -> Difference | None:
    return difference and replace(difference, kind=kind)


def _nodes(plan: Json) -> Iterator[Json]:
    for node in plan:
        yield node
        yield from _nodes(node.get("children", ()))


def _later_results(plan: Json) -> set[str]:
    """Results of a delegating call that are rows. Only the documentation's reading has any."""
    delegating = {node["entry"]["toolUseId"] for node in _nodes(plan) if "children" in node}
    results = (node["entry"] for node in _nodes(plan) if node["entry"]["kind"] == "tool_result")
    return {_spelt(entry) for entry in results if entry.get("toolUseId") in delegating}


def _spelt(entry: Json) -> str:
    return json.dumps(entry, sort_keys=True)


def _without(rows: set[str], plan: Json) -> Json:
    return [
        node | {"children": _without(rows, node["children"]), "nested": 0}
        if "children" in node
        else node
        for node in plan
        if _spelt(node["entry"]) not in rows
    ]


def _tree(expected: Json, got: Json, pointer: str = "") -> Difference | None:
    if (difference := first_difference(expected, got, pointer)) is None:
        return None
    # The documentation says that a later result is not lost, but not where it goes.
    later = _later_results(expected)
    shown = later and later <= {_spelt(node["entry"]) for node in _nodes(got)}
    if shown and same_json(_without(later, expected), _without(later, got)):
        return None
    # One misplaced row shifts all that follow it, so every fault of shape is of one kind.
    mark = difference.pointer.rpartition("/")[2]
    return _of_kind(difference, mark if mark in ("elapsedMs", "unanswered") else "rows")


def _any_order(expected: Json, got: Json, pointer: str = "") -> Difference | None:
    if not isinstance(got, list):
        return first_difference(expected, got, pointer)
    if same_json(expected, got):
        return None
    unmatched = dict(enumerate(got))
    for item in expected:
        index = next((at for at, other in unmatched.items() if same_json(item, other)), None)
        if index is None:
            return Difference(pointer, f"lacks {show(item, 200)}", "an item is missing")
        del unmatched[index]
    return _first(
        Difference(f"{pointer}/{index}", f"not expected: {show(item, 200)}", "an item is extra")
        for index, item in unmatched.items()
    )


def _member(
    name: str, compare: Callable[[Json, Json, str], Difference | None], expected: Json, got: Json
) -> Iterator[Difference | None]:
    for index, (wanted, found) in enumerate(zip(expected, got, strict=True)):
        if name in wanted:
            yield compare(wanted[name], found[name], f"/{index}/{name}")


def _plans(_: list[Json], expected: Json, got: Json) -> Difference | None:
    return _first(_member("plan", _tree, expected, got))


def _steps(args: list[Json], expected: Json, got: Json) -> Difference | None:
    if [sorted(step) for step in expected] != [sorted(step) for step in got]:
        return first_difference(expected, got)
    moved = (a["plan"] for a, b in zip(expected, got, strict=True) if a["plan"] != b["plan"])
    if any(map(_later_results, moved)):
        return _plans(args, expected, got)
    # A wrong tree makes its deltas wrong too, so it is named first.
    return (
        _plans(args, expected, got)
        or _of_kind(_first(_member("added", first_difference, expected, got)), "added")
        or _of_kind(_first(_member("changed", _any_order, expected, got)), "changed")
    )


def _top_rows(args: list[Json], expected: Json, got: Json) -> Difference | None:
    """Below a cycle the tree is unspecified, so only the entries at the top are compared."""

    def rows(wanted: Json, found: Json, pointer: str) -> Difference | None:
        if not isinstance(found, list):
            return first_difference(wanted, found, pointer)
        bare = ([{"entry": node["entry"]} for node in plan] for plan in (wanted, found))
        return _tree(next(bare), next(bare), pointer)

    return (
        rows(expected, got, "") if len(args) == 1 else _first(_member("plan", rows, expected, got))
    )


def _identity(names: Iterable[str], _: list[Json], expected: Json, got: Json) -> Difference | None:
    """A member that the expected step leaves out may be anything."""
    return _first(
        _of_kind(_first(_member(name, first_difference, expected, got)), name) for name in names
    )


def _stamped(args: list[Json], expected: Json, got: Json) -> Difference | None:
    if difference := first_difference(expected, got):
        return difference
    # JavaScript moves keys that look like array indexes to the front.
    wanted = ["protocol", *(key for key in args[0] if key != "protocol" and not key.isdigit())]
    found = [key for key in got if not key.isdigit()]
    if found[0] != "protocol":
        return Difference("/protocol", f"is not the first key; {show(found[0])} is", "protocol")
    return _first(
        Difference(pointer_step(key), f"expected the keys in the order {show(wanted)}", "order")
        for key, other in zip(wanted, found, strict=True)
        if key != other
    )


COMPARISONS: dict[str, Comparison] = {
    "cao.planTranscript": lambda _, expected, got: _tree(expected, got),
    "cao.createTranscriptPlan": _steps,
    "cao.observePlanIdentity": partial(_identity, sum(IDENTITY.values(), ())),
    "cao.stamp": _stamped,
    "cao.enabledFeatures": lambda _, expected, got: _any_order(expected, got),
    "cao.readDocument": allow_extra_members,
    "cao.admitRequest": allow_extra_members,
    PLANS_ONLY: _plans,
    TOP_ROWS: _top_rows,
    **{name: partial(_identity, members) for name, members in IDENTITY.items()},
}
