"""Judges trace files."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.report import Target
from wireproof.engine.job import JobContext
from wireproof.jsonrpc.trace import End, Side, read_trace
from wireproof.suites.acp.judge import Judge


def judge_traces(
    run: JobContext, paths: Sequence[Path], side: Side | None, schema: Path | None
) -> None:
    """A file that cannot be read to its end is a problem; what it showed so far still counts."""
    run.add_target(Target("file", ", ".join(map(str, paths))))
    flags = [*(["--side", side] if side else []), *(["--schema", str(schema)] if schema else [])]
    run.repeat_with(["check", *flags], ["--", *map(str, paths)])
    judge = Judge([side] if side else Side, schema)
    try:
        for path in _files(run, paths):
            _judge_file(run, judge, path)
    finally:
        if judge.traces_by_testers and side is not Side.AGENT:
            run.note("A test client breaks rules on purpose: its side was not judged.")
        judge.add_to(run)


def _files(run: JobContext, paths: Sequence[Path]) -> Iterable[Path]:
    files: list[Path] = []
    for path in paths:
        found = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
        if not found:
            run.problem(f"{path}: this folder holds no .jsonl file")
        files += found
    return dict.fromkeys(files)


def _judge_file(run: JobContext, judge: Judge, path: Path) -> None:
    trace, last = judge.trace(str(path)), None
    try:
        for number, last in read_trace(path):
            trace.feed(last, number)
        if last is None:
            raise InputError(path, "the trace is empty")
        if not isinstance(last, End):
            run.note(f"{path} has no end line, so whatever was still owed is untested.")
    except InputError as error:
        run.problem(str(error))
    trace.finish()
