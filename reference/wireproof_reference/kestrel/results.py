"""What a run gives back: the bare result, and the stricter one of a terminal event."""

from wireproof_reference.kestrel.errors import checked
from wireproof_reference.kestrel.interactions import EVALUATION_REVIEW, INTERACTION, reason_of
from wireproof_reference.kestrel.names import RUN_ENDINGS
from wireproof_reference.kestrel.parsed import RunnerResult
from wireproof_reference.kestrel.text import trim
from wireproof_reference.kestrel.values import AMOUNT, COUNT, NAME, trimmed_or_null
from wireproof_reference.shapes import (
    ANY,
    FLAG,
    OBJECT,
    TEXT,
    JsonObject,
    ListOf,
    OneOf,
    Record,
    Rule,
)

RUN_ERROR = Record({"code": NAME, "message": TEXT, "details?": OBJECT})

_TELEMETRY = Record(
    {
        "stepsExecuted? toolCalls? modelCalls? durationMs?": AMOUNT,
        "inputTokens? cachedInputTokens? outputTokens? reasoningTokens? totalTokens?": AMOUNT,
    }
)
_READS = Record({"inventoryReadActions groundedReadActions": COUNT})
_BUDGET = Record(
    {
        "kind": OneOf("filesystem_resume"),
        "usage": _READS,
        "configuredLimits remaining": _READS.plus({"groundedReadActionsWithExplicitTarget": COUNT}),
        "exhausted stoppedByBudget": FLAG,
        "stopReason?": TEXT,
    }
)
_WAIT_FOR = Record(
    {
        "eventType": NAME,
        "kind?": OneOf("user", "approval", "effect", "tool", "region_merge"),
        "metadata?": OBJECT,
        "interaction?": INTERACTION,
    },
    (
        Rule(
            "/interaction",
            "is missing from a wait for a person",
            lambda it: "interaction" in it or it.get("kind") not in ("user", "approval"),
        ),
        Rule(
            "/interaction/eventType",
            "must equal the eventType that is waited for",
            lambda it: "interaction" not in it or it["interaction"]["eventType"] == it["eventType"],
        ),
        # An interaction with this reason has passed as a structured review already.
        Rule(
            "/interaction",
            "must be a structured review, as the wait's reason says",
            lambda it: (
                reason_of(it) != EVALUATION_REVIEW
                or reason_of(it.get("interaction")) == EVALUATION_REVIEW
            ),
        ),
    ),
)
RUN_OUTPUT = Record(
    {
        "status sessionId runId": NAME,
        "errors": ListOf(RUN_ERROR),
        "telemetry?": _TELEMETRY,
        "readBudgets?": Record({"filesystemResume?": _BUDGET}),
        "waitFor?": _WAIT_FOR,
    }
)


def _is(result: JsonObject, status: str) -> bool:
    return bool(result["output"]["status"].upper() == status)


def _says_its_prompt(result: JsonObject) -> bool:
    interaction = result["output"]["waitFor"].get("interaction")
    return interaction is None or result["assistantText"] == trim(interaction["prompt"])


RESULT = Record({"output": ANY, "assistantText": trimmed_or_null})
RUN_RESULT = RESULT.plus(
    {"output": RUN_OUTPUT},
    Rule(
        "/assistantText",
        "cannot be null in a completed run",
        lambda it: not _is(it, "COMPLETED") or it["assistantText"] is not None,
    ),
    Rule(
        "/output/waitFor",
        "is missing from a waiting run",
        lambda it: not _is(it, "WAITING") or "waitFor" in it["output"],
    ),
    Rule(
        "/assistantText",
        "must equal the prompt that the run waits on",
        lambda it: not _is(it, "WAITING") or _says_its_prompt(it),
    ),
)

TERMINAL_PAYLOADS = {
    **dict.fromkeys(RUN_ENDINGS, Record({"result": RUN_RESULT})),
    "operator.controlled": Record({"result?": RUN_RESULT}),
}


def parse_runner_result_v2(value: object) -> RunnerResult:
    """The result with its text trimmed. Its `output` may be any JSON."""
    result: RunnerResult = checked(RESULT, value)
    return result


def parse_runner_terminal_payload_v2(event_type: str, payload: object) -> JsonObject:
    """Check the result that an event of this type carries. Other payloads need only be objects."""
    parsed: JsonObject = checked(TERMINAL_PAYLOADS.get(event_type, OBJECT), payload)
    return parsed
