"""Serve a Python module as a Wireproof driver.

This file runs in the interpreter of the module under test, so it imports only the standard library.

An op is the export of the same name, unless a glue file lists it in `OPS`: a table from op to a
function that takes `Exports` and returns the op. An op whose exports are absent is not offered.
Only an exception that leaves the module's own code can be a refusal; one from glue is an error.
"""

from __future__ import annotations

import builtins
import dataclasses
import enum
import importlib
import json
import os
import re
import runpy
import sys
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

# What Python itself raises at a mistake. A subclass is the author's own, and so a refusal.
PROGRAMMING_ERRORS = frozenset(
    {
        "AssertionError",
        "AttributeError",
        "IndexError",
        "KeyError",
        "MemoryError",
        "NameError",
        "NotImplementedError",
        "RecursionError",
        "StopIteration",
        "SystemError",
        "TypeError",
        "UnboundLocalError",
        "ZeroDivisionError",
    }
)
_ABSENT = object()


class MissingExport(Exception):
    pass


class Refused(Exception):
    """The module declined its input. Glue may catch this, or raise it."""

    def __init__(self, message: str, code: Any = None) -> None:
        super().__init__(message)
        self.code = code


@cache
def _spellings(name: str) -> tuple[str, ...]:
    return name, re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def _camel_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])_([a-z0-9])", lambda match: match[1].upper(), name)


@cache
def _event_loop() -> Any:
    # Imported late: asyncio would double the start-up time of a module that has no use for it.
    return importlib.import_module("asyncio").new_event_loop()


def _lookup(owner: Any, name: str) -> Any:
    for spelling in _spellings(name):
        if isinstance(owner, Mapping):
            if spelling in owner:
                return owner[spelling]
        elif hasattr(owner, spelling):
            return getattr(owner, spelling)
    return _ABSENT


def _encode(value: Any) -> Any:
    """The JSON form of what `json` does not know. An optional field that is unset is left out."""
    if dataclasses.is_dataclass(value):
        return {
            _camel_case(field.name): getattr(value, field.name)
            for field in dataclasses.fields(value)
            if field.default is not None or getattr(value, field.name) is not None
        }
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (bytes, bytearray)):
        return value.decode()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


_dump = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=_encode).encode


