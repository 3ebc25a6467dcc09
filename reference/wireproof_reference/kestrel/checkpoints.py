"""Checkpoints of a workspace, promotions of a run's changes, and managed workspaces.

One event answers all these commands. Its `operation` says which, but selects none of its members.
"""

from wireproof_reference.kestrel.names import CHECKPOINT_OPERATIONS
from wireproof_reference.kestrel.values import AMOUNT, COUNT, IN_SESSION, IN_THREAD, NAME
from wireproof_reference.shapes import FLAG, OBJECT, TEXT, ListOf, OneOf, Record, Rule, Shape

_CHECKPOINT = IN_SESSION.plus({"checkpointId": NAME})
_WHY_AND_WHERE: dict[str, Shape] = {"reason?": TEXT, "threadId? runId? taskId?": NAME}
_DIFF_SIDE = Record(
    {"checkpointId? gitRef?": NAME, "workingTree?": FLAG},
    (
        Rule(
            "",
            "must have checkpointId, gitRef or a workingTree that is true",
            lambda it: "checkpointId" in it or "gitRef" in it or it.get("workingTree"),
        ),
    ),
)

COMMANDS: dict[str, Shape] = {
    "workspace.checkpoint.capture": IN_SESSION.plus({"label?": TEXT, **_WHY_AND_WHERE}),
    "workspace.checkpoint.list": IN_SESSION,
    "workspace.checkpoint.inspect": _CHECKPOINT,
    "workspace.checkpoint.diff": IN_SESSION.plus(
        {"source target": _DIFF_SIDE, "includeHunks?": FLAG}
    ),
    "workspace.checkpoint.restore": _CHECKPOINT.plus(_WHY_AND_WHERE),
    "workspace.checkpoint.cleanup": IN_SESSION.plus({"reason?": TEXT, "policyOverride?": OBJECT}),
    "workspace.promotion.list": IN_SESSION,
    "workspace.promotion.preview": IN_SESSION.plus({"promotionId": NAME}),
    "workspace.promotion.apply": IN_SESSION.plus({"promotionId candidateFingerprint": NAME}),
    "workspace.promotion.undo_latest": IN_SESSION.plus({"reason?": TEXT}),
    "workspace.managed.inspect": IN_THREAD,
    "workspace.managed.setup.retry": IN_THREAD,
    "workspace.managed.cleanup": IN_THREAD.plus({"reason": NAME}),
    "workspace.managed.restore": IN_THREAD.plus({"checkpointId": NAME, "reason?": TEXT}),
}

_DIFF = IN_SESSION.plus({"diffId": NAME, "files": ListOf(OBJECT)})
_CHANGED = Record({"changedFiles": ListOf(TEXT), "candidateFingerprint?": NAME})
PROMOTION = _CHANGED.plus({"sessionId promotionId runId status": NAME})
_PREVIEW = _CHANGED.plus(
    {"promotion": PROMOTION, "diff": _DIFF, "status": OneOf("ready", "empty", "blocked")}
)

EVENTS: dict[str, Shape] = {
    "workspace.checkpoint": IN_SESSION.plus(
        {
            "operation": OneOf(*CHECKPOINT_OPERATIONS.values()),
            "checkpoint?": Record({"checkpoint": _CHECKPOINT, "files": ListOf(OBJECT)}),
            "checkpoints? deletedCheckpoints?": ListOf(_CHECKPOINT),
            "diff?": _DIFF,
            "restore?": _CHECKPOINT.plus({"restoreId status": NAME}),
            "cleanup?": IN_SESSION.plus({"cleanupId trigger": NAME}),
            "preview?": _PREVIEW,
            "promotion?": PROMOTION,
            "promotions?": ListOf(PROMOTION),
            "remainingCheckpointCount?": COUNT,
            "remainingBytes?": AMOUNT,
        }
    )
}
