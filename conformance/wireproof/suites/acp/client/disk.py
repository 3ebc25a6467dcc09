"""Watches the file that a turn is to write, in each folder where it may land."""

from contextlib import suppress
from pathlib import Path

from wireproof.core.jsonvalue import Json

# What a script writes is one short line.
_SHOWN_BYTES = 200


def _state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class WatchedFile:
    """A file of this name in the session's folder, or astray.

    The folders of other sessions lie beside the session's own. They are searched only for a name
    that `is_unique`, which no other turn on this connection writes.
    """

    def __init__(
        self, session_id: str, path: Path, launch_folder: Path, is_unique: bool = False
    ) -> None:
        self.session_id, self.name = session_id, path.name
        # The folders that the trace last named for it.
        self.recorded: list[str] | None = None
        self._paths = {"cwd": path, "launch": launch_folder / path.name}
        self._before = {place: _state(path) for place, path in self._paths.items()}
        self._is_unique = is_unique
        self._namesakes_before = self._namesakes()

    def _namesakes(self) -> set[Path]:
        own = self._paths["cwd"]
        beside = own.parent.parent.glob(f"project-*/{self.name}") if self._is_unique else ()
        return set(beside) - {own}

    def changed_in(self) -> list[str]:
        """The folders in which it has been created or changed: "cwd", "launch" or "other"."""
        now = {place: _state(path) for place, path in self._paths.items()}
        places = [place for place, state in now.items() if state not in (None, self._before[place])]
        if self._namesakes() - self._namesakes_before:
            places.append("other")
        return places

    def facts(self, changed_in: list[str]) -> dict[str, Json]:
        """The members of a `disk` entry of the trace."""
        facts: dict[str, Json] = {
            "sessionId": self.session_id,
            "file": self.name,
            "changedIn": changed_in,
        }
        path = self._paths["cwd"]
        if "cwd" in changed_in and path.is_file() and not path.is_symlink():
            with suppress(OSError), path.open("rb") as stream:
                facts["text"] = stream.read(_SHOWN_BYTES).decode(errors="replace")
        return facts

    def clear_launch_folder(self) -> None:
        """Remove the file if our prompt put it there, since that may be the user's own project."""
        if "launch" in self._paths and self._before["launch"] is None:
            with suppress(FileNotFoundError, PermissionError, IsADirectoryError):
                self._paths["launch"].unlink()
                del self._paths["launch"]
