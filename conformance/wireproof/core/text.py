"""Text from a user or a target, made safe to print."""

import os
import shlex
import subprocess
from collections.abc import Iterable


def printable(text: str) -> str:
    """Spell out control, invisible and surrogate characters, line ends included."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() else char.encode("unicode_escape").decode() for char in text
    )


def command_line(words: Iterable[str]) -> str:
    """A command that can be pasted into this platform's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
