"""Judges files that users already have, by the file kinds that the suites declare."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from wireproof.core.errors import InputError, suggestion
from wireproof.core.files import read_records
from wireproof.core.jsonvalue import Json, JsonError
from wireproof.core.report import Target
from wireproof.core.text import command_line
from wireproof.engine.job import JobContext
from wireproof.engine.registry import Registry
from wireproof.engine.schema_files import schema_kinds
from wireproof.engine.suite import FileKind, Suite
from wireproof.engine.tally import Tally

# A log may open with a few damaged lines, and is still recognised by the first whole one.
_LINES_SNIFFED = 20


def kinds_of(suite: Suite) -> list[FileKind]:
    return [*suite.file_kinds(), *schema_kinds(suite)]


def file_kinds(registry: Registry, suites: Sequence[str] = ()) -> dict[str, tuple[Suite, FileKind]]:
    chosen = registry.chosen(suites)
    return {kind.name: (suite, kind) for suite in chosen for kind in kinds_of(suite)}


def _first_record(path: Path) -> Json:
    if path.is_dir():
        return None
    records = (record for _, record in islice(read_records(path), _LINES_SNIFFED))
    return next((record for record in records if not isinstance(record, JsonError)), None)


def _recognise(path: Path, kinds: dict[str, tuple[Suite, FileKind]]) -> str:
    record = _first_record(path)
    fitting = [name for name, (_, kind) in kinds.items() if kind.matches(path, record)]
    if not fitting and all(kind.rules for _, kind in kinds.values()):
        # A suite's schemas were asked for by name, and this file breaks them from its first record.
        fitting = list(kinds)
    if len(fitting) != 1:
        choices = ", ".join(fitting or kinds)
        raise InputError(path, f"cannot tell what this is; give --kind, one of: {choices}")
    return fitting[0]


def _check_id(path: Path, requirement: str) -> str:
    return f"{path.as_posix()}/{requirement}"


def validate_files(
    run: JobContext, paths: Sequence[Path], kind: str, suites: Sequence[str]
) -> None:
    """A file that cannot be judged is a problem of the run; the others are still judged."""
    run.add_target(Target("file", command_line(map(str, paths))))
    kinds = file_kinds(run.settings.registry, suites)
    if kind and kind.lower() not in kinds:
        raise InputError("--kind", f"unknown kind {kind!r}{suggestion(kind, kinds)}")
    used: set[Suite] = set()
    for path in dict.fromkeys(paths):
        try:
            suite, found = kinds[kind.lower() or _recognise(path, kinds)]
            if suite not in used:
                used.add(suite)
                run.use(suite)
            _judge_file(run, path, suite, found)
        except InputError as error:
            run.problem(str(error))


def _judge_file(run: JobContext, path: Path, suite: Suite, kind: FileKind) -> None:
    run.cite(kind.rules)
    tally = Tally(suite.id, suite.requirements | {rule.id: rule for rule in kind.rules})
    run.repeat_with(["validate", "--kind", kind.name], [str(path)])
    try:
        kind.judge(path, run.settings.context(suite), tally)
    finally:
        results = list(tally.results(partial(_check_id, path)))
        for result in results:
            if run.selects(result.id, result.requirement):
                run.add(result)
    if not results:
        raise InputError(path, f"holds nothing to judge as {kind.name}")
