"""Sweeps over rules that tie several members together, or that hold for each character."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from wireproof.core.cases import Case
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Sweep
from wireproof.suites.kestrel import wire
from wireproof.suites.kestrel.oracle import Oracle

Calls = Iterator[tuple[str, list[Json]]]
"""The arguments of each call, after the words that sort its failure into a kind."""

# Each range holds JavaScript's or Python's whitespace, with its neighbours on both sides.
_NEAR_WHITESPACE = (
    *(range(0x22), range(0x84, 0x87), range(0x9F, 0xA2), range(0x167F, 0x1682)),
    *(range(0x180E, 0x180F), range(0x1FFF, 0x2010), range(0x2027, 0x2031), range(0x205E, 0x2061)),
    *(range(0x2FFF, 0x3002), range(0xFEFE, 0xFF01)),
)
_ACTIONS = (
    *("approve", "reject", "reply", "steer", "retry", "continue_waiting", "focus_thread"),
    *("resolve_context_checkpoint", "approve_assembly_change", "reject_assembly_change"),
    *("spawn_child_thread", "supersede_child_thread", "resolve_fan_in_checkpoint"),
    *("enqueue_follow_up", "edit_follow_up", "cancel_follow_up", "resume_follow_up_queue"),
)


def _mixes(**members: list[Json]) -> Iterator[dict[str, Json]]:
    """Every object in which each member is absent or has one of its values."""
    options = [[{}, *({name: value} for value in values)] for name, values in members.items()]
    for parts in product(*options):
        yield {name: value for part in parts for name, value in part.items()}


def _whitespace() -> Calls:
    for point in (point for block in _NEAR_WHITESPACE for point in block):
        for text in (chr(point), f"{chr(point)}a{chr(point)}b{chr(point)}"):
            yield f"U+{point:04X}", [{"output": 0, "assistantText": text}]


def _statuses() -> Calls:
    asking = {"version": "v1", "requestId": "q", "kind": "user_input", "prompt": " Go on? "}
    waits = [{"eventType": "e"}, {"eventType": "e", "interaction": asking | {"eventType": "e"}}]
    statuses = ["COMPLETED", "Completed", "COMPLETED ", "WAITING", "waiting", " WAITING", "FAILED"]
    for status, text, wait in product(
        statuses, ["Go on?\n", "go on?", None], _mixes(waitFor=waits)
    ):
        yield status, ["run.completed", {"result": wire.result(text, status, **wait)}]


def _resumptions() -> Calls:
    mixes = _mixes(resumeBlockedRun=[True, False], resumeRequestId=["q"], recoveryOptionId=["o"])
    return ((" ".join(turn), [wire.start(**turn)]) for turn in mixes)


def _controls() -> Calls:
    for action in _ACTIONS:
        for more in _mixes(followUpId=["f"], message=["m"], recoveryOptionId=["o"]):
            payload = {"threadId": "t", "action": action, **more}
            yield action, [wire.command("operator.control", payload)]


def _noninteractive() -> Calls:
    for make, value in product([wire.start, wire.submit], [True, False, None, 1, "true"]):
        yield repr(value), [make(noninteractive=value)]


def _ascii_turn_ids() -> Calls:
    for point in range(0x80):
        yield chr(point), [{"completedAt": wire.INSTANT, "turnId": f"t{chr(point)}"}]


def _month_ends() -> Calls:
    for month, day in product(range(1, 13), range(28, 33)):
        instant = f"2026-{month:02}-{day}T23:59:59.999Z"
        yield f"day {day}", [{"completedAt": instant, "turnId": "t"}]


def _cases(oracle: Oracle, op: str, calls: Callable[[], Calls]) -> Iterator[Case]:
    return (oracle.case(op, *args, about=about) for about, args in calls())


_TABLES: dict[str, tuple[str, str, Callable[[], Calls]]] = {
    "result/every-space-like-character": ("result.trimming", "parseRunnerResultV2", _whitespace),
    "terminal/every-status-with-every-text-and-wait": (
        "terminal.status",
        "parseRunnerTerminalPayloadV2",
        _statuses,
    ),
    "recovery/every-way-to-resume": ("recovery.resume", "parseRunnerCommandV2", _resumptions),
    "recovery/every-action-with-every-companion": (
        "recovery.control",
        "parseRunnerCommandV2",
        _controls,
    ),
    "command/noninteractive-follows-the-execution-contract": (
        "command.noninteractive",
        "parseRunnerCommandV2",
        _noninteractive,
    ),
    "cursor/every-ascii-character-is-spared-or-escaped": (
        "cursor.encoding",
        "encodeConversationMessageCursor",
        _ascii_turn_ids,
    ),
    "cursor/every-month-has-its-length": (
        "cursor.instant",
        "encodeConversationMessageCursor",
        _month_ends,
    ),
}


def sweeps(oracle: Oracle) -> Iterator[Sweep]:
    for name, (rule, function, calls) in _TABLES.items():
        op = f"kestrel.{function}"
        yield Sweep(f"kestrel/{name}", f"kestrel.{rule}", (op,), partial(_cases, oracle, op, calls))
