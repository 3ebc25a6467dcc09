"""Which commit, if any, the evidence of a run belongs to."""

import re
from contextlib import suppress
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.git import git
from wireproof.core.jsonvalue import Json, show
from wireproof.core.report import Subject
from wireproof.parity.config import ParityConfig
from wireproof.parity.data.folder import FIXTURES, SCENARIOS
from wireproof.parity.data.manifest import MANIFEST_NAME
from wireproof.parity.proofs.evidence import Shortfall
from wireproof.parity.suite import BUILTIN

_SHA = re.compile(r"[0-9a-f]{7,64}")


def check_build(reported: Json, subject: Subject) -> None:
    """A target that reports another commit is the wrong target, not a gap."""
    if reported is None or subject.sha is None:
        return
    text = reported.strip() if isinstance(reported, str) else ""
    if not _SHA.fullmatch(text.lower()):
        shown = show(text, 80) if text else "no text"
        raise SetupError(f"the target reports {shown} as its build, which is no commit SHA")
    if not subject.sha.startswith(text.lower()):
        cause = f"the target was built from {text}, but the checkout is at {subject.sha}"
        raise SetupError(f"{cause}; deploy this commit, or check out that one")


def _in_checkout(path: Path, checkout: Path) -> bool:
    """Whether the folder is part of the commit: in that very repository, and not ignored."""
    try:
        if len({git(each, "rev-parse", "--show-toplevel") for each in (path, checkout)}) > 1:
            return False
    except SetupError:
        return False
    with suppress(SetupError):
        return not git(path, "check-ignore", ".")
    return True


def _is_committed(data: Path, checkout: Path) -> bool:
    """A clean tree says nothing of the files that git ignores."""
    files = [MANIFEST_NAME, f"{SCENARIOS}/*.json", f"{FIXTURES}/*.json"]
    return _in_checkout(data, checkout) and not git(data, "ls-files", "--others", "--", *files)


def tracked_state(checkout: Path) -> str:
    """Text that changes when the commit or a tracked file does."""
    with suppress(SetupError):
        return git(checkout, "rev-parse", "HEAD") + git(checkout, "diff-index", "-p", "HEAD")
    return ""


def why_unbound(
    config: ParityConfig, subject: Subject, checkout: Path, reported: Json
) -> Shortfall | None:
    """None if the evidence speaks for the commit in `subject`."""
    if subject.sha is None:
        step = "run `git init`, commit, and run `wireproof parity` again"
        return Shortfall("there is no git repository with a commit", step)
    if subject.dirty:
        step = "commit or ignore what `git status` lists, and run `wireproof parity` again"
        return Shortfall("the tree has uncommitted changes", step)
    for folder in config.data:
        if folder != BUILTIN and folder.exists() and not _is_committed(folder, checkout):
            step = f"run `git add --force {folder.name}` in this repository, and commit"
            return Shortfall("the parity data is not part of this commit", step)
    started_here = config.endpoints.start and _in_checkout(config.folder, checkout)
    if reported is None and not started_here and not config.demonstration:
        cause = "the target was not started from this checkout, and reports no build SHA"
        return Shortfall(cause, "add `start` or `build_sha` to [parity]")
    return None
