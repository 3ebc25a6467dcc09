"""One line on stderr that shows how far a run has come. A CI log gets only the summary."""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from wireproof.core.progress import watching
from wireproof.core.results import FAILING, Result
from wireproof.core.secrets import SECRETS
from wireproof.core.text import printable
from wireproof.process.tree import interrupt_on_termination

_REDRAW_SECONDS = 0.2
_CLEAR_LINE = "\r\x1b[K"


class _ProgressLine:
    """It is drawn by a thread, so that the clock runs on while the work waits for a target."""

    def __init__(self) -> None:
        self.finished = threading.Event()
        self._start = time.monotonic()
        self._checked = self._failing = 0
        self._activity = ""

    def count(self, result: Result) -> None:
        self._checked += 1
        self._failing += result.status in FAILING
        self._activity = result.suite

    def name_activity(self, activity: str) -> None:
        self._activity = activity

    def _text(self) -> str:
        parts = [f"{time.monotonic() - self._start:.0f} s"]
        if self._checked:
            parts.append(f"{self._checked:,} checked, {self._failing:,} failing")
        parts.append(printable(SECRETS.hide(self._activity)))
        # A line that wraps could not be cleared.
        return "  ".join(parts)[: shutil.get_terminal_size().columns - 1]

    def keep_drawing(self) -> None:
        while not self.finished.wait(_REDRAW_SECONDS):
            click.echo(_CLEAR_LINE + self._text(), err=True, nl=False)
        click.echo(_CLEAR_LINE, err=True, nl=False)


@contextmanager
def progress() -> Iterator[Callable[[Result], None] | None]:
    """Gives the function to call with each result, if a person is watching."""
    interrupt_on_termination()
    if not sys.stderr.isatty():
        yield None
        return
    line = _ProgressLine()
    drawing = threading.Thread(target=line.keep_drawing, daemon=True)
    drawing.start()
    try:
        with watching(line.name_activity):
            yield line.count
    finally:
        line.finished.set()
        drawing.join()
