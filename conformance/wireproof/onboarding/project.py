"""Guesses how the project in the working directory is built and started, from its manifests."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_json, read_toml
from wireproof.core.jsonvalue import Json, member

PYTHON = "python" if os.name == "nt" else "python3"
_VENV_PYTHON = ".venv/Scripts/python.exe" if os.name == "nt" else ".venv/bin/python"
# For each lock file, the package manager and its command for an exact install.
_NODE_INSTALLS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
}
_NODE_ENDINGS = (".js", ".mjs", ".cjs")
_TYPESCRIPT_ENDINGS = (".ts", ".mts", ".cts")


@dataclass(frozen=True)
class StartCommand:
    words: tuple[str, ...]
    build: str = ""


def _manifest(name: str) -> Json:
    """None if it is missing or broken: either way, there is nothing to learn from it."""
    with suppress(InputError):
        return read_json(Path(name)) if name.endswith(".json") else read_toml(Path(name))
    return None


def node_build() -> str:
    """The command that installs and builds the package, if it needs either."""
    package = _manifest("package.json")
    locked = [commands for lock, commands in _NODE_INSTALLS.items() if Path(lock).exists()]
    manager, install = locked[0] if locked else ("npm", "npm install")
    steps = []
    if member(package, "dependencies") or member(package, "devDependencies"):
        steps.append(install)
    if member(member(package, "scripts"), "build"):
        steps.append(f"{manager} run build")
    return " && ".join(steps)


def own_python() -> str:
    """The project's virtual environment, if it has one in the usual place."""
    return _VENV_PYTHON if Path(_VENV_PYTHON).exists() else ""


def _node_command(source: Path) -> tuple[str, ...]:
    programs = member(_manifest("package.json"), "bin")
    if isinstance(programs, dict) and programs:
        names = sorted(programs, key=lambda name: "acp" not in name)
        programs = programs[names[0]]
    if isinstance(programs, str):
        return "node", programs
    runner = ["node"] if source.suffix in _NODE_ENDINGS else ["npx", "--no-install", "tsx"]
    return *runner, source.as_posix()


def python_module(source: Path) -> str:
    """The dotted name of a file in a package; empty for a file that stands alone."""
    names = [] if source.stem in ("__init__", "__main__") else [source.stem]
    folder = source.parent
    while folder.name and (folder / "__init__.py").exists():
        names.insert(0, folder.name)
        folder = folder.parent
    return ".".join(names) if folder != source.parent else ""


def _python_command(source: Path) -> tuple[str, ...]:
    python = own_python() or PYTHON
    if not (module := python_module(source)):
        return python, source.as_posix()
    has_main = (source.parent / "__main__.py").exists()
    return python, "-m", python_module(source.parent / "__main__.py") if has_main else module


def guess_command(source: Path) -> StartCommand | None:
    """How to start the program that this source file is part of."""
    if source.suffix in (*_NODE_ENDINGS, *_TYPESCRIPT_ENDINGS):
        return StartCommand(_node_command(source), node_build())
    if source.suffix == ".py":
        return StartCommand(_python_command(source))
    if source.suffix == ".go":
        program = f"bin/{Path.cwd().name}"
        package = "." if Path("main.go").exists() else f"./{source.parent.as_posix()}"
        return StartCommand((program,), f"go build -o {program} {package}")
    crate = member(member(_manifest("Cargo.toml"), "package"), "name")
    if source.suffix == ".rs" and isinstance(crate, str):
        return StartCommand((f"target/release/{crate}",), "cargo build --release")
    return None
