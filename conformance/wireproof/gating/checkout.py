"""One commit, laid out apart from the user's working tree.

The copy is a repository of its own that borrows the user's objects. Unlike a worktree, it shares no
configuration, hooks or index, so nothing that a build does can reach back.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from wireproof.core.errors import SetupError
from wireproof.core.git import git


@dataclass(frozen=True, slots=True)
class Checkout:
    origin: Path
    root: Path


def resolve_commit(revision: str) -> str:
    here = Path()
    shallow = git(here, "rev-parse", "--is-shallow-repository") == "true"
    try:
        return git(here, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except SetupError:
        advice = "; this is a shallow clone, so fetch it first (git fetch --unshallow)"
        raise SetupError(f"unknown revision {revision!r}{advice if shallow else ''}") from None


def _python_path(checkout: Checkout) -> str:
    """Import paths into the user's tree, as an editable install leaves, lead to the commit too."""
    inside = [Path(entry).resolve() for entry in sys.path[1:] if entry]
    moved = [
        checkout.root / entry.relative_to(checkout.origin)
        for entry in inside
        if entry.is_relative_to(checkout.origin)
    ]
    entries = [str(entry) for entry in moved if entry.exists()]
    return os.pathsep.join(filter(None, [*entries, os.environ.get("PYTHONPATH")]))


def _lay_out(checkout: Checkout, sha: str) -> None:
    origin, root = checkout.origin, checkout.root
    store = origin / git(origin, "rev-parse", "--git-common-dir")
    hashes = git(origin, "rev-parse", "--show-object-format")
    git(root, "init", "--quiet", "--template=", f"--object-format={hashes}")
    (root / ".git/objects/info/alternates").write_bytes(os.fsencode(store / "objects") + b"\n")
    if (store / "shallow").exists():
        shutil.copyfile(store / "shallow", root / ".git/shallow")
    # Builds take their version from tags, and submodules their address from the remote.
    tags = git(origin, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    (root / ".git/packed-refs").write_bytes(os.fsencode(f"{tags}\n" if tags else ""))
    remote = git(origin, "config", "--default", str(origin), "remote.origin.url")
    git(root, "config", "remote.origin.url", remote)
    git(root, "-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", "--detach", sha)
    if (root / ".gitmodules").exists():
        git(root, "submodule", "--quiet", "update", "--init", "--recursive")


@contextmanager
def checked_out(sha: str) -> Iterator[Checkout]:
    """Inside, the working directory is the commit's copy of the folder that the user is in."""
    origin = Path(git(Path(), "rev-parse", "--show-toplevel")).resolve()
    below = Path.cwd().resolve().relative_to(origin)
    with (
        tempfile.TemporaryDirectory(prefix="wireproof-", ignore_cleanup_errors=True) as scratch,
        patch.dict(os.environ),
    ):
        # Git sets these for a hook, and they would aim every command at the user's repository.
        for name in git(origin, "rev-parse", "--local-env-vars").split():
            if not name.startswith("GIT_CONFIG"):
                os.environ.pop(name, None)
        checkout = Checkout(origin, Path(scratch).resolve() / (origin.name or "commit"))
        checkout.root.mkdir()
        _lay_out(checkout, sha)
        if python_path := _python_path(checkout):
            os.environ["PYTHONPATH"] = python_path
        (checkout.root / below).mkdir(parents=True, exist_ok=True)
        with chdir(checkout.root / below):
            yield checkout
