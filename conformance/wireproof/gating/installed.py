"""Finds installed copies of the project among the files that were read.

`pip install .`, `npm install` of a tarball and the like copy the working tree, as it was then, to
somewhere else. No path leads back, so such a copy is known by its package's name, which the commit
declares, or by the folder that pip says it was built from. `cargo install` and `go install` leave a
program, which is known by its name alone: nothing shows which commit it was compiled from.
"""

import configparser
import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from wireproof.core.errors import InputError
from wireproof.core.files import read_json, read_text, read_toml
from wireproof.core.jsonvalue import member
from wireproof.gating.checkout import Checkout
from wireproof.gating.working_trees import PACKAGE_FOLDERS, WorkingTrees, real

_NAME_IN_SETUP = re.compile(r"""\bsetup\((?:[^()]|\([^()]*\))*?\bname\s*=\s*["']([\w.-]+)["']""")
_GO_MODULE = re.compile(r'(?m)^module\s+"?(?:\S*?/)??([^/\s"]+)(?:/v\d+)?"?\s*$')
_METADATA_ENDINGS = (".dist-info", ".egg-info")
_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "package.json")
# What the system's package manager installed was not built from the user's tree.
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec")
_EXECUTABLE_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ")


@dataclass(frozen=True, slots=True)
class InstalledFile:
    """`counterparts` are the files of the commit that it may be a copy of."""

    path: Path
    package: str
    counterparts: tuple[Path, ...]


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _declared_name(manifest: Path) -> str:
    """The name of the package that a manifest describes. A broken one is the build's to report."""
    name = None
    with suppress(InputError, configparser.Error):
        if manifest.name == "package.json":
            name = member(read_json(manifest), "name")
        elif manifest.name == "pyproject.toml":
            document = read_toml(manifest)
            poetry = member(member(document, "tool"), "poetry")
            name = member(member(document, "project"), "name") or member(poetry, "name")
        elif manifest.name == "setup.cfg":
            parser = configparser.ConfigParser(interpolation=None)
            parser.read_string(read_text(manifest))
            name = parser.get("metadata", "name", fallback=None)
        elif match := _NAME_IN_SETUP.search(read_text(manifest)):
            name = match[1]
    return name if isinstance(name, str) else ""


def _programs_of(root: Path, file: str) -> list[str]:
    """The names of the programs that a Cargo.toml or a main.go of the commit gives."""
    folder = (root / file).parent
    with suppress(InputError):
        if file.endswith("Cargo.toml"):
            manifest = read_toml(root / file)
            listed = manifest.get("bin")
            tables = [manifest.get("package"), *(listed if isinstance(listed, list) else ())]
            names = [str(member(table, "name")) for table in tables]
            return names + [source.stem for source in folder.glob("src/bin/*")]
        if (folder / "go.mod").exists():
            return _GO_MODULE.findall(read_text(folder / "go.mod"))
    return [folder.name]


