"""Text from a user or a target, made safe to print."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable

_RUNNER_COMMAND = re.compile(r"(?<!\S):(?=:[a-zA-Z])|#(?=#(?:vso)?\[)")


def printable(text: str) -> str:
    """Spell out control, invisible and surrogate characters, line ends included.

    A CI runner obeys a log line that starts with `::` or holds `##[`, so those are spelt out too.
    """
    if "::" in text or "##" in text:
        text = _RUNNER_COMMAND.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() else char.encode("unicode_escape").decode() for char in text
    )


def command_line(words: Iterable[str]) -> str:
    """A command that can be pasted into this platform's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def natural_order(name: str) -> list[str]:
    """A sort key that puts `rule.2` before `rule.10`."""
    parts = re.split(r"([0-9]+)", name)
    return [part.zfill(20) if index % 2 else part for index, part in enumerate(parts)]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
