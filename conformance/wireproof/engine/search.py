"""Runs a sweep or a property, and reduces its failures to one small case of each kind.

Every case is tried even after a failure, so that one fault cannot hide another. Only a crash or a
hang ends the search early, since each of those costs a restart.
"""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

from wireproof.core import limits
from wireproof.core.cases import Case, Fault
from wireproof.core.jsonvalue import dump_json
from wireproof.core.results import Finding, Result, Status, worst
from wireproof.core.text import counted
from wireproof.engine.judging import Breach
from wireproof.engine.suite import Property, Smaller, Sweep

Examine: TypeAlias = Callable[[Iterable[Case]], Generator[Breach | None, None, None]]
"""Puts cases to the target, and gives what was wrong with each, in any order."""

# Shrinking takes about a second a kind. Further kinds are shown by their smallest example.
_KINDS_SHRUNK = 4
_SMALLER_CASES_TRIED = 2000
# After a new failure, this many times more examples are tried, to find the rarer kinds as well. A
# known gap written from this run must name every kind, or another seed would find a new one.
_EXTRA_DEPTH = 5
# A target that already fails in more ways than this is not searched further.
_MOST_KINDS_FOR_EXTRA_DEPTH = 8


@dataclass(frozen=True, slots=True)
class Effort:
    """`depth` multiplies the number of examples that each property asks for."""

    seed: int = 0
    depth: int = 1


class _Fatal(BaseException):
    """Ends shrinking; not an Exception, which Hypothesis would take for one more failure."""


def _size(breach: Breach) -> tuple[int, str]:
    text = dump_json(breach.case.args)
    return len(text), text


def _is_fatal(breach: Breach) -> bool:
    return isinstance(breach.reply, Fault) and breach.reply.fatal


class _Search:
    def __init__(self, examine: Examine) -> None:
        self._examine = examine
        self.smallest: dict[str, Breach] = {}
        self.fatal: Breach | None = None
        self.count = 0
        self.count_by_kind: Counter[str] = Counter()

    def _keep(self, breach: Breach) -> None:
        if _is_fatal(breach):
            self.fatal = breach
            raise _Fatal
        self.smallest[breach.kind] = min(self.smallest.get(breach.kind, breach), breach, key=_size)

    def try_all(self, cases: Iterable[Case]) -> None:
        with closing(self._examine(cases)) as breaches:
            for breach in breaches:
                self.count += 1
                if breach:
                    self.count_by_kind[breach.kind] += 1
                    self._keep(breach)

    def reproduces(self, kind: str, cases: Iterable[Case]) -> bool:
        found = [b for b in self._examine(cases) if b and (b.kind == kind or _is_fatal(b))]
        for breach in found:
            self._keep(breach)
        return bool(found)

    def shrink_with(self, kind: str, smaller: Smaller) -> None:
        candidates = iter(smaller(best := self.smallest[kind].case))
        for _ in range(_SMALLER_CASES_TRIED):
            if (candidate := next(candidates, None)) is None:
                return
            if self.reproduces(kind, [candidate]) and self.smallest[kind].case is not best:
                candidates = iter(smaller(best := self.smallest[kind].case))

    def ranked(self) -> list[Breach]:
        return sorted(self.smallest.values(), key=lambda b: (b.status is Status.WARN, _size(b)))


def cases_of(check: Sweep | Property, effort: Effort) -> Iterable[Case]:
    if isinstance(check, Sweep):
        return check.cases()
    from wireproof.engine.generation import draw_examples

    examples = draw_examples(check.strategy, effort.seed, check.examples * effort.depth)
    return chain.from_iterable(map(check.cases, examples))


def _shrink(search: _Search, check: Sweep | Property, kind: str, effort: Effort) -> None:
    if check.smaller:
        search.shrink_with(kind, check.smaller)
    elif isinstance(check, Property):
        from wireproof.engine.generation import shrink

        def fails(example: Any) -> bool:
            return search.reproduces(kind, check.cases(example))

        shrink(check.strategy, effort.seed, check.examples * effort.depth, fails)


def _findings(check_id: str, search: _Search) -> tuple[Finding, ...]:
    marked = [(breach, breach.kind) for breach in search.ranked()]
    if search.fatal:
        # The rest of the cases never ran, so this has no fingerprint for a known gap to match.
        marked.insert(0, (search.fatal, ""))
    findings = []
    for number, (breach, mark) in enumerate(marked[: limits.FINDINGS_PER_RESULT], 1):
        named = replace(breach, case=replace(breach.case, id=f"{check_id}/{number}"))
        findings.append(replace(named.finding(mark), count=search.count_by_kind[breach.kind]))
    if left_out := [breach.status for breach, _ in marked[limits.FINDINGS_PER_RESULT :]]:
        message = f"and {counted(len(left_out), 'further kind')} of failure"
        findings.append(Finding(message, severity=worst(*left_out)))
    return tuple(findings)


def search(
    suite: str,
    check: Sweep | Property,
    examine: Examine,
    effort: Effort,
    witnesses: Sequence[Case] = (),
    excused: frozenset[str] = frozenset(),
) -> Result:
    """`witnesses` are cases that failed before; kinds in `excused` are not worth shrinking."""
    state = _Search(examine)
    try:
        state.try_all(chain(witnesses, cases_of(check, effort)))
        fresh = [breach.kind for breach in state.ranked() if breach.kind not in excused]
        if isinstance(check, Property) and 0 < len(fresh) <= _MOST_KINDS_FOR_EXTRA_DEPTH:
            state.try_all(cases_of(check, Effort(effort.seed + 1, effort.depth * _EXTRA_DEPTH)))
        for kind in fresh[:_KINDS_SHRUNK]:
            _shrink(state, check, kind, effort)
    except _Fatal:
        pass
    statuses = [breach.status for breach in [*state.smallest.values(), state.fatal] if breach]
    if statuses:
        status = worst(*statuses)
    elif state.count:
        status = Status.PASS
    else:
        status = Status.UNTESTED
    if state.fatal:
        note = "stopped at the first crash or hang"
    elif isinstance(check, Sweep):
        note = "; ".join(filter(None, [counted(state.count, "case"), check.note]))
    else:
        note = counted(state.count, "generated case")
    # A check of an assumed rule fails only by breaking a binding one, which the result then cites.
    failures = [breach for breach in state.ranked() if breach.status is not Status.WARN]
    requirement = failures[0].case.requirement if failures else check.requirement
    return Result(check.id, suite, requirement, status, note, _findings(check.id, state))
