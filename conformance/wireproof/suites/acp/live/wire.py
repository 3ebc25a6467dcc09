"""What a connection needs of a transport, and the one that is normative: stdio."""

from typing import Protocol

from wireproof.drivers.child import Child
from wireproof.suites.acp.live.spec import AgentSpec


class Wire(Protocol):
    """The part of `Child` that a WebSocket can also be."""

    @property
    def stderr(self) -> str: ...

    def send(self, data: bytes) -> None: ...

    def read_lines(self, deadline: float) -> list[bytes]: ...

    def close_stdin(self) -> None: ...

    def stop(self, grace: float) -> int | None: ...


def open_wire(spec: AgentSpec, seconds: float) -> Wire:
    if not spec.url:
        return Child(spec.launch_command, spec.folder, spec.env)
    from wireproof.suites.acp.live.websocket import WebSocket

    return WebSocket(spec, seconds)
