"""The terms of a run: the settings that say what a target is held to.

They are stored in the report, so that `compare` and `gate --base` can tell when a commit passes
only because it asks less of itself. Every key of wireproof.toml is a term, unless it is known to
say only how the target is built and reached. So the keys of a new table are covered from the start.
"""

import hashlib
from pathlib import Path

from wireproof.core.jsonvalue import Json
from wireproof.engine.settings import Settings

LAUNCH_KEYS = frozenset(
    {
        "acp",
        "build",
        "command",
        "env",
        "files",
        "headers",
        "interpreter",
        "map",
        "module",
        "reset",
        "service",
        "start",
        "url",
    }
)
# Each names a file that says what is asked of the target.
CONTRACT_FILE_KEYS = ("schema", "script")
# What these lead to is compared check by check, so their own values say nothing more.
_UNCOMPARED = frozenset({"run.gaps", "run.jobs", "run.suite_folders", "parity.data"})


def file_digest(path: Path) -> str:
    """The same for a file with other line ends, blank lines or a byte order mark."""
    lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    content = b"\n".join(line.rstrip() for line in lines if line.strip())
    return f"sha256:{hashlib.sha256(content).hexdigest()[:16]}"


def _stored(value: Json) -> Json:
    """TOML has dates, and numbers such as `inf`, that JSON lacks."""
    if isinstance(value, list):
        return [_stored(item) for item in value]
    if isinstance(value, dict):
        return {key: _stored(member) for key, member in value.items()}
    if isinstance(value, float):
        return int(value) if value.is_integer() else str(value)
    return value if isinstance(value, str | int) else str(value)


def _by_content(value: Json, folder: Path) -> Json:
    """A file that holds a contract may move, but must not change."""
    try:
        return file_digest(folder / value.replace("\\", "/")) if isinstance(value, str) else value
    except (OSError, ValueError):
        return value


def terms_of(settings: Settings) -> dict[str, Json]:
    """Each term by its dotted name. A table that names a target is itself a term, set to true."""
    config = settings.config
    terms: dict[str, Json] = {}
    for name, table in config.root.members.items():
        if not isinstance(table, dict):
            continue
        if name == "suite":
            for suite, options in table.items():
                for key, value in options.items() if isinstance(options, dict) else ():
                    terms[f"suite.{suite}.{key}"] = _by_content(value, config.folder)
            continue
        if name != "run":
            terms[name] = True
        for key, value in table.items():
            if key not in LAUNCH_KEYS and f"{name}.{key}" not in _UNCOMPARED:
                is_contract = key in CONTRACT_FILE_KEYS
                terms[f"{name}.{key}"] = _by_content(value, config.folder) if is_contract else value
    # A flag wins over the file, so these come from the settings.
    terms["run.strict"] = settings.strict
    terms["run.depth"] = settings.depth
    terms["run.seed"] = settings.seed
    if settings.require:
        terms["run.require"] = list(settings.require)
    return {name: _stored(terms[name]) for name in sorted(terms)}
