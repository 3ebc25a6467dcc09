"""The gate: build one commit, and judge everything that its own configuration lists."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wireproof.core.errors import InputError, SetupError, WireproofError
from wireproof.core.jsonvalue import Json
from wireproof.core.report import Report, Subject, Target
from wireproof.core.results import Result
from wireproof.core.secrets import SECRETS
from wireproof.core.version import VERSION
from wireproof.engine.config import CONFIG_NAME, Config
from wireproof.engine.registry import JOBS, load_plugin, plugins
from wireproof.engine.run import INTERRUPTED, Run, conduct
from wireproof.engine.settings import make_settings
from wireproof.gating.build import BUILD_SECONDS, build
from wireproof.gating.changes import changes_between, held_to_base
from wireproof.gating.checkout import Checkout, checked_out, resolve_commit


class _NotConfigured(SetupError):
    pass


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)


def _refuse_the_working_tree(config: Config, checkout: Checkout) -> None:
    """An absolute path to a tracked file would judge the user's edits under the commit's name."""
    prefix = f"{checkout.origin}{os.sep}"
    for text in _texts(dict(config.root.members)):
        for word in [text, *text.split()]:
            if word.startswith(prefix) and os.path.exists(
                checkout.root / word.removeprefix(prefix)
            ):
                raise config.root.error(f"{word} is in the working tree; give a relative path")


def _config_in(checkout: Checkout, given: Path | None, started_in: Path) -> Path | None:
    if given is None:
        return None
    file = (started_in / given).resolve()
    if not file.is_relative_to(checkout.origin):
        raise InputError(
            given, "the gate reads its configuration from the commit, not from outside"
        )
    inside = Path(os.path.relpath(file, started_in))
    if not inside.exists():
        raise _NotConfigured(f"the commit has no {given}")
    return inside


def _build_and_judge(tables: Sequence[str], build_seconds: float, run: Run) -> None:
    config = run.settings.config
    builds = dict.fromkeys(filter(None, (config.root.table(name).text("build") for name in tables)))
    for command in builds:
        build(command, config.folder, build_seconds)
    for name in tables:
        run.attempt(partial(load_plugin(plugins(JOBS)[name]), run))
    if run.problems and not builds:
        run.problems[0] += (
            "\nThe gate's copy holds only committed files. If the target needs more,"
            " such as node_modules, give its table a `build` command."
        )
    if any(target.kind == "reference" for target in run.targets):
        raise SetupError(f"{config.path} leaves a target unnamed, and the gate judges no stand-in")


def _respelt(result: Result, absolute: Path, given: Path) -> Result:
    """A report is for publishing, so it names the output folder as the user did."""
    folders = f"{absolute}{os.sep}", f"{given}{os.sep}"
    findings = tuple(
        replace(each, place=each.place.replace(*folders), message=each.message.replace(*folders))
        for each in result.findings
    )
    return replace(result, findings=findings) if findings else result


def _judge_commit(
    sha: str,
    shared: Mapping[str, Any],
    build_seconds: float,
    on_result: Callable[[Result], None] | None,
) -> Report:
    started_in, out = Path.cwd().resolve(), shared["out"].resolve()
    with checked_out(sha) as checkout:
        config = _config_in(checkout, shared.get("config"), started_in)
        settings = make_settings(**{**shared, "config": config, "out": out, "gated": True})
        root = settings.config.root
        tables = sorted(plugins(JOBS).keys() & root.members, key=list(root.members).index)
        if not tables:
            raise _NotConfigured(f"commit {sha[:12]} has no {CONFIG_NAME} that names a target")
        _refuse_the_working_tree(settings.config, checkout)
        job = partial(_build_and_judge, tables, build_seconds)
        report = conduct("gate", settings, [job], on_result)
    results = (_respelt(result, out, shared["out"]) for result in report.results)
    return replace(report, results=tuple(results))


def _with_problem(report: Report, problem: str) -> Report:
    return replace(report, problems=(*report.problems, SECRETS.hide(problem)))


def run_gate(
    revision: str,
    shared: Mapping[str, Any],
    *,
    base: str | None = None,
    allow_dropped: Sequence[str] = (),
    build_seconds: float = BUILD_SECONDS,
    on_result: Callable[[Result], None] | None = None,
) -> Report:
    """`shared` holds the arguments of `make_settings`. Whatever goes wrong ends in a report."""
    report = Report("gate", (Target("command"),), Subject(), (), version=VERSION)
    stage = ""
    try:
        report = replace(report, subject=Subject(sha := resolve_commit(revision)))
        base_sha = None if base is None else resolve_commit(base)
        report = _judge_commit(sha, shared, build_seconds, on_result)
        if base_sha is None or report.problems:
            return report
        stage = f"the base {base_sha[:12]} could not be judged: "
        with TemporaryDirectory(prefix="wireproof-") as unread:
            earlier = _judge_commit(base_sha, {**shared, "out": Path(unread)}, build_seconds, None)
        if earlier.problems:
            raise SetupError("\n".join(earlier.problems))
    except KeyboardInterrupt:
        return _with_problem(report, INTERRUPTED)
    except WireproofError as error:
        if stage and isinstance(error, _NotConfigured):
            # The change that adopts Wireproof has nothing to fall behind.
            return replace(report, notes=(*report.notes, f"Nothing to compare with: {error}"))
        return _with_problem(report, f"{stage}{error}")
    return held_to_base(report, changes_between(earlier, report, allow_dropped))
