"""The one place where users' files are read and written."""

import json
import os
import tomllib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

from wireproof.core import limits
from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, JsonError, parse_json

_CHUNK = 2**20


@contextmanager
def _opened(path: Path, errors: str = "strict") -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", errors=errors) as stream:
            yield stream
    except UnicodeDecodeError as error:
        byte = error.object[error.start]
        raise InputError(path, f"not UTF-8 text (byte 0x{byte:02x}); save it as UTF-8") from None
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from None


def read_text(path: Path) -> str:
    with _opened(path) as stream:
        # A pipe has no size to ask for, so what was read is counted too.
        size, chunks = os.fstat(stream.fileno()).st_size, []
        while size <= limits.DOCUMENT_BYTES and (chunk := stream.read(_CHUNK)):
            chunks.append(chunk)
            size = max(size, (len(chunks) - 1) * _CHUNK + len(chunk))
    if size > limits.DOCUMENT_BYTES:
        raise InputError(path, f"larger than the limit of {limits.DOCUMENT_BYTES >> 20} MiB")
    return "".join(chunks)


def read_json(path: Path, nesting: int = limits.NESTING) -> Json:
    if not (text := read_text(path)) or text.isspace():
        raise InputError(path, "the file is empty")
    try:
        return parse_json(text, nesting)
    except JsonError as error:
        raise InputError(f"{path}:{error.line}" if error.line else path, str(error)) from None


def read_toml(path: Path) -> dict[str, Json]:
    try:
        return tomllib.loads(read_text(path))
    except ValueError as error:
        raise InputError(path, f"not TOML: {error}") from None
    except RecursionError:
        raise InputError(path, "nested too deeply") from None


def read_lines(path: Path, errors: str = "strict") -> Generator[tuple[int, str], None, None]:
    """Stream the lines that are not blank, each with its number and without its line end."""
    with _opened(path, errors) as stream:
        lines = iter(partial(stream.readline, limits.LINE_BYTES + 1), "")
        for number, line in enumerate(lines, 1):
            if len(line) > limits.LINE_BYTES and line[-1] != "\n":
                cause = f"the line is longer than the limit of {limits.LINE_BYTES >> 20} MiB"
                raise InputError(f"{path}:{number}", cause)
            if not line.isspace():
                yield number, line.removesuffix("\n")


def read_json_lines(path: Path) -> Iterator[tuple[int, Json]]:
    for number, line in read_lines(path):
        try:
            yield number, parse_json(line)
        except JsonError as error:
            spread = line.strip() in ("[", "{")
            advice = "; write one whole object a line, with no array around them" * spread
            raise InputError(f"{path}:{number}", f"{error}{advice}") from None


def read_records(path: Path, split_array: bool = True) -> Iterator[tuple[str, Json]]:
    """Each record of a log with its place; a damaged line is given as its JsonError.

    A .json file that opens as an array, or as an object over several lines, is one document.
    Each item of such an array is a record, if `split_array`.
    """
    for index, (number, line) in enumerate(read_lines(path)):
        try:
            record = parse_json(line)
        except JsonError as error:
            record = error
        if index == 0 and path.suffix.lower() == ".json" and not isinstance(record, dict):
            if isinstance(document := read_json(path), list) and split_array:
                yield from ((f"{path}#/{at}", item) for at, item in enumerate(document))
            else:
                yield f"{path}:{number}", document
            return
        yield f"{path}:{number}", record


def write_text(path: Path, text: str) -> None:
    """Replace the file in one step, so that a kill or a full disk leaves the old one whole."""
    draft = path.parent / f".{path.name}.{os.getpid()}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
                stream.write(text)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror}") from None


def write_json(path: Path, value: Json) -> None:
    """Write a file that people read and review."""
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")
