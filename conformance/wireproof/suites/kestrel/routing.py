"""Every name, and every pairing of a command with an event. routes.jsonl gives the answers."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from wireproof.core.cases import Case, Refusal, Value
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Sweep
from wireproof.suites.kestrel import wire
from wireproof.suites.kestrel.oracle import Oracle

_ERROR = "runner.error"
# One from each kind of stream, to show that a command which does not stream allows none.
_STREAM_NAMES = ("run.started", "run.log", "job.progress", "task.updated", "run.completed")


class _Routes:
    def __init__(self, oracle: Oracle) -> None:
        self.commands = {route["command"]: route for route in oracle.records("routes.jsonl")}
        routes = self.commands.values()
        self.terminal = {_ERROR, *(name for route in routes for name in route["responses"])}
        self.events = sorted(self.terminal.union(*(route.get("streams", ()) for route in routes)))
        self.streaming = {route["command"] for route in routes if "streams" in route}
        self.names = sorted({*self.commands, *self.events})

    def membership(self, members: set[str], op: str) -> Iterator[Case]:
        return (Case(op, [name], (Value(name in members),), about=name) for name in self.names)

    def event_membership(self, members: Collection[str], op: str) -> Iterator[Case]:
        """Only the event's `type` is looked at."""
        for name in [*self.events, "run.waiting", "RUN.COMPLETED"]:
            yield Case(op, [{"type": name}], (Value(name in members),), about=name)

    def _pairing(self, op: str, command: str, name: str, streams: bool) -> Case:
        route = self.commands[command]
        fitting = [_ERROR, *route["responses"], *(route.get("streams", ()) if streams else ())]
        operation = {"operation": route["operation"]} if "operation" in route else {}
        event = {"type": name, "payload": operation}
        return Case(op, [command, event], (Value(name in fitting),), about=command)

    def responses(self, op: str) -> Iterator[Case]:
        for command in self.commands:
            yield from (self._pairing(op, command, name, False) for name in self.events)

    def allowed(self, op: str) -> Iterator[Case]:
        for command, route in self.commands.items():
            few = dict.fromkeys([_ERROR, "runner.pong", *route["responses"], *_STREAM_NAMES])
            for name in self.events if command in self.streaming else few:
                yield self._pairing(op, command, name, True)

    def operations(self, op: str) -> Iterator[Case]:
        named = {
            c: route["operation"] for c, route in self.commands.items() if "operation" in route
        }
        for command, own in named.items():
            for operation in [*named.values(), command]:
                event = {"type": "workspace.checkpoint", "payload": {"operation": operation}}
                yield Case(op, [command, event], (Value(operation == own),), about=command)


def _without_payloads(
    names: list[str], envelope: Callable[[str, Json], Json], op: str
) -> Iterator[Case]:
    return (Case(op, [envelope(name, [])], (Refusal(),), about=name) for name in names)


def sweeps(oracle: Oracle) -> Iterator[Sweep]:
    routes = _Routes(oracle)
    rows: dict[str, tuple[str, str, Callable[[str], Iterator[Case]]]] = {
        "command/every-name-is-told-from-an-event": (
            "command.names",
            "isRunnerCommandType",
            partial(routes.membership, set(routes.commands)),
        ),
        "event/every-name-is-told-from-a-command": (
            "event.names",
            "isRunnerEventType",
            partial(routes.membership, set(routes.events)),
        ),
        "command/every-payload-is-an-object": (
            "command.envelope",
            "parseRunnerCommandV2",
            partial(_without_payloads, list(routes.commands), wire.command),
        ),
        "event/every-payload-is-an-object": (
            "event.envelope",
            "parseRunnerEventV2",
            partial(_without_payloads, routes.events, wire.event),
        ),
        "routing/three-commands-stream": (
            "routing.allowed",
            "isRunnerStreamingCommandType",
            partial(routes.membership, routes.streaming),
        ),
        "routing/every-response-is-terminal": (
            "routing.terminal",
            "isRunnerTerminalResponseEvent",
            partial(routes.membership, routes.terminal),
        ),
        "routing/every-event-of-a-run-stream-is-known": (
            "routing.run-events",
            "isRunnerRunStreamEvent",
            partial(routes.event_membership, routes.commands["run.start"]["streams"]),
        ),
        "routing/three-events-end-a-run": (
            "routing.run-events",
            "isRunnerRunTerminalEvent",
            partial(routes.event_membership, routes.commands["run.start"]["responses"]),
        ),
        "routing/every-command-has-its-responses": (
            "routing.responses",
            "isRunnerExpectedResponseEvent",
            routes.responses,
        ),
        "routing/every-checkpoint-command-has-its-operation": (
            "routing.responses",
            "isRunnerExpectedResponseEvent",
            routes.operations,
        ),
        "routing/every-command-allows-its-events": (
            "routing.allowed",
            "isRunnerEventAllowedForCommand",
            routes.allowed,
        ),
    }
    for name, (rule, function, cases) in rows.items():
        op = f"kestrel.{function}"
        yield Sweep(f"kestrel/{name}", f"kestrel.{rule}", (op,), partial(cases, op))
