"""What the owner's rules still demand of an answer to a case that rests on an assumption.

We only assume which of these inputs are accepted. What an accepted one gives is the owner's rule.
"""

from collections.abc import Iterator

from wireproof.core.cases import Case, Value, implied_case
from wireproof.core.difference import Difference
from wireproof.core.jsonvalue import Json, show
from wireproof.engine.suite import Comparison

_RULE_FOR_THE_ANSWER = {
    "kestrel.cursor.reach": "kestrel.cursor.encoding",
    "kestrel.conversation.collation": "kestrel.conversation.page",
}


def _name(event: Json) -> Json:
    return event.get("type") if isinstance(event, dict) else None


def _invents_no_name(args: list[Json], _: Json, got: Json) -> Difference | None:
    from wireproof_reference.kestrel import is_runner_event_type

    given = list(map(_name, args[0]))
    for index, event in enumerate(got if isinstance(got, list) else []):
        if is_runner_event_type(_name(event)) and _name(event) not in given:
            message = f"no event of the input is named {show(_name(event))}"
            return Difference(f"/{index}/type", message, "an invented name")
    return None


def implied_cases(case: Case) -> Iterator[Case]:
    answer = case.allowed[0]
    if case.requirement in _RULE_FOR_THE_ANSWER and isinstance(answer, Value):
        yield implied_case(case, _RULE_FOR_THE_ANSWER[case.requirement], "", answer.value)
    elif case.requirement == "kestrel.stream.known-events":
        yield implied_case(case, "kestrel.stream.unknown-names", "kestrel.invents-no-name", [])


IMPLIED_COMPARISONS: dict[str, Comparison] = {"kestrel.invents-no-name": _invents_no_name}
