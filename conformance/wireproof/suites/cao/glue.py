"""Turns a Python module's exports into those ops of the `cao` suite that are no plain export."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wireproof.drivers.hosts.host import Exports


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
        planner = start(options)
        return [
            exports.snapshot({**_take(exports, planner, step), "plan": planner("plan")})
            for step in steps
        ]

    return play


def _walk(exports: Exports, nodes: Any, pointer: str = "") -> Iterator[tuple[str, Any]]:
    for index, node in enumerate(nodes or ()):
        yield f"{pointer}/{index}", node
        children = exports.member(node, "children", None)
        yield from _walk(exports, children, f"{pointer}/{index}/children")


def _plan_identity(exports: Exports) -> Callable[..., Any]:
    start = _planner_factory(exports)

    def observe(options: Any, steps: list[Any]) -> Iterator[dict[str, Any]]:
        planner = start(options)
        inputs = {id(entry) for step in steps if isinstance(step, list) for entry in step}
        before = planner("plan")
        handed_out = [(before, exports.snapshot(before))]
        # These hold their nodes, so that no id is used again for another.
        earlier: dict[int, Any] = {}
        for step in steps:
            delta = [node for nodes in _take(exports, planner, step).values() for node in nodes]
            plan = planner("plan")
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
    "cao.createRunPaths": _run_paths,
    "cao.createTranscriptPlan": _transcript_plan,
    "cao.observePlanIdentity": _plan_identity,
    "cao.PROTOCOL_VERSION": _protocol_version,
}
