"""Sorts the disagreements of two targets by cause, and decides which of them fail the run.

One edit to an implementation can change its answer to hundreds of inputs, on several ops. What
those have in common is the words of the refusal, or the member of the answer that differs. So that
is what a cause is known by, once everything that varies with the input is taken out.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from wireproof.core.cases import Fault, Refusal, Reply, Value
from wireproof.core.diff_summary import ChangeKind, DiffCause
from wireproof.core.jsonvalue import Json, show
from wireproof.core.results import Status, fingerprint
from wireproof.engine.judging import Breach, describe
from wireproof.engine.selection import matches

_NUMBER = re.compile(r"(?<![A-Za-z_\d])-?\d+(?:\.\d+)?(?:e[+-]?\d+)?")
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.*?)\1(?!\w)""", re.DOTALL)
_MEMBER_NAME = re.compile(r"[A-Za-z_$/][\w$./\[\]-]*", re.ASCII)
_UNKNOWN_MEMBER = re.compile(r"(?i)\b(unknown|unrecogni[sz]ed|unexpected|unsupported|extra)\b")
_WHAT_IT_GOT = re.compile(r"(?is)[,;(]\s*(?:but )?(?:got|received|found)\b.*")
_WORD = re.compile(r"[^\s:;,()]+")
_PATH_STEP = re.compile(r"[./\[\]]+")
_ID_LENGTH = 8


class FailOn(StrEnum):
    ANY = "any"
    ANSWERS = "answers"
    BREAKING = "breaking"


def _texts_in(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(member)


def _end_of_path(word: str) -> str:
    """The last two names of a path, so that a shape which is used in several places counts once."""
    names = [step for step in _PATH_STEP.split(_NUMBER.sub("", word)) if step]
    return ".".join(names[-2:])


def wording_of(message: str, args: list[Json]) -> str:
    """An error message without what it repeats of the input.

    A quoted member name stays, since "'id' is required" and "'name' is required" are two causes.
    The name of an unknown member does not: it is whatever the input happened to hold.
    """
    given = set(_texts_in(args))
    keeps_names = not _UNKNOWN_MEMBER.search(message)

    def quoted(match: re.Match[str]) -> str:
        is_name = keeps_names and _MEMBER_NAME.fullmatch(match[2]) and match[2] not in given
        return match[2] if is_name else ""

    text = _QUOTED.sub(quoted, _WHAT_IT_GOT.sub("", message))
    # A message that repeats a value without quotes has it after a colon, or at either end.
    start, colon, end = text.partition(": ")
    if colon and end.strip() in {each.strip() for each in given}:
        text = start
    words = _WORD.findall(text)
    if words and words[-1] in given:
        words.pop()
    if words and words[0] in given:
        del words[0]
    return " ".join(filter(None, map(_end_of_path, words)))


def _shown(reply: Reply) -> str:
    return reply.message if isinstance(reply, Fault) else describe(reply)


def _classify(breach: Breach, first: Reply, second: Reply) -> tuple[ChangeKind, str, str]:
    """The kind of change, what to call it, and the words that its cause is known by."""
    case, difference = breach.case, breach.difference
    match first, second:
        case Fault(message=message, thrown=False), Fault():
            kind = ChangeKind.NEITHER_ANSWERS
        case _, Fault(message=message):
            kind = ChangeKind.NOW_THROWS
        case Fault(message=message), _:
            kind = ChangeKind.NO_LONGER_THROWS
        case Value(), Refusal(message=message):
            kind = ChangeKind.NOW_REFUSES
        case Refusal(message=message), Value():
            kind = ChangeKind.NOW_ACCEPTS
        case _:
            place = f"at {difference.pointer}: " if difference.pointer else ""
            # Two ops whose whole answers differ have nothing in common.
            key = difference.kind if difference.pointer else f"{case.op} {difference.kind}"
            return ChangeKind.ANSWERS_DIFFERENTLY, place + difference.message, key
    key = wording_of(message, case.args) or f"{case.op} {case.about}"
    return kind, message or "no reason is given", key


@dataclass
class CauseLog:
    """`accepted` holds patterns for the ids of causes that are not to fail the run."""

    fail_on: FailOn
    accepted: Sequence[str] = ()
    _causes: dict[str, DiffCause] = field(default_factory=dict)

    def _fails(self, cause_id: str, kind: ChangeKind) -> bool:
        if any(matches(pattern, cause_id) for pattern in self.accepted):
            return False
        if self.fail_on is FailOn.BREAKING:
            return kind.breaks_callers
        return self.fail_on is FailOn.ANY or not kind.is_about_a_name

    def add_name(self, kind: ChangeKind, name: str) -> DiffCause:
        """Record an op or an export that only one target has."""
        cause_id = f"{kind}/{name}"
        self._causes[cause_id] = DiffCause(cause_id, kind, name, self._fails(cause_id, kind))
        return self._causes[cause_id]

    def _keep(self, cause: DiffCause) -> None:
        known = self._causes.get(cause.id, cause)
        smaller = min(known, cause, key=lambda each: (len(each.input), each.input))
        others = sorted({*known.ops, *cause.ops} - {smaller.ops[0]})
        self._causes[cause.id] = replace(smaller, ops=(smaller.ops[0], *others))

    def add(self, breach: Breach, first: Reply, second: Reply) -> Breach:
        """Record a disagreement. It comes back as a warning if its cause is not to fail the run."""
        kind, message, key = _classify(breach, first, second)
        cause_id = f"{kind}/{fingerprint(key)[:_ID_LENGTH]}"
        fails, (op, args) = self._fails(cause_id, kind), (breach.case.op, breach.case.args)
        example = show(args[0] if len(args) == 1 else args), _shown(first), _shown(second)
        self._keep(DiffCause(cause_id, kind, message, fails, (op,), *example))
        if fails:
            return breach
        # A search keeps one case of each kind, and stops at a crash. A warning must hide no failure
        # in either way, so it gets a kind of its own, and its crash ends nothing.
        reply = breach.reply
        return replace(
            breach,
            status=Status.WARN,
            difference=replace(breach.difference, kind=cause_id),
            reply=replace(reply, fatal=False) if isinstance(reply, Fault) else reply,
        )

    @property
    def causes(self) -> tuple[DiffCause, ...]:
        order = list(ChangeKind)
        found = self._causes.values()
        return tuple(sorted(found, key=lambda each: (order.index(each.kind), each.message)))

    def unused_patterns(self) -> list[str]:
        ids = self._causes.keys()
        return [each for each in self.accepted if not any(matches(each, name) for name in ids)]
