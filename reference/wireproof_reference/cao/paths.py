"""Where a run keeps its files. Paths are text with `/`, on every platform."""

import re
from dataclasses import dataclass

from wireproof_reference.cao.errors import CaoError
from wireproof_reference.cao.javascript import to_text

_SEGMENT = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")


def safe_segment(name: str) -> str:
    """The name itself, if it cannot lead out of the folder that it is joined to."""
    if not isinstance(name, str) or not _SEGMENT.fullmatch(name) or ".." in name:
        raise CaoError(f"{name!r} is not a safe path segment")
    return name


@dataclass(frozen=True)
class RunPaths:
    root: str

    @property
    def runs_dir(self) -> str:
        return f"{self.root}/runs"

    @property
    def latest_file(self) -> str:
        return f"{self.root}/latest"

    def run_dir(self, run: str) -> str:
        return f"{self.runs_dir}/{safe_segment(run)}"

    def workflow_file(self, run: str) -> str:
        return f"{self.run_dir(run)}/workflow.json"

    def events_file(self, run: str) -> str:
        return f"{self.run_dir(run)}/events.jsonl"

    def live_file(self, run: str) -> str:
        return f"{self.run_dir(run)}/live.json"

    def lock_file(self, run: str) -> str:
        return f"{self.run_dir(run)}/lock.json"

    def run_log_file(self, run: str) -> str:
        return f"{self.run_dir(run)}/orchestrator.log"

    def report_file(self, run: str) -> str:
        return f"{self.run_dir(run)}/report.md"

    def requests_dir(self, run: str) -> str:
        return f"{self.run_dir(run)}/requests"

    def request_acks_dir(self, run: str) -> str:
        return f"{self.requests_dir(run)}/acks"

    def request_rejected_dir(self, run: str) -> str:
        return f"{self.requests_dir(run)}/rejected"

    def task_dir(self, run: str, task: str) -> str:
        return f"{self.run_dir(run)}/tasks/{safe_segment(task)}"

    def result_file(self, run: str, task: str) -> str:
        return f"{self.task_dir(run, task)}/result.json"

    def context_file(self, run: str, task: str) -> str:
        return f"{self.task_dir(run, task)}/context.md"

    def attempt_dir(self, run: str, task: str, attempt: float) -> str:
        return f"{self.task_dir(run, task)}/attempts/{to_text(attempt)}"

    def diff_patch_file(self, run: str, task: str, attempt: float) -> str:
        return f"{self.attempt_dir(run, task, attempt)}/diff.patch"

    def diff_json_file(self, run: str, task: str, attempt: float) -> str:
        return f"{self.attempt_dir(run, task, attempt)}/diff.json"


def create_run_paths(repository: str) -> RunPaths:
    return RunPaths(repository.rstrip("/\\") + "/.orchestrator")
