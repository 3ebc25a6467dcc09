"""What `diff` borrows from freezing: inputs for an op, and a way to compare fresh values.

A suite with no reference of its own cannot generate checks or say what is fresh. So the inputs
come from its schemas and samples, and the first target's answers are frozen on the spot.
"""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from wireproof.core.cases import Case, Reply, Template, Value
from wireproof.core.fresh_values import TIME
from wireproof.core.jsonvalue import dump_json
from wireproof.core.results import Level
from wireproof.engine.freezing.asking import TimedReply, times_to_ask, wait_for_the_clock
from wireproof.engine.freezing.inference import fits, infer
from wireproof.engine.freezing.inputs import Input, OpInputs
from wireproof.engine.freezing.stored import own_cases
from wireproof.engine.judging import TIMES_ASKED_FOR_AN_ID, Breach, judge, repeated_id
from wireproof.engine.ops import Op
from wireproof.engine.search import Effort
from wireproof.engine.suite import Suite, Sweep

Observe: TypeAlias = Callable[[Sequence[Case]], list[TimedReply]]

_MAY_BE_A_TIME = re.compile(rf"{TIME}|\d{{10}}")


def _as_cases(inputs: Iterable[Input]) -> list[Case]:
    return [replace(each.case, may_throw=not each.valid) for each in inputs]


def _op_sweeps(suite: Suite, op: Op, own: Sequence[Case], effort: Effort) -> Iterator[Sweep]:
    inputs = OpInputs(suite, op, own)
    samples, cases = inputs.starting_points()
    edges = [each for base in [*samples, *cases] for each in inputs.around(base)]
    # A large number may be a count, and only `freeze` raises it with the care that this needs.
    enumerated = [*samples, *(each for each in edges if not each.is_large)]
    sweep = partial(Sweep, requirement="", ops=(op.name,))
    name = f"{suite.id}/{op.short_name}"
    yield sweep(f"{name}/edges", cases=_as_cases(enumerated).copy)
    if drawn := _as_cases(inputs.drawn(enumerated, effort)):
        yield sweep(f"{name}/varied", cases=drawn.copy)


def input_sweeps(suite: Suite, effort: Effort) -> Iterator[Sweep]:
    """Sweeps for each op that has schemas or samples: its edges, and drawn inputs."""
    for name, own in own_cases(suite).items():
        if suite.ops[name].args or any(not case.allowed for case in own):
            yield from _op_sweeps(suite, suite.ops[name], own, effort)


def _repeatedly(observe: Observe, cases: Sequence[Case], times: int) -> list[list[TimedReply]]:
    rounds = [observe(cases) for _ in range(times)]
    return [list(each) for each in zip(*rounds, strict=True)]


def _first_answers(observe: Observe, cases: Sequence[Case]) -> list[list[TimedReply]]:
    earlier = observe(cases)
    values = [seen.reply.value for seen in earlier if isinstance(seen.reply, Value)]
    if _MAY_BE_A_TIME.search(dump_json(values)):
        wait_for_the_clock(since=time.time())
    later = _repeatedly(observe, cases, times_to_ask(len(cases)) - 1)
    return [[one, *others] for one, others in zip(earlier, later, strict=True)]


def compare_fresh_answers(
    op: Op, cases: Sequence[Case], first: Observe, second: Observe
) -> Iterator[tuple[Case, Reply, Reply, Breach | None]]:
    """Ask again about cases on which two targets differ. Gives those that have fresh values.

    Each comes with the first target's answer as a template, the second's answer, and what is still
    wrong with that.
    """
    observed = list(zip(cases, _first_answers(first, cases), strict=True))
    templates = []
    for (case, answers), inferred in zip(observed, infer(op, observed).outcomes, strict=True):
        # A frozen case also knows what changes only from one process to the next.
        stored = (each for each in case.allowed if all(fits(each, seen) for seen in answers))
        outcome = next((each for each in stored if isinstance(each, Template)), inferred)
        if isinstance(outcome, Template):
            templates.append((case, outcome))
    seconds = _repeatedly(second, [case for case, _ in templates], TIMES_ASKED_FOR_AN_ID)
    for (case, template), answers in zip(templates, seconds, strict=True):
        expected = Case(case.op, case.args, (template,), case.id, case.requirement, Level.MUST)
        last = answers[-1]
        if fits(template, last):
            breach = repeated_id(expected, [seen.reply for seen in answers])
        else:
            breach = judge(expected, last.reply, {})
        yield case, template, last.reply, breach
