"""Where the contract leaves an answer open: the prose of an error, and unknown events."""

from wireproof.core.difference import Difference, first_difference, same_json
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Comparison


def _compare_review(_: list[Json], expected: Json, got: Json) -> Difference | None:
    if "error" in expected and isinstance(got["error"], str):
        got = {**got, "error": expected["error"]}
    return first_difference(expected, got)


def _compare_consumed(_: list[Json], expected: Json, got: Json) -> Difference | None:
    """`expected` keeps every event. Any of those with an unknown name may be missing."""
    from wireproof_reference.kestrel.streams import has_unknown_name

    owed: list[Json] = []
    for event in expected:
        came = len(owed) < len(got) and same_json(event, got[len(owed)])
        if came or not has_unknown_name(event):
            owed.append(event)
    if difference := first_difference(owed, got):
        return Difference(difference.pointer, difference.message, "other events")
    return None


COMPARISONS: dict[str, Comparison] = {
    "kestrel.parseRunnerStructuredReviewInteractionV1": _compare_review,
    "kestrel.consumeRunnerEvents": _compare_consumed,
}
