"""One run: jobs add results to it, and whatever happens to them, it ends in a report.

A run has three steps. First each job adds the results that it saw, and an error or Ctrl-C becomes a
problem of the run. Then `finish` adds a result for whatever should have had one, and applies
`require`, --strict and the known gaps, in that order. Last, `report` hides the secrets.
"""

import hashlib
import time
import zlib
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from wireproof.core import limits
from wireproof.core.errors import InputError, WireproofError, cause_of
from wireproof.core.git import describe_subject
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.redaction import redacted
from wireproof.core.report import ENGINE_SUITE, Report, Selection, Subject, Target
from wireproof.core.results import UNPROVEN, Requirement, Result, Status
from wireproof.core.secrets import SECRETS
from wireproof.core.text import command_line
from wireproof.core.version import VERSION
from wireproof.engine.corrections import read_corrections
from wireproof.engine.gap_file import Gap, read_gaps
from wireproof.engine.job import Job
from wireproof.engine.narrowing import narrowing_options
from wireproof.engine.ratchet import GAPS_ARE_CURRENT, Ratchet
from wireproof.engine.registry import folder_digest
from wireproof.engine.selection import Demands, demands_of, matches, with_demands_applied
from wireproof.engine.settings import Settings
from wireproof.engine.suite import Suite
from wireproof.engine.terms import terms_of

INTERRUPTED = "interrupted; these are the results so far"


def family(check_id: str) -> str:
    """The part of an id before its first slash: a suite, or a user's own group of cases."""
    return check_id.partition("/")[0] if "/" in check_id else ""


