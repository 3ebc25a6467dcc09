"""Judges a conversation while it takes place, with results that are alike from run to run."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.core.output import write_output
from wireproof.core.report import Target
from wireproof.core.results import Finding, Result, Status
from wireproof.jsonrpc.recording import TraceRecorder, trace_writer
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.judge import Judge
from wireproof_reference.acp import NAME


def introduced(target: Target, info: Json) -> Target:
    """The target under the name that it gave in `agentInfo` or `clientInfo`."""
    name, version = (str(member(info, key) or "")[:100] for key in ("name", "version"))
    return replace(target, name=name, version=version, reference=target.reference or name == NAME)


@dataclass(frozen=True)
class JudgedTrace:
    """A trace in the making: what `recorder` takes is written to `path` and judged at once."""

    path: Path
    recorder: TraceRecorder


@contextmanager
def judged_trace(path: Path, judge: Judge) -> Iterator[JudgedTrace]:
    trace_judge = judge.trace(str(path))
    with trace_writer(write_output(path.parent, path.name, "")) as write:
        recorder = TraceRecorder(write, trace_judge.feed)
        try:
            yield JudgedTrace(path, recorder)
        finally:
            recorder.finish()
            trace_judge.finish()


class LiveJudge(Judge):
    """`stderr_at` holds the end of the peer's stderr, under the places that it may explain."""

    def __init__(
        self,
        side: Side,
        schema: Path | None = None,
        stderr_at: Mapping[str, str] | None = None,
        workspace: Path | None = None,
    ) -> None:
        super().__init__([side], schema)
        self._workspace = workspace
        self._stderr_at = {} if stderr_at is None else stderr_at

    def results(self) -> Iterator[Result]:
        for result in super().results():
            # How often a rule held or broke depends on how much was said before a cancel landed.
            is_counted = result.status is Status.PASS or result.findings
            findings = tuple(map(self._presented, result.findings))
            yield replace(result, note="" if is_counted else result.note, findings=findings)

    def _presented(self, finding: Finding) -> Finding:
        return replace(
            finding,
            message=self._without_local_paths(finding.message),
            trace=tuple(map(self._without_local_paths, finding.trace)),
            stderr=self._stderr_at.get(finding.place, ""),
        )

    def _without_local_paths(self, text: str) -> str:
        if self._workspace:
            text = text.replace(dump_json(str(self._workspace))[1:-1], "<temp>")
            text = text.replace(dump_json(sys.executable), '"<python>"')
        return text
