"""The generated checks. Under a binding rule, an input leans on none of our assumptions."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from wireproof.core.cases import Case, Value
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Check, Property, Sweep
from wireproof.suites.beeos.contracts import NORMALIZE, UPDATE, Contracts
from wireproof.suites.beeos.samples import Samples
from wireproof_reference import beeos

_CHUNK, _ERROR = "beeos.makeAgentMessageChunk", "beeos.makeStreamCompleteError"
_HANDLE = "beeos.handleMessage"


def _chunk(text: str) -> Iterator[Case]:
    update = beeos.make_agent_message_chunk(text)
    yield Case(_CHUNK, [text], (Value(update),), compare="beeos.includes")


def _error(text: str) -> Iterator[Case]:
    update = beeos.make_stream_complete_error(text)
    yield Case(_ERROR, [text], (Value(update),), compare="beeos.includes")


def _valid_chunk(contracts: Contracts, text: str) -> Iterator[Case]:
    for side in ("server", "client"):
        yield contracts.case(UPDATE, beeos.make_agent_message_chunk(text), side)


def _renamed(contracts: Contracts, text: str) -> Iterator[Case]:
    raw = {"sessionUpdate": "tool_call", "tool_call_id": text, "title": text, f"zz{text}": 1}
    yield contracts.case(NORMALIZE, raw, compare="beeos.normalized")


def _untouched(contracts: Contracts, value: Json) -> Iterator[Case]:
    call = {"sessionUpdate": "tool_call", "toolCallId": "c", "title": "t", "raw_input": value}
    update = {"sessionUpdate": "tool_call_update", "toolCallId": "c", "raw_output": value}
    for raw in (call, update):
        yield contracts.case(NORMALIZE, raw)
        yield contracts.case(NORMALIZE, contracts.full.normalize_session_update(raw))


def _every_variant(contracts: Contracts) -> Iterator[Case]:
    contract = contracts.full
    samples, snake = (
        Samples(contract, contract),
        {v: k for k, v in contract.facts["renames"].items()},
    )
    everything = {key: "x" for members in contract.variants.values() for key in members}
    for name, members in contract.variants.items():
        update = {"sessionUpdate": name} | samples.fullest(members)
        foreign = {key: value for key, value in everything.items() if key not in members}
        for raw in (update, {snake.get(k, k): v for k, v in update.items()}, foreign | update):
            yield contracts.case(NORMALIZE, raw, about=name)


def _answered(text: str, compare: str = "") -> Case:
    return Case(_HANDLE, [text], (Value(beeos.handle_message(text)),), compare=compare)


def _request(id: Json) -> str:
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": "skills/list"}, ensure_ascii=False)


def _echoed(id: Json) -> Iterator[Case]:
    yield _answered(_request(id), "beeos.any-answer")


def _cut_short() -> Iterator[Case]:
    whole = _request("1")
    return (_answered(whole[:end]) for end in range(1, len(whole)))


def _strategy(name: str) -> Any:
    return import_module("wireproof.suites.beeos.strategies").STRATEGIES[name]


def properties(contracts: Contracts) -> Iterator[Check]:
    valid, renamed = partial(_valid_chunk, contracts), partial(_renamed, contracts)
    untouched = partial(_untouched, contracts)
    rows: list[tuple[str, str, str, str, Callable[[Any], Iterator[Case]]]] = [
        ("any-text-makes-a-chunk", "factory.message-chunk", _CHUNK, "text", _chunk),
        ("any-text-makes-an-error", "factory.stream-error", _ERROR, "text", _error),
        ("a-chunk-of-any-text-is-valid", "update.message-chunk", UPDATE, "text", valid),
        ("any-id-is-renamed", "normalize.renames", NORMALIZE, "text", renamed),
        ("any-raw-value-is-left-alone", "normalize.details", NORMALIZE, "value", untouched),
        ("any-id-is-echoed", "envelope.answer", _HANDLE, "id", _echoed),
    ]
    for name, rule, op, drawn, cases in rows:
        strategy = partial(_strategy, drawn)
        yield Property(f"beeos/property/{name}", f"beeos.{rule}", (op,), strategy, cases, 25)
    yield Sweep(
        "beeos/sweep/each-variant-keeps-its-own-members",
        "beeos.normalize.details",
        (NORMALIZE,),
        partial(_every_variant, contracts),
    )
    yield Sweep(
        "beeos/sweep/a-request-cut-anywhere-is-a-parse-error",
        "beeos.envelope.parse-error",
        (_HANDLE,),
        _cut_short,
    )
