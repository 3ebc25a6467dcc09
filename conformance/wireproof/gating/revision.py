"""Lays out one commit, and runs things in it so that they are that commit and nothing else.

`laid_out` writes the commit to a temporary folder (checkout.py). While its block runs, two things
guard against code from the user's checkout:

1. What is known to lead there is led to the copy: variables, words of a command, links on PATH and
   Python's imports (working_trees.py, launches.py, hooks/sitecustomize.py).
2. Since no list of routes is complete, the files that were really read are recorded (tracing.py,
   file_log.py). `problems` names each that is the project's but not the commit's (strays.py).
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, chdir, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

from wireproof.core.git import git
from wireproof.core.progress import announce
from wireproof.core.text import counted
from wireproof.engine.registry import JOBS, SUITES, plugins
from wireproof.gating.checkout import check_out
from wireproof.gating.file_log import FileLog, logging_own_reads
from wireproof.gating.launches import LaunchPreparer
from wireproof.gating.strays import StrayFinder
from wireproof.gating.tracing import Tracer, start_tracer
from wireproof.gating.working_trees import WorkingTrees, real
from wireproof.process.tree import observing

_OWN_PACKAGES = ("wireproof", "wireproof_golden", "wireproof_reference")
_STRAYS_SHOWN = 5
_NOT_TRACED = (
    "The target's processes were not traced. The gate saw what Python and Node loaded, and looked"
    " at other programs only now and then, so one may have read the working tree unseen."
)
_PARTLY_TRACED = "A process could not be traced, so it may have read the working tree unseen."
_NOTHING_OF_THE_COMMIT = (
    "The target loaded no file of the commit or of its build. What was judged is installed"
    " elsewhere, and the gate cannot tell whether it was made from this commit."
)


def _own_folders() -> list[Path]:
    """Wireproof's own files do the judging, wherever they are installed."""
    specs = filter(None, map(find_spec, _OWN_PACKAGES))
    return [real(folder) for spec in specs for folder in spec.submodule_search_locations or ()]


def _plugin_files() -> set[Path]:
    """The code of installed suites, which runs in this process and decides what is checked."""
    entries = [*plugins(SUITES).values(), *plugins(JOBS).values()]
    packages = {entry.module.partition(".")[0] for entry in entries}
    loaded = [each for name, each in [*sys.modules.items()] if name.partition(".")[0] in packages]
    return {real(file) for module in loaded if (file := getattr(module, "__file__", None))}


def _variables_for_a_copy(origin: Path) -> dict[str, str]:
    """Leave out those that git sets for a hook: they aim every command at the user's repository."""
    names = {*git(origin, "rev-parse", "--local-env-vars").split(), "GIT_ATTR_SOURCE"}
    return {
        name: value
        for name, value in os.environ.items()
        if name not in names or name.startswith("GIT_CONFIG_")
    }


@dataclass(frozen=True)
class _UsersShell:
    """The working directory and the variables that Wireproof was started with."""

    folder: Path
    env: dict[str, str]


# While a copy is entered, the process's own directory and variables are no longer the user's.
_left_behind: list[_UsersShell] = []


