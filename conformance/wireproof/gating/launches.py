"""Prepares each command that starts under the gate, so that it runs the commit and is watched.

Every child of Wireproof starts through `ProcessTree`, which shows it to this observer first. So a
build, a driver, an agent and a server are all treated alike, even one with a clean environment.
"""

import os
import shutil
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

from wireproof.gating.file_log import FileLog, shebang_of
from wireproof.gating.tracing import Tracer
from wireproof.gating.working_trees import WorkingTrees, real
from wireproof.process.tree import ProcessTree

_HOOKS = Path(__file__).with_name("hooks")
# Most is loaded at start-up, so the first looks at a process that is not traced come quickly.
_FIRST_LOOK_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 1.0
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "CLASSPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


def _write_paths(file: Path, paths: Iterable[Path]) -> None:
    file.write_bytes(b"\0".join(map(os.fsencode, paths)))


class LaunchPreparer:
    """`kept` are folders whose modules stay where they are, even inside a working tree.

    `search_folders` gathers the folders in which commands were told to look for code, each with
    the variable that named it.
    """

    def __init__(
        self, trees: WorkingTrees, kept: Sequence[Path], log: FileLog, tracer: Tracer | None
    ) -> None:
        self._trees, self._log, self._tracer = trees, log, tracer
        self.search_folders: set[tuple[str, Path]] = set()
        self._running: dict[ProcessTree, threading.Event] = {}
        self._hooks = trees.copy.parent / ".wireproof-hooks"
        self._hooks.mkdir()
        for name in ("sitecustomize.py", "loaded_scripts.cjs"):
            shutil.copyfile(_HOOKS / name, self._hooks / name)
        _write_paths(self._hooks / "roots", [trees.copy, *trees.roots])
        _write_paths(self._hooks / "kept", [trees.copy.parent, *kept, *trees.tool_folders])
        self._hook_log = self._hooks / "loaded.log"
        if tracer is None:
            self._hook_log.touch()

    def _environment(self, env: dict[str, str]) -> dict[str, str]:
        env = {name: self._trees.redirected(value) for name, value in env.items()}
        for name in _SEARCH_PATHS:
            entries = filter(os.path.isabs, env.get(name, "").split(os.pathsep))
            self.search_folders |= {(name, real(entry)) for entry in entries}
        python_path = [str(self._hooks), env.get("PYTHONPATH")]
        env["PYTHONPATH"] = os.pathsep.join(filter(None, python_path))
        if self._tracer is None:
            script = (self._hooks / "loaded_scripts.cjs").as_posix()
            env["NODE_OPTIONS"] = f'--require "{script}" {env.get("NODE_OPTIONS", "")}'.strip()
        return env

    def _in_users_environment(self, program: Path) -> Path | None:
        """For a relative path such as .venv/bin/python, which the copy lacks unless it is built."""
        trees = self._trees
        program = Path(os.path.normpath(program))
        if program.is_relative_to(trees.copy):
            theirs = trees.origin / program.relative_to(trees.copy)
            if trees.environment_of(theirs) and theirs.exists():
                return theirs
        return None

    def _find(self, word: str, folder: Path, env: dict[str, str]) -> str | None:
        if os.path.dirname(word):
            return shutil.which(str(folder / word))
        entries = [str(folder / entry) for entry in os.get_exec_path(env)]
        return shutil.which(word, path=os.pathsep.join(entries))

    def _words(self, command: Sequence[str], folder: Path, env: dict[str, str]) -> list[str]:
        first, *arguments = (self._trees.redirected(str(word)) for word in command)
        program = self._find(first, folder, env)
        if program is None and (theirs := self._in_users_environment(folder / first)):
            first = program = str(theirs)
        # A link to the working tree, as `npm link` or `ln -s` leaves on PATH.
        if program and (moved := self._trees.in_copy(real(program))):
            first = str(moved)
        return [first, *arguments]

    def _record_start(self, program: str, words: Sequence[str], folder: Path) -> None:
        self._log.ran(program)
        for word in [*shebang_of(program)[1:], *words[1:]]:
            self._log.opened(os.path.join(folder, word))

    def prepare(
        self, command: Sequence[str] | str, cwd: Path | None, env: dict[str, str]
    ) -> tuple[Sequence[str] | str, dict[str, str]]:
        env, folder = self._environment(env), Path(cwd or "").absolute()
        if isinstance(command, str):
            line = self._trees.redirected(command)
            if self._tracer is None:
                return line, env
            words = ["/bin/sh", "-c", line]
        else:
            words = self._words(command, folder, env)
        # A program that is not there is left for ProcessTree to report.
        if (program := self._find(words[0], folder, env)) is None:
            return words, env
        if self._tracer:
            return self._tracer.wrapped(str(program), words), env
        self._record_start(str(program), words, folder)
        return words, env

    def _look_at(self, tree: ProcessTree) -> None:
        for process in tree.processes():
            self._log.add_process(process)

    def _keep_looking(self, tree: ProcessTree, ended: threading.Event) -> None:
        pause = _FIRST_LOOK_SECONDS
        while not ended.wait(pause):
            self._look_at(tree)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def started(self, tree: ProcessTree) -> None:
        """Without a tracer, the best that can be done is to look at the processes now and then."""
        if self._tracer is None:
            ended = self._running[tree] = threading.Event()
            threading.Thread(target=self._keep_looking, args=(tree, ended), daemon=True).start()

    def before_kill(self, tree: ProcessTree) -> None:
        if ended := self._running.pop(tree, None):
            ended.set()
            self._look_at(tree)

    def read_hook_log(self) -> None:
        if self._tracer is None:
            self._log.add_hook_log(self._hook_log)
            self._hook_log.write_bytes(b"")
