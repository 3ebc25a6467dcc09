"""Writes the files of one commit into a folder of their own.

The copy is a repository that borrows the user's objects. Unlike a worktree, it shares no
configuration, hooks or index with the user's, so nothing that a build does can reach back.

It must hold exactly the commit, whatever kind of clone the user has. So the settings that change
which files git writes, or their bytes, are fixed here. The settings that say where content comes
from (remotes, logins, filters, LFS) are carried over. What a partial clone lacks is fetched into
the copy. A submodule is laid out in the same way from its local repository, and is cloned only if
that lacks the commit. Git can skip a file and still exit 0, so the result is checked at the end.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.git import git, git_records
from wireproof.core.text import counted

Setting = tuple[str, str]

_EXACT_FILES = {
    "core.attributesfile": os.devnull,
    "core.autocrlf": "false",
    "core.eol": "lf",
    "core.fsmonitor": "false",
    "core.sparsecheckout": "false",
    "submodule.recurse": "false",
    # A user may have told LFS to leave pointers in place of some files, or of all.
    "lfs.fetchexclude": "",
    "lfs.fetchinclude": "",
    "lfs.skipdownloaderrors": "false",
}
_LFS_FILTER = {
    "filter.lfs.clean": "git-lfs clean -- %f",
    "filter.lfs.smudge": "git-lfs smudge -- %f",
    "filter.lfs.process": "git-lfs filter-process",
}
_CARRIED = re.compile(
    r"(remote|url|http|credential|protocol|ssh|lfs|filter)\..*"
    r"|core\.(sshcommand|askpass|gitproxy)|submodule\..*\.url"
)
_NEVER_FETCH = {"GIT_ALLOW_PROTOCOL": "none"}
_SUBMODULE_MODE = "160000"
# Well within the shortest limit on a command line, which is that of Windows.
_PATHS_PER_COMMAND = 100


@dataclass
class Checkout:
    """`files` are those of the commit and its submodules, as paths from `root`."""

    root: Path
    files: list[str] = field(default_factory=list)
    filters: set[str] = field(default_factory=set)


def resolve_commit(revision: str, here: Path = Path()) -> str:
    shallow = git(here, "rev-parse", "--is-shallow-repository") == "true"
    try:
        return git(here, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except SetupError:
        advice = "; this is a shallow clone, so fetch it first (git fetch --unshallow)"
        raise SetupError(f"unknown revision {revision!r}{advice if shallow else ''}") from None


def has_commit(folder: Path, sha: str, env: dict[str, str] | None = None) -> bool:
    try:
        git(folder, "cat-file", "-e", f"{sha}^{{commit}}", env=_NEVER_FETCH | (env or {}))
    except SetupError:
        return False
    return True


def files_known_to_git(folder: Path, files: Sequence[Path]) -> list[Path]:
    """Those whose bytes the repository holds, from whichever commit. Nothing is fetched."""
    known: list[Path] = []
    for start in range(0, len(files), _PATHS_PER_COMMAND):
        batch = files[start : start + _PATHS_PER_COMMAND]
        ids = git(folder, "hash-object", "--no-filters", "--", *map(str, batch)).split()
        options = ["--objects", "--no-walk", "--ignore-missing", "--missing=allow-any"]
        found = git(folder, "rev-list", *options, *ids, env=_NEVER_FETCH).split()
        known += [file for file, name in zip(batch, ids, strict=True) if name in found]
    return known


def _settings(records: Sequence[str]) -> list[Setting]:
    """A key with no value means true."""
    parts = (record.partition("\n") for record in records)
    return [(key, value if separator else "true") for key, separator, value in parts]


def _as_variables(settings: Sequence[Setting]) -> dict[str, str]:
    """Settings for one command. Unlike `-c`, this keeps a login off the command line."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
    # What `git -c` hands to a hook or an alias would outrank these. It is carried with the rest.
    return variables | {"GIT_CONFIG_PARAMETERS": ""}


