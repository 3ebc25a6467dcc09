"""Decides which of the files that were read are *strays*: the project's, but not the commit's.

A file in a working tree is a stray, unless it belongs to an environment or has the same bytes as
the commit's file of that name. The same goes for another clone of the repository, for a hard link
to a working tree's file, and for an installed copy of the project (see installed.py). A plain copy
elsewhere is known by its name and bytes: those of the working tree's file, or of an older version.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from wireproof.core.errors import SetupError, WireproofError
from wireproof.core.git import git
from wireproof.core.output import is_own_output
from wireproof.gating.checkout import Checkout, files_known_to_git, has_commit
from wireproof.gating.installed import InstalledCopies, source_of
from wireproof.gating.working_trees import PACKAGE_FOLDERS, WorkingTrees

# Shorter files, such as an empty __init__.py, are often alike by chance.
_TELLING_BYTES = 16


@dataclass(frozen=True, slots=True, order=True)
class Stray:
    path: Path
    cause: str
    installed: bool = False


def _content(path: Path) -> bytes | None:
    """An installer rewrites the `#!` line of a script, so that line is left out."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    return content.partition(b"\n")[2] if content.startswith(b"#!") else content


def _is_bookkeeping(path: Path) -> bool:
    """Git's objects, which the copy borrows, a package's name and version, and our own reports."""
    parts = path.parts
    if ".git" in parts and {"objects", "lfs"}.intersection(parts[parts.index(".git") :]):
        return True
    if path.parent.suffix == ".egg-info" or path.name == "pyvenv.cfg":
        return True
    with suppress(WireproofError):
        return is_own_output(path)
    return False


def _outside(paths: Collection[Path], folders: Sequence[Path]) -> set[Path]:
    starts = tuple(f"{folder}{os.sep}" for folder in folders)
    return {path for path in paths if not str(path).startswith(starts)}


class StrayFinder:
    """`started` is when the gate began, by the file system's clock, in nanoseconds."""

    def __init__(self, checkout: Checkout, sha: str, trees: WorkingTrees, started: int) -> None:
        self._checkout, self._sha, self._trees, self._started = checkout, sha, trees, started
        self._committed = set(checkout.files)
        self._installed_copies = InstalledCopies(checkout, trees)
        self._clone_at = cache(self._find_clone)
        self._lacking_in = cache(self._find_lacking_file)

    def _is_new(self, path: Path) -> bool:
        """Whether it was written or removed since the gate began."""
        try:
            return path.stat().st_ctime_ns >= self._started
        except OSError:
            return True

    def _find_clone(self, folder: Path) -> Path | None:
        """Another clone of this repository that holds the folder."""
        if not os.path.exists(folder / ".git"):
            return None if folder == folder.parent else self._clone_at(folder.parent)
        with suppress(SetupError):
            their_head = git(folder, "rev-parse", "HEAD")
            if has_commit(self._checkout.root, their_head) or has_commit(folder, self._sha):
                return folder
        return None

    def _find_lacking_file(self, root: Path) -> str | None:
        return next((f for f in self._checkout.files if not os.path.lexists(root / f)), None)

    def _difference(self, path: Path, root: Path) -> str:
        """Why this file of a working tree cannot stand for the commit's; empty if it can."""
        name = path.relative_to(root).as_posix()
        if name not in self._committed:
            return "is not in the commit"
        if self._is_new(path) or _content(path) != _content(self._checkout.root / name):
            return "differs from the commit's"
        # A program that looks around there would miss a file, and act otherwise than the commit.
        if lacking := self._lacking_in(root):
            return f"is in a working tree that lacks the commit's {lacking}"
        return ""

    @cached_property
    def _files_by_inode(self) -> dict[tuple[int, int], Path]:
        found = {}
        for name in self._checkout.files:
            with suppress(OSError):
                facts = (path := self._trees.origin / name).lstat()
                found[facts.st_dev, facts.st_ino] = path
        return found

    def _hard_link_target(self, path: Path) -> Path | None:
        with suppress(OSError):
            if (facts := path.stat()).st_nlink > 1:
                return self._files_by_inode.get((facts.st_dev, facts.st_ino))
        return None

    def _in_working_trees(self, read: Collection[Path]) -> Iterator[Stray]:
        trees = self._trees
        for path in read:
            if (root := trees.root_of(path)) and not trees.environment_of(path):
                cause = self._difference(path, root)
            elif twin := self._hard_link_target(path):
                cause = self._difference(twin, trees.origin)
                cause = cause and f"is a hard link to {twin}, which {cause}"
            elif root is None and (clone := self._clone_at(path.parent)):
                # Its untracked files are most likely its environment.
                is_tracked = path.relative_to(clone).as_posix() in self._committed
                cause = self._difference(path, clone) if is_tracked else ""
            else:
                continue
            if cause and not _is_bookkeeping(path):
                yield Stray(path, cause)

    def _installed(self, read: Collection[Path]) -> Iterator[Stray]:
        # What the build installed came from the copy, or else its sources are strays themselves.
        older = [path for path in read if not self._is_new(source_of(path))]
        for file in self._installed_copies.among(older):
            if _content(file.path) not in map(_content, file.counterparts):
                cause = f"belongs to an installed copy of {file.package} that is not the commit's"
                if not file.counterparts:
                    cause = f"belongs to an installed copy of {file.package}, not to the commit"
                yield Stray(file.path, cause, installed=True)

    def _copied_elsewhere(self, read: Collection[Path]) -> Iterator[Stray]:
        """Copies, as `cp` or `rsync` leaves them, of another version of a file of the commit."""
        trees, namesakes = self._trees, defaultdict(list)
        for name in self._checkout.files:
            namesakes[name.rpartition("/")[2]].append(name)
        suspects: list[Path] = []
        uncommitted: list[Path] = []
        for path in {source_of(path) for path in read}:
            names = namesakes.get(path.name, ())
            if not names or self._is_new(path) or trees.root_of(path) or self._is_third_party(path):
                continue
            content = _content(path) or b""
            committed = (_content(self._checkout.root / name) for name in names)
            if len(content) >= _TELLING_BYTES and content not in committed:
                is_in_tree = any(_content(trees.origin / name) == content for name in names)
                (uncommitted if is_in_tree else suspects).append(path)
        for path in [*uncommitted, *files_known_to_git(self._checkout.root, suspects)]:
            yield Stray(path, f"is a copy of another version of the commit's {path.name}")

    def _is_third_party(self, path: Path) -> bool:
        """A project may have vendored a package's file at some time, in another version."""
        is_a_tool = any(map(path.is_relative_to, self._trees.tool_folders))
        return is_a_tool or not set(path.parts).isdisjoint(PACKAGE_FOLDERS)

    def any_of_the_project(self, read: Collection[Path], exempt: Sequence[Path]) -> bool:
        """Whether any of these lies in the copy or a working tree, or was installed from one."""
        trees = self._trees
        if any(path.is_relative_to(trees.copy) for path in read):
            return True
        others = _outside(read, exempt)
        if any(trees.root_of(path) and not trees.environment_of(path) for path in others):
            return True
        return bool(self._installed_copies.among(others))

    def among(self, read: Collection[Path], exempt: Sequence[Path]) -> list[Stray]:
        """`exempt` lists the folders whose files are never strays."""
        outside = _outside(read, exempt)
        strays = {*self._in_working_trees(outside), *self._installed(outside)}
        strays = strays or set(self._copied_elsewhere(outside))
        # Naming a module's source says more than naming its bytecode.
        return sorted(strays, key=lambda stray: (stray.path.suffix == ".pyc", stray))