def _is_compiled(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(4).startswith(_EXECUTABLE_STARTS)
    return False


def source_of(path: Path) -> Path:
    """The source that cached bytecode was compiled from; any other file stands for itself."""
    if path.parent.name == "__pycache__":
        return path.parent.parent / f"{path.name.partition('.')[0]}.py"
    return path


class InstalledCopies:
    def __init__(self, checkout: Checkout, trees: WorkingTrees) -> None:
        self._root, self._trees = checkout.root, trees
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for file in checkout.files:
            self._by_name[file.rpartition("/")[2]].append(file)
        # The packages that the commit declares; for Node, each with the folder that holds it.
        self._python: set[str] = set()
        self._node: dict[str, Path] = {}
        for manifest in (Path(file) for name in _MANIFESTS for file in self._by_name[name]):
            if set(manifest.parts).isdisjoint(PACKAGE_FOLDERS):
                name = _declared_name(self._root / manifest)
                if name and manifest.name == "package.json":
                    self._node[name] = self._root / manifest.parent
                elif name:
                    self._python.add(_normalised(name))

    def _ending_in(self, tail: str) -> tuple[Path, ...]:
        files = self._by_name.get(tail.rpartition("/")[2], [])
        return tuple(self._root / file for file in files if f"/{file}".endswith(f"/{tail}"))

    def _own_files(self, package: Distribution) -> Iterator[InstalledFile]:
        """The files of an installed package, if it is this project."""
        origin = {}
        with suppress(ValueError):
            origin = json.loads(package.read_text("direct_url.json") or "{}")
        url = urlsplit(str(member(origin, "url")))
        source = real(url2pathname(url.path))
        from_tree = url.scheme == "file" and source.is_dir() and self._trees.in_copy(source)
        name = package.metadata["Name"] or ""
        if not from_tree and _normalised(name) not in self._python:
            return
        is_editable = member(member(origin, "dir_info"), "editable")
        launchers = {entry.name for entry in package.entry_points}
        for file in package.files or ():
            is_script = file.parts[0] == ".."
            if file.parts[0].endswith(_METADATA_ENDINGS) or (is_script and file.stem in launchers):
                continue
            counterparts = self._ending_in(file.name if is_script else file.as_posix())
            # What an editable install generates only leads to the source.
            if counterparts or not is_editable:
                yield InstalledFile(real(str(file.locate())), name, counterparts)

    def _copied_by_hand(self, folder: Path, read: Collection[Path]) -> Iterator[InstalledFile]:
        """Modules in a folder of packages that have a namesake in the commit, and no installer."""
        suspects = {
            path: counterparts
            for path in read
            if path.is_relative_to(folder)
            and (counterparts := self._ending_in(path.relative_to(folder).as_posix()))
        }
        if suspects:
            owned = set()
            for package in distributions(path=[str(folder)]):
                owned |= {file.parts[0] for file in package.files or ()}
                owned |= set((package.read_text("top_level.txt") or "").split())
            for path, counterparts in suspects.items():
                top = path.relative_to(folder).parts[0]
                if owned.isdisjoint({top, top.removesuffix(".py")}):
                    yield InstalledFile(path, top, counterparts)

    def _python_files(self, read: Collection[Path]) -> Iterator[InstalledFile]:
        for folder in {parent for path in read for parent in path.parents}:
            names: list[str] = []
            with suppress(OSError):
                names = os.listdir(folder)
            if any(name.endswith(_METADATA_ENDINGS) for name in names):
                for package in distributions(path=[str(folder)]):
                    yield from (file for file in self._own_files(package) if file.path in read)
            if folder.name in ("site-packages", "dist-packages"):
                yield from self._copied_by_hand(folder, read)

    def _node_files(self, read: Collection[Path]) -> Iterator[InstalledFile]:
        for path in read:
            _, found, below = path.as_posix().rpartition("/node_modules/")
            parts = below.split("/")
            length = 2 if below.startswith("@") else 1
            name = "/".join(parts[:length])
            # A package manager rewrites package.json, and reads it without loading the package.
            if found and name in self._node and path.name != "package.json":
                yield InstalledFile(path, name, (self._node[name].joinpath(*parts[length:]),))

    def _compiled_programs(self, read: Collection[Path]) -> Iterator[InstalledFile]:
        files = [*self._by_name["Cargo.toml"], *self._by_name["main.go"]]
        own = [file for file in files if "vendor" not in file.split("/")]
        names = {name for file in own for name in _programs_of(self._root, file)}
        others = [*map(Path, _SYSTEM_FOLDERS), *self._trees.tool_folders]
        for path in read:
            name = path.name.removesuffix(".exe")
            if name in names and not any(map(path.is_relative_to, others)) and _is_compiled(path):
                yield InstalledFile(path, name, ())

    def among(self, read: Collection[Path]) -> list[InstalledFile]:
        sources = set(map(source_of, read))
        finders = self._python_files, self._node_files, self._compiled_programs
        return [file for find in finders for file in find(sources)]
