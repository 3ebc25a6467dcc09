"""The options of any command by which a run can ask less than its commit does.

`verify` refuses a run that was narrowed. Each job adds the options that only it has.
"""

from collections.abc import Iterator
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.git import git
from wireproof.core.report import Subject
from wireproof.engine.config import find_config
from wireproof.engine.settings import Settings


def _is_committed(file: Path, folder: Path) -> bool:
    """A tree is clean even with a file that git ignores, or that lies outside it."""
    try:
        git(folder, "ls-files", "--error-unmatch", "--", f":(literal){file.resolve()}")
    except SetupError:
        return False
    return True


def narrowing_options(settings: Settings, subject: Subject) -> Iterator[str]:
    """The gate says in its own words where its files came from."""
    config = settings.config
    if settings.depth < config.root.table("run").integer("depth", 1):
        yield f"--depth {settings.depth}"
    # With no clean commit there is nothing to prove, and the report says that already.
    if settings.gated or subject.sha is None or subject.dirty:
        return
    if settings.gaps and not _is_committed(settings.gaps, settings.folder):
        yield f"known gaps that are not in the commit ({settings.gaps.name})"
    usual = find_config()
    is_another = config.path and usual and config.path.resolve() != usual.resolve()
    if config.path and is_another and not _is_committed(config.path, settings.folder):
        yield f"a configuration that is not in the commit ({config.path.name})"
