"""Reads the headers of a patch in Git's format: which files it names, and what it does to them."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_START = "diff --git "
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NO_FILE = "/dev/null"
_PATH_LINES = ("--- ", "+++ ", "rename from ", "rename to ", "copy from ", "copy to ")
_OPERATIONS = {
    "new file mode": "add",
    f"--- {_NO_FILE}": "add",
    "deleted file mode": "delete",
    f"+++ {_NO_FILE}": "delete",
    "rename from ": "move",
    "copy from ": "copy",
}
_BODY_STARTS = ("@@", "GIT binary patch", "Binary files ")


@dataclass(slots=True)
class PatchSection:
    """One file's part of a patch. `operation` is named as in an ACP diff.

    `paths` are in the order of the header, so the last is the file as it is afterwards.
    """

    paths: list[str] = field(default_factory=list)
    operation: str = "modify"


def _unquoted(path: str) -> str:
    if not re.fullmatch(_QUOTED, path):
        return path.partition("\t")[0]
    # Git quotes as C does, with an octal escape for each byte that is not ASCII.
    escaped = path[1:-1].encode(errors="replace")
    try:
        return codecs.decode(escaped, "unicode_escape").encode("latin-1").decode(errors="replace")
    except UnicodeError:
        return path


def _paths_in_first_line(names: str) -> list[str]:
    """Empty if spaces in the names leave it open where one ends. Then other lines name them."""
    if match := re.fullmatch(rf'({_QUOTED}|[^ "]+) ({_QUOTED}|[^ "]+)', names):
        return [_unquoted(each) for each in match.groups()]
    half = len(names) // 2
    first, second = names[:half], names[half + 1 :]
    return [first, second] if first[1:] == second[1:] else []


def sections_of(patch: str) -> Iterator[PatchSection]:
    section, in_header = None, False
    for line in patch.split("\n"):
        line = line.removesuffix("\r")
        if line.startswith(_START):
            if section:
                yield section
            section, in_header = PatchSection(_paths_in_first_line(line.removeprefix(_START))), True
        elif line.startswith(_BODY_STARTS):
            in_header = False
        elif section and in_header:
            _read_header_line(section, line)
    if section:
        yield section


def _read_header_line(section: PatchSection, line: str) -> None:
    start = next((each for each in _PATH_LINES if line.startswith(each)), "")
    path = _unquoted(line.removeprefix(start))
    if start and path != _NO_FILE:
        section.paths.append(path)
    for sign, operation in _OPERATIONS.items():
        if (start + path).startswith(sign):
            section.operation = operation
