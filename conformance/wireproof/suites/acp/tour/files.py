"""Steps that write a file through the client and read it back, whole and in parts."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.tour.channel import READ
from wireproof.suites.acp.tour.session import WIDE_TEXT, TourSession

_WRITE = "fs/write_text_file"
# The third line holds characters that some libraries take for line ends. The last has no newline.
_FIVE_LINES = "one\ntwo\nthree\u2028and\x0cmore\n\nfive"
_RANGES: list[dict[str, Json]] = [
    {},
    {"line": None, "limit": None},
    {"line": 1},
    {"limit": 1},
    {"line": 2},
    {"line": 2, "limit": 1},
    {"line": 3, "limit": 1},
    {"line": 5},
    {"line": 2, "limit": 99},
    {"line": 99},
    {"limit": 0},
]
# About 100 KB, which is past the 64 KiB that a pipe holds and that many readers take for a line.
_LONG_TEXT = "".join(f"line {number} of a long file\n" for number in range(4000))


@contextmanager
def _new_file(session: TourSession) -> Iterator[Path]:
    """ACP has no way to delete a file, so it is deleted from here, if the disk is the same."""
    path = Path(session.cwd, f"wireproof tour {uuid4().hex[:8]}.txt")
    try:
        yield path
    finally:
        with suppress(OSError):
            path.unlink()


def _read_back(session: TourSession, path: Path, text: str, span: dict[str, Json]) -> None:
    if session.offers("fs.readTextFile") and not session.is_over:
        # The rules know from the trace what was written. Of a file that was put on the disk from
        # here, they have to be told.
        probe = {} if session.offers("fs.writeTextFile") else {"fileHolds": text}
        session.call(READ, {"path": str(path), **span}, **probe)


def _write(session: TourSession, path: Path, text: str, delivery: str = "") -> bool:
    """Whether the file now should hold the text."""
    if session.is_over:
        return False
    if not session.offers("fs.writeTextFile"):
        try:
            path.write_bytes(text.encode())
        except OSError:
            return False
        return True
    probe = {"delivery": delivery} if delivery else {}
    request = session.request(_WRITE, {"path": str(path), "content": text}, **probe)
    if delivery == "cut":
        session.channel.send_in_pieces(request)
    else:
        session.channel.send(request)
    session.channel.await_replies(request)
    return request.reply is not None and "error" not in request.reply


def use_files(session: TourSession) -> None:
    with _new_file(session) as path:
        if not _write(session, path, _FIVE_LINES):
            return
        for span in _RANGES:
            _read_back(session, path, _FIVE_LINES, span)
        for text in ("short\n", "one\r\ntwo\r\n", ""):
            if _write(session, path, text):
                _read_back(session, path, text, {})


def write_cut_text(session: TourSession) -> None:
    if not session.channel.link.traits.bytes_visible:
        return
    with _new_file(session) as path:
        if session.offers("fs.writeTextFile") and _write(session, path, WIDE_TEXT, "cut"):
            _read_back(session, path, WIDE_TEXT, {})


def write_long_text(session: TourSession) -> None:
    with _new_file(session) as path:
        if session.offers("fs.writeTextFile") and _write(session, path, _LONG_TEXT, "long"):
            _read_back(session, path, _LONG_TEXT, {})
