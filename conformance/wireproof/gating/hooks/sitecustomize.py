"""Leads the imports of a target's Python from the user's checkout to the commit's copy.

The gate puts a copy of this file first on PYTHONPATH, so Python runs it at start-up, after the .pth
files. It works in two steps. Each entry of `sys.path` that lies in the checkout is replaced by its
counterpart in the copy. Then a finder goes before all others and corrects what they find, which
covers editable installs that use a finder or links, and paths that are added later.

It runs at every start of any Python 3, so it uses old syntax and only modules that load at once.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_PACKAGE_FOLDERS = {"site-packages", "dist-packages", "node_modules"}


def _read_paths(name: str) -> "list[str]":
    with open(os.path.join(_HERE, name), "rb") as file:
        return [os.fsdecode(path) for path in file.read().split(b"\0") if path]


_COPY, *_ROOTS = _read_paths("roots")
_KEPT = _read_paths("kept")
_PREFIXES = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)]


def _is_inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def _in_copy(path: str) -> "str | None":
    """What stands for this path in the copy, or None if it leads to no working tree."""
    path = os.path.realpath(path)
    root = next((root for root in _ROOTS if _is_inside(path, root)), None)
    if root is None:
        return None
    environments = [prefix for prefix in _PREFIXES if _is_inside(os.path.dirname(prefix), root)]
    below = path[len(root) :]
    if any(_is_inside(path, folder) for folder in _KEPT + environments):
        return None
    return None if _PACKAGE_FOLDERS.intersection(below.split(os.sep)) else _COPY + below


def _redirected(path: str) -> str:
    """A path that the commit lacks is kept, so that a module found there can be named."""
    moved = _in_copy(path)
    return moved if moved and os.path.exists(moved) else path


class _CommitFinder:
    def __init__(self, replaced_entries: "list[str]") -> None:
        self._replaced_entries = replaced_entries

    def find_spec(self, name, path=None, target=None):  # type: ignore[no-untyped-def]
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec = next((spec for spec in specs if spec is not None), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        moved = _in_copy(spec.origin)
        if moved is None:
            return spec
        if not os.path.exists(moved):
            message = spec.origin + " is in the working tree, but not in the commit"
            raise ModuleNotFoundError(message, name=name)
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, moved)

    def find_distributions(self, context):  # type: ignore[no-untyped-def]
        """`setup.py develop` keeps a package's name and version beside its source."""
        if "importlib.metadata" not in sys.modules or context.path is not sys.path:
            return ()
        metadata = sys.modules["importlib.metadata"]
        beside = metadata.DistributionFinder.Context(name=context.name, path=self._replaced_entries)
        return metadata.MetadataPathFinder.find_distributions(beside)

    def invalidate_caches(self) -> None:
        pass


def _redirect_setuptools_finders() -> None:
    """They look for a module in the working tree, where it may have been moved or deleted."""
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapping = getattr(module, "MAPPING", {})
            for package, path in mapping.items():
                mapping[package] = _in_copy(path) or path
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(_redirected, paths)


def _log_loaded_files() -> None:
    """Where the gate cannot trace the process, it reads this log of the files that were opened."""
    log_path = os.path.join(_HERE, "loaded.log")
    if not os.path.exists(log_path) or not hasattr(sys, "addaudithook"):
        return

    def record(path: "str | bytes") -> None:
        try:
            log = os.open(log_path, os.O_WRONLY | os.O_APPEND)
        except OSError:
            return
        os.write(log, os.fsencode(os.path.abspath(path)) + b"\0")
        os.close(log)

    def on_event(event: str, arguments: "tuple[str, ...]") -> None:
        if event == "open" and isinstance(arguments[0], (str, bytes)):
            if not int(arguments[2]) & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
                record(arguments[0])
        elif event == "import" and arguments[1]:
            record(arguments[1])

    for module in list(sys.modules.values()):
        file = getattr(module, "__file__", None)
        if isinstance(file, str):
            record(file)
    sys.addaudithook(on_event)


def _run_the_hidden_sitecustomize() -> None:
    """This file hides any other of its name, which the target may rely on."""
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        sys.modules["sitecustomize"] = ours
        if error.name != "sitecustomize":
            raise


def _install() -> None:
    entries = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    sys.path[:] = map(_redirected, entries)
    _redirect_setuptools_finders()
    sys.meta_path.insert(0, _CommitFinder([entry for entry in entries if entry not in sys.path]))
    _log_loaded_files()
    _run_the_hidden_sitecustomize()


_install()
