"""The generated checks. Each draws only from ground that the contract covers."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from random import Random
from typing import Any

from wireproof.core.cases import Case, Value
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Property
from wireproof.suites.kestrel import members, wire
from wireproof.suites.kestrel.oracle import Oracle

_RESULT = "kestrel.parseRunnerResultV2"
_COMMAND = "kestrel.parseRunnerCommandV2"
_EVENT = "kestrel.parseRunnerEventV2"
_ENCODE = "kestrel.encodeConversationMessageCursor"
_DECODE = "kestrel.parseConversationMessageCursor"
_SERIALIZE = "kestrel.serializeCanonicalApprovalPayload"
_BINDING = "kestrel.parseRunnerExternalApprovalBindingV1"
_CONSUME = "kestrel.consumeRunnerEvents"
_READ = "kestrel.readCommandStream"

_MIXES_PER_EXAMPLE = 8
_RUN_EVENTS = (
    wire.event("run.started", {"sessionId": "s", "eventType": "user.message"}),
    wire.event("run.log", {"entry": {}}),
    wire.event("run.console", {"update": {}}),
    wire.event("task.updated", {"task": {}, "kind": "spawned", "assistantText": None}),
    wire.event("run.completed", {"result": wire.result()}),
    wire.event("runner.error", {"code": "E", "message": "m"}),
)
# Each carries a payload that a known event would accept, to tempt a consumer into renaming it.
_UNKNOWN_EVENTS = tuple(
    wire.event(name, {"result": wire.result(), "entry": {}})
    for name in ("run.waiting", "run.completed.v2", "RUN.COMPLETED", "run_log", "run.log ", "log")
)


def _stream(events: tuple[dict[str, Json], ...], picks: list[int]) -> list[Json]:
    chosen = (events[pick % len(events)] for pick in picks)
    return [event | {"id": f"e{number}", "commandId": "c"} for number, event in enumerate(chosen)]


class _Cases:
    def __init__(self, oracle: Oracle) -> None:
        self._oracle, self._case = oracle, oracle.case
        self.samples = members.samples(oracle)
        # The envelopes are left out, since a change of type leads to payloads of other rules.
        self._payload_samples = [
            sample
            for sample in self.samples
            if sample.op in (_COMMAND, _EVENT) and sample.vary[1:] and not sample.brief
        ]

    def trimmed(self, text: str) -> Iterator[Case]:
        yield self._case(_RESULT, {"output": 0, "assistantText": text})

    def round_trip(self, drawn: tuple[str, str]) -> Iterator[Case]:
        position = {"completedAt": drawn[0], "turnId": drawn[1]}
        yield (encoded := self._case(_ENCODE, position))
        if isinstance(cursor := encoded.allowed[0], Value):
            yield Case(_DECODE, [cursor.value], (Value(position),))

    def canonical(self, payload: dict[str, Json]) -> Iterator[Case]:
        yield self._case(_SERIALIZE, list(payload.values()), about="values")
        yield self._case(_SERIALIZE, [{"k": dict.fromkeys(payload, 0)}], about="keys")

    def capabilities(self, names: list[str]) -> Iterator[Case]:
        binding = next(sample.args[0] for sample in self.samples if sample.op == _BINDING)
        for order in (sorted(names), sorted(names, key=lambda name: name.encode("utf-16-be"))):
            yield self._case(_BINDING, binding | {"capabilities": order})

    def pages(self, drawn: list[tuple[str, str]]) -> Iterator[Case]:
        positions = [(wire.INSTANT.replace("0Z", f"{last}Z"), turn) for last, turn in drawn]
        for order in (positions, sorted(positions, key=lambda each: (each[0], each[1].lower()))):
            yield self._case(_EVENT, wire.page(*order))

    def consumed(self, picks: list[int]) -> Iterator[Case]:
        events = _stream((*_UNKNOWN_EVENTS, *_RUN_EVENTS[1:4]), picks)
        yield self._case(_CONSUME, events)

    def read(self, picks: list[int]) -> Iterator[Case]:
        yield self._case(_READ, wire.start(), _stream(_RUN_EVENTS, picks))

    def mixed(self, seed: int) -> Iterator[Case]:
        """Pile up changes on a sample. One that makes it invalid is tried, then taken back."""
        chance = Random(seed)
        sample = chance.choice(self._payload_samples)
        args, changes = sample.args, list(sample.changes())
        changed: list[members.Route] = []
        for change in chance.choices(changes, k=_MIXES_PER_EXAMPLE):
            if all(route[: len(change.route)] != change.route[: len(route)] for route in changed):
                yield (case := self._case(sample.op, *change.applied(args)))
                if isinstance(case.allowed[0], Value):
                    args = case.args
                    changed.append(change.route)


def _strategy(name: str) -> Any:
    return getattr(import_module("wireproof.suites.kestrel.strategies"), name)


def properties(oracle: Oracle) -> Iterator[Property]:
    make = _Cases(oracle)
    rows: dict[str, tuple[str, tuple[str, ...], str, Callable[[Any], Iterator[Case]]]] = {
        "any-padding-is-trimmed": ("result.trimming", (_RESULT,), "PADDED_TEXTS", make.trimmed),
        "any-cursor-reads-back": (
            "cursor.encoding",
            (_ENCODE, _DECODE),
            "POSITIONS",
            make.round_trip,
        ),
        "any-payload-has-one-text": (
            "approval.canonical",
            (_SERIALIZE,),
            "PAYLOADS",
            make.canonical,
        ),
        "any-capabilities-ascend": (
            "approval.capabilities",
            (_BINDING,),
            "CAPABILITIES",
            make.capabilities,
        ),
        "any-page-rises": ("conversation.order", (_EVENT,), "PAGES", make.pages),
        "any-unknown-event-is-tolerated": (
            "stream.unknown-names",
            (_CONSUME,),
            "PICKS",
            make.consumed,
        ),
        "any-stream-stops-at-its-response": ("stream.ending", (_READ,), "PICKS", make.read),
        "any-changes-combine": ("parsers.any-combination", (_COMMAND, _EVENT), "SEEDS", make.mixed),
    }
    for name, (rule, ops, strategy, cases) in rows.items():
        yield Property(
            f"kestrel/property/{name}",
            f"kestrel.{rule}",
            ops,
            partial(_strategy, strategy),
            cases,
            examples=25,
            smaller=partial(members.smaller, oracle) if cases == make.mixed else None,
        )
