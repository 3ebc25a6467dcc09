"""Gathers what a stream of records shows about each rule, in memory that does not grow with it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from wireproof.core import limits
from wireproof.core.results import Finding, Requirement, Result, Status, fingerprint, worst
from wireproof.core.text import counted

# One fault on every line of a long file is shown by its first few places.
_EXAMPLES_PER_KIND = 3


class Tally:
    def __init__(self, suite: str, requirements: Mapping[str, Requirement]) -> None:
        self._suite, self._requirements = suite, requirements
        self._held: Counter[str] = Counter()
        self._broken: Counter[str] = Counter()
        self._kinds: dict[str, Counter[str]] = defaultdict(Counter)
        self._findings: dict[str, list[Finding]] = defaultdict(list)
        self._statuses: dict[str, Status] = {}

    def held(self, requirement: str) -> None:
        """The rule's situation arose once more, and the rule was kept."""
        self._held[requirement] += 1

    def broke(self, requirement: str, finding: Finding, kind: str = "", warn: bool = False) -> None:
        """`kind` names the fault in words free of ids, times and places; `warn` softens a must."""
        status = Status.WARN if warn else self._requirements[requirement].breach
        self._statuses[requirement] = worst(status, self._statuses.get(requirement, status))
        self._broken[requirement] += 1
        kinds, kept = self._kinds[requirement], self._findings[requirement]
        if kind not in kinds and len(kinds) >= limits.FINDINGS_PER_RESULT:
            if kept[-1].fingerprint:
                kept.append(Finding("and further kinds of failure"))
            return
        kinds[kind] += 1
        if kinds[kind] <= _EXAMPLES_PER_KIND and (not kept or kept[-1].fingerprint):
            kept.append(replace(finding, fingerprint=fingerprint(requirement, kind)))

    def result(self, check_id: str, requirement: str) -> Result:
        """The rule's result; `untested` if its situation never arose."""
        held, broken = self._held[requirement], self._broken[requirement]
        if broken:
            status, note = self._statuses[requirement], f"broken {counted(broken, 'time')}"
        elif held:
            status, note = Status.PASS, f"held {counted(held, 'time')}"
        else:
            status, note = Status.UNTESTED, "the situation never arose"
        findings = tuple(self._findings.get(requirement, ()))
        return Result(check_id, self._suite, requirement, status, note, findings)

    def results(self, check_id: Callable[[str], str]) -> Iterator[Result]:
        """A result for each rule that was exercised; `check_id` names it after the rule."""
        for requirement in sorted({*self._held, *self._broken}):
            yield self.result(check_id(requirement), requirement)
