"""A turn: what a client hands to a run."""

from wireproof_reference.kestrel.attachments import ATTACHMENTS
from wireproof_reference.kestrel.names import Execution
from wireproof_reference.kestrel.profiles import ACT_SUBMODE, INTERACTION_MODE
from wireproof_reference.kestrel.values import NAME
from wireproof_reference.shapes import (
    ABSENT,
    FLAG,
    OBJECT,
    TEXT,
    ListOf,
    OneOf,
    Record,
    Rule,
    Tagged,
)

MODES = {"interactionMode?": INTERACTION_MODE, "actSubmode?": ACT_SUBMODE}
MISSION_LINK = Record({"projectId itemId attemptId commandId runId": NAME}).closed()

_ENTRY = Record({"text": TEXT, "timestamp": NAME})
HISTORY_ENTRY = Tagged(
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
_AUTO_COMPACTION = Record(
    {"enabled? suppressOnce?": FLAG, "state?": OneOf("idle", "armed", "applied", "suppressed")}
)
_SKILL = Record({"installationId name description commitSha contentDigest skillFile": NAME})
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
        "history?": ListOf(HISTORY_ENTRY),
        "autoCompaction?": _AUTO_COMPACTION,
        "workspaceSkills?": ListOf(_SKILL),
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
TURNS = {
    Execution.V3: _TURN.plus({"attachments?": ATTACHMENTS[Execution.V3]}),
    Execution.V4: _TURN.plus({"noninteractive?": FLAG, "attachments?": ATTACHMENTS[Execution.V4]}),
}

# The runner routes a submitted message itself, so the client may not say where it goes.
ROUTED_BY_THE_RUNNER = {
    "runId? eventId? eventType? stepAgent?": ABSENT,
    "resumeBlockedRun? resumeRequestId? recoveryOptionId?": ABSENT,
}
