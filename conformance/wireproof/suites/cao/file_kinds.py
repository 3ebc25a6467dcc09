"""The files and folders that `wireproof validate` knows, and how each is recognised."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json
from wireproof.core.results import Finding
from wireproof.engine.suite import Context, FileKind
from wireproof.engine.tally import Tally
from wireproof_reference.cao import ENTRY_KINDS, readable_names

if TYPE_CHECKING:
    from wireproof.suites.cao.records import FileJudge

# Files in requests/rejected are there because they are wrong.
_RUN_LAYOUT = {
    "workflow.json": "workflow",
    "live.json": "live",
    "events.jsonl": "events",
    "requests/*.json": "request",
    "requests/acks/*.json": "ack",
    "interactions/*.json": "interaction",
    "tasks/*/result.json": "result",
    "tasks/*/attempts/*/events.jsonl": "transcript",
    "tasks/*/attempts/*/diff.json": "diff",
}
_HOME_LAYOUT = {"config.json": "config", "runs/*.json": "registry", "presence/*.json": "presence"}
_RUN_SIGNS = ("workflow.json", "live.json", "tasks/*/attempts", "requests/acks")


def _judge_for(tally: Tally, in_place: bool) -> "FileJudge":
    # Every `validate` loads this module to recognise its files; jsonschema is slow to import.
    from wireproof.suites.cao.records import FileJudge

    return FileJudge(tally, in_place)


def _runs(folder: Path) -> list[Path]:
    """The folder itself if it is a run, or else the runs of a repository or of its runs folder."""
    for pattern in ("", ".orchestrator/runs/*", "runs/*", "*"):
        places = sorted(folder.glob(pattern)) if pattern else [folder]
        runs = [p for p in places if p.is_dir() and any(any(p.glob(s)) for s in _RUN_SIGNS)]
        if runs:
            return runs
    return []


def _files(folder: Path, layout: dict[str, str]) -> Iterator[tuple[str, Path]]:
    for pattern, name in layout.items():
        for file in sorted(folder.glob(pattern)):
            if not pattern.endswith("*.json") or readable_names([file.name]):
                yield name, file


def _judge_folders(folders: list[Path], layout: dict[str, str], tally: Tally) -> None:
    judge = _judge_for(tally, in_place=True)
    for folder in folders:
        for name, file in _files(folder, layout):
            try:
                judge.judge(name, file)
            except InputError as error:
                tally.broke("cao.files.json", Finding(error.cause, place=error.place), "unreadable")


def _is_home(path: Path, _: Json) -> bool:
    return path.is_dir() and (any(path.glob("runs/*@*.json")) or any(path.glob("presence/*.json")))


def _has(*keys: str) -> Callable[[Json], bool]:
    return lambda record: all(key in record for key in keys)


def _is_event(record: Json) -> bool:
    ours = str(record.get("type")).startswith(("workflow.", "task.", "hook."))
    return ours and "seq" in record and "payload" not in record


# For each kind of file: what it is, the end of its path, and a test of its first record.
_FILES: dict[str, tuple[str, str, Callable[[Json], bool]]] = {
    "transcript": (
        "an attempt's events.jsonl",
        "attempts/*/events.jsonl",
        lambda record: record.get("kind") in ENTRY_KINDS and "ts" in record,
    ),
    "events": ("a run's events.jsonl", "runs/*/events.jsonl", _is_event),
    "workflow": ("a run's workflow.json", "workflow.json", _has("workflowHash")),
    "live": ("a run's live.json", "live.json", _has("orchestratorPid", "tasks")),
    "result": ("a task's result.json", "tasks/*/result.json", _has("filesChanged", "followUp")),
    "diff": ("an attempt's diff.json", "diff.json", _has("additions", "deletions", "files")),
    "request": (
        "a request to a run",
        "requests/*.json",
        _has("kind", "requestedAt", "source"),
    ),
    "ack": ("a run's answer to a request", "acks/*.json", _has("id", "status", "at")),
    "interaction": ("a pending interaction", "interactions/*.json", _has("uid", "interaction")),
    "registry": ("a run's registry entry", "runs/*@*.json", _has("key", "repositoryRoot")),
    "presence": ("a surface's presence file", "presence/*.json", _has("surface", "understands")),
    "config": ("the user's config.json", ".cao/config.json", _has("protocol", "retainDays")),
}


def _is_file_of(name: str, path: Path, record: Json) -> bool:
    """Content decides. A file too damaged for that is known by where it lies."""
    fitting = [each for each, row in _FILES.items() if isinstance(record, dict) and row[2](record)]
    return name in fitting if fitting else path.is_file() and path.absolute().match(_FILES[name][1])


def _judge_file(name: str, path: Path, _: Context, tally: Tally) -> None:
    _judge_for(tally, in_place=False).judge(name, path)


def _folder(path: Path) -> Path:
    if not path.is_dir():
        raise InputError(path, "is not a folder")
    return path


FILE_KINDS = [
    FileKind(
        "cao-run",
        "a CAO run directory, or a folder or repository that holds several",
        lambda path, _: path.is_dir() and bool(_runs(path)),
        lambda path, _, tally: _judge_folders(_runs(_folder(path)) or [path], _RUN_LAYOUT, tally),
    ),
    FileKind(
        "cao-home",
        "the CAO home folder, with its registry, presence and config files",
        _is_home,
        lambda path, _, tally: _judge_folders([_folder(path)], _HOME_LAYOUT, tally),
    ),
    *(
        FileKind(
            f"cao-{name}", f"CAO: {row[0]}", partial(_is_file_of, name), partial(_judge_file, name)
        )
        for name, row in _FILES.items()
    ),
]
