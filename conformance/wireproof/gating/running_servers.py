"""Looks at a target that the gate does not start, but only connects to."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from wireproof.core.errors import SetupError
from wireproof.core.git import describe_subject
from wireproof.core.report import Subject
from wireproof.core.table import Table
from wireproof.gating.revision import Revision
from wireproof.gating.working_trees import real

_SCHEMES = ("ws", "wss", "http", "https")
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_TARGET_KEYS = ("url", "acp", "service")


def _urls(table: Table) -> list[str]:
    """The addresses of a target that nothing in its table starts."""
    if "start" in table or "command" in table:
        return []
    values = [table.members.get(key) for key in _TARGET_KEYS]
    texts = [os.path.expandvars(value.strip()) for value in values if isinstance(value, str)]
    return [text for text in texts if text.lower().partition("://")[0] in _SCHEMES]


def _listeners(url: str) -> Iterator[psutil.Process]:
    """The processes of this machine that answer there, as far as we may see them."""
    with suppress(ValueError, psutil.Error):
        parts = urlsplit(url)
        if parts.hostname in _LOOPBACK:
            for each in psutil.net_connections("tcp"):
                is_there = each.status == psutil.CONN_LISTEN and each.laddr[1:] == (parts.port,)
                if is_there and each.pid and each.pid != os.getpid():
                    yield psutil.Process(each.pid)


def _working_trees_of(process: psutil.Process, revision: Revision) -> set[Path]:
    trees = revision.trees
    with suppress(psutil.Error):
        folder = process.cwd()
        paths = [
            real(os.path.join(folder, word)) for word in ["", process.exe(), *process.cmdline()]
        ]
        own = [path for path in paths if os.path.exists(path) and not trees.environment_of(path)]
        return set(filter(None, map(trees.root_of, own)))
    return set()


def check_running_server(name: str, table: Table, revision: Revision) -> list[str]:
    """Refuse a server that runs from a working tree which is not the commit. Give any notes."""
    urls = _urls(table)
    for process in {process for url in urls for process in _listeners(url)}:
        for root in _working_trees_of(process, revision):
            with revision.reading_freely():
                is_the_commit = describe_subject(root) == Subject(revision.sha)
            if not is_the_commit:
                raise SetupError(
                    f"the server of [{name}] (process {process.pid}) runs from the working tree"
                    f" {root}, which is not commit {revision.sha[:12]}; let the gate start it"
                )
    if urls:
        return [
            f"The gate did not start the server of [{name}], and cannot see which code it runs."
        ]
    return []
