"""Drafts a Go or Rust driver that a team then owns.

Its command compiles it and runs it, so that `wireproof run` never judges a stale build.
"""

import json
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path

from wireproof.core.files import read_text
from wireproof.engine.settings import Settings
from wireproof.engine.suite import Suite
from wireproof.onboarding.draft import TableDraft, setting
from wireproof.onboarding.starter import FOLDER, NEXT_STEP, example_of, suites_for

_TEMPLATES = Path(__file__).with_name("templates")
# The first start also compiles the standard library or the dependencies.
_STARTUP_SECONDS = 600

_GO_OPS = """\
// The ops that this driver offers. `wireproof explain OP` describes each.
package main

const driverName = {name}

var ops = map[string]Op{{
{entries}}}
"""
_RUST_OPS = """\
//! The ops that this driver offers. `wireproof explain OP` describes each.

{modules}use crate::Op;

pub const DRIVER_NAME: &str = {name};

pub const OPS: &[(&str, Op)] = &[
{entries}];
"""
_CARGO = """\
[package]
name = "wireproof-driver"
version = "0.0.0"
edition = "2021"
publish = false

[dependencies]
# Without this feature, some numbers are read one bit off.
serde_json = { version = "1", features = ["float_roundtrip"] }
# your-crate = { path = ".." }

# This keeps the driver out of a workspace above it.
[workspace]
"""


class CompiledLanguage(StrEnum):
    GO = "go"
    RUST = "rust"

    @property
    def ending(self) -> str:
        return ".go" if self is CompiledLanguage.GO else ".rs"


def _entries(suites: Sequence[Suite], language: CompiledLanguage) -> Iterator[str]:
    """A line for each op. It is commented out unless the suite's example has its function."""
    is_go = language is CompiledLanguage.GO
    indent = "\t" if is_go else "    "
    for suite in suites:
        is_written = example_of(suite, language.ending) is not None
        for op in suite.ops.values():
            name, function = json.dumps(op.name), op.name.rpartition(".")[2]
            if not is_written:
                function = "yourFunction" if is_go else "your_function"
                yield f"{indent}// {' '.join(op.summary.split()) or op.name}\n"
            elif not is_go:
                function = f"{suite.id}::{function}"
            entry = f"{name}: {function}," if is_go else f"({name}, {function}),"
            yield f"{indent}{entry}\n" if is_written else f"{indent}// {entry}\n"


def draft_compiled_driver(
    settings: Settings, names: Sequence[str], language: CompiledLanguage
) -> TableDraft:
    suites = suites_for(settings, names, None, language.ending)
    found = {suite.id: example_of(suite, language.ending) for suite in suites}
    examples = {suite_id: read_text(file) for suite_id, file in found.items() if file}
    name = json.dumps(Path.cwd().name, ensure_ascii=False)
    entries = "".join(_entries(suites, language))
    main = read_text(_TEMPLATES / f"main{language.ending}")
    if language is CompiledLanguage.GO:
        files = {
            FOLDER / "main.go": main,
            FOLDER / "ops.go": _GO_OPS.format(name=name, entries=entries),
            **{FOLDER / f"{suite_id}.go": text for suite_id, text in examples.items()},
        }
        # In a module the driver is one more package, and imports yours. Outside one, Go needs
        # each file to be named.
        sources = [f"./{FOLDER}"] if Path("go.mod").exists() else [f.as_posix() for f in files]
        command = ["go", "run", *sources]
    else:
        modules = "".join(f"mod {suite_id};\n\n" for suite_id in examples)
        files = {
            FOLDER / ".gitignore": "/target\n",
            FOLDER / "Cargo.toml": _CARGO,
            FOLDER / "src/main.rs": main,
            FOLDER / "src/ops.rs": _RUST_OPS.format(name=name, entries=entries, modules=modules),
            **{FOLDER / f"src/ops/{suite_id}.rs": text for suite_id, text in examples.items()},
        }
        command = ["cargo", "run", "--quiet", "--manifest-path", f"{FOLDER}/Cargo.toml"]
    lines = [setting("command", command), setting("suites", [suite.id for suite in suites])]
    return TableDraft("target", lines, NEXT_STEP, {"startup_timeout": _STARTUP_SECONDS}, files)
