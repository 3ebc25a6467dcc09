"""Writes a configuration and a driver that a team then owns.

The driver is the module host and the suites' glue, copied, so it runs without Wireproof and can be
edited where a module's shape does not fit.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_text, write_text
from wireproof.drivers.module import HOSTS, Language, Module
from wireproof.engine.config import CONFIG_NAME
from wireproof.engine.settings import Settings
from wireproof.engine.suite import Suite
from wireproof.engine.target_spec import TargetSpec
from wireproof.onboarding.doctor import diagnose

FOLDER = Path("wireproof-driver")

_CONFIG = """\
[target]
command = {command}
# build = "..."   # `wireproof gate` runs this first, in a clean copy of the commit
suites = {suites}
"""
_DRIVERS = {
    Language.PYTHON: '''\
"""Serves a module to Wireproof. Edit the glue files where its shape differs."""

import sys
from pathlib import Path

sys.dont_write_bytecode = True

from host import serve_module  # noqa: E402

serve_module(
    module={module},
    ops={ops},
    glue=[Path(__file__).with_name(name) for name in {glue}],
    # Exports that go by another name, such as {{"canonicalize": "to_canonical_json"}}.
    renames={renames},
    # Error types that mean "bad input" here, such as "TypeError".
    refusals={refusals},
)
''',
    Language.JAVASCRIPT: """\
// Serves a module to Wireproof. Edit the glue files where its shape differs.

import {{ serveModule }} from "./host.mjs";

const plan = {{
  module: {module},
  ops: {ops},
  glue: {glue}.map((name) => new URL(name, import.meta.url).href),
  // Exports that go by another name, such as {{ canonicalize: "toCanonicalJson" }}.
  renames: {renames},
  // Error types that mean "bad input" here, such as "TypeError".
  refusals: {refusals},
}};
await serveModule(plan, (name) => import(name));
""",
}


def _example(suite: Suite, language: Language) -> Path:
    return suite.glue_folder / f"starter{language.ending}"


def _implementation(suites: Sequence[Suite], language: Language) -> str:
    """A suite's worked example if it has one, and otherwise a list of what to export."""
    comment = "#" if language is Language.PYTHON else "//"
    parts = []
    for suite in sorted(suites, key=lambda suite: not _example(suite, language).is_file()):
        if (example := _example(suite, language)).is_file():
            parts.append(read_text(example))
        else:
            wanted = [f"{op.name.partition('.')[2]} {op.summary}" for op in suite.ops.values()]
            lines = [
                f"Export what you have of {suite.id}; `wireproof doctor` shows what is found.",
                *wanted,
            ]
            parts.append("".join(f"{comment} {' '.join(line.split())}\n" for line in lines))
    return "\n\n".join(parts)


def _suites_for(
    settings: Settings, names: Sequence[str], module: Module | None, language: Language
) -> list[Suite]:
    if names:
        return settings.registry.chosen(names)
    if module is None:
        return [suite for suite in settings.registry if _example(suite, language).is_file()]
    if found := diagnose(settings, TargetSpec(module=module)).offered_suites:
        return found
    raise InputError(module.name, "exports nothing that a suite knows; give --suite, or --map")


def write_starter(
    names: Sequence[str], module: Module | None, language: Language | None, overwrite: bool
) -> list[Path]:
    usual = Language.JAVASCRIPT if Path("package.json").exists() else Language.PYTHON
    language = module.language(Path()) if module else language or usual
    suites, ending = _suites_for(Settings(), names, module, language), language.ending
    if without_ops := [suite.id for suite in suites if not suite.ops]:
        raise InputError("--suite", f"{without_ops[0]} needs no driver; see `wireproof --help`")
    files = {FOLDER / f"host{ending}": read_text(HOSTS / f"host{ending}")}
    if language is Language.JAVASCRIPT:
        files[FOLDER / "typescript.mjs"] = read_text(HOSTS / "typescript.mjs")
    if module is None:
        module = Module((FOLDER / f"implementation{ending}").as_posix())
        files[Path(module.name)] = _implementation(suites, language)
    sources = {f"{s.id}-glue{ending}": s.glue_folder / f"glue{ending}" for s in suites}
    glue = {name: source for name, source in sources.items() if source.is_file()}
    files |= {FOLDER / name: read_text(source) for name, source in glue.items()}
    driver = FOLDER / f"driver{ending}"
    indent = "\n    " if language is Language.PYTHON else "\n  "
    files[driver] = _DRIVERS[language].format(
        module=json.dumps(module.bare_name, ensure_ascii=False),
        ops=json.dumps([op for s in suites for op in s.ops], indent=len(indent) - 1).replace(
            "\n", indent
        ),
        glue=json.dumps(list(glue)),
        renames=json.dumps(dict(module.renames)),
        refusals=json.dumps(module.refusals),
    )
    python = "python" if os.name == "nt" else "python3"
    runtime = module.interpreter or (python if language is Language.PYTHON else "node")
    files[Path(CONFIG_NAME)] = _CONFIG.format(
        command=json.dumps([runtime, driver.as_posix()], ensure_ascii=False),
        suites=json.dumps([suite.id for suite in suites]),
    )
    if not overwrite and (taken := next(filter(Path.exists, reversed(files)), None)):
        raise InputError(taken, "already exists; --force replaces it")
    for path, text in files.items():
        write_text(path, text)
    return sorted(files)