class Exports:
    """The module as glue sees it. Names are given in camelCase and found in snake_case too."""

    Refused = Refused
    MissingExport = MissingExport

    def __init__(
        self, module: Any, renames: Mapping[str, str] | None = None, refusals: Iterable[str] = ()
    ) -> None:
        self._module, self._renames, self._refusals = module, renames or {}, set(refusals)

    def value(self, *names: str) -> Any:
        """The first of these exports that exists."""
        renamed = [self._renames[name] for name in names if name in self._renames]
        for name in renamed or names:
            found = self._module
            for step in name.split("."):
                found = found if found is _ABSENT else _lookup(found, step)
            if found is not _ABSENT:
                return found
        raise MissingExport(f"no export named {' or '.join(renamed or names)}")

    def function(self, *names: str) -> Callable[..., Any]:
        """The first of these exports, wrapped in `call`."""
        found = self.value(*names)
        if not callable(found):
            raise MissingExport(f"the export {names[0]} is not a function")
        return lambda *args, **keywords: self.call(found, *args, **keywords)

    def call(self, function: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        """Run the module's code to its end, sync or async; a validation error becomes Refused."""
        try:
            result = function(*args, **keywords)
            if isinstance(result, Awaitable):
                return _event_loop().run_until_complete(result)
            return result
        except Exception as error:
            if not self._is_refusal(error):
                raise
            code = getattr(error, "code", None)
            raise Refused(str(error), code if isinstance(code, str) else None) from error

    def _is_refusal(self, error: Exception) -> bool:
        kind = type(error)
        if any(parent.__name__ in self._refusals for parent in kind.__mro__):
            return True
        mistake = kind.__name__ in PROGRAMMING_ERRORS and kind is getattr(builtins, kind.__name__)
        return not mistake and not isinstance(error, (ImportError, OSError))

    @staticmethod
    def member(owner: Any, name: str, default: Any = _ABSENT) -> Any:
        """A key or attribute of something that the module returned."""
        if (found := _lookup(owner, name)) is not _ABSENT:
            return found
        if default is _ABSENT:
            raise AttributeError(f"a {type(owner).__name__} has no member {name}")
        return default

    @staticmethod
    def snapshot(value: Any) -> Any:
        """The value as plain JSON data now, whatever happens to it later."""
        return json.loads(_dump(value))


class Host:
    def __init__(self, exports: Exports, ops: Iterable[str], glue: Iterable[str | Path]) -> None:
        builders: dict[str, Callable[[Exports], Callable[..., Any]]] = {}
        for file in glue:
            builders.update(runpy.run_path(str(file))["OPS"])
        self.ops: dict[str, Callable[..., Any]] = {}
        self.missing: dict[str, str] = {}
        for op in ops:
            try:
                build = builders.get(op)
                self.ops[op] = build(exports) if build else exports.function(op.split(".", 1)[1])
            except MissingExport as error:
                self.missing[op] = str(error)

    def answer(self, line: str | bytes) -> str:
        """The reply line for one request line."""
        number = None
        try:
            request = json.loads(line)
            number = request["id"]
            if request["method"] in self.ops:
                result = self.ops[request["method"]](*request["params"])
                return _dump({"jsonrpc": "2.0", "id": number, "result": result})
            error: dict[str, Any] = {"code": -32601, "message": "no such op"}
        except Refused as refusal:
            error = {"code": 1, "message": str(refusal)}
            if refusal.code is not None:
                error["data"] = {"code": refusal.code}
        except Exception as crash:
            error = {"code": -32603, "message": f"{type(crash).__name__}: {crash}"}
        return _dump({"jsonrpc": "2.0", "id": number, "error": error})


def serve(load: Callable[[], tuple[dict[str, Any], list[Host]]]) -> None:
    """Answer on stdout until stdin closes. `load` gives the hello members and the hosts."""
    # Moved at the level of descriptors and before any import, so that C code and children obey.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    identity, (host, *others) = load()
    for other in others:
        host.ops.update(other.ops)
        host.missing.update(other.missing)
    hello = {"driverProtocol": 1, **identity, "ops": list(host.ops), "missing": host.missing}
    host.ops["driver.hello"] = lambda *_: hello
    for line in requests:
        if line.strip():
            replies.write(host.answer(line).encode() + b"\n")
            replies.flush()


def _import(name: str) -> Any:
    """A module by name, or by path; a file inside a package keeps its relative imports."""
    path = Path(name).resolve()
    if name.endswith(".py") or os.sep in name or "/" in name:
        if not path.exists():
            sys.exit(f"{name} does not exist")
        parts, root = [] if path.stem == "__init__" else [path.stem], path.parent
        while (root / "__init__.py").exists():
            parts, root = [root.name, *parts], root.parent
        sys.path.insert(0, str(root))
        # The user's file wins over a module of the same name that is already loaded.
        sys.modules.pop(parts[0], None)
        name = ".".join(parts)
    return importlib.import_module(name)


def _version(module: Any) -> str:
    package = module.__name__.split(".")[0]
    if version := getattr(sys.modules.get(package), "__version__", ""):
        return str(version)
    metadata = importlib.import_module("importlib.metadata")
    installed = "site-packages" in (getattr(module, "__file__", None) or "")
    return next((d.version for d in metadata.distributions(name=package) if installed), "")


def _export_names(module: Any) -> list[str]:
    """`__all__`, or else the public names that the module's own package defines."""
    if hasattr(module, "__all__"):
        return [str(name) for name in module.__all__]
    package = module.__name__.split(".")[0]

    def is_own(value: Any) -> bool:
        if isinstance(value, type(sys)):
            return False
        home = getattr(value, "__module__", None) if callable(value) else package
        return bool(str(home).split(".")[0] == package)

    return [name for name, value in vars(module).items() if name[0] != "_" and is_own(value)]


def _other_names(module: Any) -> list[str]:
    """What it imports or leaves out of `__all__`. An export that becomes one still works."""
    return sorted({name for name in dir(module) if name[0] != "_"} - set(_export_names(module)))


def serve_module(
    module: str,
    ops: Iterable[str],
    glue: Iterable[str | Path],
    renames: Mapping[str, str] | None = None,
    refusals: Iterable[str] = (),
) -> None:
    def load() -> tuple[dict[str, Any], list[Host]]:
        # A __pycache__ left in the user's tree would make the next run call it dirty.
        sys.dont_write_bytecode = True
        sys.path.insert(0, os.getcwd())
        loaded = _import(module)
        identity = {"name": loaded.__name__, "version": _version(loaded)}
        reference = loaded.__name__.split(".")[0] == "wireproof_reference"
        host = Host(Exports(loaded, renames, refusals), ops, glue)
        names = {"exports": _export_names(loaded), "otherNames": _other_names(loaded)}
        return {**identity, "reference": reference, **names}, [host]

    serve(load)


if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    serve_module(**json.loads(sys.argv[1]))
