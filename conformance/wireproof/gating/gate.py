"""The gate: build one commit, judge everything that its configuration lists, and compare a base."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wireproof.core.errors import SetupError, WireproofError, cause_of
from wireproof.core.redaction import redacted
from wireproof.core.report import Report, Subject, Target
from wireproof.core.results import Result
from wireproof.core.version import VERSION
from wireproof.engine.config import CONFIG_NAME
from wireproof.engine.job import JobContext
from wireproof.engine.registry import JOBS, load_plugin, plugins
from wireproof.engine.run import INTERRUPTED, conduct
from wireproof.engine.settings import Settings, make_settings
from wireproof.engine.terms import terms_of
from wireproof.gating import configuration
from wireproof.gating.build import BUILD_SECONDS, advice_on, build
from wireproof.gating.changes import changes_between, held_to_base
from wireproof.gating.checkout import resolve_commit
from wireproof.gating.configuration import Borrowed, HeadConfig, NotConfigured
from wireproof.gating.expectations import expectation_changes, expectations_in
from wireproof.gating.revision import Revision, laid_out
from wireproof.gating.running_servers import check_running_server
from wireproof.gating.working_trees import real


@dataclass(frozen=True)
class GateOptions:
    """The options that only the gate has. docs/gating.md describes each."""

    base: str | None = None
    accepted: Sequence[str] = ()
    config_from: str | None = None
    base_config_from: str | None = None
    base_config: Path | None = None
    borrow: Sequence[Path] = ()
    tool_folders: Sequence[Path] = ()
    tracing: bool = True
    build_seconds: float = BUILD_SECONDS


@dataclass(frozen=True)
class _Judged:
    """A commit's report, and what else a comparison needs to know of the commit."""

    report: Report
    config: HeadConfig
    borrowed: Borrowed | None = None
    expectations: Mapping[str, str] = field(default_factory=dict)


def _respelt(result: Result, absolute: Path, given: Path) -> Result:
    """A report is for publishing, so it names the output folder as the user did."""
    folders = f"{absolute}{os.sep}", f"{given}{os.sep}"
    findings = tuple(
        replace(each, place=each.place.replace(*folders), message=each.message.replace(*folders))
        for each in result.findings
    )
    return replace(result, findings=findings) if findings else result


def _outside_data(settings: Settings, revision: Revision) -> list[str]:
    paths = configuration.data_paths(settings.config)
    names = sorted({path.name for path in paths if not real(path).is_relative_to(revision.root)})
    return [f"These were read from outside the commit: {', '.join(names)}"] if names else []


class _Gate:
    def __init__(self, shared: Mapping[str, Any], options: GateOptions) -> None:
        self._shared, self._options = shared, options

    def _judge_table(self, name: str, revision: Revision, run: JobContext) -> None:
        for note in check_running_server(name, run.settings.config.root.table(name), revision):
            run.note(note)
        with revision.running_a_target(run.note):
            load_plugin(plugins(JOBS)[name])(run)

    def _build_and_judge(self, tables: Sequence[str], revision: Revision, run: JobContext) -> None:
        # Git may call a fresh copy changed, if a file was committed with other line ends.
        run.set_subject(Subject(revision.sha))
        build(run.settings.config, self._options.build_seconds)
        for name in tables:
            try:
                self._judge_table(name, revision, run)
            except Exception as error:
                run.problem(cause_of(error))

    def _checked(self, report: Report, settings: Settings, revision: Revision) -> Report:
        """The report, with what the gate saw of where the code came from."""
        problems = list(report.problems)
        if any(target.kind == "reference" for target in report.targets):
            path = settings.config.path
            problems.append(f"{path} leaves a target unnamed, and the gate judges no stand-in")
        if strays := revision.problems():
            # These results are those of other code. Even a failure says nothing of the commit.
            return replace(report, results=(), parity=None, problems=(*strays, *problems))
        notes = (*report.notes, *revision.notes(), *_outside_data(settings, revision))
        return replace(report, problems=tuple(problems), notes=notes)

    def _configure(
        self, revision: Revision, head: HeadConfig | None
    ) -> tuple[Path | None, Borrowed | None]:
        """Find the configuration of the judged commit or, given `head`, that of the base."""
        options, given = self._options, self._shared.get("config")
        source = options.base_config_from if head else options.config_from
        found = None
        if head and options.base_config:
            if (found := configuration.config_in(revision, options.base_config)) is None:
                raise SetupError(f"it has no {options.base_config}")
        elif head and not source:
            # Both commits are held to one configuration, if the user gave one for the head.
            source = options.config_from
            found = None if source else configuration.base_config(revision, head, given)
        elif not source:
            found = configuration.config_in(revision, given)
        if found or not source:
            return found, None
        borrowed = configuration.borrow(revision, source, given, options.borrow)
        return borrowed.path, borrowed

    def _judge_copy(
        self,
        revision: Revision,
        out: Path,
        head: HeadConfig | None,
        on_result: Callable[[Result], None] | None,
    ) -> _Judged:
        path, borrowed = self._configure(revision, head)
        given = self._shared.get("config")
        if path is None:
            raise NotConfigured(revision.sha, given or CONFIG_NAME)
        settings = make_settings(**{**self._shared, "config": path, "out": out, "gated": True})
        settings = replace(settings, repeat_flags=self._repeat_flags(settings))
        if not (tables := configuration.target_tables(settings.config.root.members)):
            raise NotConfigured(revision.sha, given or CONFIG_NAME)
        configuration.refuse_the_working_tree(settings.config, revision)
        from_top = Path(os.path.relpath(path, revision.root)).as_posix()
        config = HeadConfig(revision.sha, from_top, configuration.configurations_in(revision))
        job = partial(self._build_and_judge, tables, revision)
        report = conduct("gate", settings, [job], on_result)
        if report.problems and report.problems[0] != INTERRUPTED and not report.checked_anything:
            advice = advice_on(settings.config, revision, borrowed is not None)
            first = "\n".join([report.problems[0], *advice])
            report = replace(report, problems=(first, *report.problems[1:]))
        report = replace(self._checked(report, settings, revision), terms=terms_of(settings))
        compares = self._options.base is not None and not report.problems
        return _Judged(
            report, config, borrowed, expectations_in(settings.config) if compares else {}
        )

    def _repeat_flags(self, settings: Settings) -> tuple[str, ...]:
        """The settings name the copy's configuration, where the user gave another name or none."""
        options = self._options
        own = [("--config", self._shared.get("config")), ("--config-from", options.config_from)]
        own += [("--borrow", path) for path in options.borrow]
        own += [("--tool-folder", path) for path in options.tool_folders]
        words = [word for flag, value in own if value for word in (flag, str(value))]
        flags = list(settings.repeat_flags)
        start = flags.index("--config")
        flags[start : start + 2] = words
        return tuple(flags)

    def judge(
        self,
        sha: str,
        out: Path,
        head: HeadConfig | None = None,
        on_result: Callable[[Result], None] | None = None,
    ) -> _Judged:
        absolute, options = out.resolve(), self._options
        with laid_out(sha, tracing=options.tracing, tool_folders=options.tool_folders) as revision:
            judged = self._judge_copy(revision, absolute, head, on_result)
            hindered = revision.needed_privileges and judged.report.problems
        if hindered and INTERRUPTED not in judged.report.problems:
            untraced = _Gate(self._shared, replace(options, tracing=False))
            return untraced.judge(sha, out, head, on_result)
        results = tuple(_respelt(result, absolute, out) for result in judged.report.results)
        return replace(judged, report=replace(judged.report, results=results))


