"""Compares two targets, of which either may be a git revision.

Each revision is laid out, built and watched as the gate does it. Both copies exist at once, so that
an input can be shrunk against both; a copy is entered only while its own driver is being asked.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wireproof.core.cases import Case
from wireproof.core.errors import SetupError, WireproofError
from wireproof.core.redaction import redacted
from wireproof.core.report import Report, Selection, Subject, Target
from wireproof.core.results import Result
from wireproof.core.version import VERSION
from wireproof.engine.config import CONFIG_NAME, find_config
from wireproof.engine.diff_causes import CauseLog, FailOn
from wireproof.engine.disagreement import DiffSide, compare_targets
from wireproof.engine.job import JobContext
from wireproof.engine.run import INTERRUPTED, conduct
from wireproof.engine.settings import Settings, make_settings
from wireproof.engine.suite import Suite
from wireproof.engine.target_spec import TargetSpec, choose_target
from wireproof.engine.user_cases import load_cases
from wireproof.gating import configuration
from wireproof.gating.build import advice_on, build
from wireproof.gating.configuration import Borrowed, HeadConfig
from wireproof.gating.gate import GateOptions
from wireproof.gating.revision import Revision, copy_of


@dataclass(frozen=True)
class NamedCommit:
    """A revision as the user wrote it, and the commit that it names."""

    name: str
    sha: str

    @property
    def label(self) -> str:
        short = self.sha[:12]
        return short if self.sha.startswith(self.name) else f"{self.name} ({short})"


@dataclass(frozen=True)
class DiffRequest:
    """The two targets, and the options that only `diff` has. docs/diff.md describes each."""

    targets: Sequence[TargetSpec | NamedCommit]
    fail_on: FailOn
    accepted: Sequence[str] = ()
    suites: tuple[str, ...] = ()
    cases: tuple[Path, ...] = ()
    corpus: tuple[Path, ...] = ()
    generated_only: bool = False


@dataclass(frozen=True)
class _Release:
    """A commit's copy, and the settings that its own configuration gives."""

    commit: NamedCommit
    revision: Revision
    settings: Settings
    borrowed: Borrowed | None

    @property
    def spec(self) -> TargetSpec:
        return choose_target(self.settings.config)

    def build(self, seconds: float) -> None:
        with self.revision.entered():
            try:
                build(self.settings.config, seconds)
            except SetupError as error:
                raise SetupError(f"{self.commit.label}: {error}") from None

    def notes(self) -> list[str]:
        notes = [self.borrowed.note(self.commit.name)] if self.borrowed else []
        with self.revision.entered():
            return [*notes, *self.revision.notes()]

    def strays(self) -> list[str]:
        with self.revision.entered():
            return self.revision.problems()


def _own_config(revision: Revision, given: Path | None, newer: HeadConfig | None) -> Path | None:
    with revision.entered():
        if newer:
            found = configuration.base_config(revision, newer, given)
        else:
            found = configuration.config_in(revision, given)
        return found and Path(os.path.abspath(found))


