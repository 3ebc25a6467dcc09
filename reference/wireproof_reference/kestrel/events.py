"""Events: the envelope, and the table from each of the 49 types to its payload."""

from wireproof_reference.kestrel import (
    checkpoints,
    jobs,
    operators,
    profiles,
    sessions,
    user_terminals,
    workspace,
)
from wireproof_reference.kestrel.conversations import MESSAGE_PAGE
from wireproof_reference.kestrel.errors import checked
from wireproof_reference.kestrel.names import REASONING_EVENTS, TOOL_EVENTS
from wireproof_reference.kestrel.parsed import RunnerEvent
from wireproof_reference.kestrel.results import RUN_ERROR, TERMINAL_PAYLOADS
from wireproof_reference.kestrel.turns import MODES
from wireproof_reference.kestrel.values import AMOUNT, COUNT, NAME, trimmed_or_null, whole_number
from wireproof_reference.shapes import (
    FLAG,
    OBJECT,
    TEXT,
    ListOf,
    OneOf,
    Record,
    Rule,
    Shape,
    Tagged,
)

_UPDATE = Record(
    {"version": OneOf("v1"), "runId sessionId ts stepAgent?": NAME, "seq stepIndex?": COUNT}
)
_PROGRESS_CODE = OneOf(
    "RUN_STARTED",
    "RUN_RESUMED",
    "RUN_TERMINAL",
    "RUN_COMPLETED",
    "RUN_FAILED",
    "RUN_STILL_ACTIVE",
    "RESUMED_FROM_WAIT",
    "WAITING_FOR_EVENT",
    "STEP_SELECTED",
    "STEP_STARTED",
    "STEP_COMMITTED",
    "MODEL_CALL_STARTED",
    "MODEL_CALL_DONE",
    "MODEL_CALL_FAILED",
    "MODEL_ATTEMPT_STARTED",
    "MODEL_ATTEMPT_RETRYING",
    "TOOL_CALL_STARTED",
    "TOOL_CALL_DONE",
    "TOOL_CALL_FAILED",
    "EVALUATION_CHECKING",
    "EVALUATION_REVISING",
    "EVALUATION_REVIEW_REQUIRED",
)
_PROGRESS = _UPDATE.plus(
    {
        "message": NAME,
        "persist": FLAG,
        "kind": OneOf("stage", "tool", "waiting", "heartbeat"),
        "phase": OneOf("engine", "agent", "route", "chat", "thinker", "resolver", "acter"),
        "code": _PROGRESS_CODE,
    }
)
_REASONING = _UPDATE.plus(
    {
        "attempt": COUNT,
        "format": OneOf("summary", "provider_thinking", "provider_reasoning_text"),
        "contentState": OneOf("live", "not_retained"),
        "delta?": TEXT,
        "model?": Record({"provider? model?": NAME}).closed(),
    },
    Rule(
        "/delta",
        "must be left out when the content is not retained",
        lambda it: "delta" not in it or it["contentState"] == "live",
    ),
).closed()
_CITATION = Record({"id title url? documentId? excerpt? mediaType?": NAME, "metadata?": OBJECT})
_TOOL = _UPDATE.plus(
    {
        "toolCallId toolName displayName? toolFamily? provider?": NAME,
        "durationMs?": AMOUNT,
        "error?": Record({"code? message": NAME}),
        "presentation?": Record(
            {"citations?": ListOf(_CITATION), "artifacts?": ListOf(_CITATION.plus({"kind": NAME}))}
        ),
    }
)


def _last_word(name: str) -> OneOf:
    return OneOf(name.split(".")[-1])


_UPDATES = {
    "run.progress": _PROGRESS,
    "run.agent_progress": _UPDATE.plus({"message stepAgent": NAME, "stepIndex": COUNT}).closed(),
    **{name: _REASONING.plus({"event": _last_word(name)}) for name in REASONING_EVENTS},
    **{name: _TOOL.plus({"phase": _last_word(name)}) for name in TOOL_EVENTS},
}
_PAYLOADS: dict[str, Shape] = {
    "run.started": Record(
        {
            "sessionId eventType runId? followUpId? sourceMessageId? stepAgent?": NAME,
            **MODES,
            "mcpContext? clientCapabilities? executionPolicy?": OBJECT,
            "modeSystemV2Enabled? reasoningKeyReady?": FLAG,
            "reasoningKeyVersion?": whole_number(0, 1000),
        }
    ),
    "run.completed": TERMINAL_PAYLOADS["run.completed"],
    "run.failed": TERMINAL_PAYLOADS["run.failed"].plus({"error": RUN_ERROR}),
    "run.cancelled": TERMINAL_PAYLOADS["run.cancelled"].plus({"sessionId runId?": NAME}),
    "runner.error": RUN_ERROR,
    "runner.pong": Record({"nonce?": TEXT, "sessionId?": NAME}),
    "task.updated": Record(
        {
            "task": OBJECT,
            "kind": OneOf("spawned", "waiting", "completed", "failed"),
            "assistantText": trimmed_or_null,
        }
    ),
    "run.log": Record({"entry": OBJECT}),
    "run.console": Record({"update": OBJECT}),
    **{name: Record({"update": update}) for name, update in _UPDATES.items()},
    "conversation.message.routed": Record(
        {
            "threadId sessionId messageId runId? requestId? followUpId?": NAME,
            "disposition": OneOf("started", "replied", "queued"),
            "view": OBJECT,
        }
    ),
    "conversation.messages": MESSAGE_PAGE,
    "mission_control.project": Record({"projectId": NAME, "project": OBJECT}),
    **checkpoints.EVENTS,
    **jobs.EVENTS,
    **operators.EVENTS,
    **profiles.EVENTS,
    **sessions.EVENTS,
    **user_terminals.EVENTS,
    **workspace.EVENTS,
}

ENVELOPE = Record({"id ts runId? sessionId? threadId? commandId?": NAME, "payload": OBJECT})
EVENT = Tagged(
    "type",
    {name: ENVELOPE.plus({"payload": payload}) for name, payload in _PAYLOADS.items()},
    "the name of an event",
)


def parse_runner_event_v2(value: object) -> RunnerEvent:
    """The event with its assistant text trimmed, and less a session's blank `updatedAt`.

    An unknown name is refused.
    """
    event: RunnerEvent = checked(EVENT, value)
    return event