class Revision:
    """A commit's copy. `root` is its top, and `folder` stands for the user's working directory."""

    def __init__(
        self, sha: str, trees: WorkingTrees, shell: _UsersShell, log: FileLog, tracer: Tracer | None
    ) -> None:
        self.sha, self.trees, self.root, self._shell = sha, trees, trees.copy, shell
        self.users_folder = shell.folder
        self.folder = self.root / shell.folder.relative_to(trees.origin)
        self._log, self._own_log, self._tracer = log, FileLog(), tracer
        started = self.root.parent.stat().st_ctime_ns
        self.checkout = check_out(trees.origin, sha, self.root, trees.redirected)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._strays = StrayFinder(self.checkout, sha, trees, started)
        self._preparer = LaunchPreparer(trees, _own_folders(), log, tracer)
        self._env = {name: trees.redirected(value) for name, value in os.environ.items()}
        changed = [name for name, value in os.environ.items() if self._env[name] != value]
        self.redirected_variables = sorted(set(changed) - {"PWD", "OLDPWD", "_"})

    @property
    def needed_privileges(self) -> bool:
        """Whether a program such as sudo was run, which does not work while it is traced."""
        return self._tracer is not None and self._tracer.needed_privileges

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Make this copy the one that commands start in. `laid_out` has done so for its block."""
        with (
            patch.dict(os.environ, self._env, clear=True),
            chdir(self.folder),
            observing(self._preparer),
            logging_own_reads(self._own_log),
        ):
            _left_behind.append(self._shell)
            try:
                yield
            finally:
                _left_behind.pop()

    def reading_freely(self) -> AbstractContextManager[None]:
        """What Wireproof itself reads in this block is not held against the commit."""
        return logging_own_reads(None)

    def _read_by_children(self) -> set[Path]:
        with self.reading_freely():
            self._preparer.read_hook_log()
        return set(map(Path, self._log.read.copy()))

    def shown(self, path: Path) -> str:
        """A report is for publishing, so a file of the checkout is named from its top."""
        origin = self.trees.origin
        return path.relative_to(origin).as_posix() if path.is_relative_to(origin) else str(path)

    def problems(self) -> list[str]:
        """Why what ran so far was not this commit alone; empty if it was."""
        with self.reading_freely():
            read = self._read_by_children() | set(map(Path, self._own_log.read)) | _plugin_files()
            strays = self._strays.among(read, [self.root.parent, *_own_folders()])
        if not strays:
            return []
        count = counted(len(strays), "file")
        lines = [f"the run used {count} from outside commit {self.sha[:12]}, so it proves nothing:"]
        lines += [f"  {stray.path} {stray.cause}" for stray in strays[:_STRAYS_SHOWN]]
        if len(strays) > _STRAYS_SHOWN:
            lines.append(f"  and {len(strays) - _STRAYS_SHOWN:,} more")
        if any(stray.installed for stray in strays):
            lines.append(
                "Let `build` make or install it from the commit, or use an editable install."
            )
        else:
            lines.append(
                "Commit what is needed or let `build` make it, and reach it by a relative path."
                " For a folder of third-party tools, give --tool-folder."
            )
        return ["\n".join(lines)]

    def _search_paths_used(self, read: set[Path]) -> list[str]:
        """The variables that led to code which is neither the commit's nor in a working tree."""
        own = [self.root.parent, *self.trees.roots, *_own_folders()]
        outside = [path for path in read if not any(map(path.is_relative_to, own))]
        used = set()
        for name, folder in self._preparer.search_folders.copy():
            if any(path.is_relative_to(folder) for path in outside):
                used.add(name)
        return sorted(used)

    def notes(self) -> list[str]:
        """What could not be ruled out, for the report."""
        read, notes = self._read_by_children(), []
        if self._tracer is None:
            notes.append(_NOT_TRACED)
        elif self._tracer.missed_some:
            notes.append(_PARTLY_TRACED)
        folders = {path.parent for path in read}
        if environments := set(filter(None, map(self.trees.environment_of, folders))):
            names = ", ".join(sorted(map(self.shown, environments)))
            notes.append(f"Third-party files in the checkout were used as they are: {names}")
        if variables := ", ".join(self._search_paths_used(read)):
            notes.append(f"Code from outside the commit was loaded through {variables}")
        if filters := ", ".join(sorted(self.checkout.filters)):
            notes.append(f"Files of the commit went through a git filter of this clone: {filters}")
        return notes

    @contextmanager
    def running_a_target(self, note: Callable[[str], None]) -> Iterator[None]:
        """Make a note if what is started in the block reads no file of the project at all."""
        earlier = set(map(str, self._read_by_children()))
        self._log.read.clear()
        try:
            yield
        finally:
            read = self._read_by_children()
            self._log.read.update(earlier)
        with self.reading_freely():
            if read and not self._strays.any_of_the_project(read, _own_folders()):
                note(_NOTHING_OF_THE_COMMIT)


@contextmanager
def copy_of(
    sha: str, *, tracing: bool = True, tool_folders: Sequence[Path] = ()
) -> Iterator[Revision]:
    """The commit's copy, which lasts as long as the block. It has yet to be `entered`."""
    announce(f"laying out {sha[:12]}")
    shell = _left_behind[-1] if _left_behind else _UsersShell(real("."), dict(os.environ))
    with ExitStack() as stack:
        with (
            chdir(shell.folder),
            patch.dict(os.environ, shell.env, clear=True),
            logging_own_reads(None),
        ):
            origin = real(git(Path(), "rev-parse", "--show-toplevel"))
            scratch = tempfile.TemporaryDirectory(prefix="wireproof-", ignore_cleanup_errors=True)
            root = real(stack.enter_context(scratch)) / (origin.name or "commit")
            log = FileLog()
            if tracer := start_tracer(log) if tracing else None:
                stack.callback(tracer.close)
            with patch.dict(os.environ, _variables_for_a_copy(origin), clear=True):
                trees = WorkingTrees(origin, root, tool_folders)
                revision = Revision(sha, trees, shell, log, tracer)
        yield revision


@contextmanager
def laid_out(
    sha: str, *, tracing: bool = True, tool_folders: Sequence[Path] = ()
) -> Iterator[Revision]:
    """Inside, the working directory is the commit's copy of the folder that the user is in."""
    with copy_of(sha, tracing=tracing, tool_folders=tool_folders) as revision, revision.entered():
        yield revision
