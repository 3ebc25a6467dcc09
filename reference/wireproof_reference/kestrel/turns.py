"""A turn: what a client hands to a run, with the profile that is to run it."""

from wireproof_reference.kestrel.names import Execution
from wireproof_reference.kestrel.shapes import (
    ABSENT,
    FLAG,
    NAME,
    OBJECT,
    TEXT,
    ListOf,
    OneOf,
    Record,
    Rule,
    Tagged,
)

MODES = {
    "interactionMode?": OneOf("chat", "plan", "build"),
    "actSubmode?": OneOf("strict", "safe", "full_auto"),
}
MISSION_LINK = Record({"projectId itemId attemptId commandId runId": NAME}).closed()
PROFILE = Record({"id label agent sessionPrefix": NAME})

_ENTRY = Record({"text": TEXT, "timestamp": NAME})
_HISTORY_ENTRY = Tagged(
    "role",
    {
        "user": _ENTRY.plus({"data?": ABSENT}),
        "assistant": _ENTRY.plus(
            {"data?": Record({"kind": OneOf("runtime.assistant_text"), "runId": NAME})}
        ),
        "system": _ENTRY.plus(
            {"data": Record({"kind": OneOf("runtime.waiting_prompt"), "runId?": NAME})}
        ),
    },
)
_TURN = Record(
    {
        "sessionId eventType runId? stepAgent? resumeRequestId? recoveryOptionId?": NAME,
        "message": TEXT,
        "resumeBlockedRun? modeSystemV2Enabled? manualCompaction?": FLAG,
        **MODES,
        "systemInstructions?": ListOf(NAME),
        "mcpContext? mcpAuthorization? clientCapabilities? executionPolicy?": OBJECT,
        "projectContext? workspace?": OBJECT,
        "missionControl?": MISSION_LINK,
        "history?": ListOf(_HISTORY_ENTRY),
    },
    (
        Rule(
            "/resumeRequestId",
            "is missing from a turn that resumes a blocked run",
            lambda it: "resumeRequestId" in it or not it.get("resumeBlockedRun"),
        ),
        Rule(
            "/recoveryOptionId",
            "needs resumeBlockedRun to be true",
            lambda it: "recoveryOptionId" not in it or it.get("resumeBlockedRun"),
        ),
    ),
)
TURNS = {Execution.V3: _TURN, Execution.V4: _TURN.plus({"noninteractive?": FLAG})}

# The runner routes a submitted message itself, so the client may not say where it goes.
ROUTED_BY_THE_RUNNER = {
    "runId? eventId? eventType? stepAgent?": ABSENT,
    "resumeBlockedRun? resumeRequestId? recoveryOptionId?": ABSENT,
}
