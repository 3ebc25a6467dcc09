"""What the runner demands of a Mission Control action.

The owner's package takes any object as the `action` of mission_control.action.execute, and so does
`parse_runner_command_v2`. The runner applies the rules below later. Every object is closed, and
text comes back trimmed. Whether the project's state allows an action is not known here.
"""

from typing import Any

from wireproof_reference.kestrel.dates import DATE, as_instant
from wireproof_reference.kestrel.errors import checked
from wireproof_reference.kestrel.text import trim_end, utf16_length
from wireproof_reference.kestrel.values import (
    MAX_SAFE,
    NOT_EMPTY,
    ORDINAL,
    PREFIXED_SHA_256,
    TRIMMED,
    whole_number,
)
from wireproof_reference.shapes import (
    FLAG,
    OBJECT,
    TEXT,
    Chain,
    JsonObject,
    Leaf,
    ListOf,
    Matching,
    OneOf,
    Record,
    Rule,
    Shape,
    Tagged,
)


def _trimmed_to(most: int) -> Chain:
    wanted = f"at most {most} UTF-16 code units long"
    return Chain(TRIMMED, Leaf(wanted, lambda text: utf16_length(text) <= most))


def _closed(members: dict[str, Shape]) -> Record:
    return Record(members).closed()


_WORD = _trimmed_to(256)
_TITLE = _trimmed_to(512)
_PROSE = _trimmed_to(32_000)
_DISTINCT = Rule("", "cannot repeat an item", lambda items: len(set(items)) == len(items))
_WORDS = ListOf(_WORD, (_DISTINCT,))
_UUID_4 = "(?ai)[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
_PROJECT_ID = Chain(Matching("a version 4 UUID", _UUID_4), str.lower)
_COMMIT = Chain(Chain(TRIMMED, str.lower), Matching("40 to 64 hex digits", "[0-9a-f]{40,64}"))
_DIGEST = Chain(TRIMMED, PREFIXED_SHA_256)
_TIME = Chain(DATE, as_instant)
_FROM_ZERO = whole_number(0, MAX_SAFE)
_FROM_ONE = whole_number(1, MAX_SAFE)
_PHASE = OneOf("proposed", "ready", "active", "needs_attention", "review", "done", "discarded")

_EVIDENCE_KIND = OneOf("automated_review", "delivery", "artifact", "checkpoint", "preview")
_VALIDATION = Tagged(
    "mode",
    {
        "required": _closed({"mode": TEXT, "actionIds": ListOf(_WORD, (_DISTINCT, NOT_EMPTY))}),
        "not_applicable": _closed({"mode": TEXT, "reason": _PROSE}),
        "waived": _closed({"mode": TEXT, "authorizationId": _WORD, "reason": _PROSE}),
    },
)
_CONTRACT = _closed(
    {
        "workType": OneOf("code", "non_code"),
        "changeOutcome": OneOf("changes", "no_change"),
        "requiredEvidence": ListOf(Chain(TRIMMED, _EVIDENCE_KIND), (_DISTINCT,)),
        "validation": _VALIDATION,
    }
)
_REQUEST = _closed(
    {
        "requestId threadId eventType?": _WORD,
        "kind": OneOf(
            "approval",
            "user_input",
            "delegation",
            "scheduler_wait",
            "compaction_checkpoint",
            "unknown",
        ),
        "enteredAt?": _TIME,
    }
)
_CANDIDATE = _closed(
    {"workspaceRoot": _trimmed_to(4096), "candidateFingerprint": _DIGEST, "commitSha?": _COMMIT}
)
_EVIDENCE = _closed(
    {
        "change": _WORD,
        "validationResults automatedReviews deliveries artifacts checkpoints previews": _WORDS,
    }
)

_ACTION = _closed(
    {
        "type": TEXT,
        "projectId": _PROJECT_ID,
        "actionId": _WORD,
        "actionTs": _TIME,
        "expectedRevision": _FROM_ZERO,
    }
)
_ON_ITEM = _ACTION.plus({"itemId": _WORD, "expectedItemVersion": _FROM_ONE})
_ON_ATTEMPT = _ON_ITEM.plus({"attemptId": _WORD, "expectedAttemptVersion": _FROM_ONE})
_ENDS_BADLY = _ON_ATTEMPT.plus({"reason": _PROSE, "runId? reasonCode?": _WORD})
# A review keeps its time as it was written.
_ON_REVIEW = _ON_ATTEMPT.plus(
    {
        "actionTs": Chain(_trimmed_to(64), DATE),
        "expectedItemVersion expectedAttemptVersion": ORDINAL,
    }
)
_REVIEW_VERDICT = _ON_REVIEW.plus({"candidateFingerprint bundleId": _DIGEST, "operatorId": _WORD})

