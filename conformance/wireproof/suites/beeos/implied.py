"""What the owner's facts still demand of an answer to a case that rests on an assumption.

The validators need nothing here: `Contracts.breach` names the rule of each input.
"""

from collections.abc import Iterator
from contextlib import suppress

from wireproof.core.cases import Case, implied_case
from wireproof.core.difference import Difference, pointer_step
from wireproof.core.jsonvalue import Json, JsonError, parse_json
from wireproof.engine.suite import Comparison
from wireproof.suites.beeos.contracts import NORMALIZE, attested_contract
from wireproof_reference import beeos


def _has_members(_: list[Json], expected: Json, got: Json) -> Difference | None:
    """Whether a normalizer may change values is not known, so only the names are compared."""
    for name in expected:
        if not isinstance(got, dict) or name not in got:
            return Difference(pointer_step(name), "the member was lost", f"{name} is missing")
    return None


def _normalizer_cases(case: Case, raw: dict[str, Json]) -> Iterator[Case]:
    contract = attested_contract()
    if not isinstance(tag := raw.get("sessionUpdate"), str) or tag not in contract.variants:
        return
    # A normalizer may take an empty value for an absent one.
    kept = {key: raw[key] for key in ("sessionUpdate", *contract.variants[tag]) if raw.get(key)}
    yield implied_case(case, "beeos.normalize.drops", "beeos.has-members", kept)
    if tag == "tool_call":
        renames = contract.facts["renames"].items()
        renamed = {new: raw[old] for old, new in renames if raw.get(old) and raw.get(new, True)}
        yield implied_case(case, "beeos.normalize.renames", "beeos.has-members", renamed)


def _is_request(text: str) -> bool:
    with suppress(JsonError):
        message = parse_json(text)
        return isinstance(message, dict) and "id" in message and "method" in message
    return False


def implied_cases(case: Case) -> Iterator[Case]:
    match case.op, case.args:
        case "beeos.makeAgentMessageChunk", [str(text), *options] if text:
            if not any("sessionUpdate" in each for each in options):
                chunk = beeos.make_agent_message_chunk(text)
                yield implied_case(case, "beeos.factory.message-chunk", "beeos.includes", chunk)
        case "beeos.makeStreamCompleteError", [str(text)]:
            update = beeos.make_stream_complete_error(text)
            owed = {key: value for key, value in update.items() if value}
            yield implied_case(case, "beeos.factory.stream-error", "beeos.includes", owed)
        case "beeos.handleMessage", [str(text)] if _is_request(text):
            answer = beeos.handle_message(text)
            yield implied_case(case, "beeos.envelope.answer", "beeos.own-id", answer)
        case op, [dict(raw)] if op == NORMALIZE:
            yield from _normalizer_cases(case, raw)


IMPLIED_COMPARISONS: dict[str, Comparison] = {"beeos.has-members": _has_members}