class _Comparison:
    def __init__(
        self, request: DiffRequest, shared: Mapping[str, Any], options: GateOptions
    ) -> None:
        self._request, self._shared, self._options = request, shared, options
        self._given: Path | None = shared.get("config")
        self._log = CauseLog(request.fail_on, request.accepted)
        self._releases: dict[int, _Release] = {}

    def _own_configs(self, copies: Mapping[int, Revision]) -> dict[int, Path | None]:
        """The first revision's is found from the second's, since it may have been moved."""
        found: dict[int, Path | None] = dict.fromkeys(copies)
        newer = None
        for index in () if self._options.config_from else sorted(copies, reverse=True):
            revision = copies[index]
            if path := _own_config(revision, self._given, newer):
                from_top = path.relative_to(revision.root).as_posix()
                newer = HeadConfig(
                    revision.sha, from_top, configuration.configurations_in(revision)
                )
                found[index] = path
        return found

    def _lender(self, commit: NamedCommit, configured: Sequence[str]) -> str:
        """Where a revision that has no configuration gets one: the other, or the working tree."""
        in_tree = self._given or find_config()
        sources = [self._options.config_from, *configured]
        if in_tree and in_tree.is_file():
            sources.append(str(in_tree))
        if source := next(filter(None, sources), None):
            return source
        raise SetupError(
            f"{commit.label} has no {self._given or CONFIG_NAME}, and nor has your working tree."
            " Write one that says how to build and start the target; it need not be committed."
        )

    def _release(
        self, commit: NamedCommit, revision: Revision, path: Path | None, configured: Sequence[str]
    ) -> _Release:
        borrowed = None
        if path is None:
            source = self._lender(commit, configured)
            with revision.entered():
                borrowed = configuration.borrow(revision, source, self._given, self._options.borrow)
                path = Path(os.path.abspath(borrowed.path))
        settings = make_settings(**{**self._shared, "config": path})
        if "target" not in settings.config.root:
            raise SetupError(
                f"the configuration of {commit.label} has no [target] to put inputs to."
                " To compare an agent or a server between commits, use `wireproof gate --base`."
            )
        configuration.refuse_the_working_tree(settings.config, revision)
        return _Release(commit, revision, settings, borrowed)

    def _lay_out(self, stack: ExitStack) -> None:
        options, targets = self._options, enumerate(self._request.targets)
        commits = {index: each for index, each in targets if isinstance(each, NamedCommit)}
        copies = {
            index: stack.enter_context(
                copy_of(commit.sha, tracing=options.tracing, tool_folders=options.tool_folders)
            )
            for index, commit in commits.items()
        }
        paths = self._own_configs(copies)
        configured = [commits[index].sha for index, path in paths.items() if path]
        for index, commit in commits.items():
            self._releases[index] = self._release(commit, copies[index], paths[index], configured)

    def _suite_ids(self, settings: Settings) -> tuple[str, ...]:
        """Those that were asked for, or else each that a revision lists. None means all."""
        if self._request.suites or self._request.cases:
            return self._request.suites
        specs = [release.spec for release in self._releases.values()]
        if any(not spec.suites and not spec.cases for spec in specs):
            return ()
        listed = dict.fromkeys(name for spec in specs for name in spec.suites)
        # Only a suite that the first revision keeps in a folder may be unknown to the second.
        kept_in_folders = {each.id for r in self._releases.values() for each in _own_suites(r)}
        gone = kept_in_folders.difference(settings.registry.ids)
        return tuple(name for name in listed if name not in gone)

    def _side(self, index: int, settings: Settings) -> DiffSide:
        request, target = self._request, self._request.targets[index]
        if isinstance(target, TargetSpec):
            side = DiffSide(replace(target, cases=(), corpus=()))
        else:
            side = self._side_of(self._releases[index])
        corpus = request.corpus
        if not (request.suites or request.cases):
            corpus += tuple(path for r in self._releases.values() for path in r.spec.corpus)
        cases = request.cases or side.spec.cases
        spec = replace(side.spec, suites=self._suite_ids(settings), cases=cases, corpus=corpus)
        return replace(side, spec=spec)

    def _side_of(self, release: _Release) -> DiffSide:
        spec, suites, asked = release.spec, _own_suites(release), self._request.suites
        if asked or self._request.cases:
            spec = replace(spec, cases=())
            suites = [suite for suite in suites if suite.id in asked]
        cases: list[Case] = [case for suite in suites for case in suite.fixtures(keep_samples=True)]
        cases += load_cases(spec.cases, samples=True)
        return DiffSide(spec, release.commit.label, release.revision.entered, suites, cases)

    def _compare(self, run: JobContext) -> None:
        if newer := self._releases.get(1):
            run.set_subject(Subject(newer.commit.sha))
        for release in self._releases.values():
            release.build(self._options.build_seconds)
        sides = [self._side(index, run.settings) for index in (0, 1)]
        compare_targets(run, sides, self._log, self._request.generated_only)

    def _checked(self, report: Report) -> Report:
        """The report, with what was seen of where each revision's code came from."""
        releases = self._releases.values()
        problems = list(report.problems)
        if problems and problems[0] != INTERRUPTED and not report.results:
            advice = [
                line
                for each in releases
                for line in advice_on(each.settings.config, each.revision, bool(each.borrowed))
            ]
            problems[0] = "\n".join([problems[0], *dict.fromkeys(advice)])
        # No diff proves a commit, so it is no news that its configuration lies in a copy.
        report = replace(report, problems=tuple(problems), selection=Selection())
        if strays := [problem for release in releases for problem in release.strays()]:
            return replace(report, results=(), problems=(*strays, *problems))
        notes = [*report.notes, *(note for release in releases for note in release.notes())]
        return replace(report, notes=tuple(dict.fromkeys(notes)), changes=self._log.causes)

    def report(self, on_result: Callable[[Result], None] | None) -> Report:
        with ExitStack() as stack:
            self._lay_out(stack)
            newer = self._releases.get(1)
            settings = newer.settings if newer else make_settings(**self._shared)
            # A warning here is a change that the user chose to let through.
            strict = settings.strict and self._request.fail_on is FailOn.ANSWERS
            settings = replace(settings.without_gaps(), strict=strict and not self._log.accepted)
            report = self._checked(conduct("diff", settings, [self._compare], on_result))
            hindered = any(each.revision.needed_privileges for each in self._releases.values())
        if hindered and report.problems and INTERRUPTED not in report.problems:
            untraced = replace(self._options, tracing=False)
            return _Comparison(self._request, self._shared, untraced).report(on_result)
        return report


def _own_suites(release: _Release) -> list[Suite]:
    """The suites that the revision keeps in folders, and holds its target to."""
    suites = [Suite(folder.resolve()) for folder in release.settings.suite_folders]
    listed = {name.lower() for name in release.spec.suites}
    return [suite for suite in suites if not listed or suite.id.lower() in listed]


def run_diff(
    request: DiffRequest,
    shared: Mapping[str, Any],
    options: GateOptions,
    on_result: Callable[[Result], None] | None = None,
) -> Report:
    """`shared` holds the arguments of `make_settings`. Whatever goes wrong ends in a report."""
    try:
        return redacted(_Comparison(request, shared, options).report(on_result))
    except KeyboardInterrupt:
        problem = INTERRUPTED
    except (WireproofError, OSError) as error:
        problem = str(error)
    nothing = Report("diff", (Target("command"),), Subject(), (), version=VERSION)
    return redacted(replace(nothing, problems=(problem,)))
