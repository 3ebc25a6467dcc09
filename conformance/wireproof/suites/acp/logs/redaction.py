"""Paths whose start was replaced before the log was posted, such as `<HOME>/project`."""

import re

from wireproof.core.jsonvalue import Json

_PLACEHOLDER = re.compile(
    r"""(?x)
    (?: <[^<>/\\]+> | \[[^][/\\]+\] | \$?\{+\w+\}+ | \$[A-Za-z_]\w* | %\w+%
      | ~ | \*{2,} | \.{3} | \u2026 | _*(?i:redacted)\w* )
    (?= [/\\] | $ )
    """
)
_PATH_KEYS = frozenset({"path", "oldPath", "cwd", "additionalDirectories"})


def is_redacted(path: str) -> bool:
    return bool(_PLACEHOLDER.match(path))


def has_redacted_path(value: Json, key: str = "") -> bool:
    if type(value) is dict:
        return any(has_redacted_path(inner, name) for name, inner in value.items())
    if type(value) is list:
        return any(has_redacted_path(item, key) for item in value)
    return key in _PATH_KEYS and type(value) is str and is_redacted(value)


def with_absolute_paths(value: Json, key: str = "") -> Json:
    """A copy in which `<HOME>/project` is `/<HOME>/project`, as a trace has to have it."""
    if type(value) is dict:
        return {name: with_absolute_paths(inner, name) for name, inner in value.items()}
    if type(value) is list:
        return [with_absolute_paths(item, key) for item in value]
    is_path = type(value) is str and (key in _PATH_KEYS or (key == "command" and "/" in value))
    return f"/{value}" if is_path and is_redacted(value) else value
