"""One run: jobs add results to it, and whatever happens to them, it ends in a report."""

import hashlib
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import partial
from typing import TypeAlias

from wireproof.core import limits
from wireproof.core.errors import InputError, WireproofError, suggestion
from wireproof.core.git import describe_subject
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.report import ENGINE_SUITE, Report, Selection, Target
from wireproof.core.results import UNPROVEN, Finding, Requirement, Result, Status, fingerprint
from wireproof.core.text import command_line
from wireproof.core.version import VERSION
from wireproof.engine.gap_file import Gap, read_gaps
from wireproof.engine.ratchet import GAPS_ARE_CURRENT, apply_gaps, orphan
from wireproof.engine.registry import folder_digest
from wireproof.engine.settings import Settings
from wireproof.engine.suite import Suite

EVERY_MUST = "must"


def matches(pattern: str, name: str) -> bool:
    """An id, a glob, or the start of an id up to a `/` or a `.`."""
    stem = pattern.rstrip("/.")
    return (
        name == pattern or name.startswith((f"{stem}/", f"{stem}.")) or fnmatchcase(name, pattern)
    )


def family(check_id: str) -> str:
    return check_id.partition("/")[0] if "/" in check_id else ""


class Run:
    def __init__(self, settings: Settings, on_result: Callable[[Result], None] | None) -> None:
        self.settings = settings
        self.subject = describe_subject(settings.folder)
        self.targets: list[Target] = []
        self.problems: list[str] = []
        self.notes: list[str] = []
        self.parity: list[Json] | None = None
        self.ops: tuple[str, ...] = ()
        # Gaps are judged stale only in the families of ids that a job covers in full.
        self.families: set[str] = set()
        self.passed_over: set[str] = set()
        self.gaps: dict[str, list[Gap]] = defaultdict(list)
        self._results: dict[str, Result] = {}
        self._requirements: dict[str, Requirement] = {}
        self._required = list(settings.require)
        self._unmatched = set(settings.only)
        self._digests: set[str] = set()
        self._repeat: tuple[Sequence[str], Sequence[str]] = ((), ())
        self._on_result = on_result

    def use(self, suite: Suite) -> None:
        """Cite the suite's requirements, and make it and its options part of the suite digest."""
        self.cite(suite.requirements.values())
        options = self.settings.context(suite).options.members
        self.digest(folder_digest(suite.data, suite.code) + repr(sorted(options.items())))
        self.families.add(suite.id)

    def cite(self, requirements: Iterable[Requirement]) -> None:
        self._requirements.update((requirement.id, requirement) for requirement in requirements)

    def digest(self, content: str | bytes) -> None:
        """Add something that decides what is checked, such as a user's cases or scenarios."""
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        self._digests.add(hashlib.sha256(data).hexdigest())

    def require(self, patterns: Iterable[str]) -> None:
        self._required += patterns

    def repeat_with(self, before: Sequence[str], after: Sequence[str] = ()) -> None:
        """The words around `--only ID` in the command that repeats one of the next results."""
        self._repeat = (before, after)

    def selects(self, check_id: str, requirement: str = "") -> bool:
        """Whether `--only` and `--shard` keep this check. Ask before doing its work."""
        if only := self.settings.only:
            hits = {each for each in only if matches(each, check_id) or matches(each, requirement)}
            self._unmatched -= hits
            if not hits:
                return False
        if shard := self.settings.shard:
            return zlib.crc32(dump_json(check_id).encode()) % shard[1] == shard[0] - 1
        return True

    def add(self, result: Result) -> None:
        if result.id in self._results:
            raise InputError(result.id, "two checks have this id")
        if len(self._results) >= limits.RESULTS:
            raise WireproofError(f"more results than the limit of {limits.RESULTS:,}; use --shard")
        before, after = self._repeat
        if result.findings and before and not result.repeat:
            only = [] if result.suite == ENGINE_SUITE else ["--only", result.id]
            words = ["wireproof", *before, *only, *self.settings.repeat_flags, *after]
            result = replace(result, repeat=command_line(words))
        self._results[result.id] = result
        if self._on_result:
            self._on_result(result)

    def _required_ids(self) -> set[str]:
        found: set[str] = set()
        for pattern in self._required:
            if pattern == EVERY_MUST:
                found |= {
                    r.id for r in self._requirements.values() if r.binding and not r.unchecked
                }
            elif hits := {name for name in self._requirements if matches(pattern, name)}:
                found |= hits
            else:
                known = [name for suite in self.settings.registry for name in suite.requirements]
                if not any(matches(pattern, name) for name in known):
                    cause = f"unknown requirement {pattern!r}{suggestion(pattern, known)}"
                    raise InputError("require", cause)
                if self.settings.gated:
                    raise InputError("require", f"{pattern!r} belongs to no suite that is run")
        return found

    def _hold_to_required(self) -> None:
        required = self._required_ids()
        unseen = required - {result.requirement for result in self._results.values()}
        for name in () if self.settings.only or self.settings.shard else unseen:
            self.add(
                Result(f"required/{name}", ENGINE_SUITE, name, Status.UNTESTED, "no check ran")
            )
        for result in [r for r in self._results.values() if r.requirement in required]:
            if result.status in UNPROVEN:
                cause = f"required, but {result.status}: {result.note}"
                findings = (Finding(cause, fingerprint("required", result.status)),)
                self._results[result.id] = replace(result, status=Status.FAIL, findings=findings)
            elif result.status is Status.WARN:
                self._results[result.id] = replace(result, status=Status.FAIL)

    def _hold_to_gaps(self, whole: bool) -> None:
        today = datetime.now(UTC).date()
        for check, gaps in self.gaps.items():
            if result := self._results.get(check):
                if whole or result.status not in UNPROVEN:
                    self._results[check] = apply_gaps(result, gaps, today)
            elif (
                whole
                and (self.settings.gated or family(check) in self.families)
                and check not in self.passed_over
                and self.selects(check)
            ):
                self.cite([GAPS_ARE_CURRENT])
                self._results[check] = orphan(check, gaps)

    def _attempt(self, step: Callable[[], None]) -> None:
        try:
            step()
        except WireproofError as error:
            self.problems.append(str(error))

    def carry_out(self, jobs: Iterable["Job"]) -> None:
        try:
            for gap in read_gaps(self.settings.gaps) if self.settings.gaps else ():
                self.gaps[gap.check].append(gap)
            for job in jobs:
                self._attempt(partial(job, self))
        except KeyboardInterrupt:
            self.problems.append("interrupted; these are the results so far")
        except WireproofError as error:
            self.problems.append(str(error))
        if whole := not self.problems:
            self.problems += [f"--only {each} matches no check" for each in sorted(self._unmatched)]
            self._attempt(self._hold_to_required)
        if self.settings.strict:
            for result in [r for r in self._results.values() if r.status is Status.WARN]:
                self._results[result.id] = replace(result, status=Status.FAIL)
        self._hold_to_gaps(whole)

    def report(self, command: str) -> Report:
        settings = self.settings
        return Report(
            command=command,
            targets=tuple(self.targets) or (Target("command"),),
            subject=self.subject,
            results=tuple(self._results[name] for name in sorted(self._results)),
            requirements=self._requirements,
            suite_digest=hashlib.sha256("".join(sorted(self._digests)).encode()).hexdigest(),
            seed=settings.seed,
            strict=settings.strict,
            selection=Selection(settings.only, settings.shard, self.ops),
            problems=tuple(self.problems),
            notes=tuple(dict.fromkeys(self.notes)),
            parity=None if self.parity is None else tuple(self.parity),
            version=VERSION,
        )


Job: TypeAlias = Callable[[Run], None]
"""Judges one thing. It names its target first, and raises WireproofError if it cannot go on."""


def conduct(
    command: str,
    settings: Settings,
    jobs: Iterable[Job],
    on_result: Callable[[Result], None] | None = None,
) -> Report:
    """Carry out the jobs. Ctrl-C and set-up errors become problems, and keep the results so far."""
    started_at, start = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), time.monotonic()
    run = Run(settings, on_result)
    run.carry_out(jobs)
    seconds = round(time.monotonic() - start, 3)
    return replace(run.report(command), started_at=started_at, seconds=seconds)
