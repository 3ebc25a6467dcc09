"""Freezes one op in two steps: `explore` finds its inputs, and `freeze` their expected outcomes.

Each input is asked at least four times, in two processes and more than a second apart, so that
whatever can change has changed. One more answer, from a process in another time zone, has no part
in making the outcome and is used to test it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from typing import TypeAlias

from wireproof.core.cases import Case, Fault, Outcome, Refusal, Reply, Value
from wireproof.core.errors import SetupError
from wireproof.core.interoperable import has_unsafe_integer
from wireproof.core.jsonvalue import Json, dump_json, show
from wireproof.core.results import Level, Provenance, Requirement
from wireproof.engine.freezing.asking import TimedReply, times_to_ask
from wireproof.engine.freezing.bounds import BoundSearch
from wireproof.engine.freezing.inference import Inference, fits, infer, varying_places
from wireproof.engine.freezing.inputs import Input, OpInputs
from wireproof.engine.ops import Op
from wireproof.engine.search import Effort

# A number that makes the answer this long or this slow is a count, and is not made any larger.
_LONGEST_ANSWER = 50_000
_SLOWEST_SECONDS = 0.5
_TIMES_CONFIRMED = 4


class Process(IntEnum):
    FIRST = 0
    SECOND = 1
    OTHER_ZONE = 2


Ask: TypeAlias = Callable[[Process, Sequence[Case]], list[TimedReply]]


class LeftOut(StrEnum):
    """Why an input did not become a case. Each completes "inputs on which the reference ..."."""

    THREW = "threw an exception, though they are valid"
    BROKE = "crashed, hung or gave no JSON"
    UNSTEADY = "answers in a different way each time"
    COSTLY = "takes too long or answers too much"
    NUMBERS = "depends on how its language holds numbers"


@dataclass
class FrozenOp:
    """`observations` are the answers behind each case, by its id."""

    op: Op
    cases: list[Case] = field(default_factory=list)
    observations: dict[str, list[TimedReply]] = field(default_factory=dict)
    left_out: dict[LeftOut, list[tuple[Case, Reply]]] = field(default_factory=dict)
    accepted_though_invalid: list[Case] = field(default_factory=list)
    inference: Inference = field(default_factory=Inference)
    depends_on_zone: bool = False


def rules_of(op: Op) -> tuple[Requirement, Requirement, Requirement]:
    """The rules for an input that the reference answered, refused, and threw an exception at."""

    def rule(name: str, statement: str, level: Level = Level.MUST) -> Requirement:
        source = "the reference's frozen answers"
        return Requirement(f"{op.name}.{name}", statement, level, Provenance.OBSERVED, source)

    name = op.short_name
    return (
        rule("answers", f"{name} answers as the reference did."),
        rule("refuses", f"{name} refuses what the reference refused."),
        rule("throws", f"{name} gives no answer where the reference threw.", Level.SHOULD),
    )


def _without_points(value: Json) -> Json:
    """The value as JavaScript reads it, where 3.0 is 3."""
    if isinstance(value, dict):
        return {key: _without_points(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_without_points, value))
    return int(value) if type(value) is float and value % 1 == 0 and abs(value) < 2**53 else value


class OpFreezer:
    def __init__(self, op: Op, inputs: OpInputs, ask: Ask) -> None:
        self._op, self._inputs, self._ask = op, inputs, ask
        self._observed: dict[Input, list[TimedReply]] = {}
        self._threw: dict[Input, TimedReply] = {}
        self._costly_places: set[tuple[str | int, ...]] = set()
        self._frozen = FrozenOp(op)

    def _leave_out(self, each: Input, why: LeftOut, reply: Reply) -> None:
        if each.must_be_kept:
            cause = f"the sample {each.case.id} is one of the inputs on which the reference {why}"
            if isinstance(reply, Fault):
                cause += f": {reply.message}"
            if why is LeftOut.THREW:
                cause += "\nIf that is how it refuses an input, name the error with --refusal."
            elif why is LeftOut.UNSTEADY:
                cause += "\nAn op must keep no state from one call to the next."
            raise SetupError(cause)
        self._observed.pop(each, None)
        self._frozen.left_out.setdefault(why, []).append((each.case, reply))

    def _note_first(self, each: Input, seen: TimedReply) -> None:
        reply = seen.reply
        if isinstance(reply, Fault) and reply.thrown and not each.valid:
            self._threw[each] = seen
        elif isinstance(reply, Fault):
            self._leave_out(each, LeftOut.THREW if reply.thrown else LeftOut.BROKE, reply)
        else:
            self._observed[each] = [seen]

    def _ask_large(self, each: Input) -> None:
        assert each.edge
        if each.edge.path in self._costly_places:
            return
        [seen] = self._ask(Process.FIRST, [each.case])
        broke = isinstance(seen.reply, Fault) and seen.reply.fatal
        if not broke and seen.received - seen.sent > _SLOWEST_SECONDS:
            # The machine may just have been busy.
            [seen] = self._ask(Process.FIRST, [each.case])
        answer = seen.reply.value if isinstance(seen.reply, Value) else None
        is_slow = seen.received - seen.sent > _SLOWEST_SECONDS
        if broke or is_slow or len(dump_json(answer)) > _LONGEST_ANSWER:
            self._costly_places.add(each.edge.path)
            self._leave_out(each, LeftOut.COSTLY, seen.reply)
        else:
            self._note_first(each, seen)

    def _ask_first(self, inputs: Sequence[Input]) -> None:
        """Large numbers go last, one at a time and the smallest first."""
        usual = [each for each in inputs if not each.is_large]
        observations = self._ask(Process.FIRST, [each.case for each in usual])
        for each, seen in zip(usual, observations, strict=True):
            self._note_first(each, seen)
        for each in sorted(inputs, key=lambda each: each.magnitude)[len(usual) :]:
            self._ask_large(each)

    def _ask_again(self, process: Process, until: int) -> None:
        """Give one more answer to each input that has fewer than `until`."""
        inputs = [each for each, seen in self._observed.items() if len(seen) < until]
        observations = self._ask(process, [each.case for each in inputs])
        for each, seen in zip(inputs, observations, strict=True):
            self._observed[each].append(seen)

    def _accepted(self) -> list[Input]:
        return [each for each, seen in self._observed.items() if isinstance(seen[0].reply, Value)]

    def _find_bounds(self) -> None:
        self._ask_again(Process.FIRST, until=2)
        fresh: set[str] = set()
        for observations in self._observed.values():
            replies = [seen.reply for seen in observations]
            if values := [reply.value for reply in replies if isinstance(reply, Value)]:
                fresh |= varying_places(values)

        def ask(cases: list[Case]) -> list[Reply]:
            return [seen.reply for seen in self._ask(Process.FIRST, cases)]

        answered = [(each, seen[0].reply) for each, seen in self._observed.items()]
        self._ask_first(self._inputs.further(BoundSearch(ask, fresh).edges(answered)))

    def _nothing_accepted(self) -> SetupError:
        replies = [(each.case, seen[0].reply) for each, seen in self._observed.items()]
        replies = [pair for each in self._frozen.left_out.values() for pair in each] or replies
        lines = [f"the reference answered no input of {self._op.name}, so no port could be judged"]
        for case, reply in replies[:1]:
            cause = "its answer was left out" if isinstance(reply, Value) else reply.message
            lines.append(f"{show(case.args, 200)}: {cause}")
        lines.append("Add a sample that it accepts to a file in cases/, or check the op's `args`.")
        return SetupError("\n".join(lines))

    def explore(self, effort: Effort, stored: Sequence[Case] | None) -> None:
        """The inputs of `stored` cases are asked too, and then no new ones are drawn."""
        samples, cases = self._inputs.starting_points()
        self._ask_first(samples)
        accepts_a_start = bool(cases or self._accepted())
        for base in [*samples, *cases]:
            self._ask_first(self._inputs.around(base))
        if not accepts_a_start:
            # The edges of a refused input are mostly refused for the same reason.
            for base in sorted(self._accepted(), key=lambda each: not each.valid)[:1]:
                self._ask_first(self._inputs.around(base))
        self._find_bounds()
        if stored is None:
            self._ask_first(self._inputs.drawn(self._accepted(), effort))
        else:
            self._ask_first(self._inputs.stored(stored))
        if not self._accepted() and not self._inputs.has_cases:
            raise self._nothing_accepted()
        self._ask_again(Process.FIRST, until=2)

    def _drop_what_depends_on_numbers(self, outcomes: dict[Input, Outcome]) -> None:
        """A port in JavaScript cannot tell 3.0 from 3, nor hold a result past 2**53."""
        twins = {}
        for each, outcome in list(outcomes.items()):
            if each.must_be_kept:
                continue
            args = _without_points(each.case.args)
            value = outcome.value if isinstance(outcome, Value) else None
            if each.is_large and has_unsafe_integer(value):
                self._leave_out(each, LeftOut.NUMBERS, outcomes.pop(each))
            elif dump_json(args) != dump_json(each.case.args):
                twins[each] = replace(each.case, args=args)
        for each, seen in zip(twins, self._ask(Process.FIRST, list(twins.values())), strict=True):
            if not fits(outcomes[each], seen):
                self._leave_out(each, LeftOut.NUMBERS, outcomes.pop(each))

    def _misfits(self, process: Process, outcomes: dict[Input, Outcome]) -> dict[Input, Outcome]:
        observations = self._ask(process, [each.case for each in outcomes])
        pairs = zip(outcomes.items(), observations, strict=True)
        return {each: outcome for (each, outcome), seen in pairs if not fits(outcome, seen)}

    def _test(self, outcomes: dict[Input, Outcome]) -> None:
        """An outcome that fails in the other zone only is kept, and the suite then runs in UTC."""
        doubtful = self._misfits(Process.OTHER_ZONE, outcomes)
        for _ in range(_TIMES_CONFIRMED):
            for each in self._misfits(Process.SECOND, doubtful):
                del doubtful[each]
                self._leave_out(each, LeftOut.UNSTEADY, outcomes.pop(each))
        self._frozen.depends_on_zone = bool(doubtful)

    def _add_case(self, each: Input, outcome: Outcome, rule: Requirement) -> None:
        case = replace(each.case, allowed=(outcome,), requirement=each.case.requirement or rule.id)
        if each in self._threw:
            case = replace(case, may_throw=True)
        elif isinstance(outcome, Value) and not each.valid and self._op.args:
            self._frozen.accepted_though_invalid.append(case)
        self._frozen.cases.append(case)
        self._frozen.observations[case.id] = self._observed.get(each) or [self._threw[each]]

    def freeze(self) -> FrozenOp:
        self._ask_again(Process.SECOND, until=3)
        for count in range(4, times_to_ask(len(self._accepted())) + 1):
            self._ask_again(Process.FIRST, until=count)
        inference = infer(self._op, [(each.case, seen) for each, seen in self._observed.items()])
        self._frozen.inference = inference
        outcomes: dict[Input, Outcome] = {}
        for each, outcome in zip(list(self._observed), inference.outcomes, strict=True):
            if outcome:
                outcomes[each] = outcome
            else:
                self._leave_out(each, LeftOut.UNSTEADY, self._observed[each][-1].reply)
        self._drop_what_depends_on_numbers(outcomes)
        self._test(outcomes)
        if not self._accepted() and not self._inputs.has_cases:
            raise self._nothing_accepted()
        answers, refuses, throws = rules_of(self._op)
        for each, outcome in outcomes.items():
            self._add_case(each, outcome, answers if isinstance(outcome, Value) else refuses)
        for each in self._threw:
            self._add_case(each, Refusal(), throws)
        return self._frozen
