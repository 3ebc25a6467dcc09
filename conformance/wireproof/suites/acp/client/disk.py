"""Watches the file that a turn is to write, in each folder where it may land."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def _state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class WatchedFile:
    """`folders` names each folder as the trace does: "cwd" or "launch"."""

    def __init__(self, session_id: str, name: str, folders: Mapping[str, Path]) -> None:
        self.session_id, self.name = session_id, name
        # What the trace last said about it.
        self.recorded: list[str] | None = None
        self._paths = {place: folder / name for place, folder in folders.items()}
        self._before = {place: _state(path) for place, path in self._paths.items()}

    def changed_in(self) -> list[str]:
        """The folders in which it has been created or changed."""
        now = {place: _state(path) for place, path in self._paths.items()}
        return [place for place, state in now.items() if state not in (None, self._before[place])]

    def clear_launch_folder(self) -> None:
        """Remove the file if our prompt put it there, since that may be the user's own project."""
        if "launch" in self._paths and self._before["launch"] is None:
            with suppress(OSError):
                self._paths["launch"].unlink()
            del self._paths["launch"]
