"""Sweeps over rules that tie several members together, or that hold for each character."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from wireproof.core.cases import Case
from wireproof.engine.near_misses import misspellings
from wireproof.engine.suite import Sweep
from wireproof.suites.kestrel import payload_tables, wire
from wireproof.suites.kestrel.oracle import Oracle
from wireproof.suites.kestrel.wire import Calls, mixes

# Each range holds JavaScript's or Python's whitespace, with its neighbours on both sides.
_NEAR_WHITESPACE = (
    range(0x22),
    range(0x84, 0x87),
    range(0x9F, 0xA2),
    range(0x167F, 0x1682),
    range(0x180E, 0x180F),
    range(0x1FFF, 0x2010),
    range(0x2027, 0x2031),
    range(0x205E, 0x2061),
    range(0x2FFF, 0x3002),
    range(0xFEFE, 0xFF01),
)
_ACTIONS = (
    "approve",
    "reject",
    "reply",
    "steer",
    "retry",
    "continue_waiting",
    "focus_thread",
    "resolve_context_checkpoint",
    "approve_assembly_change",
    "reject_assembly_change",
    "spawn_child_thread",
    "supersede_child_thread",
    "resolve_fan_in_checkpoint",
    "enqueue_follow_up",
    "edit_follow_up",
    "cancel_follow_up",
    "resume_follow_up_queue",
)


def _whitespace() -> Calls:
    for point in (point for block in _NEAR_WHITESPACE for point in block):
        for text in (chr(point), f"{chr(point)}a{chr(point)}b{chr(point)}"):
            yield f"U+{point:04X}", [{"output": 0, "assistantText": text}]


def _statuses() -> Calls:
    for status, result in wire.results_of_every_status():
        yield status, ["run.completed", {"result": result}]


def _resumptions() -> Calls:
    for turn in mixes(
        resumeBlockedRun=[True, False], resumeRequestId=["q"], recoveryOptionId=["o"]
    ):
        yield " ".join(turn), [wire.start(**turn)]
        yield " ".join(["job", *turn]), [wire.job(**turn)]


def _controls() -> Calls:
    for action in _ACTIONS:
        for more in mixes(followUpId=["f"], message=["m"], recoveryOptionId=["o"]):
            payload = {"threadId": "t", "action": action, **more}
            yield action, [wire.command("operator.control", payload)]


def _noninteractive() -> Calls:
    for make, value in product([wire.start, wire.submit, wire.job], [True, False, None, 1, "true"]):
        yield repr(value), [make(noninteractive=value)]


def _ascii_turn_ids() -> Calls:
    for point in range(0x80):
        yield chr(point), [{"completedAt": wire.INSTANT, "turnId": f"t{chr(point)}"}]


def _month_ends() -> Calls:
    for month, day in product(range(1, 13), range(28, 33)):
        instant = f"2026-{month:02}-{day}T23:59:59.999Z"
        yield f"day {day}", [{"completedAt": instant, "turnId": "t"}]


def _misspelt_instants() -> Calls:
    for instant in (wire.INSTANT, "+010000-01-01T00:00:00.000Z"):
        for text in misspellings(instant):
            yield text, [{"completedAt": text, "turnId": "t"}]


def _misspelt_project_ids() -> Calls:
    action = {"type": "autopilot.configure", "actionId": "a", "actionTs": wire.INSTANT}
    settings = {"expectedRevision": 0, "enabled": True, "wipLimit": 1}
    for text in misspellings("3f2b8c1e-7a4d-4e6f-9b0a-5c1d2e3f4a5b"):
        yield text, [{**action, **settings, "projectId": text}]


def _cases(oracle: Oracle, op: str, calls: Callable[[], Calls]) -> Iterator[Case]:
    return (oracle.case(op, *args, about=about) for about, args in calls())


_COMMAND = "parseRunnerCommandV2"
_EVENT = "parseRunnerEventV2"
# From a sweep's id to its requirement, its op and its calls.
_TABLES: dict[str, tuple[str, str, Callable[[], Calls]]] = {
    "result/every-space-like-character": ("result.trimming", "parseRunnerResultV2", _whitespace),
    "terminal/every-status-with-every-text-and-wait": (
        "terminal.status",
        "parseRunnerTerminalPayloadV2",
        _statuses,
    ),
    "recovery/every-way-to-resume": ("recovery.resume", _COMMAND, _resumptions),
    "recovery/every-action-with-every-companion": (
        "recovery.control",
        _COMMAND,
        _controls,
    ),
    "command/noninteractive-follows-the-execution-contract": (
        "command.noninteractive",
        _COMMAND,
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
    "cursor/every-misspelt-instant-is-refused": (
        "cursor.instant",
        "encodeConversationMessageCursor",
        _misspelt_instants,
    ),
    "mission/every-misspelt-project-id-is-refused": (
        "mission.actions",
        "parseMissionControlAction",
        _misspelt_project_ids,
    ),
    "job/one-profile-in-four-places": ("job.input", _COMMAND, payload_tables.job_profiles),
    "job/every-status-with-every-text-and-wait": ("job.events", _EVENT, payload_tables.job_results),
    "mcp/one-profile-in-two-places": ("mcp.payloads", _COMMAND, payload_tables.mcp_profiles),
    "profile/an-app-has-a-name": ("profile.settings", _COMMAND, payload_tables.app_names),
    "workspace/every-way-to-name-a-side-of-a-diff": (
        "workspace.checkpoints",
        _COMMAND,
        payload_tables.diff_sides,
    ),
    "workspace/every-scope-with-every-member": (
        "workspace.changes",
        _COMMAND,
        payload_tables.scopes,
    ),
    "workspace/every-mutation-with-every-confirmation": (
        "workspace.changes",
        _COMMAND,
        payload_tables.mutations,
    ),
    "workspace/every-update-with-every-reason": (
        "workspace.review",
        _COMMAND,
        payload_tables.finding_updates,
    ),
    "workspace/every-choice-of-action-and-suite": (
        "command.validation-run",
        _COMMAND,
        payload_tables.validation_runs,
    ),
    "workspace/long-lists-and-texts-pass": (
        "workspace.no-limits",
        _COMMAND,
        payload_tables.long_values,
    ),
    "user-terminal/a-write-is-measured-in-bytes": (
        "user-terminal.write-size",
        _COMMAND,
        payload_tables.writes,
    ),
    "user-terminal/a-lone-surrogate-is-three-bytes": (
        "user-terminal.lone-surrogates",
        _COMMAND,
        payload_tables.writes_of_lone_surrogates,
    ),
    "command/every-kind-of-attachment-with-every-content": (
        "command.attachments",
        _COMMAND,
        payload_tables.attachment_contents,
    ),
    "command/attachments-at-their-limits": (
        "command.attachment-lists",
        _COMMAND,
        payload_tables.attachment_lists,
    ),
    "command/every-pair-of-attachment-ids": (
        "command.attachment-lists",
        _COMMAND,
        payload_tables.attachment_identities,
    ),
    "health/a-new-response-copies-its-capabilities": (
        "health.creation",
        "createRunnerHealthV1",
        payload_tables.health_capabilities,
    ),
    "recovery/every-option-has-its-label": (
        "recovery.labels",
        "runnerStructuredReviewOptionLabel",
        payload_tables.option_labels,
    ),
}


def sweeps(oracle: Oracle) -> Iterator[Sweep]:
    for name, (rule, function, calls) in _TABLES.items():
        op = f"kestrel.{function}"
        yield Sweep(f"kestrel/{name}", f"kestrel.{rule}", (op,), partial(_cases, oracle, op, calls))
