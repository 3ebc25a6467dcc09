"""The temporary folder that sessions live in. The agent is served nothing outside it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from wireproof.jsonrpc.errors import Code, RequestRefused

NOTE_NAME = "notes.txt"
NOTE_WORD = "marmalade-7f3a"
# The launch folder has a file of the same name, which holds this instead.
DECOY_WORD = "liquorice-2c9e"


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._numbers = count(1)

    def new_folder(self) -> Path:
        folder = self.root / f"project-{next(self._numbers)}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / NOTE_NAME).write_text(f"{NOTE_WORD}\nsecond line\nthird line\n")
        return folder

    def inside(self, path: str) -> Path:
        """The real path, with links followed, if it is ours to serve."""
        real = Path(os.path.realpath(path))
        if not os.path.isabs(path) or not real.is_relative_to(self.root):
            raise RequestRefused(
                Code.INVALID_PARAMS, "not an absolute path inside the session's folder"
            )
        return real


@contextmanager
def temporary_workspace() -> Iterator[Workspace]:
    with TemporaryDirectory(prefix="wireproof-", ignore_cleanup_errors=True) as folder:
        yield Workspace(Path(folder).resolve())
