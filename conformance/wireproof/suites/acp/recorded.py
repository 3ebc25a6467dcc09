"""Judges files: Wireproof's own traces, strictly, and the logs of other programs (see logs/)."""

import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_lines
from wireproof.core.jsonvalue import Json, JsonError, parse_json
from wireproof.core.output import is_own_output
from wireproof.core.report import Target
from wireproof.engine.job import JobContext
from wireproof.jsonrpc.trace import End, Side
from wireproof.suites.acp.judge import Judge
from wireproof.suites.acp.logs.export import TraceExport
from wireproof.suites.acp.logs.judging import LogJudge
from wireproof.suites.acp.logs.log_file import NoAcpTraffic, read_log
from wireproof.suites.acp.participation import empty_traces
from wireproof.suites.acp.streamed import feed_trace_file

STDIN = Path("-")
# A file with such a name is surely meant as a log, so a folder cannot pass over it.
_LOG_SUFFIXES = (".jsonl", ".ndjson")
_TRACE_KEYS = {"from", "message", "raw", "rawBase64", "t", "ending", "bytes", "probe"}
# One line of a trace among these makes the file a trace, so a typing error in the rest is refused.
_OPENING_LINES = 20


@dataclass(frozen=True)
class _Input:
    """`is_optional` marks a file that was only found in a folder, and may be something else."""

    path: Path
    is_optional: bool = False

    @property
    def name(self) -> str:
        return "stdin" if self.path == STDIN else str(self.path)


def judge_traces(
    run: JobContext,
    paths: Sequence[Path],
    side: Side | None,
    schema: Path | None,
    trace_path: Path | None = None,
) -> None:
    """A file that cannot be read to its end is a problem; what it showed so far still counts.

    With `trace_path`, the one log that is given is also written there as a trace.
    """
    run.add_target(Target("file", ", ".join(_Input(path).name for path in paths)))
    flags = [*(["--side", side] if side else []), *(["--schema", str(schema)] if schema else [])]
    run.repeat_with(["check", *flags], ["--", *map(str, paths)])
    judge = Judge([side] if side else Side, schema)
    was_read: dict[Path, bool] = {}
    try:
        for path in paths:
            inputs = _inputs_at(path)
            for each in inputs:
                if each.path not in was_read:
                    was_read[each.path] = _judge_input(run, judge, each, trace_path)
            if not any(was_read[each.path] for each in inputs):
                run.problem(f"{path}: this folder holds no trace and no log of ACP")
        for problem in empty_traces(judge.traces, judge.sides):
            run.problem(problem)
    finally:
        if judge.traces_by_testers and side is not Side.AGENT:
            run.note("A test client breaks rules on purpose: its side was not judged.")
        judge.add_to(run)


def _inputs_at(path: Path) -> list[_Input]:
    if path == STDIN or not path.is_dir():
        return [_Input(path)]
    inputs = []
    for file in sorted(path.iterdir()):
        is_log = file.suffix.lower() in _LOG_SUFFIXES
        # A report quotes messages, and would be taken for a log of them.
        if file.is_file() and (is_log or not (file.name.startswith(".") or is_own_output(file))):
            inputs.append(_Input(file, is_optional=not is_log))
    return inputs


def _judge_input(run: JobContext, judge: Judge, given: _Input, trace_path: Path | None) -> bool:
    """Gives false for a file that was passed over."""
    try:
        with _as_regular_file(given) as path:
            if not _is_trace(path):
                _judge_log(run, judge, given, path, trace_path)
                return True
            _judge_trace(run, judge, given.name, path)
            if trace_path:
                run.problem(f"{given.name}: this is a trace already, so --trace wrote nothing")
    except InputError as error:
        if given.is_optional and isinstance(error, NoAcpTraffic):
            run.note(f"{given.name} was passed over: {error.cause}.")
            return False
        run.problem(str(error))
    return True


@contextmanager
def _as_regular_file(given: _Input) -> Iterator[Path]:
    """A pipe can be read only once, so it is copied. Errors still name what the user gave."""
    if given.path != STDIN and not given.path.is_fifo():
        yield given.path
        return
    with ExitStack() as stack:
        source = sys.stdin.buffer
        if given.path != STDIN:
            source = stack.enter_context(given.path.open("rb"))
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
        with copy.open("wb") as stream:
            shutil.copyfileobj(source, stream)
        try:
            yield copy
        except InputError as error:
            raise InputError(error.place.replace(str(copy), given.name), error.cause) from None


def _is_trace(path: Path) -> bool:
    opening = []
    with closing(read_lines(path, errors="replace")) as lines:
        for _, line in islice(lines, _OPENING_LINES):
            with suppress(JsonError):
                if line.lstrip().startswith("{"):
                    opening.append(parse_json(line))
    return any(map(_is_trace_line, opening)) and not _names_a_side_otherwise(opening)


def _names_a_side_otherwise(records: Sequence[dict[str, Json]]) -> bool:
    """Whether "from" is always "editor" or "server", say, in place of one of our two words."""
    senders = Counter(str(record["from"]).lower() for record in records if "from" in record)
    others = [count for name, count in senders.items() if name not in tuple(Side)]
    return len(senders) == len(Side) and max(others, default=0) > 1


def _is_trace_line(record: dict[str, Json]) -> bool:
    if record.keys() <= {"end", "t"}:
        return type(record.get("end")) is dict
    is_from_a_side = str(record.get("from")).lower() in tuple(Side)
    # Other recorders also say "from", and then often have a date or a message that is text.
    is_spelt_otherwise = type(record.get("t")) is str or type(record.get("message")) is str
    return is_from_a_side and record.keys() <= _TRACE_KEYS and not is_spelt_otherwise


def _judge_trace(run: JobContext, judge: Judge, name: str, path: Path) -> None:
    trace = judge.trace(name)
    try:
        last = feed_trace_file(trace, path)
    finally:
        trace.finish()
    if not isinstance(last, End):
        run.note(f"{name} has no end line, so whatever was still owed is untested.")


def _judge_log(
    run: JobContext, judge: Judge, given: _Input, path: Path, trace_path: Path | None
) -> None:
    with ExitStack() as stack:
        log = stack.enter_context(read_log(given.name, read_lines(path, errors="replace")))
        takers: list[LogJudge | TraceExport] = [LogJudge(judge, given.name)]
        if trace_path:
            takers.append(export := TraceExport(trace_path, path))
        for taker in takers:
            stack.callback(taker.close)
        for message in log.messages():
            for taker in takers:
                taker.add(message)
    for note in log.notes():
        run.note(note)
    for problem in log.problems():
        run.problem(problem)
    if trace_path and not export.written:
        cause = "no trace was written: that takes both sides of a connection, from its initialize"
        raise InputError(given.name, cause)
    if trace_path:
        run.note(f"{given.name} was written as a trace to {', '.join(map(str, export.written))}.")
