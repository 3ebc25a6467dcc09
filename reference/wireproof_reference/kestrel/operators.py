"""What an operator can do to a thread, and see of its runs."""

from wireproof_reference.kestrel.profiles import MODEL_PROVIDER
from wireproof_reference.kestrel.results import TERMINAL_PAYLOADS
from wireproof_reference.kestrel.turns import MISSION_LINK, MODES
from wireproof_reference.kestrel.values import COUNT, MAX_SAFE, NAME, is_name, whole_number
from wireproof_reference.shapes import ARRAY, FLAG, OBJECT, TEXT, ListOf, OneOf, Record, Rule, Shape

_WRITES_FOLLOW_UP = ("enqueue_follow_up", "edit_follow_up")
_NAMES_FOLLOW_UP = (*_WRITES_FOLLOW_UP, "cancel_follow_up")
_ACTION = OneOf(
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
    *_NAMES_FOLLOW_UP,
    "resume_follow_up_queue",
)
_ACTION_VALUE = OneOf(
    "continue",
    "compact",
    "summarize_forward",
    "handoff",
    "split_into_child_thread",
    "operator_checkpoint",
    "accept",
    "defer",
)

# The payload of operator.control but for its attachments, which depend on the execution contract.
CONTROL = Record(
    {
        "threadId": NAME,
        "action": _ACTION,
        "followUpId? requestId? recoveryOptionId? proposalId? checkpointId? delegationId?": NAME,
        "title? rolePrompt? goal? profileId? model?": NAME,
        "message?": TEXT,
        "attachmentIds?": ListOf(NAME),
        "maxTurns? maxRuntimeMs?": COUNT,
        "allowApprovalInheritance?": FLAG,
        **MODES,
        "completionMode?": OneOf("terminal", "accepted"),
        "actionValue?": _ACTION_VALUE,
        "provider?": MODEL_PROVIDER,
        "missionControl?": MISSION_LINK,
    },
    (
        Rule(
            "/recoveryOptionId",
            "goes only with the action reply",
            lambda it: "recoveryOptionId" not in it or it["action"] == "reply",
        ),
        Rule(
            "/followUpId",
            "is needed to enqueue, edit or cancel a follow-up, and goes with nothing else",
            lambda it: ("followUpId" in it) == (it["action"] in _NAMES_FOLLOW_UP),
        ),
        Rule(
            "/message",
            "must be a string that is not blank, to enqueue or edit a follow-up",
            lambda it: it["action"] not in _WRITES_FOLLOW_UP or is_name(it.get("message")),
        ),
    ),
).closed()

_READ_OR_DELETE = OneOf("read", "delete")
_VIEW = Record({"view": OBJECT})

COMMANDS: dict[str, Shape] = {
    "operator.inbox": Record({"sessionId? threadId?": NAME}),
    "operator.thread": Record({"threadId": NAME}),
    "operator.runs": Record(
        {
            "sessionId?": NAME,
            "status?": OneOf("RUNNING", "WAITING", "COMPLETED", "FAILED"),
            "limit?": whole_number(1, 50),
        }
    ).closed(),
    "operator.run": Record({"runId": NAME}),
    "operator.run.reasoning": Record(
        {"runId sessionId": NAME, "action?": _READ_OR_DELETE}
    ).closed(),
}
EVENTS: dict[str, Shape] = {
    "operator.controlled": TERMINAL_PAYLOADS["operator.controlled"].plus(
        {
            "threadId sessionId? runId?": NAME,
            "disposition?": OneOf("accepted", "completed"),
            "inbox? view?": OBJECT,
        }
    ),
    "operator.inbox": Record({"inbox": OBJECT}),
    "operator.thread": _VIEW,
    "operator.runs": _VIEW,
    "operator.run": _VIEW,
    "operator.run.reasoning": Record(
        {
            "runId": NAME,
            "entries": ARRAY,
            "action": _READ_OR_DELETE,
            "retention": OneOf("provider_visible"),
            "access": OneOf("org_admin"),
            "deletedCount?": whole_number(0, MAX_SAFE),
        }
    ),
}
