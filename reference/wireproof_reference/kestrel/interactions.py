"""What a waiting run asks of a person, and the structured review by which it recovers."""

from typing import Any

from wireproof_reference.kestrel.errors import KestrelError, checked
from wireproof_reference.kestrel.parsed import InvalidReview, OrdinaryInteraction, StructuredReview
from wireproof_reference.kestrel.values import NAME, NUMBER, TRIMMED
from wireproof_reference.shapes import (
    FLAG,
    OBJECT,
    TEXT,
    JsonObject,
    Leaf,
    ListOf,
    OneOf,
    Record,
    Rule,
    ShapeError,
)

EVALUATION_REVIEW = "evaluation_review"
_RETIRED_REVIEW = "recovery_review"
_CHOICE = "recoveryOptionId"

_ASSERTION = Record(
    {
        "assertionId rationale?": NAME,
        "passed required?": FLAG,
        "evidenceRefs?": ListOf(TEXT),
    }
).closed()
_DISCLOSURE = Record(
    {
        "candidate rationale? reasonCode?": NAME,
        "score? confidence?": NUMBER,
        "evidenceReferences": ListOf(NAME),
        "assertions": ListOf(_ASSERTION),
    }
).closed()
_OPTION_LABELS = {
    "evaluation.accept_once": "Accept once",
    "evaluation.revise": "Revise result",
    "terminal.fail": "Fail run",
}
_RETIRED_OPTION_LABELS = {"retry.primary": "Try again", "terminal.fail": "End this run"}
_OPTION = OneOf(*_OPTION_LABELS)
_REVIEW_METADATA = Record(
    {
        "reason": TEXT,
        "allowedOptionIds": ListOf(_OPTION),
        "evaluationTechnicalDisclosure": _DISCLOSURE,
    },
    (
        Rule(
            "/allowedOptionIds",
            "must list one option or more, none twice",
            lambda it: 0 < len(it["allowedOptionIds"]) == len(set(it["allowedOptionIds"])),
        ),
    ),
).closed()
_INPUT_SCHEMA = Record(
    {
        "type": OneOf("object"),
        "additionalProperties": Leaf("false", lambda value: value is False),
        "required": Leaf(f"a list of {_CHOICE} alone", lambda value: value == [_CHOICE]),
        "properties": Record(
            {_CHOICE: Record({"type": OneOf("string"), "enum": ListOf(TEXT)})}
        ).closed(),
    }
)
_REVIEW = Record(
    {
        "version": OneOf("v1"),
        "kind": OneOf("user_input"),
        "eventType": OneOf("user.reply"),
        "requestId prompt": TRIMMED,
        "metadata": _REVIEW_METADATA,
        "inputSchema": _INPUT_SCHEMA,
    },
    (
        Rule(
            f"/inputSchema/properties/{_CHOICE}/enum",
            "must repeat metadata.allowedOptionIds, in order",
            lambda it: (
                it["inputSchema"]["properties"][_CHOICE]["enum"]
                == it["metadata"]["allowedOptionIds"]
            ),
        ),
    ),
)


def _metadata_of(value: object) -> JsonObject:
    metadata = value.get("metadata") if isinstance(value, dict) else None
    return metadata if isinstance(metadata, dict) else {}


def reason_of(value: object) -> Any:
    return _metadata_of(value).get("reason")


def parse_runner_structured_review_interaction_v1(
    value: object,
) -> OrdinaryInteraction | StructuredReview | InvalidReview:
    """Classify an interaction by its `metadata.reason`. This never raises."""
    reason = reason_of(value)
    if reason == _RETIRED_REVIEW:
        return {"kind": "invalid_review", "reason": reason, "error": "this review is retired"}
    if reason != EVALUATION_REVIEW:
        if "allowedOptionIds" in _metadata_of(value):
            return {"kind": "invalid_review", "error": "options are offered for no known reason"}
        return {"kind": "ordinary"}
    try:
        review = _REVIEW(value)
    except ShapeError as fault:
        error = f"{fault.pointer} {fault.cause}"
        return {"kind": "invalid_review", "reason": reason, "error": error}
    return {
        "kind": "structured_review",
        "reason": reason,
        "requestId": review["requestId"],
        "eventType": review["eventType"],
        "prompt": review["prompt"],
        "allowedOptionIds": review["metadata"]["allowedOptionIds"],
        "evaluationTechnicalDisclosure": review["metadata"]["evaluationTechnicalDisclosure"],
    }


_REVIEW_PARTS = _REVIEW_METADATA.rebuilt().plus(
    {"reason": OneOf(EVALUATION_REVIEW), "requestId prompt": NAME}
)


def create_runner_structured_review_interaction_v1(parts: object) -> JsonObject:
    """The interaction that asks for a review. `parts` holds `requestId`, `prompt` and the three
    members of its metadata. Nothing is trimmed."""
    given = checked(_REVIEW_PARTS, parts, code=None)
    return {
        "version": "v1",
        "requestId": given["requestId"],
        "kind": "user_input",
        "eventType": "user.reply",
        "prompt": given["prompt"],
        "inputSchema": {
            "type": "object",
            "additionalProperties": False,
            "required": [_CHOICE],
            "properties": {_CHOICE: {"type": "string", "enum": list(given["allowedOptionIds"])}},
        },
        "metadata": {name: given[name] for name in _REVIEW_METADATA.fields},
    }


def runner_structured_review_option_label(reason: str, option_id: str) -> str:
    """The words on the button for an option."""
    labels = _RETIRED_OPTION_LABELS if reason == _RETIRED_REVIEW else _OPTION_LABELS
    return labels[checked(OneOf(*labels), option_id, code=None)]


_APPROVAL = Record(
    {"toolCallId toolName": NAME, "presentation?": OBJECT},
    (
        Rule(
            "", "must have input or presentation", lambda it: "input" in it or "presentation" in it
        ),
    ),
)
INTERACTION = Record(
    {
        "version": OneOf("v1"),
        "requestId eventType prompt": NAME,
        "kind": OneOf("user_input", "approval"),
        "inputSchema? metadata?": OBJECT,
        "approval?": _APPROVAL,
    },
    (
        # The owner lets a retired review through, although it classifies as invalid.
        Rule(
            "",
            "must be a valid structured review, or offer no options",
            lambda it: (
                reason_of(it) == _RETIRED_REVIEW
                or parse_runner_structured_review_interaction_v1(it)["kind"] != "invalid_review"
            ),
        ),
    ),
)


def parse_runner_interaction_request_v1(
    value: object, expected_event_type: str | None = None
) -> JsonObject:
    """The interaction, unchanged."""
    interaction: JsonObject = checked(INTERACTION, value, code=None)
    if expected_event_type not in (None, interaction["eventType"]):
        raise KestrelError("must be the expected event type", "/eventType")
    return interaction
