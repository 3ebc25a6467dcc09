"""The folder that a command writes to.

A marker file lists what Wireproof wrote there. Exactly those files are left out when a tree is
called dirty, so `--out .` cannot hide a user's own edits.
"""

from pathlib import Path

from wireproof.core.files import read_text, write_text

DEFAULT_FOLDER = Path("wireproof-out")
_MARKER = ".wireproof-output"


def _written(folder: Path) -> set[str]:
    marker = folder / _MARKER
    return set(read_text(marker).splitlines()) if marker.is_file() else set()


def write_output(folder: Path, name: str, text: str) -> Path:
    if folder.name == DEFAULT_FOLDER.name and not folder.exists():
        # Once `git add .` has committed a report, every later run would make the tree dirty.
        write_text(folder / ".gitignore", "*\n")
    if name not in (names := _written(folder)):
        write_text(folder / _MARKER, "".join(f"{each}\n" for each in sorted({*names, name})))
    write_text(folder / name, text)
    return folder / name


def remove_outputs(folder: Path, names: set[str]) -> None:
    """Drop what an earlier run wrote under these names, so that it is not taken for this run's."""
    for name in names & _written(folder):
        (folder / name).unlink(missing_ok=True)


def is_own_output(path: Path) -> bool:
    return path.name == _MARKER or path.name in _written(path.parent)
