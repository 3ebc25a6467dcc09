"""The folder that a command writes to.

A marker file lists what Wireproof wrote there. Exactly those files are left out when a tree is
called dirty, so `--out .` cannot hide a user's own edits. Runs that share a folder take turns to
write, so that the files in it always come from one report.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_text, write_text

if sys.platform != "win32":
    import fcntl

DEFAULT_FOLDER = Path("wireproof-out")
_MARKER = ".wireproof-output"
_THREAD_LOCK = threading.RLock()
_locked_folders: set[Path] = set()


def _written(folder: Path) -> set[str]:
    marker = folder / _MARKER
    return set(read_text(marker).splitlines()) if marker.is_file() else set()


def _make_folder(folder: Path) -> None:
    if folder.name == DEFAULT_FOLDER.name and not folder.exists():
        # Once `git add .` has committed a report, every later run would make the tree dirty.
        write_text(folder / ".gitignore", "*\n")
    # If the folder cannot be made, the first write says so, with the name of its file.
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Keep other runs from writing to the folder meanwhile. Calls may nest."""
    with _THREAD_LOCK, ExitStack() as held:
        if (place := folder.resolve()) not in _locked_folders:
            _make_folder(folder)
            # The folder itself is locked, which leaves no lock file behind. Windows and some
            # network file systems cannot do that, and the report matters more than the lock.
            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                if sys.platform != "win32":
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
            _locked_folders.add(place)
            held.callback(_locked_folders.remove, place)
        yield


def write_output(folder: Path, name: str, text: str) -> Path:
    with writing_to(folder):
        if name not in (names := _written(folder)):
            write_text(folder / _MARKER, "".join(f"{each}\n" for each in sorted({*names, name})))
        write_text(folder / name, text)
    return folder / name


def remove_output(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(path, f"is out of date and cannot be removed: {error.strerror}") from None


def remove_outputs(folder: Path, names: set[str]) -> None:
    """Drop what an earlier run wrote under these names, so that it is not taken for this run's."""
    for name in names & _written(folder):
        remove_output(folder / name)


def is_own_output(path: Path) -> bool:
    return path.name == _MARKER or path.name in _written(path.parent)
