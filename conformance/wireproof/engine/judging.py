"""Decides whether one reply is right for one case. It keeps no state, and reads only the clock."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from wireproof.core.cases import (
    AbridgedValue,
    Case,
    Fault,
    Outcome,
    Refusal,
    Reply,
    Template,
    Value,
    case_to_json,
)
from wireproof.core.difference import Difference, first_difference, same_json
from wireproof.core.jsonvalue import Json, JsonError, clip, show, type_name
from wireproof.core.large_json import count_values
from wireproof.core.results import Finding, Level, Status, fingerprint
from wireproof.core.templates import TemplateMatch
from wireproof.engine.suite import Comparison, gist

# A short random id is sometimes the same twice, and as good as never three times.
TIMES_ASKED_FOR_AN_ID = 3


@dataclass(frozen=True, slots=True)
class Breach:
    case: Case
    reply: Reply
    status: Status
    difference: Difference

    @property
    def kind(self) -> str:
        """The same for every generated input that shows this fault."""
        return fingerprint(
            self.case.op, self.case.about, self.status is Status.ERROR, self.difference.kind
        )

    @property
    def exact(self) -> str:
        """The same only while the target gives this very answer."""
        if self.difference.volatile or isinstance(self.reply, Fault):
            return self.kind
        if isinstance(self.reply, Refusal):
            return fingerprint("refused", self.reply.code)
        return fingerprint("value", self.reply.value)

    def finding(self, mark: str) -> Finding:
        case, reply = self.case, self.reply
        return Finding(
            message=self.difference.message,
            fingerprint=mark,
            op=case.op,
            input=show(case.args[0] if len(case.args) == 1 else case.args),
            expected=clip(" or ".join(map(describe, case.allowed))),
            got="" if isinstance(reply, Fault) else describe(reply),
            pointer=self.difference.pointer,
            stderr=reply.stderr if isinstance(reply, Fault) else "",
            case=case_to_json(case),
            severity=self.status,
        )


def describe(outcome: Outcome) -> str:
    if isinstance(outcome, Value):
        return show(outcome.value)
    code = "" if outcome.code is None else f" with code {show(outcome.code, 80)}"
    return f"a refusal{code}" + (f": {outcome.message}" if outcome.message else "")


def _compared(compare: Comparison, case: Case, expected: Json, got: Json) -> Difference | None:
    try:
        return compare(case.args, expected, got)
    except (TypeError, LookupError, AttributeError, ValueError, ArithmeticError):
        # A comparison reads into the answer, and a wrong answer can have any shape at all.
        return first_difference(expected, got)


def _mismatch(
    case: Case, wanted: Outcome, reply: Outcome, compare: Comparison | None
) -> Difference | None:
    if isinstance(wanted, Value):
        if isinstance(reply, Refusal):
            return Difference("", "refused a valid input", f"refused: {gist(reply.message)}")
        if isinstance(wanted, Template):
            return TemplateMatch(wanted, reply.value, time.time()).difference
        if compare:
            return _compared(compare, case, wanted.value, reply.value)
        return first_difference(wanted.value, reply.value)
    if isinstance(reply, Value):
        return Difference("", "accepted an input that is to be refused", "accepted")
    if None in (wanted.code, reply.code) or same_json(wanted.code, reply.code):
        return None
    return Difference("", "refused with another code", f"code {reply.code}")


def _unusual_id(case: Case, wanted: Template, reply: Outcome) -> Breach | None:
    if isinstance(reply, Value) and any(matcher.usually for matcher in wanted.matchers.values()):
        for warning in TemplateMatch(wanted, reply.value, time.time()).warnings:
            return Breach(case, reply, Status.WARN, warning)
    return None


def expects_ids(case: Case) -> bool:
    """Whether the case must be asked again, to see that its ids differ each time."""
    for wanted in case.allowed:
        if type(wanted) is Template and any(each.is_id for each in wanted.matchers.values()):
            return True
    return False


def repeated_id(case: Case, replies: Sequence[Reply]) -> Breach | None:
    """The breach, if all these right answers to one case have an id in common."""
    values = [reply.value for reply in replies if isinstance(reply, Value)]
    for wanted in case.allowed:
        if isinstance(wanted, Template) and len(values) == len(replies):
            first, *others = [TemplateMatch(wanted, value, time.time()).ids for value in values]
            for name, value in first.items():
                if all(other.get(name) == value for other in others):
                    message = f"{name} must differ each time, and was always {show(value, 80)}"
                    difference = Difference("", message, f"{name} is repeated", volatile=True)
                    status = Status.FAIL if case.level is Level.MUST else Status.WARN
                    return Breach(case, replies[0], status, difference)
    return None


def _too_large(case: Case, reply: AbridgedValue, compare: Comparison | None) -> Difference | None:
    """How the answer is wrong, if its start is proof enough."""
    kept = count_values(reply.value)
    for wanted in (*case.allowed, *case.tolerated):
        if isinstance(wanted, Refusal):
            continue
        if compare or isinstance(wanted, Template):
            # Either may allow any amount inside an answer, or a placeholder for the whole of it.
            is_open = isinstance(wanted, Template) and isinstance(wanted.value, str)
            if is_open or type_name(wanted.value) == type_name(reply.value):
                return None
        elif count_values(wanted.value) >= kept:
            return None
    size = f"{len(reply.line) >> 20} MiB, of which the start is shown"
    return Difference("", f"the answer is far larger than expected: {size}", "far too large", True)


def _breach_of(case: Case, reply: Reply, comparisons: Mapping[str, Comparison]) -> Breach | None:
    if isinstance(reply, Fault):
        if case.may_throw and reply.thrown:
            return None
        status = Status.WARN if case.warn_on_error and reply.thrown else Status.ERROR
        kind = gist(reply.message) if reply.thrown else reply.kind
        return Breach(case, reply, status, Difference("", reply.message, kind))
    compare = comparisons.get(case.compare or case.op)
    if type(reply) is AbridgedValue:
        if difference := _too_large(case, reply, compare):
            status = Status.FAIL if case.level is Level.MUST else Status.WARN
            return Breach(case, Value(reply.value), status, difference)
        try:
            reply = Value(reply.whole())
        except JsonError as error:
            return _breach_of(case, Fault("broken reply", f"broken reply ({error})"), comparisons)
    differences = []
    for wanted in case.allowed:
        if (difference := _mismatch(case, wanted, reply, compare)) is None:
            return _unusual_id(case, wanted, reply) if type(wanted) is Template else None
        differences.append(difference)
    difference = differences[0]
    if any(_mismatch(case, wanted, reply, compare) is None for wanted in case.tolerated):
        message = f"{difference.message} (tolerated: the contract can be read this way)"
        difference = replace(difference, message=message, kind=f"tolerated {difference.kind}")
        return Breach(case, reply, Status.WARN, difference)
    return Breach(case, reply, Status.FAIL if case.level is Level.MUST else Status.WARN, difference)


def judge(case: Case, reply: Reply, comparisons: Mapping[str, Comparison]) -> Breach | None:
    """An answer that breaks a binding rule as well as an assumed one is a breach of the former."""
    # Most answers are simply the one that is expected.
    if type(reply) is Value and type(wanted := case.allowed[0]) is Value:
        is_plain = (case.compare or case.op) not in comparisons
        if is_plain and same_json(wanted.value, reply.value):
            return None
    breach = _breach_of(case, reply, comparisons)
    if breach and breach.status is Status.WARN and case.implied:
        for implied in case.implied(case):
            graver = _breach_of(implied, reply, comparisons)
            if graver and graver.status is not Status.WARN:
                return graver
    return breach
