"""The way from a served agent to its client."""

import sys
import time
from array import array
from collections.abc import Iterator
from contextlib import suppress
from typing import Protocol

from wireproof.process.lines import EndOfOutput, LineSplitter, read_chunks, write_all
from wireproof.transport.base import Traits
from wireproof.transport.stdio import STDIO_TRAITS

# Where the system cannot say what is unread, a pause of this length lets most clients read it.
_PAUSE_SECONDS = 0.005
_MOST_PAUSES = 200


class Link(Protocol):
    """`send` is given a part of a line, or several lines, only if `traits.bytes_visible`."""

    @property
    def traits(self) -> Traits: ...

    def messages(self) -> Iterator[bytes]:
        """Each line or frame from the client. Raises EndOfOutput when it hangs up."""

    def send(self, data: bytes) -> None:
        """Raises OSError if the client has gone."""

    def wait_until_read(self) -> None:
        """Give the client a moment to read what was sent, so that the next write comes apart."""


class StdioLink:
    """This process's own stdin and stdout."""

    traits = STDIO_TRAITS

    def messages(self) -> Iterator[bytes]:
        splitter = LineSplitter()
        for chunk in read_chunks(sys.stdin.fileno()):
            yield from splitter.feed(chunk)
        raise EndOfOutput(splitter.rest)

    def send(self, data: bytes) -> None:
        write_all(sys.stdout.fileno(), data)

    def wait_until_read(self) -> None:
        for _ in range(_MOST_PAUSES):
            time.sleep(_PAUSE_SECONDS)
            if not _has_unread_bytes(sys.stdout.fileno()):
                return


def _has_unread_bytes(descriptor: int) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl
    import termios

    # A socket, which is what Node gives its children, answers the first. A pipe answers the second.
    for question in (termios.TIOCOUTQ, termios.FIONREAD):
        with suppress(OSError):
            count = array("i", [0])
            fcntl.ioctl(descriptor, question, count)
            return count[0] > 0
    return False