@dataclass(frozen=True)
class SourceRepository:
    """A repository of the user's. The folder `tree` may be missing, as in a sparse checkout."""

    git_dir: Path
    tree: Path

    @classmethod
    def at(cls, tree: Path) -> "SourceRepository":
        return cls(Path(git(tree, "rev-parse", "--absolute-git-dir")), tree)

    @property
    def env(self) -> dict[str, str]:
        return {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.git_dir)}

    def git(self, *arguments: str) -> str:
        return git(self.git_dir, *arguments, env=self.env)

    @property
    def store(self) -> Path:
        """The folder that holds the objects, which linked worktrees share."""
        return (self.git_dir / self.git("rev-parse", "--git-common-dir")).resolve()

    def submodules(self, name: str, path: str) -> Iterator["SourceRepository"]:
        """Each place where this submodule may have been cloned."""
        tree, store = self.tree / path, self.store
        if (tree / ".git").exists():
            with suppress(SetupError):
                yield SourceRepository.at(tree)
        for owner in [self.git_dir, store, *store.glob("worktrees/*")]:
            if (owner / "modules" / name / "HEAD").exists():
                yield SourceRepository(owner / "modules" / name, tree)


class _Copy:
    """The copy of one repository: the user's own, or a submodule."""

    def __init__(
        self, source: SourceRepository, root: Path, redirect: Callable[[str], str]
    ) -> None:
        self._source, self._root, self._redirect = source, root, redirect
        self._env: dict[str, str] = {}

    def _git(self, *arguments: str) -> str:
        return git(self._root, *arguments, env=self._env)

    def _records(self, *arguments: str) -> list[str]:
        return git_records(self._root, *arguments, env=self._env)

    def _borrow_objects(self) -> None:
        source, store, own = self._source, self._source.store, self._root / ".git"
        hashes = source.git("rev-parse", "--show-object-format")
        self._root.mkdir(parents=True, exist_ok=True)
        init = ["init", "--quiet", "--template=", f"--object-format={hashes}"]
        git(self._root, *init, env={"GIT_DEFAULT_REF_FORMAT": "files"})
        # LFS finds its objects through this file too.
        (own / "objects/info/alternates").write_bytes(os.fsencode(store / "objects") + b"\n")
        if (store / "shallow").exists():
            shutil.copyfile(store / "shallow", own / "shallow")
        # Builds take their version from tags.
        tags = source.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        (own / "packed-refs").write_bytes(os.fsencode(f"{tags}\n" if tags else ""))

    def _carried_settings(self) -> Iterator[Setting]:
        source = self._source
        theirs = git_records(source.git_dir, "config", "-z", "--list", env=source.env)
        shared = git_records(self._root, "config", "-z", "--list", env=_as_variables([]))
        for key, value in _settings(theirs):
            if key.startswith("filter."):
                yield key, self._redirect(value)
            elif key == "extensions.partialclone":
                yield f"remote.{value}.promisor", "true"
            elif key == "lfs.storage":
                yield key, str(source.store / value)
            elif key.startswith("remote.") and key.endswith(".url") and ":" not in value:
                yield key, str(source.tree / value)
            elif _CARRIED.fullmatch(key) and f"{key}\n{value}" not in shared:
                yield key, value

    def _configure(self) -> dict[str, str]:
        """Give the settings in force. Those that a build's own git needs are also saved."""
        carried = list(self._carried_settings())
        fixed = _EXACT_FILES | {"core.hookspath": str(self._root / ".git/hooks")}
        if os.name == "posix":
            fixed["core.symlinks"] = "true"
        if shutil.which("git-lfs"):
            fixed |= _LFS_FILTER
        settings = dict(carried) | fixed
        for key in [key for key in settings if re.fullmatch(r"filter\..+\.(smudge|process)", key)]:
            # Otherwise git takes a filter that fails for one that changes nothing.
            name = key.rpartition(".")[0]
            if f"{name}.clean" in settings or f"{name}.process" in settings:
                fixed[f"{name}.required"] = "true"
        saved = {key: value for key, value in settings.items() if key.startswith("filter.")}
        saved["remote.origin.url"] = settings.get("remote.origin.url", str(self._source.tree))
        with (self._root / ".git/config").open("ab") as config:
            config.write(os.fsencode("".join(map(_config_entry, (saved | fixed).items()))))
        self._env = _as_variables([*carried, *fixed.items()])
        self._env |= {"GIT_LFS_SKIP_SMUDGE": "0", "GIT_ATTR_NOSYSTEM": "1"}
        return settings

    def _filters_in_use(self, settings: dict[str, str]) -> set[str]:
        def applies(name: str) -> bool:
            return bool(self._records("ls-files", "-z", f":(attr:filter={name})"))

        if not shutil.which("git-lfs") and applies("lfs"):
            raise SetupError("the commit keeps files in Git LFS; install git-lfs")
        pattern = re.compile(r"filter\.(.+)\.(?:smudge|process)")
        names = {match[1] for key in settings if (match := pattern.fullmatch(key))}
        return set(filter(applies, names - {"lfs"}))

    def _check_out(self, sha: str, settings: dict[str, str]) -> None:
        try:
            self._git("checkout", "--quiet", "--detach", sha)
            if missing := self._records("ls-files", "-z", "--deleted"):
                count = counted(len(missing), "file")
                raise SetupError(f"git could not write {count}, such as {missing[0]}")
        except SetupError as error:
            message = f"commit {sha[:12]} could not be checked out: {error}"
            if any(key.endswith(".promisor") for key in settings):
                message += "\nThis is a partial clone: what it lacks must come from its remote."
            raise SetupError(message) from None

    def _submodule_settings(self) -> dict[str, str]:
        if not (self._root / ".gitmodules").is_file():
            return {}
        return dict(_settings(self._records("config", "-z", "--list", "--file=.gitmodules")))

    def _add_submodule(self, path: str, sha: str, declared: dict[str, str]) -> Checkout:
        keys = [key for key, value in declared.items() if key.endswith(".path") and value == path]
        name = keys[0].removeprefix("submodule.").removesuffix(".path") if keys else path
        folder = self._root / path
        for source in self._source.submodules(name, path):
            if has_commit(source.git_dir, sha, source.env):
                return _Copy(source, folder, self._redirect).write(sha)
        # Git itself leaves these empty.
        if not keys or declared.get(f"submodule.{name}.update") == "none":
            return Checkout(folder)
        try:
            update = ["update", "--init", "--recursive", "--checkout"]
            self._git("submodule", "--quiet", *update, "--", path)
        except SetupError as error:
            raise SetupError(
                f"the submodule {path} needs commit {sha[:12]}, which is not in this clone and"
                f" could not be fetched; run `git submodule update --init` first\n{error}"
            ) from None
        return Checkout(folder, git_records(folder, "ls-files", "-z", "--recurse-submodules"))

    def write(self, sha: str) -> Checkout:
        self._borrow_objects()
        settings = self._configure()
        self._check_out(sha, settings)
        checkout = Checkout(self._root, filters=self._filters_in_use(settings))
        declared = self._submodule_settings()
        for record in self._records("ls-files", "-z", "--stage"):
            facts, _, path = record.partition("\t")
            mode, object_id, _ = facts.split()
            if mode == _SUBMODULE_MODE:
                inner = self._add_submodule(path, object_id, declared)
                checkout.files += [f"{path}/{file}" for file in inner.files]
                checkout.filters |= inner.filters
            else:
                checkout.files.append(path)
        return checkout


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _config_entry(setting: Setting) -> str:
    """One setting as a git config file holds it, which saves running `git config` for each."""
    key, value = setting
    section, *middle, name = key.split(".")
    header = f"{section} {_quoted('.'.join(middle))}" if middle else section
    return f"[{header}]\n\t{name} = {_quoted(value)}\n"


def check_out(origin: Path, sha: str, root: Path, redirect: Callable[[str], str]) -> Checkout:
    """`redirect` rewrites a filter's command, so that it runs no script of the working tree."""
    return _Copy(SourceRepository.at(origin), root, redirect).write(sha)
