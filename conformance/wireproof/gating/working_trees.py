"""Tells which paths lead into the user's checkout, and what stands for them in the commit's copy.

A checkout also holds things that are no part of the project, above all a virtual environment and
node_modules. We call such a folder an *environment*. The copy has none until a build makes one, so
paths into an environment are left alone.
"""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.git import git, git_records

PACKAGE_FOLDERS = ("site-packages", "dist-packages", "node_modules")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# A path inside a longer text, as in `--import=file:///a/b`, `/a:/b` or a shell command.
_PATH_IN_TEXT = re.compile(r"(?:(?<![\w./~}-])|(?<=file://)|(?<=-[IL]))/(?!/)[^\s:;,'\"=|&<>()]+")


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _worktrees(origin: Path) -> list[Path]:
    lines = git(origin, "worktree", "list", "--porcelain").splitlines()
    paths = [real(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]
    return [path for path in paths if (path / ".git").exists()]


class WorkingTrees:
    """`origin` is the working tree that the user is in. Its linked worktrees count too."""

    def __init__(self, origin: Path, copy: Path, tool_folders: Iterable[Path] = ()) -> None:
        self.origin, self.copy = origin, copy
        # The deepest goes first, since a linked worktree may lie inside another.
        self.roots = sorted({origin, *_worktrees(origin)}, key=lambda root: -len(root.parts))
        self.tool_folders = [real(folder) for folder in tool_folders]
        self._known_environments = {*self.tool_folders, real(sys.prefix), real(sys.base_prefix)}
        self._is_environment: dict[Path, bool] = {}

    def root_of(self, path: Path) -> Path | None:
        """The working tree that holds a path whose links are resolved."""
        if path.is_relative_to(self.copy.parent):
            return None
        return next((root for root in self.roots if path.is_relative_to(root)), None)

    def _check_environment(self, folder: Path, root: Path) -> bool:
        looks_like_one = (
            folder.name in PACKAGE_FOLDERS
            or folder in self._known_environments
            or any(os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS)
        )
        if not looks_like_one:
            return False
        # Packages that are committed are the project's own files.
        with suppress(SetupError):
            tracked = git_records(root, "ls-files", "-z", "--", f":(literal){folder}")
            return all(Path(file).name in (".gitignore", ".gitkeep") for file in tracked)
        return True

    def environment_of(self, path: Path) -> Path | None:
        """The environment inside a working tree that holds this path."""
        if (root := self.root_of(path)) is None:
            return None
        folder = root
        for name in path.relative_to(root).parts:
            folder /= name
            if folder not in self._is_environment:
                self._is_environment[folder] = self._check_environment(folder, root)
            if self._is_environment[folder]:
                return folder
        return None

    def in_copy(self, path: str | Path) -> Path | None:
        """What stands for this path in the copy, or None if it leads to no working tree."""
        target = real(path)
        # A link that the project itself holds must be read from the commit too.
        for candidate in (Path(os.path.normpath(path)), target):
            root = self.root_of(candidate)
            if root and not self.environment_of(candidate) and not self.environment_of(target):
                return self.copy / candidate.relative_to(root)
        return None

    def _redirected_path(self, text: str) -> str:
        if os.path.isabs(text) and (moved := self.in_copy(text)):
            return f"{moved}{os.sep}" if text.endswith(os.sep) else str(moved)
        return text

    def redirected(self, text: str) -> str:
        """The text, with each absolute path that leads into a working tree led to the copy."""
        if "\0" in text:
            return text
        parts = text.split(os.pathsep)
        if all(os.path.isabs(part) and os.path.exists(part) for part in parts if part):
            return os.pathsep.join(map(self._redirected_path, parts))
        # The pattern stops at a space, which the name of a working tree may hold.
        spelt = [re.escape(str(root)) + r"[^\s:;,'\"=|&<>()]*" for root in self.roots]
        paths = "|".join([*(rf"(?<![\w.-]){each}" for each in spelt), _PATH_IN_TEXT.pattern])
        return re.sub(paths, lambda match: self._redirected_path(match[0]), text)