class Run:
    """The methods up to `attempt` are those of `JobContext`, which describes them."""

    def __init__(self, settings: Settings, on_result: Callable[[Result], None] | None) -> None:
        self.settings = settings
        self.subject = describe_subject(settings.folder)
        self._targets: list[Target] = []
        self.problems: list[str] = []
        self._notes: list[str] = []
        self._parity: list[Json] | None = None
        self._ops: tuple[str, ...] = ()
        self._ops_not_offered: set[str] = set()
        self._families_run: set[str] = set()
        self._checks_left_out: set[str] = set()
        self._tried_in_part: set[str] = set()
        self._ratchet = Ratchet(self.note)
        self._results: dict[str, Result] = {}
        self.requirements: dict[str, Requirement] = {}
        self._required = list(settings.require)
        self._unmatched_patterns = set(settings.only)
        self._rules_with_checks: set[str] = set()
        self._digests: set[str] = set()
        self._repeat_words: tuple[Sequence[str], Sequence[str]] = ((), ())
        if settings.gated:
            self._repeat_words = (["gate", "--sha", (self.subject.sha or "")[:12]], ())
        self._on_result = on_result
        self._narrowed = list(narrowing_options(settings, self.subject))

    def set_subject(self, subject: Subject) -> None:
        self.subject = subject

    def add_target(self, target: Target) -> None:
        SECRETS.learn_command(target.address)
        self._targets.append(target)

    def update_target(self, target: Target, index: int = -1) -> None:
        self._targets[index] = target

    def use(self, suite: Suite, without: Container[str] = ()) -> None:
        self.cite(rule for rule in suite.requirements.values() if rule.id not in without)
        options = self.settings.context(suite).options.members
        files = folder_digest(suite.data, suite.code, suite.shared_code)
        self.digest(files + repr(sorted(options.items())))
        self._families_run.add(suite.id)
        self._ratchet.add_corrections(read_corrections(suite.data))

    def cite(self, requirements: Iterable[Requirement]) -> None:
        self.requirements.update((requirement.id, requirement) for requirement in requirements)

    def digest(self, content: str | bytes) -> None:
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        self._digests.add(hashlib.sha256(data).hexdigest())

    def require(self, patterns: Iterable[str]) -> None:
        self._required += patterns

    def limit_to_ops(self, ops: Sequence[str]) -> None:
        self._ops = tuple(ops)

    def not_offered(self, ops: Iterable[str]) -> None:
        self._ops_not_offered.update(ops)

    def narrow(self, option: str) -> None:
        self._narrowed.append(option)

    def repeat_with(self, before: Sequence[str], after: Sequence[str] = ()) -> None:
        if not self.settings.gated:
            self._repeat_words = (before, after)

    def selects(self, check_id: str, requirement: str = "", group: str = "") -> bool:
        self._rules_with_checks.add(requirement)
        kept = True
        if only := self.settings.only:
            hits = {each for each in only if matches(each, check_id) or matches(each, requirement)}
            self._unmatched_patterns -= hits
            kept = bool(hits)
        if kept and self.settings.shard:
            kept = self.in_shard(group or check_id)
        if not kept:
            self._checks_left_out.add(check_id)
        return kept

    def in_shard(self, group: str) -> bool:
        index, count = self.settings.shard or (1, 1)
        return zlib.crc32(dump_json(group).encode()) % count == index - 1

    def add(self, result: Result) -> None:
        if result.id in self._results:
            raise InputError(result.id, "two checks have this id; give one of them another")
        if len(self._results) >= limits.RESULTS:
            raise WireproofError(f"more results than the limit of {limits.RESULTS:,}; use --shard")
        before, after = self._repeat_words
        if result.findings and before and not result.repeat:
            only = [] if result.suite == ENGINE_SUITE else ["--only", result.id]
            words = ["wireproof", *before, *only, *self.settings.repeat_flags, *after]
            result = replace(result, repeat=command_line(words))
        self._results[result.id] = result
        if self._on_result:
            self._on_result(result)

    def note(self, text: str) -> None:
        self._notes.append(text)

    def problem(self, text: str) -> None:
        self.problems.append(text)

    def set_parity(self, entries: Sequence[Json]) -> None:
        self._parity = list(entries)

    def known_gaps(self, check_id: str) -> Sequence[Gap]:
        return self._ratchet.current_gaps(check_id)

    def cover(self, families: Iterable[str]) -> None:
        self._families_run.update(families)

    def pass_over(self, check_ids: Iterable[str]) -> None:
        self._checks_left_out.update(check_ids)

    def tried_in_part(self, check_id: str) -> None:
        self._tried_in_part.add(check_id)

    def attempt(self, step: Callable[[], object]) -> None:
        """Do one piece of work. If it cannot be done, that is a problem of the run."""
        try:
            step()
        except Exception as error:
            self.problems.append(cause_of(error))

    def load_gaps(self) -> None:
        if self.settings.gaps:
            self._ratchet.add_gaps(read_gaps(self.settings.gaps))

    def demands(self) -> Demands:
        return demands_of(self._required, self.requirements, self.settings)

    def final_result(self, check_id: str, demands: Demands) -> Result:
        """The check's result under `require`, --strict and the known gaps."""
        result = self._results[check_id]
        # A run that was cut short left checks untried, which is not the target's fault.
        if result.status in UNPROVEN and self.problems:
            return result
        result = with_demands_applied(demands, result, self.settings.strict)
        return self._ratchet.apply(result, tried_in_part=check_id in self._tried_in_part)

    def _add_missing_results(self, demands: Demands) -> None:
        """Each `--only` pattern, required rule and known gap should have had a result by now."""
        for pattern in sorted(self._unmatched_patterns):
            self.problem(f"--only {pattern} matches no check; `wireproof list checks` names them")
        seen = self._rules_with_checks | {result.requirement for result in self._results.values()}
        for rule in demands.keys() - seen:
            check = f"required/{rule}"
            if self.selects(check, rule):
                note = f"no check ran; `wireproof explain {rule}` says what checks this rule"
                self.add(Result(check, ENGINE_SUITE, rule, Status.UNTESTED, note))
        for check in self._ratchet.checks - self._results.keys() - self._checks_left_out:
            if (self.settings.gated or family(check) in self._families_run) and self.selects(check):
                self.cite([GAPS_ARE_CURRENT])
                self._results[check] = self._ratchet.without_check(check)

    def finish(self) -> None:
        """Give every result its final status. Call this once, after the last job."""
        demands: Demands = {}
        if not self.problems:
            self.attempt(lambda: demands.update(self.demands()))
            self._add_missing_results(demands)
        with_gaps = self._ratchet.checks
        for check, result in self._results.items():
            if result.status is not Status.PASS or check in with_gaps:
                self._results[check] = self.final_result(check, demands)

    def report(self, command: str) -> Report:
        settings, narrowed = self.settings, tuple(dict.fromkeys(self._narrowed))
        report = Report(
            command=command,
            targets=tuple(self._targets) or (Target("command"),),
            subject=self.subject,
            results=tuple(self._results[name] for name in sorted(self._results)),
            requirements=self.requirements,
            suite_digest=hashlib.sha256("".join(sorted(self._digests)).encode()).hexdigest(),
            seed=settings.seed,
            strict=settings.strict,
            selection=Selection(settings.only, settings.shard, self._ops, narrowed),
            problems=tuple(self.problems),
            notes=tuple(dict.fromkeys(self._notes)),
            parity=None if self._parity is None else tuple(self._parity),
            version=VERSION,
            terms=terms_of(settings),
            ops_not_offered=tuple(sorted(self._ops_not_offered)),
        )
        return redacted(report)


def conduct(
    command: str,
    settings: Settings,
    jobs: Iterable[Job],
    on_result: Callable[[Result], None] | None = None,
) -> Report:
    """Carry out the jobs. Ctrl-C and set-up errors become problems, and keep the results so far."""
    started_at, start = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), time.monotonic()
    run = Run(settings, on_result)
    try:
        run.attempt(run.load_gaps)
        if not run.problems:
            for job in jobs:
                run.attempt(partial(job, run))
    except KeyboardInterrupt:
        run.problems.append(INTERRUPTED)
    run.finish()
    seconds = round(time.monotonic() - start, 3)
    return replace(run.report(command), started_at=started_at, seconds=seconds)
