"""Finds out from a repository's files what Wireproof could do for it. None of its code is run.

An ACP agent or client is known by the calls that it makes to an official SDK, or else by the half
of the handshake that it writes. A port is known by the names of a suite's ops.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_json_lines
from wireproof.engine.suite import Suite


class Purpose(StrEnum):
    """The jobs that `init` can set up."""

    DRIVER = "driver"
    AGENT = "agent"
    CLIENT = "client"
    PARITY = "parity"
    FREEZE = "freeze"


@dataclass(frozen=True)
class Clue:
    """`file` suggests the job, for this `reason`. For a port, `suites` are those that it fits."""

    purpose: Purpose
    file: Path
    reason: str
    suites: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.file.as_posix()} {self.reason}"


_SOURCE_ENDINGS = {".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".go", ".rs"}
# An agent's tests hold a client, and its dependencies hold both.
_SKIPPED_FOLDERS = {
    *("node_modules", "site-packages", "venv", "vendor", "target", "dist", "build"),
    *("test", "tests", "__tests__", "e2e", "examples", "fixtures", "wireproof-driver"),
}
_TEST_FILE = re.compile(r"^test_|^conftest\.|[._](test|spec|d)\.\w+$")
# Enough for a large repository, and read within a second or two.
_MOST_FILES = 5_000
_MOST_BYTES = 2**18

_USES_AN_SDK = re.compile(r"agent.?client.?protocol|acp-go-sdk|^(import|from) acp\b", re.MULTILINE)
_SDK_CALLS = {
    Purpose.AGENT: r"AgentSideConnection|\brun_agent\(|\.agent\(|impl (\w+::)?Agent for",
    Purpose.CLIENT: (
        r"ClientSideConnection|connect_to_agent\(|spawn_agent_process\(|\.client\("
        r"|impl (\w+::)?Client for"
    ),
}
_HANDSHAKES = {
    Purpose.AGENT: r"""agentCapabilities["']?\s*:""",
    Purpose.CLIENT: r"""clientCapabilities["']?\s*:""",
}
_OPENAPI = re.compile(r"(?i)(openapi|swagger)\.(json|ya?ml)")
_DEFINITION = re.compile(
    r"(?m)^(?:export |pub |default |async )*(?:def|function|const|func|fn|class) (\w+)"
)
_ENTRY_FILES = ("__init__", "index")


def _files() -> Iterator[Path]:
    """The shallowest first, since a program's entry is seldom deep."""
    folders = [Path()]
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in sorted(entries, key=lambda each: each.name):
                if entry.name.startswith(".") or entry.name in _SKIPPED_FOLDERS:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(folder / entry.name)
                elif entry.is_file() and not _TEST_FILE.search(entry.name):
                    yield folder / entry.name


def _start_of(file: Path) -> str:
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(_MOST_BYTES).decode("utf-8-sig", "replace")
    return ""


def _acp_clues(file: Path, text: str) -> Iterator[Clue]:
    if _USES_AN_SDK.search(text):
        patterns = _SDK_CALLS
    else:
        patterns = _HANDSHAKES if "session/prompt" in text else {}
    for purpose, pattern in patterns.items():
        if re.search(pattern, text):
            yield Clue(purpose, file, f"looks like an ACP {purpose}")


def _plain(name: str) -> str:
    """The same for camelCase, snake_case and Go's capitals."""
    return name.replace("_", "").lower()


def _port_clue(sources: dict[Path, str], suites: Sequence[Suite], fewest: int) -> Clue | None:
    """The file that has most of the ops which suites require, if it has `fewest` at least."""
    wanted = {
        suite.id: {_plain(op.name.partition(".")[2]) for op in suite.ops.values() if op.required}
        for suite in suites
    }
    best, most = None, fewest - 1
    for file, text in sources.items():
        # An entry file passes on what other files define.
        is_entry = file.stem in _ENTRY_FILES
        names = set(
            map(_plain, re.findall(r"\w+", text) if is_entry else _DEFINITION.findall(text))
        )
        found = {name: ops & names for name, ops in wanted.items()}
        fitting = [name for name, ops in found.items() if ops and 2 * len(ops) >= len(wanted[name])]
        if (count := sum(len(found[name]) for name in fitting)) > most:
            reason = f"has ops of the suite {' and '.join(fitting)}"
            best, most = Clue(Purpose.DRIVER, file, reason, tuple(fitting)), count
    return best


def _has_answers(suite_folder: Path) -> bool:
    """Before its first freeze, a suite has at most samples, which are cases with no outcome."""
    for file in suite_folder.glob("cases/*.jsonl"):
        with suppress(InputError):
            for _, case in read_json_lines(file):
                if isinstance(case, dict) and case.keys() & {"value", "refused", "anyOf"}:
                    return True
    return False


def _data_clues(files: Sequence[Path], speaks_acp: bool) -> Iterator[Clue]:
    for file in files:
        if file.parts[-2:] == ("parity", "manifest.json"):
            yield Clue(Purpose.PARITY, file, "is a parity manifest")
        elif speaks_acp and _OPENAPI.fullmatch(file.name):
            yield Clue(Purpose.PARITY, file, "describes an HTTP API, beside the ACP agent")
        elif file.name == "suite.toml" and "[[op]]" in _start_of(file):
            if _has_answers(file.parent):
                yield Clue(Purpose.DRIVER, file, "is a suite with cases")
            else:
                yield Clue(Purpose.FREEZE, file, "is a suite with no answers yet")


def find_clues(suites: Sequence[Suite]) -> dict[Purpose, Clue]:
    """The first clue for each job that the working directory suggests."""
    files = list(islice(_files(), 10 * _MOST_FILES))
    code = [file for file in files if file.suffix in _SOURCE_ENDINGS][:_MOST_FILES]
    sources = {file: _start_of(file) for file in code}
    clues = [clue for file, text in sources.items() for clue in _acp_clues(file, text)]
    clues += _data_clues(files, any(clue.purpose is Purpose.AGENT for clue in clues))
    # One common name, such as `canonicalize`, says little in a program that has another job.
    if port := _port_clue(sources, suites, fewest=2 if clues else 1):
        clues.append(port)
    found: dict[Purpose, Clue] = {}
    for clue in clues:
        found.setdefault(clue.purpose, clue)
    return found


def openapi_file() -> Path | None:
    files = islice(_files(), 10 * _MOST_FILES)
    return next((file for file in files if _OPENAPI.fullmatch(file.name)), None)
