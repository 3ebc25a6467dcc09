"""Judges a conversation while it takes place, with results that are alike from run to run."""

import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.core.output import write_output
from wireproof.core.progress import announce
from wireproof.core.report import Target
from wireproof.core.results import ConversationLine, Finding, Result, Status
from wireproof.jsonrpc.recording import TraceRecorder, trace_writer
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.excerpts import excerpts
from wireproof.suites.acp.judge import Judge
from wireproof_reference.acp import NAME


def introduced(target: Target, info: Json) -> Target:
    """The target under the name that it gave in `agentInfo` or `clientInfo`."""
    name, version = (str(member(info, key) or "")[:100] for key in ("name", "version"))
    return replace(target, name=name, version=version, reference=target.reference or name == NAME)


def _quoted_lines(finding: Finding) -> list[int]:
    return [int(line.partition(" ")[0]) for line in finding.trace]


@dataclass(frozen=True)
class JudgedTrace:
    """A trace in the making: what `recorder` takes is written to `path` and judged at once."""

    path: Path
    recorder: TraceRecorder
    # The first line of each scenario, with its name. Between scenarios the name is empty.
    _scenarios: list[tuple[int, str]] = field(default_factory=lambda: [(0, "")])

    def begin_scenario(self, name: str) -> None:
        self._scenarios.append((self.recorder.next_line, name))
        if name:
            announce(f"scenario {name}")

    def scenario_at(self, line: int) -> str:
        index = bisect_right(self._scenarios, line, key=lambda start: start[0])
        return self._scenarios[index - 1][1]

    def scenario_of(self, finding: Finding) -> str:
        """A fault that shows only at the connection's end gets the scenario that led to it."""
        lines = [self.line_of(finding), *reversed(_quoted_lines(finding))]
        return next(filter(None, map(self.scenario_at, lines)), "")

    def line_of(self, finding: Finding) -> int:
        """The finding's line in this trace, or 0 if it was found in another."""
        path, _, line = finding.place.rpartition(":")
        return int(line) if path == str(self.path) else 0


class LiveJudge(Judge):
    """`stderr_at` holds the end of the peer's stderr, under the places that it may explain.

    A job may set two functions of a check's id. `live_cause` is also given the general advice for
    an untested rule, and fits it to this run. `group_of` says which checks belong in one shard.
    """

    def __init__(
        self,
        side: Side,
        schema: Path | None = None,
        stderr_at: Mapping[str, str] | None = None,
        workspace: Path | None = None,
        versions: Iterable[int] = (),
    ) -> None:
        super().__init__([side], schema, versions)
        self.live_cause: Callable[[str, str], str] = lambda _, advice: advice
        self.group_of: Callable[[str], str] = lambda _: ""
        self.finished_traces: list[JudgedTrace] = []
        self._workspace = workspace
        self._stderr_at = {} if stderr_at is None else stderr_at

    def shard_group(self, check_id: str) -> str:
        return self.group_of(check_id)

    def results(self) -> Iterator[Result]:
        results = list(super().results())
        conversations = self._conversations([each for one in results for each in one.findings])
        for result in results:
            note = result.note
            if result.status is Status.PASS or result.findings:
                # How often a rule held depends on how much was said before a cancel landed.
                note = ""
            elif result.status is Status.UNTESTED:
                note = self.live_cause(result.id, note)
            findings = [
                self._presented(finding, conversations.get(id(finding), ()))
                for finding in result.findings
            ]
            yield replace(result, note=note, findings=tuple(findings))

    def _conversations(self, findings: Sequence[Finding]) -> dict[int, Sequence[ConversationLine]]:
        """Under the `id` of the first example of each fault, what was said around it."""
        conversations: dict[int, Sequence[ConversationLine]] = {}
        for trace in self.finished_traces:
            if firsts := [each for each in findings if each.count and trace.line_of(each)]:
                places = [(trace.line_of(each), _quoted_lines(each)) for each in firsts]
                conversations.update(
                    zip(map(id, firsts), excerpts(trace.path, places), strict=True)
                )
        return conversations

    def _presented(self, finding: Finding, conversation: Sequence[ConversationLine]) -> Finding:
        plain = self._without_local_paths
        traces = [trace for trace in self.finished_traces if trace.line_of(finding)]
        return replace(
            finding,
            message=plain(finding.message),
            trace=tuple(map(plain, finding.trace)),
            stderr=self._stderr_at.get(finding.place, ""),
            scenario=traces[0].scenario_of(finding) if traces else "",
            conversation=tuple(replace(line, text=plain(line.text)) for line in conversation),
        )

    def _without_local_paths(self, text: str) -> str:
        if self._workspace:
            text = text.replace(dump_json(str(self._workspace))[1:-1], "<temp>")
            text = text.replace(dump_json(sys.executable), '"<python>"')
        return text


@contextmanager
def judged_trace(path: Path, judge: LiveJudge, version: int | None = 1) -> Iterator[JudgedTrace]:
    """`version` is as for `Judge.trace`."""
    trace_judge = judge.trace(str(path), version=version)
    with trace_writer(write_output(path.parent, path.name, "")) as write:
        trace = JudgedTrace(path, TraceRecorder(write, trace_judge.feed))
        try:
            yield trace
        finally:
            trace.recorder.finish()
            trace_judge.finish()
            judge.finished_traces.append(trace)
