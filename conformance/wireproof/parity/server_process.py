"""Starts the target and runs its reset command."""

import asyncio
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from wireproof.core import limits
from wireproof.core.errors import SetupError
from wireproof.parity.config import PORTS, Endpoints
from wireproof.parity.placeholders import Secrets
from wireproof.process.tree import ProcessTree, describe_exit

_POLL_SECONDS = 0.01
_CONNECT_SECONDS = 1.0
_LOG_LINES = 12


def free_ports() -> dict[str, str]:
    with ExitStack() as stack:
        held = {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for name in PORTS}
        return {name: str(each.getsockname()[1]) for name, each in held.items()}


def _listens(url: str) -> bool:
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme in ("https", "wss") else 80)
    try:
        socket.create_connection((parts.hostname, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError):
        return False
    return True


class Process:
    """A command whose output goes to a file, so that a server that logs can never block."""

    def __init__(
        self, command: Sequence[str], folder: Path, endpoints: Endpoints, secrets: Secrets
    ) -> None:
        self._secrets = secrets
        with ExitStack() as stack:
            self._log = stack.enter_context(tempfile.TemporaryFile("a+b", prefix="wireproof-"))
            streams: dict[str, Any] = {
                "stdin": subprocess.DEVNULL,
                "stdout": self._log,
                "stderr": self._log,
            }
            try:
                self._tree = ProcessTree(command, folder, endpoints.env, **streams)
            except SetupError as error:
                raise SetupError(secrets.hide(str(error))) from None
            self._files = stack.pop_all()

    async def status(self, seconds: float = 0.0) -> int | None:
        """The exit status, if it ends that soon. To wait on the loop lets Ctrl-C through."""
        deadline = time.monotonic() + seconds
        while self._tree.wait() is None and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        return self._tree.wait()

    @property
    def output(self) -> str:
        start = max(self._log.seek(0, os.SEEK_END) - limits.STDERR_BYTES, 0)
        self._log.seek(start)
        lines = self._secrets.hide(self._log.read().decode(errors="replace")).splitlines()
        # A line that was cut might start with the tail of a secret.
        return "\n".join(lines[bool(start) :][-_LOG_LINES:])

    def failure(self, cause: str) -> SetupError:
        return SetupError(f"{cause}\n{self.output}".strip())

    def stop(self) -> None:
        self._tree.kill()
        self._files.close()


async def start_server(
    endpoints: Endpoints, folder: Path, secrets: Secrets, seconds: float
) -> Process:
    urls = {key: endpoints.urls[key] for key in ("acp", "service")}
    for key in [key for key, url in urls.items() if _listens(url)]:
        cause = "so it would be judged in place of what 'start' starts; stop it, or use ${PORT}"
        raise SetupError(f"something already listens at the {key!r} URL, {cause}")
    deadline = time.monotonic() + seconds
    process = Process(endpoints.start, folder, endpoints, secrets)
    try:
        while not all(map(_listens, urls.values())):
            if (status := await process.status(_POLL_SECONDS)) is not None:
                cause = f"the 'start' command {describe_exit(status)} before it listened"
                raise process.failure(f"{cause}; it must stay in the foreground")
            if time.monotonic() > deadline:
                raise process.failure(f"the target did not listen within {seconds:g} s of 'start'")
    except BaseException:
        process.stop()
        raise
    return process


async def run_reset(endpoints: Endpoints, folder: Path, secrets: Secrets, seconds: float) -> None:
    process = Process(endpoints.reset_command, folder, endpoints, secrets)
    try:
        if (status := await process.status(seconds)) is None:
            raise process.failure(f"the 'reset' command did not end within {seconds:g} s")
        if status:
            raise process.failure(f"the 'reset' command {describe_exit(status)}")
    finally:
        process.stop()
