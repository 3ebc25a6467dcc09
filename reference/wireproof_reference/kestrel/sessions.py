"""What a client can ask about a session: its description, its task graph and its project."""

from wireproof_reference.kestrel.project_actions import PROJECT_ACTION
from wireproof_reference.kestrel.values import COUNT, IN_SESSION, NAME, is_name
from wireproof_reference.shapes import OBJECT, TEXT, Chain, JsonObject, ListOf, OneOf, Record, Shape


def _without_blank_time(description: JsonObject) -> JsonObject:
    return {
        name: value for name, value in description.items() if name != "updatedAt" or is_name(value)
    }


DESCRIPTION = Chain(
    IN_SESSION.plus(
        {
            "version": COUNT,
            "threadId? currentStepAgent? dominantBlocker? nextAction?": NAME,
            "contextPosture? focusedThreadId?": NAME,
            "updatedAt?": TEXT,
            "waitFor? activeAssembly? operatorInbox? childBlocker?": OBJECT,
            "latestCheckpoint? latestSteering? operatorThreadView?": OBJECT,
            "childThreads?": ListOf(OBJECT),
            "blockerChain?": ListOf(TEXT),
        }
    ),
    _without_blank_time,
)
_REVIEW_ACTION = IN_SESSION.plus(
    {"type": OneOf("review.refresh", "review.comment.create"), "target": OBJECT}
)

COMMANDS: dict[str, Shape] = {
    "session.describe": IN_SESSION,
    "session.state": IN_SESSION,
    "task.graph.get": IN_SESSION.plus({"threadId?": NAME}),
    "task.graph.update": IN_SESSION.plus(
        {"threadId?": NAME, "graph": OBJECT, "expectedVersion?": COUNT}
    ),
    "project.snapshot.get": IN_SESSION,
    "project.action": PROJECT_ACTION,
    "project.review.get": IN_SESSION.plus({"target": OBJECT}),
    "project.review.action": IN_SESSION.plus({"action": _REVIEW_ACTION}),
}
EVENTS: dict[str, Shape] = {
    "session.described": DESCRIPTION,
    "session.state": Record({"session": DESCRIPTION, "version": COUNT, "graph": OBJECT}),
    "task.graph": IN_SESSION.plus({"version": COUNT, "graph": OBJECT}),
    "project.snapshot": IN_SESSION.plus({"snapshot": OBJECT}),
    "project.review": IN_SESSION.plus({"detail": OBJECT}),
}
