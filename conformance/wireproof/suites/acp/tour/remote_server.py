"""Serves the reference agent and its tour on Streamable HTTP and on a WebSocket."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from wireproof.jsonrpc.recording import Sink, TraceRecorder, trace_writer
from wireproof.process.lines import EndOfOutput
from wireproof.suites.acp.reference_server import ServedAgent
from wireproof.suites.acp.tour.channel import Channel
from wireproof.suites.acp.tour.host import host_agent
from wireproof.transport.server import ServedConnection


class RemoteLink:
    """The transport carries whole messages, so there are no writes to keep apart."""

    def __init__(self, connection: ServedConnection) -> None:
        self.traits = connection.traits
        self._connection = connection

    def messages(self) -> Iterator[bytes]:
        for line in self._connection.chunks():
            yield line.removesuffix(b"\n")
        raise EndOfOutput

    def send(self, data: bytes) -> None:
        self._connection.send(data)

    def wait_until_read(self) -> None:
        pass


def serve_remote_tour(
    agent: ServedAgent,
    connection: ServedConnection,
    path: Path,
    patience: float,
    sinks: Sequence[Sink] = (),
) -> str:
    """Write the trace to `path`, and hand it to the sinks. If it is not whole, gives the reason."""
    with trace_writer(path) as write:
        channel = Channel(RemoteLink(connection), TraceRecorder(write, *sinks), patience)
        host_agent(agent.run, channel)
    return channel.problem
