"""What git says about the commit under test."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.output import is_own_output
from wireproof.core.report import Subject


def git(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> str:
    """Run git in `folder` and give its output, or raise SetupError with git's own words.

    `git replace` is ignored: it is local, and would put other content under a commit's name.
    """
    command = ["git", "--no-optional-locks", "--no-replace-objects", *arguments]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
    except OSError as error:
        raise SetupError(f"git cannot be run: {error.strerror}") from None
    if done.returncode:
        raise SetupError(f"git {arguments[0]}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def git_records(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> list[str]:
    """The output of a command that was given `-z`."""
    return [record for record in git(folder, *arguments, env=env).split("\0") if record]


def _has_hidden_edits(top: Path) -> bool:
    """`git status` does not look at a file that is marked assume-unchanged or skip-worktree."""
    for record in git_records(top, "ls-files", "-z", "-v", "--stage"):
        if record[0] == "H":
            continue
        facts, _, name = record.partition("\t")
        _, mode, object_id, _ = facts.split()
        is_a_plain_file = mode.startswith("100") and (top / name).is_file()
        if is_a_plain_file and git(top, "hash-object", "--", name) != object_id:
            return True
    return False


def describe_subject(folder: Path) -> Subject:
    try:
        top, sha = git(folder, "rev-parse", "--show-toplevel", "HEAD").rsplit("\n", 1)
    except SetupError:
        return Subject()
    options = ("-z", "--untracked-files=all", "--ignore-submodules=none", "--no-renames")
    changes = git_records(folder, "status", "--porcelain", *options)
    if any(change[:2] != "??" or not is_own_output(Path(top, change[3:])) for change in changes):
        return Subject(sha, dirty=True)
    return Subject(sha, _has_hidden_edits(Path(top)))
