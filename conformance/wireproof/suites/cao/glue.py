"""Turns a Python module's exports into those ops of the `cao` suite that are no plain export.

Where a transcript's parents form a cycle, a planner may unroll the cycle into nodes that share
their children. It builds such a tree at once, but written out as JSON it can have billions of rows.
The contract fixes only the top rows of such a tree, so when one is large, only those are sent.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wireproof.drivers.hosts.host import Exports


# Below a cycle, a tree is sent whole up to this depth, and up to this many rows for each entry.
_DEEPEST = 100
_ROWS_PER_ENTRY = 100


def _row_limit(batches: Iterable[Any]) -> int | None:
    """How many rows of a tree are worth sending, if the entries' parents form a cycle."""
    entries = [entry for batch in batches if isinstance(batch, list) for entry in batch]
    parents: TopologicalSorter[str] = TopologicalSorter()
    for entry in entries:
        if isinstance(entry, dict) and entry.get("kind") in ("tool", "command"):
            own, parent = entry.get("toolUseId"), entry.get("parentToolUseId")
            if own and isinstance(own, str) and isinstance(parent, str):
                parents.add(own, parent)
    try:
        parents.prepare()
    except CycleError:
        return _ROWS_PER_ENTRY * len(entries)
    return None


def _is_too_large(exports: Exports, nodes: Any, limit: int) -> bool:
    rows = 0

    def exceeds(level: Any, ancestors: list[Any]) -> bool:
        nonlocal rows
        for node in level or ():
            if any(node is ancestor for ancestor in ancestors):
                raise ValueError("the tree is not finite: a node is among its own descendants")
            rows += 1
            if rows > limit or len(ancestors) > _DEEPEST:
                return True
            if exceeds(exports.member(node, "children", None), [*ancestors, node]):
                return True
        return False

    return exceeds(nodes, [])


def _sendable(exports: Exports, nodes: Any, limit: int | None) -> Any:
    """The nodes, or only their entries if they are too large to write out."""
    if limit is None or not isinstance(nodes, Iterable):
        return nodes
    nodes = list(nodes)
    if _is_too_large(exports, nodes, limit):
        return [{"entry": exports.member(node, "entry")} for node in nodes]
    return nodes


def _plan_transcript(exports: Exports) -> Callable[..., Any]:
    plan = exports.function("planTranscript")

    def op(*args: Any) -> Any:
        limit = _row_limit(args)
        return _sendable(exports, plan(*args), limit)

    return op


def _run_paths(exports: Exports) -> Callable[..., Any]:
    create = exports.function("createRunPaths")

    def path(root: str, name: str, *args: Any) -> Any:
        member = exports.member(create(root), name)
        return exports.call(member, *args) if callable(member) else member

    return path


def _planner_factory(exports: Exports) -> Callable[[Any], Callable[..., Any]]:
    """Gives, for the options, a function that calls a new planner's methods by name."""
    create = exports.function("createTranscriptPlan")
    try:
        parameters = list(inspect.signature(exports.value("createTranscriptPlan")).parameters)
    except ValueError:
        parameters = []
    # A port takes either the owner's options object or, as Python prefers, a keyword.
    keyword = next((name for name in parameters if name in ("show_thinking", "showThinking")), "")

    def start(options: Any) -> Callable[..., Any]:
        if not keyword:
            planner = create(options)
        elif "showThinking" in (options or {}):
            planner = create(**{keyword: options["showThinking"]})
        else:
            planner = create()
        return lambda method, *args: exports.call(exports.member(planner, method), *args)

    return start


def _take(exports: Exports, planner: Callable[..., Any], step: Any) -> dict[str, Any]:
    delta = planner(step) if isinstance(step, str) else planner("append", step)
    names = () if step == "reset" else ("added", "changed")
    return {name: exports.member(delta, name) for name in names}


def _transcript_plan(exports: Exports) -> Callable[..., Any]:
    start = _planner_factory(exports)

    def play(options: Any, steps: list[Any]) -> list[Any]:
        planner, limit, answers = start(options), _row_limit(steps), []
        for step in steps:
            lists = {**_take(exports, planner, step), "plan": planner("plan")}
            answer = {name: _sendable(exports, nodes, limit) for name, nodes in lists.items()}
            answers.append(exports.snapshot(answer))
        return answers

    return play


def _walk(exports: Exports, nodes: Any, pointer: str = "") -> Iterator[tuple[str, Any]]:
    for index, node in enumerate(nodes or ()):
        yield f"{pointer}/{index}", node
        children = exports.member(node, "children", None)
        yield from _walk(exports, children, f"{pointer}/{index}/children")


def _plan_identity(exports: Exports) -> Callable[..., Any]:
    start = _planner_factory(exports)

    def observe(options: Any, steps: list[Any]) -> Iterator[dict[str, Any]]:
        planner, limit = start(options), _row_limit(steps)
        inputs = {id(entry) for step in steps if isinstance(step, list) for entry in step}
        before = planner("plan")
        handed_out = [(before, exports.snapshot(before))]
        # These hold their nodes, so that no id is used again for another.
        earlier: dict[int, Any] = {}
        for step in steps:
            delta = [node for nodes in _take(exports, planner, step).values() for node in nodes]
            plan = planner("plan")
            if limit is not None and _is_too_large(exports, plan, limit):
                raise exports.Refused("the tree below a cycle is too large to observe")
            tree = dict(_walk(exports, plan))
            current = {id(node): node for node in tree.values()}
            entries = [exports.member(node, "entry") for node in tree.values()]
            yield {
                "sameList": plan is before,
                "steadyList": planner("plan") is plan,
                "newNodes": [at for at, node in tree.items() if id(node) not in earlier],
                "deltaInTree": all(id(node) in current for node in delta),
                "entriesAreInputs": all(id(entry) in inputs for entry in entries),
                "mutated": any(exports.snapshot(value) != then for value, then in handed_out),
            }
            handed_out.append((plan, exports.snapshot(plan)))
            before, earlier = plan, current

    return lambda options, steps: list(observe(options, steps))


def _protocol_version(exports: Exports) -> Callable[[], Any]:
    version = exports.value("PROTOCOL_VERSION")
    return lambda: version


OPS = {
    "cao.planTranscript": _plan_transcript,
    "cao.createRunPaths": _run_paths,
    "cao.createTranscriptPlan": _transcript_plan,
    "cao.observePlanIdentity": _plan_identity,
    "cao.PROTOCOL_VERSION": _protocol_version,
}
