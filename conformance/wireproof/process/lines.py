"""Streams of bytes, and the lines in them. A line ends at the byte 0x0a and nowhere else."""

import os
from collections.abc import Iterator
from contextlib import suppress

from wireproof.core import limits

_CHUNK_BYTES = 2**16


class LineTooLong(Exception):
    def __init__(self) -> None:
        super().__init__(f"wrote a line longer than the limit of {limits.LINE_BYTES >> 20} MiB")


class EndOfOutput(Exception):
    """The other side will send no more.

    `rest` is a last line that had no line feed. `reason` is what the transport knows of the cause.
    """

    def __init__(self, rest: bytes = b"", reason: str = "") -> None:
        super().__init__(reason)
        self.rest, self.reason = rest, reason


class LineSplitter:
    """Takes chunks that may be cut anywhere, and gives whole lines without their line feeds."""

    def __init__(self) -> None:
        self._unfinished = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        """The lines that this chunk completes. A line past the limit is dropped, with an error."""
        *lines, tail = chunk.split(b"\n")
        if len(self._unfinished) + len(lines[0] if lines else tail) > limits.LINE_BYTES:
            self._unfinished.clear()
            raise LineTooLong
        if lines and self._unfinished:
            lines[0] = b"".join([self._unfinished, lines[0]])
            self._unfinished.clear()
        self._unfinished += tail
        return lines

    @property
    def rest(self) -> bytes:
        """What has come since the last line feed."""
        return bytes(self._unfinished)


def read_chunks(descriptor: int) -> Iterator[bytes]:
    """Unbuffered, so that a thread which is still reading holds no lock when the program ends."""
    with suppress(OSError):
        while chunk := os.read(descriptor, _CHUNK_BYTES):
            yield chunk


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
