"""Starts the target's server, and runs its reset command."""

import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from wireproof.core.errors import SetupError
from wireproof.parity.config import PORTS, Endpoints
from wireproof.process.log_tail import LoggedCommand
from wireproof.process.tree import describe_exit

_POLL_SECONDS = 0.01
_CONNECT_SECONDS = 1.0
LOG_LINES = 12


def free_ports() -> dict[str, str]:
    with ExitStack() as stack:
        held = {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for name in PORTS}
        return {name: str(each.getsockname()[1]) for name, each in held.items()}


def listens(url: str) -> bool:
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme in ("https", "wss") else 80)
    try:
        socket.create_connection((parts.hostname, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError):
        return False
    return True


def failure_of(command: LoggedCommand, cause: str) -> SetupError:
    """The error, followed by the end of the command's output."""
    return SetupError("\n".join([cause, *command.last_lines(LOG_LINES)]))


def _wait_until_listening(server: LoggedCommand, urls: Sequence[str], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not all(map(listens, urls)):
        if (status := server.wait(_POLL_SECONDS)) is not None:
            cause = f"the 'start' command {describe_exit(status)} before it listened"
            raise failure_of(server, f"{cause}; it must stay in the foreground")
        if time.monotonic() > deadline:
            raise failure_of(server, f"the target did not listen within {seconds:g} s of 'start'")


def start_server(endpoints: Endpoints, folder: Path, seconds: float) -> LoggedCommand:
    urls = {key: url for key, url in endpoints.urls.items() if key in ("acp", "service")}
    for key, url in urls.items():
        if listens(url):
            cause = "so it would be judged in place of what 'start' starts; stop it, or use ${PORT}"
            raise SetupError(f"something already listens at the {key!r} URL, {cause}")
    with ExitStack() as on_failure:
        server = on_failure.enter_context(LoggedCommand(endpoints.start, folder, endpoints.env))
        _wait_until_listening(server, list(urls.values()), seconds)
        on_failure.pop_all()
    return server


def run_reset(endpoints: Endpoints, folder: Path, seconds: float) -> None:
    with LoggedCommand(endpoints.reset_command, folder, endpoints.env) as command:
        if (status := command.wait(seconds)) is None:
            raise failure_of(command, f"the 'reset' command did not end within {seconds:g} s")
        if status:
            raise failure_of(command, f"the 'reset' command {describe_exit(status)}")