def _with_notes(report: Report, *notes: str) -> Report:
    return replace(report, notes=tuple(dict.fromkeys([*report.notes, *notes])))


def _with_problem(report: Report, problem: str) -> Report:
    return replace(report, problems=(*report.problems, problem))


def _against_base(gate: _Gate, head: _Judged, sha: str, accepted: Sequence[str]) -> Report:
    report = head.report
    try:
        with TemporaryDirectory(prefix="wireproof-") as unread:
            base = gate.judge(sha, Path(unread), head.config)
        if base.report.problems:
            raise SetupError("\n".join(base.report.problems))
    except NotConfigured as error:
        # The change that adopts Wireproof has nothing to fall behind.
        advice = "--base-config-from REV judges it by another commit's"
        return _with_notes(report, f"Nothing to compare with: {error}; {advice}")
    except WireproofError as error:
        return _with_problem(report, f"the base {sha[:12]} could not be judged: {error}")
    if base.borrowed:
        report = _with_notes(report, base.borrowed.note("the base"))
    elif base.config.path != head.config.path:
        report = _with_notes(report, f"The base was judged by its {base.config.path}")
    methods = {entry["method"] for entry in base.report.parity or ()}
    in_files = list(expectation_changes(base.expectations, head.expectations, methods))
    return held_to_base(report, changes_between(base.report, report, accepted, in_files))


def run_gate(
    revision: str,
    shared: Mapping[str, Any],
    options: GateOptions,
    on_result: Callable[[Result], None] | None = None,
) -> Report:
    """`shared` holds the arguments of `make_settings`. Whatever goes wrong ends in a report."""
    report = Report("gate", (Target("command"),), Subject(), (), version=VERSION)
    gate = _Gate(shared, options)
    try:
        report = replace(report, subject=Subject(sha := resolve_commit(revision)))
        base_sha = None if options.base is None else resolve_commit(options.base)
        head = gate.judge(sha, shared["out"], on_result=on_result)
        report = _with_notes(head.report)
        if head.borrowed:
            report = _with_notes(report, head.borrowed.note("this run"))
            report = replace(report, config_from=head.borrowed.source)
        if base_sha and not report.problems:
            report = _against_base(gate, replace(head, report=report), base_sha, options.accepted)
    except KeyboardInterrupt:
        report = _with_problem(report, INTERRUPTED)
    except NotConfigured as error:
        advice = "--config-from REV|FILE takes one from elsewhere"
        report = _with_problem(report, f"{error}; {advice}")
    except (WireproofError, OSError) as error:
        report = _with_problem(report, str(error))
    return redacted(report)
