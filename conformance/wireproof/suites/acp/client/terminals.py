"""The client's terminals. They run nothing unless the user has allowed it."""

import signal
import subprocess
import threading
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json
from wireproof.jsonrpc.errors import Code, RequestRefused, optional_param, required_param
from wireproof.process.tree import ProcessTree
from wireproof.suites.acp.client.workspace import Workspace

_OUTPUT_BYTES = 2**20
_MOST_RUNNING = 16
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class _Terminal:
    """A simulated one, whose command has ended as soon as it starts."""

    def __init__(self, limit: int) -> None:
        self._limit, self._kept, self._truncated = limit, b"", False

    def write(self, data: bytes) -> None:
        whole = self._kept + data
        self._truncated |= len(whole) > self._limit
        self._kept = whole[max(len(whole) - self._limit, 0) :]

    def output(self) -> Json:
        status = self.exit_status()
        text = self._kept.lstrip(_CONTINUATION_BYTES).decode(errors="replace")
        return {"output": text, "truncated": self._truncated, "exitStatus": status}

    def exit_status(self) -> Json:
        return {"exitCode": 0}

    def kill(self) -> None:
        pass


class _RealTerminal(_Terminal):
    def __init__(self, limit: int, params: Json, cwd: Path, seconds: float) -> None:
        super().__init__(limit)
        program, arguments = params["command"], optional_param(params, "args", list, [])
        pairs = optional_param(params, "env", list, [])
        self._tree = ProcessTree(
            [program, *map(str, arguments)] if arguments else program,
            cwd,
            {
                required_param(pair, "name", str): required_param(pair, "value", str)
                for pair in pairs
            },
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )
        self._deadline = time.monotonic() + seconds
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        assert self._tree.stdout
        with self._tree.stdout as stream:
            while chunk := stream.read(2**16):
                self.write(chunk)

    def exit_status(self) -> Json:
        if self._tree.wait() is None and time.monotonic() < self._deadline:
            return None
        self.kill()
        code = self._tree.wait() or 0
        names = {-number: number.name for number in signal.Signals}
        return {"exitCode": code} if code >= 0 else {"signal": names.get(code, str(-code))}

    def kill(self) -> None:
        self._tree.kill()
        self._reader.join(1)


class Terminals:
    """`seconds` is how long a real command may run, or None if none may."""

    def __init__(self, workspace: Workspace, seconds: float | None) -> None:
        self.folders: dict[str, Path] = {}
        self._workspace, self._seconds = workspace, seconds
        self._open: dict[str, _Terminal] = {}
        self._numbers = count(1)
        self.methods: dict[str, Callable[[Json], Json]] = {
            "terminal/create": self._create,
            "terminal/output": lambda params: self._find(params).output(),
            "terminal/wait_for_exit": lambda params: self._find(params).exit_status(),
            "terminal/kill": self._kill,
            "terminal/release": self._release,
        }

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].kill()

    def _find(self, params: Json) -> _Terminal:
        if (terminal := self._open.get(required_param(params, "terminalId", str))) is None:
            raise RequestRefused(Code.NOT_FOUND, "no such terminal")
        return terminal

    def _create(self, params: Json) -> Json:
        required_param(params, "command", str)
        limit = min(optional_param(params, "outputByteLimit", int, _OUTPUT_BYTES), _OUTPUT_BYTES)
        if self._seconds is None:
            terminal = _Terminal(limit)
            terminal.write(b"This terminal is simulated: the command was not run.\n")
        elif len(self._open) >= _MOST_RUNNING:
            raise OSError(f"more than {_MOST_RUNNING} terminals are open")
        else:
            home = self.folders.get(required_param(params, "sessionId", str), self._workspace.root)
            cwd = self._workspace.inside(optional_param(params, "cwd", str, str(home)))
            try:
                terminal = _RealTerminal(limit, params, cwd, self._seconds)
            except SetupError as error:
                raise OSError(str(error)) from None
        self._open[name := f"terminal-{next(self._numbers)}"] = terminal
        return {"terminalId": name}

    def _kill(self, params: Json) -> Json:
        self._find(params).kill()
        return {}

    def _release(self, params: Json) -> Json:
        self._kill(params)
        del self._open[params["terminalId"]]
        return {}
