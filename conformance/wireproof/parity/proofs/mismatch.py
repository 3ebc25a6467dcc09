"""Finds where two runs of one script first differ.

Calls are compared in order: how each ended, then its result, its updates, the state and the
commands. Only if all of those are equal are the times behind their placeholders compared.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from wireproof.core.all_differences import all_differences
from wireproof.core.difference import first_difference, same_json
from wireproof.core.jsonvalue import Json, show
from wireproof.core.results import Finding, Status, fingerprint
from wireproof.parity.data.outcomes import INVALID, SUCCESS, UNANSWERED
from wireproof.parity.data.pointers import ABSENT, find, parse_pointer, pointer_text
from wireproof.parity.data.recording import RecordedCall, ScriptRecording, SetupRefused
from wireproof.parity.data.templates import with_short_runs
from wireproof.parity.proofs.masked_runs import ComparisonTerms, MaskedCall, MaskedRun
from wireproof.parity.proofs.times import time_differences, time_pointers

# Known gaps store a hash of these words.
_ASPECTS = {
    "result": "the results differ",
    "state": "the state afterwards differs",
    "commands": "the canonical commands differ",
    "updates": "the streamed updates differ",
}
_SIDES = ("ACP: ", "Service: ")
_REFUSALS = {INVALID, "missing", "conflict"}
_DIFFERENCES_LISTED = 10
# Two texts that are longer than this are hard to tell apart by eye.
_SHORT_TEXT = 80


@dataclass(frozen=True)
class Mismatch:
    """`key` names the fault in words that hold no ids or times, and are never changed.

    `length` counts the calls that it takes to show it.
    """

    key: str
    finding: Finding
    status: Status = Status.FAIL
    length: int = 0
    is_about_times: bool = False

    def at(self, place: str, name: str) -> "Mismatch":
        mark = fingerprint(name, self.key)
        return replace(self, finding=replace(self.finding, place=place, fingerprint=mark))

    def shortened(self) -> "Mismatch":
        """With the long runs of one character that generated texts have made easy to read."""
        finding = self.finding
        sent, expected, got = map(with_short_runs, (finding.input, finding.expected, finding.got))
        trace = tuple(map(with_short_runs, finding.trace))
        finding = replace(finding, input=sent, expected=expected, got=got, trace=trace)
        return replace(self, finding=finding)

    def with_line(self, line: str) -> "Mismatch":
        return replace(
            self, finding=replace(self.finding, message=f"{self.finding.message}\n{line}")
        )


def fault_in(run: MaskedRun) -> Mismatch | None:
    if not (fault := run.recording.fault):
        return None
    if isinstance(fault, SetupRefused):
        finding = Finding(str(fault), got=show(run.masked(fault.got)), trace=run.trace())
        return Mismatch(fault.key, finding)
    open_calls = run.recording.script.calls[len(run.steps) :]
    sent = str(open_calls[0]) if open_calls else ""
    finding = Finding(str(fault), input=sent, trace=run.trace(), stderr=run.recording.stderr)
    return Mismatch(fault.key, finding, Status.ERROR, len(run.steps) + 1)


def contrast(
    cause: str, expected: Json, got: Json, labels: tuple[str, str] = ("", "")
) -> Mismatch | None:
    """The first difference between two masked documents, with what each has there."""
    if not (difference := first_difference(expected, got)):
        return None
    values = [find(document, parse_pointer(difference.pointer)) for document in (expected, got)]
    one, other = ("nothing" if value is ABSENT else show(value) for value in values)
    message = cause
    if all(isinstance(value, str) for value in values) and max(map(len, values)) > _SHORT_TEXT:
        message += f"; the texts have {len(values[0]):,} and {len(values[1]):,} characters"
    finding = Finding(
        message, expected=labels[0] + one, got=labels[1] + other, pointer=difference.pointer
    )
    return Mismatch(f"{cause}: {difference.kind}", finding)


def _outcomes_may_differ(acp: RecordedCall, service: RecordedCall, terms: ComparisonTerms) -> bool:
    outcomes = terms.outcome_of(acp), terms.outcome_of(service)
    if UNANSWERED in outcomes or (acp.call.any_refusal and _REFUSALS.issuperset(outcomes)):
        return True
    differences = terms.manifest.entry(acp.call.method).differences
    return any(each.outcomes == outcomes for each in differences)


def comparable_length(
    acp: ScriptRecording, service: ScriptRecording, terms: ComparisonTerms
) -> int:
    """How many calls come before one that is declared to succeed on one side only.

    From that call on the states differ, so nothing more can be compared.
    """
    for index, (one, other) in enumerate(zip(acp.steps, service.steps, strict=False)):
        is_one_sided = one.answer.answered and one.answer.failed != other.answer.failed
        if is_one_sided and _outcomes_may_differ(one, other, terms):
            return index
    return min(len(acp.steps), len(service.steps))


class RunPair:
    """The run of a script over ACP, and one with some of its calls over the Service."""

    def __init__(
        self, acp: ScriptRecording, service: ScriptRecording, terms: ComparisonTerms
    ) -> None:
        self.acp, self.service = MaskedRun(acp, terms), MaskedRun(service, terms)
        self._terms, self._length = terms, comparable_length(acp, service, terms)

    def _between(self, acp: MaskedCall, service: MaskedCall) -> Mismatch | None:
        outcomes = acp.outcome, service.outcome
        may_differ = _outcomes_may_differ(acp.recorded, service.recorded, self._terms)
        if acp.outcome != service.outcome and not may_differ:
            is_one_sided = SUCCESS in outcomes
            cause = "an error on one side only" if is_one_sided else "the classes of error differ"
            expected = _SIDES[0] + self.acp.answer_text(acp)
            got = _SIDES[1] + self.service.answer_text(service)
            return Mismatch(" against ".join(outcomes), Finding(cause, expected=expected, got=got))
        for aspect, cause in _ASPECTS.items():
            # A batch reads the state only after a success, which a notification may be on one side.
            if aspect in acp.seen and aspect in service.seen:
                one, other = ({aspect: step.seen[aspect]} for step in (acp, service))
                if mismatch := contrast(cause, one, other, _SIDES):
                    return mismatch
        return None

    def _at_call(self, mismatch: Mismatch, index: int) -> Mismatch:
        sent, trace = str(self.acp.steps[index].recorded.call), self.service.trace(index + 1)
        finding = replace(mismatch.finding, input=sent, trace=trace)
        return replace(mismatch, finding=finding, length=index + 1)

    def time_mismatches(self) -> Iterator[Mismatch]:
        """The first of each kind. The runs must be equal but for their times."""
        keys = set()
        for index in range(self._length):
            pointers = None
            for found in time_differences(self.acp.times_at(index), self.service.times_at(index)):
                pointers = pointers or time_pointers(self.acp.steps[index].seen)
                pointer = pointers[found.index]
                name = next(step for step in reversed(pointer) if step.isidentifier())
                if (key := f"{found.key}: {name}") not in keys:
                    keys.add(key)
                    expected, got = _SIDES[0] + found.expected, _SIDES[1] + found.got
                    finding = Finding(
                        found.cause, expected=expected, got=got, pointer=pointer_text(pointer)
                    )
                    yield self._at_call(Mismatch(key, finding, is_about_times=True), index)

    def value_mismatch(self) -> Mismatch | None:
        """The first difference other than in a time, or a fault that ended either run."""
        if self.acp.before and self.service.before:
            cause = "the state differs before the call, so 'reset' leaves something behind"
            if found := contrast(
                cause, self.acp.before, self.service.before, ("first: ", "then: ")
            ):
                return replace(found, status=Status.ERROR)
        for index in range(self._length):
            if found := self._between(self.acp.steps[index], self.service.steps[index]):
                return self._at_call(found, index)
        if self._length < min(len(self.acp.steps), len(self.service.steps)):
            return None
        return fault_in(self.acp) or fault_in(self.service)

    def mismatch(self, ignored_keys: Collection[str] = ()) -> Mismatch | None:
        """`ignored_keys` are those of mismatches in times that are known to prove nothing."""
        if found := self.value_mismatch():
            return found
        return next((each for each in self.time_mismatches() if each.key not in ignored_keys), None)

    def with_all_differences(self, mismatch: Mismatch) -> Mismatch:
        """List what else differs after the call. This is slow, so it is done once, to report."""
        if not mismatch.finding.pointer or not mismatch.length or mismatch.is_about_times:
            return mismatch
        one, other = (run.steps[mismatch.length - 1].seen for run in (self.acp, self.service))
        found = all_differences(one, other, limit=_DIFFERENCES_LISTED + 1)
        if len(found) == 1 and found[0].pointer == mismatch.finding.pointer:
            return mismatch
        lines = [f"  {each.pointer}: {each.message}" for each in found[:_DIFFERENCES_LISTED]]
        if len(found) > _DIFFERENCES_LISTED:
            lines.append("  and more")
        return mismatch.with_line("\n".join(["All that differs, with ACP as expected:", *lines]))


def are_identical(acp: ScriptRecording, service: ScriptRecording, terms: ComparisonTerms) -> bool:
    """Whether two recordings of calls on one shared state agree even before they are masked."""

    def agree(one: RecordedCall, other: RecordedCall) -> bool:
        if (
            terms.outcome_of(one) != terms.outcome_of(other)
            or one.answer.updates
            or other.answer.updates
        ):
            return False
        return one.answer.failed or same_json(one.answer.value, other.answer.value)

    return acp.script.shares_state and not acp.fault and all(map(agree, acp.steps, service.steps))
