"""Reads the handshake, to choose the version by which a connection is judged.

The reply to `initialize` decides, but rules can be broken before it: a banner on stdout, a request
that comes too early. So the first lines of a connection are held back until the reply has come,
and are then judged by the version that it names.
"""

from typing import NamedTuple

from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.pairing import OpenRequests
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.trace import Event, Side
from wireproof.suites.acp.conversation import INITIALIZE

# A log that starts midway has no handshake to wait for.
_MOST_LINES_HELD = 200


class HeldMessage(NamedTuple):
    event: Event
    line: Line
    # The method of the request that it answers, if the log says so and lacks that request.
    answers: str


class Negotiation:
    def __init__(self) -> None:
        self.held: list[HeldMessage] = []
        self._asked: OpenRequests[Event] = OpenRequests()

    def hold(self, event: Event, line: Line, answers: str) -> bool:
        """Take the next message. Return whether the wait is over."""
        self.held.append(HeldMessage(event, line, answers))
        message = event.message
        if type(message) is dict and "id" in message:
            is_response = event.side is Side.AGENT and "method" not in message
            if is_response and (self._asked.close(message["id"]) or answers == INITIALIZE):
                return True
            if event.side is Side.CLIENT and text_at(message, "method") == INITIALIZE:
                self._asked.open(message["id"], event)
        return len(self.held) >= _MOST_LINES_HELD
