"""Finds the configuration that a commit's copy is judged by, and checks where it leads."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wireproof.core.errors import InputError, SetupError
from wireproof.core.files import read_toml
from wireproof.core.git import git
from wireproof.core.jsonvalue import Json
from wireproof.engine.config import CONFIG_NAME, Config, find_config, load_config
from wireproof.engine.registry import JOBS, plugins
from wireproof.engine.terms import LAUNCH_KEYS, file_digest
from wireproof.gating.checkout import resolve_commit
from wireproof.gating.revision import Revision, laid_out
from wireproof.gating.working_trees import real

_WORD = re.compile(r"[^\s:;,'\"=|&<>()]+")


class NotConfigured(SetupError):
    def __init__(self, sha: str, name: object = CONFIG_NAME) -> None:
        super().__init__(f"commit {sha[:12]} has no {name} that names a target")


def target_tables(members: Mapping[str, Json]) -> list[str]:
    jobs = plugins(JOBS)
    return [name for name in members if name in jobs]


def texts_in(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from texts_in(member)


def data_paths(config: Config) -> list[Path]:
    """The files and folders of cases, contracts and the like that the configuration names."""
    tables = [table for table in config.root.members.values() if isinstance(table, dict)]
    values = [value for table in tables for key, value in table.items() if key not in LAUNCH_KEYS]
    paths = [config.folder / text.replace("\\", "/") for text in texts_in(values) if text]
    return [path for path in paths if os.path.exists(path)]


def refuse_the_working_tree(config: Config, revision: Revision) -> None:
    """A path into the checkout is a mistake in the commit, which would work on no other machine."""
    for text in texts_in(dict(config.root.members)):
        for word in [text, *_WORD.findall(text)]:
            path = os.path.join(config.folder.absolute(), word)
            moved = None if "\0" in word else revision.trees.in_copy(path)
            if moved and (os.path.exists(path) or os.path.exists(moved)):
                advice = "give a relative path to a file that is committed, or that `build` makes"
                raise config.root.error(f"{word} is in the working tree; {advice}")


def config_in(revision: Revision, given: Path | None) -> Path | None:
    """The copy's configuration as a path from the working directory, if it has one."""
    if given is None:
        return find_config()
    moved = revision.trees.in_copy(revision.users_folder / given)
    if moved is None:
        cause = "the gate reads its configuration from the commit; for this file, use --config-from"
        raise InputError(given, cause)
    return Path(os.path.relpath(moved)) if moved.exists() else None


def _is_a_configuration(file: Path) -> bool:
    with suppress(InputError):
        members = read_toml(file)
        tables = target_tables(members)
        return bool(tables) and members.keys() <= {"run", "suite", *tables}
    return file.name == CONFIG_NAME


def configurations_in(revision: Revision) -> list[str]:
    """Each configuration in the commit, whatever its name, as a path from the top."""
    files = [file for file in revision.checkout.files if file.endswith(".toml")]
    return [file for file in files if _is_a_configuration(revision.root / file)]


@dataclass(frozen=True)
class HeadConfig:
    """The configuration that a commit was judged by, and all that it has, as paths from the top."""

    sha: str
    path: str
    others: Sequence[str]


def _renamed_to(head: HeadConfig, base: Revision, candidates: Sequence[str]) -> list[str]:
    """Of several configurations that are gone, those that git takes for the earlier `head.path`."""
    with suppress(SetupError):
        options = ["-z", "--name-status", "--find-renames=30%", "--diff-filter=R"]
        renames = git(base.root, "diff", *options, base.sha, head.sha, "--", head.path, *candidates)
        return renames.split("\0")[1:2]
    return []


def base_config(base: Revision, head: HeadConfig, given: Path | None) -> Path | None:
    """The base's counterpart of the head's configuration, which may have been moved or renamed."""
    theirs = configurations_in(base)
    gone = [file for file in theirs if file not in head.others]
    if head.path in theirs:
        gone = [head.path]
    elif len(gone) > 1 and not (gone := _renamed_to(head, base, gone)):
        raise SetupError(
            f"it has no {head.path}, and it is unclear which of {', '.join(theirs)} became that;"
            " name one with --base-config"
        )
    return Path(os.path.relpath(base.root / gone[0])) if gone else config_in(base, given)


@dataclass(frozen=True)
class Borrowed:
    """A configuration that was put into the copy, with the `files` that came with it."""

    path: Path
    source: str
    files: Sequence[str]

    def note(self, whose: str) -> str:
        note = f"The configuration of {whose} was taken from {self.source}"
        return f"{note}, with {', '.join(self.files)}" if self.files else note


def _copy_files(source: Path, destination: Path, revision: Revision) -> bool:
    """Copy a file or folder that the commit lacks. Say whether it was copied."""
    if os.path.lexists(destination) or not real(destination).is_relative_to(revision.root):
        return False
    destination.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, destination)
    else:
        shutil.copy(source, destination)
    return True


def _take(
    file: Path, destination: Path, extra: Sequence[Path], revision: Revision, source: str
) -> Borrowed:
    config = load_config(file)
    # These two are read even if the configuration does not name them.
    usual = [config.gaps_file]
    if "parity" in config.root:
        usual.append(config.folder / "parity")
    for path in extra:
        if not (config.folder / path).exists():
            raise InputError("--borrow", f"there is no {path} beside the configuration in {source}")
    destination.parent.mkdir(parents=True, exist_ok=True)
    # Were it a link, writing through it could change a file outside the copy.
    destination.unlink(missing_ok=True)
    shutil.copyfile(file, destination)
    taken = []
    for path in [*data_paths(config), *usual, *(config.folder / path for path in extra)]:
        name = os.path.relpath(path, config.folder)
        if path.exists() and _copy_files(path, destination.parent / name, revision):
            taken.append(Path(name).as_posix())
    return Borrowed(Path(os.path.relpath(destination)), source, sorted(taken))


def borrow(revision: Revision, source: str, given: Path | None, extra: Sequence[Path]) -> Borrowed:
    """Put the configuration of a file or another commit into the copy.

    The data that it names comes along, where the commit has none of that name. Code does not,
    unless `extra` names it: otherwise the other commit's port could be judged in this one's name.
    """
    file = revision.users_folder / source
    if file.is_file():
        beside = revision.trees.in_copy(file.parent)
        destination = (beside or revision.folder) / CONFIG_NAME
        with revision.reading_freely():
            shown = f"the file {file.name} ({file_digest(file)})"
            return _take(file, destination, extra, revision, shown)
    try:
        sha = resolve_commit(source, revision.users_folder)
    except SetupError as error:
        cause = f"{source} is no file and no commit to take a configuration from"
        raise SetupError(f"{cause}: {error}") from None
    with laid_out(sha, tracing=False) as other:
        if (found := config_in(other, given)) is None:
            raise SetupError(f"commit {sha[:12]} has no {given or CONFIG_NAME} to take")
        file = Path(os.path.abspath(found))
        destination = revision.root / file.relative_to(other.root)
        with revision.entered(), revision.reading_freely():
            return _take(file, destination, extra, revision, f"commit {sha[:12]}")
