"""Where two plays of one script part."""

from dataclasses import dataclass, replace

from wireproof.core.difference import first_difference
from wireproof.core.jsonvalue import Json, show
from wireproof.core.results import Finding, Status, fingerprint
from wireproof.parity.mapping import SUCCESS
from wireproof.parity.pointers import ABSENT, find, parse_pointer
from wireproof.parity.stage import UNANSWERED, Play, SceneFault, Stage, Step

_ASPECTS = {
    "result": "the results differ",
    "state": "the state afterwards differs",
    "commands": "the canonical commands differ",
}
_UNSTEADY = (
    "Two plays over ACP alone differ too. If that is meant, list the member in the mapping"
    " under 'ignore', 'unordered' or 'idMembers'."
)


@dataclass(frozen=True)
class Flaw:
    """`kind` holds no ids or times. `length` counts the calls that it takes to show the flaw."""

    kind: str
    finding: Finding
    status: Status = Status.FAIL
    length: int = 0

    def at(self, place: str, name: str) -> "Flaw":
        mark = fingerprint(name, self.kind)
        return replace(self, finding=replace(self.finding, place=place, fingerprint=mark))


def fault_in(play: Play) -> Flaw | None:
    if not (fault := play.fault):
        return None
    calls, length = play.script.calls, len(play.steps) + 1
    if isinstance(fault, SceneFault):
        return Flaw(str(fault), Finding(str(fault), got=show(fault.got), trace=play.trace))
    sent = f"{calls[length - 1].method} {show(calls[length - 1].params)}" if calls else ""
    finding = Finding(str(fault), input=sent, trace=play.trace, stderr=play.stderr)
    return Flaw(str(fault), finding, Status.ERROR, length)


def contrast(cause: str, expected: Json, got: Json, names: tuple[str, str]) -> Flaw | None:
    """The first difference between two masked documents, with what each has there."""
    if not (difference := first_difference(expected, got)):
        return None
    pointer = parse_pointer(difference.pointer, "")
    one, other = (
        f"{name}{'nothing' if (value := find(document, pointer)) is ABSENT else show(value)}"
        for name, document in zip(names, (expected, got), strict=True)
    )
    finding = Finding(cause, expected=one, got=other, pointer=difference.pointer)
    return Flaw(f"{cause}: {difference.kind}", finding)


def _between(acp: Step, service: Step) -> Flaw | None:
    if UNANSWERED not in (acp.outcome, service.outcome) and acp.outcome != service.outcome:
        one_sided = SUCCESS in (acp.outcome, service.outcome)
        cause = "an error on one side only" if one_sided else "the classes of error differ"
        finding = Finding(cause, expected=f"ACP: {acp.label}", got=f"Service: {service.label}")
        return Flaw(f"{acp.outcome} against {service.outcome}", finding)
    for aspect, cause in _ASPECTS.items():
        one, other = ({aspect: step.seen.get(aspect)} for step in (acp, service))
        if flaw := contrast(cause, one, other, ("ACP: ", "Service: ")):
            return flaw
    return None


def divergence(acp: Play, service: Play) -> Flaw | None:
    if acp.before and service.before:
        cause = "the state differs before the call, so 'reset' leaves something behind"
        if flaw := contrast(cause, acp.before, service.before, ("first: ", "then: ")):
            return replace(flaw, status=Status.ERROR)
    for length, (one, other) in enumerate(zip(acp.steps, service.steps, strict=False), 1):
        if flaw := _between(one, other):
            trace = replace(service, steps=service.steps[:length]).trace
            sent = f"{one.call.method} {show(one.call.params)}"
            finding = replace(flaw.finding, input=sent, trace=trace)
            return replace(flaw, finding=finding, length=length)
    return fault_in(acp) or fault_in(service)


def explained(stage: Stage, acp: Play, flaw: Flaw) -> Flaw:
    """Say so if the target differs from itself, which no change to an adapter would mend."""
    if flaw.finding.pointer and divergence(acp, stage.play(acp.script)):
        message = f"{flaw.finding.message}\n{_UNSTEADY}"
        return replace(flaw, finding=replace(flaw.finding, message=message))
    return flaw
