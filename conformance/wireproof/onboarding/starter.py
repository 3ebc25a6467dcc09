"""Drafts a Python or JavaScript driver that a team then owns.

The driver is the module host and the suites' glue, copied, so it runs without Wireproof and can be
edited where a module's shape does not fit.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_text
from wireproof.drivers.module import HOSTS, Language, Module
from wireproof.engine.settings import Settings
from wireproof.engine.suite import Suite
from wireproof.engine.target_spec import TargetSpec
from wireproof.onboarding.doctor import diagnose
from wireproof.onboarding.draft import TableDraft, build_setting, setting
from wireproof.onboarding.project import PYTHON, node_build

FOLDER = Path("wireproof-driver")
NEXT_STEP = "`wireproof doctor`, then `wireproof run`."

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


def example_of(suite: Suite, ending: str) -> Path | None:
    """The suite's worked example in the language whose files end so."""
    file = suite.glue_folder / f"starter{ending}"
    return file if file.is_file() else None


def _implementation(suites: Sequence[Suite], language: Language) -> str:
    """A suite's worked example if it has one, and otherwise a list of what to export."""
    comment = "#" if language is Language.PYTHON else "//"
    parts = []
    for suite in sorted(suites, key=lambda suite: not example_of(suite, language.ending)):
        if example := example_of(suite, language.ending):
            parts.append(read_text(example))
        else:
            wanted = [f"{op.name.partition('.')[2]} {op.summary}" for op in suite.ops.values()]
            lines = [
                f"Export what you have of {suite.id}; `wireproof doctor` shows what is found.",
                *wanted,
            ]
            parts.append("".join(f"{comment} {' '.join(line.split())}\n" for line in lines))
    return "\n\n".join(parts)


def suites_for(
    settings: Settings, names: Sequence[str], module: Module | None, ending: str
) -> list[Suite]:
    """Those that are named or given as folders, or that the module offers, or else the examples."""
    if names:
        suites = settings.registry.chosen(names)
    elif settings.suite_folders:
        suites = settings.registry.chosen(Suite(folder).id for folder in settings.suite_folders)
    elif module is None:
        suites = [suite for suite in settings.registry if example_of(suite, ending)]
    elif not (suites := diagnose(settings, TargetSpec(module=module)).offered_suites):
        raise InputError(module.name, "exports nothing that a suite knows; give --suite, or --map")
    if without_ops := [suite.id for suite in suites if not suite.ops]:
        cause = f"{without_ops[0]} needs no driver; for ACP, give --job agent or --job client"
        raise InputError("--suite", cause)
    return suites


def draft_driver(
    settings: Settings, names: Sequence[str], module: Module | None, language: Language
) -> TableDraft:
    ending = language.ending
    suites = suites_for(settings, names, module, ending)
    build = node_build() if module and language is Language.JAVASCRIPT else ""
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
    runtime = module.interpreter or (PYTHON if language is Language.PYTHON else "node")
    lines = [
        setting("command", [runtime, driver.as_posix()]),
        build_setting(build),
        setting("suites", [suite.id for suite in suites]),
    ]
    return TableDraft("target", lines, NEXT_STEP, files=files)
