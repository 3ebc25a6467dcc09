"""Compares the records of the two versions. Nothing here does I/O."""

from collections.abc import Callable
from dataclasses import replace

from wireproof.core.difference import first_difference
from wireproof.core.jsonvalue import Json, show
from wireproof.core.results import Finding, Result, Status
from wireproof.engine.tally import Tally
from wireproof.suites.acp.versions import SUITE, VersionRule
from wireproof.suites.acp.versions.outcomes import TurnOutcome
from wireproof.suites.acp.versions.scenarios import VersionRecord

_COMPARED: dict[VersionRule, Callable[[TurnOutcome], Json]] = {
    VersionRule.SAME_CONVERSATION: lambda turn: turn.conversation,
    VersionRule.SAME_TOOL_OUTCOMES: lambda turn: turn.tools,
    VersionRule.SAME_STOP_REASON: lambda turn: turn.stop_reason,
    VersionRule.SAME_FILES: lambda turn: turn.files,
}
_NO_TURN = "No turn came to its end in both versions. See the notes of this run."
_NOT_REOPENED = "the agent reopens no session of one version in the other"


def _compare_turn(tally: Tally, name: str, old: TurnOutcome, new: TurnOutcome) -> None:
    for rule, part_of in _COMPARED.items():
        in_v1, in_v2 = part_of(old), part_of(new)
        if in_v1 is None:
            continue
        if (difference := first_difference(in_v1, in_v2)) is None:
            tally.held(rule.requirement)
            continue
        finding = Finding(
            f"v2 differs from v1, whose turn is at {old.place}",
            place=new.place,
            expected=show(in_v1),
            got=show(in_v2),
            pointer=difference.pointer,
            scenario=f"same-{name}",
        )
        tally.broke(rule.requirement, finding, f"{name} differs at {difference.pointer}")


def _judge_history(tally: Tally, record: VersionRecord, other: VersionRecord) -> None:
    if (history := record.history) is None:
        return
    requirement = VersionRule.HISTORY_IS_KEPT.requirement
    what = f"a session of v{other.version} was reopened in v{record.version}"
    for kept, loss in [
        (history.in_replay, "the replay lacks its earlier answer"),
        (history.sent_to_model, "the model is not sent its earlier answer"),
    ]:
        if kept:
            tally.held(requirement)
        elif kept is not None:
            fault = f"{what}, and {loss}"
            tally.broke(requirement, Finding(fault, place=history.place), fault)


def compare_versions(v1: VersionRecord, v2: VersionRecord) -> list[Result]:
    tally = Tally(SUITE.id, SUITE.requirements)
    for name, old in v1.turns.items():
        if name in v2.turns:
            _compare_turn(tally, name, old, v2.turns[name])
    _judge_history(tally, v1, v2)
    _judge_history(tally, v2, v1)
    results = []
    for rule in VersionRule:
        result = tally.result(rule.check_id, rule.requirement)
        if result.status is Status.UNTESTED:
            result = replace(result, note=_NO_TURN)
            if rule is VersionRule.HISTORY_IS_KEPT and v1.remembering and v2.remembering:
                result = replace(result, status=Status.UNSUPPORTED, note=_NOT_REOPENED)
        results.append(result)
    return results


def untested_results(reason: str) -> list[Result]:
    return [
        Result(rule.check_id, SUITE.id, rule.requirement, Status.UNTESTED, reason)
        for rule in VersionRule
    ]
