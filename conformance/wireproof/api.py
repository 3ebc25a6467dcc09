"""`wireproof run` and `wireproof gate` as functions."""

import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from wireproof.core.errors import InputError
from wireproof.core.report import Report
from wireproof.drivers.module import Module
from wireproof.engine.job import JobContext
from wireproof.engine.run import conduct
from wireproof.engine.settings import make_settings
from wireproof.engine.target_job import judge_target
from wireproof.engine.target_spec import choose_target
from wireproof.gating.gate import GateOptions, run_gate
from wireproof.writers.outputs import write_outputs


def _listed(name: str, values: Iterable[str | Path]) -> list[str]:
    if isinstance(values, str | Path):
        raise InputError(name, "give a list, not one text")
    return [str(value) for value in values]


def _judged(
    judge: Callable[[dict[str, Any]], Report],
    config: str | Path | None,
    out: str | Path | None,
    **shared: Any,
) -> Report:
    with tempfile.TemporaryDirectory(prefix="wireproof-") as scratch:
        report = judge({"config": config and Path(config), "out": Path(out or scratch), **shared})
    if out is not None:
        write_outputs(report, Path(out))
    return report


def run(
    command: Sequence[str | Path] = (),
    *,
    module: str | None = None,
    renames: Mapping[str, str] | None = None,
    suites: Sequence[str] = (),
    cases: Sequence[str | Path] = (),
    corpus: Sequence[str | Path] = (),
    only: Sequence[str] = (),
    config: str | Path | None = None,
    strict: bool = False,
    seed: int | None = None,
    timeout: float | None = None,
    out: str | Path | None = None,
) -> Report:
    """Judge a driver, a module or the configured target. Files are written only if `out` is given.

    A target that cannot be judged gives an inconclusive report, so always look at the verdict.
    """
    if command and module:
        raise InputError("run", "give a command or a module, not both")
    words, names = _listed("command", command), _listed("suites", suites)
    files, folders = _listed("cases", cases), _listed("corpus", corpus)
    target = Module(module, renames or {}) if module else None

    def job(current: JobContext) -> None:
        paths = [*map(Path, files)], [*map(Path, folders)]
        judge_target(current, choose_target(current.settings.config, words, target, names, *paths))

    def judge(shared: dict[str, Any]) -> Report:
        return conduct("run", make_settings(**shared), [job])

    only = _listed("only", only)
    return _judged(judge, config, out, only=only, strict=strict, seed=seed, timeout=timeout)


def gate(
    sha: str,
    *,
    base: str | None = None,
    accept: Sequence[str] = (),
    config_from: str | Path | None = None,
    base_config_from: str | Path | None = None,
    config: str | Path | None = None,
    strict: bool = False,
    seed: int | None = None,
    timeout: float | None = None,
    out: str | Path | None = None,
) -> Report:
    """Build and judge one commit. It changes the working directory meanwhile: use one thread."""
    options = GateOptions(
        base=base,
        accepted=_listed("accept", accept),
        config_from=None if config_from is None else str(config_from),
        base_config_from=None if base_config_from is None else str(base_config_from),
    )

    def judge(shared: dict[str, Any]) -> Report:
        return run_gate(sha, shared, options)

    return _judged(judge, config, out, strict=strict, seed=seed, timeout=timeout)
