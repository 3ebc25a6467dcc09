"""Which implementation to judge through a driver, and on what."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wireproof.core.report import Target
from wireproof.core.text import command_line
from wireproof.drivers.driver import Launch
from wireproof.drivers.module import Module, module_launch
from wireproof.engine.config import Config
from wireproof.engine.suite import Suite

_TARGET_KEYS = (
    "command",
    "module",
    "map",
    "refusals",
    "interpreter",
    "env",
    "build",
    "suites",
    "ops",
    "require",
    "cases",
    "corpus",
)


@dataclass(frozen=True)
class TargetSpec:
    """With neither `command` nor `module`, the target is the reference."""

    command: tuple[str, ...] = ()
    module: Module | None = None
    folder: Path = Path()
    env: tuple[tuple[str, str], ...] = ()
    suites: tuple[str, ...] = ()
    ops: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    cases: tuple[Path, ...] = ()
    corpus: tuple[Path, ...] = ()
    # The words that name this target and its inputs on a command line.
    repeat_words: tuple[str, ...] = ()
    # The flags by which it is asked less than its configuration asks.
    narrowing_options: tuple[str, ...] = ()

    def launch(self, suites: Sequence[Suite], extra_ops: Sequence[str] = ()) -> Launch:
        if self.command:
            launch = Launch(
                self.command, Target("command", command_line(self.command)), self.folder
            )
        elif self.module:
            ops = sorted({op for suite in suites for op in suite.ops}.union(extra_ops))
            glue = [suite.glue_folder.resolve() for suite in suites]
            launch = module_launch(self.module, self.folder, ops, glue)
        else:
            chosen = [word for suite in suites if suite.reference for word in ("--suite", suite.id)]
            command = [sys.executable, "-P", "-m", "wireproof", "driver", *chosen]
            launch = Launch(command, Target("reference", "wireproof driver", reference=True))
        env = dict(self.env)
        if zones := {suite.time_zone for suite in suites} - {""}:
            env.setdefault("TZ", zones.pop() if len(zones) == 1 else "UTC")
        return replace(launch, env=env)


def configured_target(config: Config) -> TargetSpec:
    table = config.root.table("target").allow(_TARGET_KEYS)
    table.text("build")
    if "command" in table and "module" in table:
        raise table.error("give 'command' or 'module', not both")
    name, renames = table.text("module"), table.text_map("map")
    module = Module(name, renames, table.texts("refusals"), table.text("interpreter"))
    return TargetSpec(
        command=table.command("command"),
        module=module if name else None,
        folder=config.folder,
        env=tuple(table.text_map("env").items()),
        suites=table.texts("suites"),
        ops=table.texts("ops"),
        require=table.texts("require"),
        cases=config.paths(table, "cases"),
        corpus=config.paths(table, "corpus"),
    )


def _module_words(module: Module) -> list[str]:
    words = ["--module", module.name]
    words += [word for pair in module.renames.items() for word in ("--map", "=".join(pair))]
    words += [word for name in module.refusals for word in ("--refusal", name)]
    return words + (["--interpreter", module.interpreter] if module.interpreter else [])


def _leaves_out(configured: Sequence[Path], chosen: Sequence[Path]) -> bool:
    return not {path.resolve() for path in configured} <= {path.resolve() for path in chosen}


def _narrowing(configured: TargetSpec, chosen: TargetSpec, config: Config) -> Iterator[str]:
    """With no [target] the command line is all there is, so only `--cases` alone asks less."""
    listed, kept = ({name.lower() for name in spec.suites} for spec in (configured, chosen))
    runs_every_suite = "target" in config.root and not listed and not configured.cases
    drops_files = _leaves_out(configured.cases, chosen.cases)
    drops_files |= _leaves_out(configured.corpus, chosen.corpus)
    keeps_to_its_cases = bool(configured.cases) and not listed
    if chosen.cases and not kept and not keeps_to_its_cases:
        yield "--cases in place of the suites"
    elif not listed <= kept or (runs_every_suite and kept):
        yield f"--suite {', '.join(chosen.suites)}"
    elif drops_files:
        yield "--suite, --cases or --corpus in place of the configured cases or corpus"
    known = configured.module.refusals if configured.module else ()
    if "target" in config.root and chosen.module:
        yield from (f"--refusal {name}" for name in chosen.module.refusals if name not in known)


def choose_target(
    config: Config,
    command: Sequence[str] = (),
    module: Module | None = None,
    suites: Sequence[str] = (),
    cases: Sequence[Path] = (),
    corpus: Sequence[Path] = (),
) -> TargetSpec:
    """The configured target, with whatever the caller names in its place."""
    spec = configured = configured_target(config)
    words = [word for file in cases for word in ("--cases", str(file))]
    if cases:
        words += [word for name in suites for word in ("--suite", name)]
    words += [word for folder in corpus for word in ("--corpus", str(folder))]
    if command or module:
        spec = replace(spec, command=tuple(command), module=module, folder=Path())
        words += _module_words(module) if module else ["--", *command]
    elif config.path and not spec.command and not spec.module:
        raise config.root.error("no target: give [target] a 'command' or a 'module'")
    if suites or cases:
        spec = replace(spec, suites=tuple(suites), cases=tuple(cases), corpus=())
    spec = replace(spec, corpus=tuple(corpus) or spec.corpus, repeat_words=tuple(words))
    return replace(spec, narrowing_options=tuple(_narrowing(configured, spec, config)))
