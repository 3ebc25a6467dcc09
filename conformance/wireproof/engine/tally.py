"""Gathers what a stream of records shows about each rule, in memory that does not grow with it.

A breach has a kind: the fault in words that hold no id, time or place. For each rule the tally
counts the breaches of every kind, and keeps the first few as examples. Failures and warnings have
separate allowances, so that no number of warnings can crowd a failure out.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from wireproof.core import limits
from wireproof.core.results import Finding, Requirement, Result, Status, fingerprint, worst
from wireproof.core.text import counted

# One fault on every line of a long file is shown by its first few places.
_EXAMPLES_PER_KIND = 3


@dataclass(slots=True)
class _Breaches:
    """The breaches of one rule at one severity. `overflow` counts those of kinds past the limit."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[Finding]] = field(default_factory=dict)
    overflow: int = 0

    def add(self, kind: str, finding: Finding) -> None:
        if kind not in self.counts and len(self.counts) >= limits.FINDINGS_PER_RESULT:
            self.overflow += 1
            return
        self.counts[kind] += 1
        if self.counts[kind] <= _EXAMPLES_PER_KIND:
            self.examples.setdefault(kind, []).append(finding)

    def findings(self, requirement: str, severity: Status) -> Iterator[Finding]:
        for kind, examples in self.examples.items():
            mark = fingerprint(requirement, kind)
            for index, example in enumerate(examples):
                count = self.counts[kind] if index == 0 else 0
                yield replace(example, fingerprint=mark, severity=severity, count=count)
        if self.overflow:
            # With no fingerprint, no known gap can excuse what was never looked at.
            noun = "warning" if severity is Status.WARN else "failure"
            message = f"and further kinds of {noun}, which show once those above are mended"
            yield Finding(message, severity=severity, count=self.overflow)


class Tally:
    def __init__(self, suite: str, requirements: Mapping[str, Requirement]) -> None:
        self._suite, self._requirements = suite, requirements
        self._held: Counter[str] = Counter()
        self._broken: Counter[str] = Counter()
        self._breaches: dict[str, dict[Status, _Breaches]] = defaultdict(
            lambda: defaultdict(_Breaches)
        )

    def held(self, requirement: str) -> None:
        """The rule's situation arose once more, and the rule was kept."""
        self._held[requirement] += 1

    def broke(self, requirement: str, finding: Finding, kind: str = "", warn: bool = False) -> None:
        """`kind` names the fault in words free of ids, times and places; `warn` softens a must."""
        severity = Status.WARN if warn else self._requirements[requirement].breach
        self._broken[requirement] += 1
        self._breaches[requirement][severity].add(kind, finding)

    def result(self, check_id: str, requirement: str) -> Result:
        """The rule's result; `untested` if its situation never arose."""
        held, broken = self._held[requirement], self._broken[requirement]
        breaches = self._breaches.get(requirement, {})
        if broken:
            status, note = worst(*breaches), f"broken {counted(broken, 'time')}"
        elif held:
            status, note = Status.PASS, f"held {counted(held, 'time')}"
        else:
            status, note = Status.UNTESTED, "nothing in this run put the rule to the test"
        findings = tuple(
            finding
            for severity in (Status.FAIL, Status.WARN)
            if severity in breaches
            for finding in breaches[severity].findings(requirement, severity)
        )
        return Result(check_id, self._suite, requirement, status, note, findings)

    def results(self, check_id: Callable[[str], str]) -> Iterator[Result]:
        """A result for each rule that was exercised; `check_id` names it after the rule."""
        for requirement in sorted({*self._held, *self._broken}):
            yield self.result(check_id(requirement), requirement)
