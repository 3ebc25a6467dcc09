"""Holds one play to its scenario. Transports that both do nothing are alike, yet prove nothing."""

from wireproof.core.difference import same_json
from wireproof.core.jsonvalue import Json, show
from wireproof.core.results import Finding
from wireproof.parity.divergence import Flaw, fault_in
from wireproof.parity.manifest import Covers, Entry
from wireproof.parity.mapping import SUCCESS, TRANSPORT_NAMES, UNSUPPORTED
from wireproof.parity.placeholders import filled
from wireproof.parity.pointers import ABSENT, find, leaves, parse_pointer
from wireproof.parity.scenarios import ANY_ERROR, ANYTHING, Scenario
from wireproof.parity.stage import UNANSWERED, Play, Step


def _flaw(play: Play, step: Step, cause: str, expected: str, got: str, pointer: str = "") -> Flaw:
    sent = f"{step.call.method} {show(step.call.params)}"
    cause = f"over {TRANSPORT_NAMES[step.transport]}, {cause}"
    finding = Finding(cause, "", "", "", sent, expected, got, pointer, play.trace)
    return Flaw(cause + pointer, finding)


def _allows(expect: str, outcome: str) -> bool:
    if expect in (ANYTHING, ANY_ERROR):
        return outcome != UNSUPPORTED and (expect == ANYTHING or outcome != SUCCESS)
    return outcome in (expect, UNANSWERED)


def wrong_outcome(scenario: Scenario, play: Play) -> Flaw | None:
    wanted = [SUCCESS, scenario.expect][-len(play.script.calls) :]
    for expect, step in zip(wanted, play.steps, strict=False):
        if not _allows(expect, step.outcome):
            served = step.outcome != UNSUPPORTED
            cause = f"the call ends in {step.outcome}" if served else "the method is not served"
            return _flaw(play, step, cause, expect, step.label)
    return fault_in(play)


def _wrong_result(scenario: Scenario, play: Play) -> Flaw | None:
    step = play.steps[-1]
    for text, template in () if step.call.notify else scenario.result.items():
        pointer = parse_pointer(text, scenario.place)
        value = find(step.acp_result, pointer)
        if value is ABSENT or not same_json(filled(template, play.things), value):
            masked = find(step.seen.get("result"), pointer)
            got, cause = (
                "nothing" if masked is ABSENT else show(masked),
                "the result is not as said",
            )
            return _flaw(play, step, cause, show(template), got, f"/result{text}")
    return None


def changed_state(play: Play) -> bool:
    """Whether the last call did. A time that moves on is no change."""
    before = play.steps[-2].seen if len(play.steps) > 1 else play.before
    return not same_json(before.get("state"), play.steps[-1].seen.get("state"))


def shows_something(result: Json) -> bool:
    return any(leaf is not None for leaf in leaves(result))


def _wrong_effect(entry: Entry, scenario: Scenario, play: Play) -> Flaw | None:
    step, wanted = play.steps[-1], scenario.changes
    if wanted is None and scenario.covers is Covers.SUCCESS and not entry.read_only:
        wanted = True
    if wanted is None or "state" not in step.seen or wanted == changed_state(play):
        return None
    if wanted:
        return _flaw(play, step, "a success changes no state", "a change", "the state as it was")
    return _flaw(play, step, "the state changes", "no change", show(step.seen["state"]))


def _wrong_command(entry: Entry, play: Play) -> Flaw | None:
    step = play.steps[0]
    names = [command.get("name") for command in step.seen.get("commands", ())]
    if entry.command and "commands" in step.seen and entry.command not in names:
        cause = "the entry's canonical command is not made"
        return _flaw(play, step, cause, show(entry.command), show(names))
    return None


def unmet(entry: Entry, scenario: Scenario, play: Play) -> Flaw | None:
    return (
        wrong_outcome(scenario, play)
        or _wrong_effect(entry, scenario, play)
        or _wrong_result(scenario, play)
        or _wrong_command(entry, play)
    )
