"""The options that every kind of run shares, merged from the command line and the configuration."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from wireproof.core.output import DEFAULT_FOLDER
from wireproof.core.secrets import SECRETS
from wireproof.drivers.driver import TargetLimits
from wireproof.engine.config import Config, find_config, load_config
from wireproof.engine.registry import Registry
from wireproof.engine.suite import Context, Suite

DEFAULT_SEED = 8785


@dataclass(frozen=True)
class Settings:
    """`folder` is the working directory whose commit is judged. `gated` holds under the gate."""

    config: Config = field(default_factory=Config)
    folder: Path = Path()
    out: Path = DEFAULT_FOLDER
    formats: tuple[str, ...] = ()
    target_limits: TargetLimits = field(default_factory=TargetLimits)
    # The reply time-out, if the user gave one. Each kind of target has a default of its own.
    timeout: float | None = None
    seed: int = DEFAULT_SEED
    depth: int = 1
    jobs: int = 1
    strict: bool = False
    only: tuple[str, ...] = ()
    shard: tuple[int, int] | None = None
    require: tuple[str, ...] = ()
    gaps: Path | None = None
    suite_folders: tuple[Path, ...] = ()
    gated: bool = False
    # The flags that a command must be given again to repeat one check of this run.
    repeat_flags: tuple[str, ...] = ()

    @cached_property
    def registry(self) -> Registry:
        registry = Registry(self.suite_folders)
        options = self.config.root.table("suite").allow(registry.ids)
        for name in options.members:
            options.table(name).allow(registry.get(name).option_keys)
        return registry

    def without_gaps(self) -> "Settings":
        """For a command that judges something other than the target which the gaps describe."""
        return replace(self, gaps=None)

    def context(self, suite: Suite, corpus: Sequence[Path] = ()) -> Context:
        options = self.config.root.table("suite").table(suite.id)
        return Context(self.seed, corpus, options, self.config.folder)


def make_settings(
    *,
    config: Path | None = None,
    folder: Path = Path(),
    out: Path = DEFAULT_FOLDER,
    formats: Sequence[str] = (),
    timeout: float | None = None,
    startup_timeout: float | None = None,
    restarts: int | None = None,
    seed: int | None = None,
    depth: int | None = None,
    jobs: int | None = None,
    strict: bool = False,
    only: Sequence[str] = (),
    shard: tuple[int, int] | None = None,
    require: Sequence[str] = (),
    gaps: Path | None = None,
    no_gaps: bool = False,
    suite_folders: Sequence[Path] = (),
    gated: bool = False,
) -> Settings:
    """What is given here wins over `[run]` in the configuration."""
    SECRETS.learn_environment()
    loaded = load_config(config or find_config())
    table, usual = loaded.root.table("run"), TargetLimits()
    given: list[tuple[str, object]] = [
        ("--config", config),
        ("--timeout", timeout),
        ("--seed", seed),
        ("--depth", depth),
        ("--gaps", gaps),
    ]
    given += [("--suite-folder", each) for each in suite_folders]
    flags = [word for flag, value in given if value is not None for word in (flag, str(value))]
    if timeout is None and "timeout" in table:
        timeout = table.seconds("timeout", 0)
    if strict:
        flags.append("--strict")
    if no_gaps:
        flags.append("--no-gaps")
    gaps_file = gaps or loaded.gaps_file
    uses_gaps = not no_gaps and (gaps or "gaps" in table or gaps_file.exists())
    return Settings(
        config=loaded,
        folder=folder,
        out=out,
        formats=tuple(formats),
        target_limits=TargetLimits(
            timeout or usual.reply_seconds,
            startup_timeout or table.seconds("startup_timeout", usual.startup_seconds),
            table.integer("restarts", usual.restarts) if restarts is None else restarts,
        ),
        timeout=timeout,
        seed=table.integer("seed", DEFAULT_SEED) if seed is None else seed,
        depth=depth or table.integer("depth", 1, least=1),
        jobs=jobs or table.integer("jobs", 1, least=1),
        strict=strict or table.flag("strict"),
        only=tuple(only),
        shard=shard,
        require=tuple(require),
        gaps=gaps_file if uses_gaps else None,
        suite_folders=(*loaded.paths(table, "suite_folders"), *suite_folders),
        gated=gated,
        repeat_flags=tuple(flags),
    )
