"""The files that `wireproof report` makes of one saved report, or of several."""

from collections.abc import Sequence

from wireproof.core.errors import InputError
from wireproof.core.report import Report
from wireproof.writers import html, markdown
from wireproof.writers.formats import FORMATS
from wireproof.writers.outputs import render

# Named apart from a single report's files, which may be in the same folder.
_OVERVIEWS = {
    "html": ("overview.html", html.render_several),
    "markdown": ("overview.md", markdown.render_several),
}


def render_files(reports: Sequence[Report], formats: Sequence[str]) -> dict[str, str]:
    """Each file's name and text."""
    if len(reports) == 1:
        return {FORMATS[name]: render(reports[0], name) for name in formats}
    if single := [name for name in formats if name not in _OVERVIEWS]:
        raise InputError(
            "--format", f"{single[0]} shows one report; `wireproof merge` joins shards"
        )
    return {file: write(reports) for name, (file, write) in _OVERVIEWS.items() if name in formats}
