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


def describe_subject(folder: Path) -> Subject:
    try:
        top, sha = git(folder, "rev-parse", "--show-toplevel", "HEAD").rsplit("\n", 1)
    except SetupError:
        return Subject()
    options = ("-z", "--untracked-files=all", "--ignore-submodules=none", "--no-renames")
    changes = git_records(folder, "status", "--porcelain", *options)
    return Subject(
        sha,
        any(change[:2] != "??" or not is_own_output(Path(top, change[3:])) for change in changes),
    )