_EXACT_TYPES = {
    "item.create": _ACTION.plus(
        {
            "itemId followUpToItemId?": _WORD,
            "title": _TITLE,
            "instructions": _PROSE,
            "createdBy": OneOf("operator", "agent"),
            "order": _FROM_ZERO,
            "completionContract?": _CONTRACT,
        }
    ),
    "item.update": _ON_ITEM.plus(
        {"title": _TITLE, "instructions": _PROSE, "completionContract": _CONTRACT}
    ),
    "item.approve": _ON_ITEM,
    "item.return_to_ready": _ON_ITEM,
    "item.discard": _ON_ITEM,
    "item.restore": _ON_ITEM,
    "item.reorder": _ON_ITEM.plus({"targetPhase": _PHASE, "order": _FROM_ZERO}),
    "item.resequence": _ACTION.plus({"targetPhase": _PHASE, "orderedItemIds": _WORDS}),
    "autopilot.configure": _ACTION.plus(
        {"enabled": FLAG, "wipLimit": _FROM_ONE, "confirmedAt?": _TIME}
    ),
    "review.prepare": _ON_ATTEMPT.plus(
        {"actionTs": Chain(TRIMMED, DATE), "itemId attemptId": TRIMMED}
    ),
}
# White space may follow the names of these types, and is trimmed.
_PADDABLE_TYPES = {
    "execution.start": _ON_ITEM.plus(
        {
            "attemptId profileId sessionId threadId": _WORD,
            "initiatedBy": OneOf("operator", "autopilot"),
        }
    ),
    "execution.retry": _ON_ITEM.plus({"attemptId": _WORD}),
    "execution.accepted": _ON_ATTEMPT.plus({"sessionId threadId runId commandId": _WORD}),
    "execution.start_rejected": _ON_ATTEMPT.plus({"reason": _PROSE, "reasonCode?": _WORD}),
    "execution.waiting": _ON_ATTEMPT.plus({"runId": _WORD, "request": _REQUEST}),
    "execution.reply": _ON_ATTEMPT.plus({"requestId": _WORD, "message": _PROSE}),
    "execution.resumed": _ON_ATTEMPT.plus({"requestId sessionId threadId runId commandId": _WORD}),
    "execution.stop": _ON_ATTEMPT.plus({"runId commandId": _WORD}),
    "execution.stop_rejected": _ON_ATTEMPT.plus(
        {
            "outcome": OneOf("already_stopped", "run_changed", "finalizing"),
            "activeRunId? activeCommandId?": _WORD,
        }
    ),
    "execution.cancel_confirmed": _ON_ATTEMPT.plus(
        {"runId": _WORD, "outcome": OneOf("cancelled", "already_stopped")}
    ),
    "execution.failed": _ENDS_BADLY,
    "execution.orphaned": _ENDS_BADLY,
    "execution.completed": _ON_ATTEMPT.plus({"runId": _WORD}),
    "review.admit": _ON_REVIEW.plus({"candidate": _CANDIDATE, "evidence": _EVIDENCE}),
    "review.accept": _REVIEW_VERDICT,
    "review.request_changes": _REVIEW_VERDICT.plus({"reason?": _PROSE}),
}


def _with_trimmed_type(action: Any) -> Any:
    name = OBJECT(action).get("type")
    if isinstance(name, str) and trim_end(name) in _PADDABLE_TYPES:
        return {**action, "type": trim_end(name)}
    return action


ACTIONS = Tagged("type", _EXACT_TYPES | _PADDABLE_TYPES, "the name of a Mission Control action")


def parse_mission_control_action(value: object) -> JsonObject:
    """The action as the runner stores it: text trimmed, hex in lower case and times in UTC."""
    action: JsonObject = checked(Chain(_with_trimmed_type, ACTIONS), value, code=None)
    return action
