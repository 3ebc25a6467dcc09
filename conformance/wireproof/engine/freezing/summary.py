"""What a freeze found and what it would change, as lines for a terminal."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from wireproof.core.cases import Case, Fault, Refusal, Value, outcome_to_json
from wireproof.core.difference import first_difference, pointer_fits
from wireproof.core.jsonvalue import clip, dump_json, show
from wireproof.core.matchers import DAY_SECONDS, instants
from wireproof.core.text import counted
from wireproof.engine.freezing.fresh_texts import DATE
from wireproof.engine.freezing.inference import LOOSE_KINDS
from wireproof.engine.freezing.job import FrozenSuite
from wireproof.engine.freezing.op_freezer import FrozenOp, LeftOut
from wireproof.engine.judging import describe

_CASES_SHOWN = 5
_CHARACTERS = 200
# A steady date this near to today may well be "in 30 days".
_NEAR_SECONDS = 400 * DAY_SECONDS


def _row(label: str, text: str) -> str:
    return f"  {label:<9}  {text}"


def _outcome_word(case: Case) -> str:
    if case.may_throw:
        return "thrown at"
    return "refused" if isinstance(case.allowed[0], Refusal) else "answered"


def _near_date(frozen: FrozenOp) -> str:
    for case in frozen.cases:
        outcome = case.allowed[0]
        if isinstance(outcome, Value) and not re.search(DATE, dump_json(case.args)):
            for date in re.findall(DATE, dump_json(outcome.value)):
                if any(abs(each - time.time()) < _NEAR_SECONDS for each in instants(date)):
                    return str(date)
    return ""


def _place_rows(frozen: FrozenOp) -> Iterator[str]:
    found = frozen.inference.matchers
    pairs = [(place or "the answer", kind) for place in found for kind in sorted(found[place])]
    if fresh := [f"{place} ({kind})" for place, kind in pairs if kind not in LOOSE_KINDS]:
        yield _row("fresh", ", ".join(fresh))
    if loose := [f"{place} ({kind})" for place, kind in pairs if kind in LOOSE_KINDS]:
        yield _row("unchecked", ", ".join(loose))
    if unordered := frozen.inference.unordered:
        yield _row("any order", ", ".join(place or "the answer" for place in unordered))
    for pointer in frozen.op.matchers:
        general = re.sub(r"/\d+(?=/|$)", "/*", pointer)
        if not any(pointer_fits(general, tuple(place.split("/")[1:])) for place in found):
            yield _row("note", f"`match` has {pointer}, which fits no value of any answer")
    if date := _near_date(frozen):
        yield _row("note", f"{date} is frozen as it is. If it moves with today, give it a `match`")


def op_lines(frozen: FrozenOp) -> Iterator[str]:
    counts = Counter(map(_outcome_word, frozen.cases))
    parts = ", ".join(f"{counts[word]:,} {word}" for word in sorted(counts))
    yield f"{frozen.op.name}: {counted(len(frozen.cases), 'case')} ({parts})"
    yield from _place_rows(frozen)
    if frozen.cases and not any(case.args for case in frozen.cases):
        yield _row("note", "called with no arguments only; if it takes any, add `args` or a sample")
    for why, inputs in frozen.left_out.items():
        case, reply = inputs[0]
        yield _row("left out", f"{counted(len(inputs), 'input')} on which the reference {why}")
        cause = f": {clip(reply.message, _CHARACTERS)}" if isinstance(reply, Fault) else ""
        yield _row("", f"such as {case.id}{cause}")
    if counts["thrown at"] or LeftOut.THREW in frozen.left_out:
        yield _row("note", "if the reference refuses by throwing, name the error with --refusal")
    if invalid := frozen.accepted_though_invalid:
        count = counted(len(invalid), "input")
        yield _row("note", f"the reference answers {count} that its schemas rule out, such as")
        yield _row("", f"{invalid[0].id}. A port must too, unless the op has `valid_only = true`")


def _change_rows(before: Case, after: Case) -> Iterator[str]:
    if dump_json(before.args) != dump_json(after.args):
        yield _row("input was", show(before.args, _CHARACTERS))
    yield _row("input", show(after.args, _CHARACTERS))
    old, new = before.allowed[0], after.allowed[0]
    yield _row("was", clip(describe(old), _CHARACTERS))
    yield _row("now", "an exception" if after.may_throw else clip(describe(new), _CHARACTERS))
    if isinstance(old, Value) and isinstance(new, Value):
        difference = first_difference(old.value, new.value)
        if difference := difference or first_difference(outcome_to_json(old), outcome_to_json(new)):
            yield _row("differs", f"at {difference.pointer or '/'}: {difference.message}")


def _and_more(cases: Sequence[object], word: str) -> Iterator[str]:
    if len(cases) > _CASES_SHOWN:
        yield f"and {len(cases) - _CASES_SHOWN:,} more {word}"


def change_lines(frozen: FrozenSuite) -> Iterator[str]:
    changes = frozen.changes
    simplest_first = sorted(changes.changed, key=lambda pair: len(dump_json(pair[1].args)))
    for before, after in simplest_first[:_CASES_SHOWN]:
        yield f"changed  {after.id}"
        yield from _change_rows(before, after)
    yield from _and_more(changes.changed, "changed")
    for word, cases in (("removed", changes.removed), ("added", changes.added)):
        yield from (f"{word:<8} {case.id}" for case in cases[:_CASES_SHOWN])
        yield from _and_more(cases, word)
    if frozen.zone_matters_now:
        yield "The reference's answers now depend on the time zone."
    sizes = len(changes.changed), len(changes.removed), len(changes.added)
    yield "{:,} changed, {:,} removed, {:,} added".format(*sizes)
