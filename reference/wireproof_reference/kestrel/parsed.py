"""What the parsers return. Results, commands and events also keep members that are not listed."""

from typing import Any, Literal, NotRequired, TypedDict


class RunnerResult(TypedDict):
    output: Any
    assistantText: str | None
    finalizedPayload: NotRequired[Any]
    operatorAffordance: NotRequired[Any]


class RunnerService(TypedDict):
    name: str
    version: str


class RunnerContracts(TypedDict):
    execution: str
    command: str
    events: str


class RunnerHealth(TypedDict):
    version: str
    ok: Literal[True]
    service: RunnerService
    contracts: RunnerContracts
    capabilities: list[str]


class RunnerCommand(TypedDict):
    id: str
    type: str
    payload: dict[str, Any]
    metadata: NotRequired[dict[str, Any]]


class RunnerEvent(TypedDict):
    id: str
    type: str
    ts: str
    payload: dict[str, Any]
    runId: NotRequired[str]
    sessionId: NotRequired[str]
    threadId: NotRequired[str]
    commandId: NotRequired[str]


class MessageCursor(TypedDict):
    completedAt: str
    turnId: str


class OrdinaryInteraction(TypedDict):
    kind: Literal["ordinary"]


class InvalidReview(TypedDict):
    kind: Literal["invalid_review"]
    reason: NotRequired[str]
    error: str


class StructuredReview(TypedDict):
    kind: Literal["structured_review"]
    reason: str
    requestId: str
    eventType: str
    prompt: str
    allowedOptionIds: list[str]
    evaluationTechnicalDisclosure: dict[str, Any]


class CommandStream(TypedDict):
    """`ended` is false for an interruption; if it is true, the last event is the response."""

    events: list[RunnerEvent]
    ended: bool
