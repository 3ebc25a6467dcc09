"""Reads the handshake, to choose the version by which a connection is judged.

The reply to `initialize` decides, but rules can be broken before it: a banner on stdout, a request
that comes too early. So the first lines of a connection are held back, and are then judged by the
version that the reply names. A client may send `initialize` again, after an error or to change the
version, and the last success counts. So the wait ends only with the message after a success.

A log that starts midway has no handshake. It is v2 if it holds something that only v2 has.
"""

from typing import NamedTuple

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.pairing import OpenRequests
from wireproof.jsonrpc.reading import integer_at, text_at
from wireproof.jsonrpc.trace import Event, Side
from wireproof.suites.acp.conversation import INITIALIZE, PERMISSION
from wireproof.suites.acp.rules.handshake import VERSION_TOO_OLD
from wireproof.suites.acp.v2.sessions import NEW_UPDATE_KINDS

_MOST_LINES_HELD = 200
_NEW_METHODS = ("auth/login", "auth/logout", "tool_call/cancel", "terminal/cancel")


class HeldMessage(NamedTuple):
    event: Event
    line: Line
    # The method of the request that it answers, if the log says so and lacks that request.
    answers: str


class Negotiation:
    """If the version is not `is_open` but given, the wait ends with the first reply."""

    def __init__(self, is_open: bool) -> None:
        self.held: list[HeldMessage] = []
        self._is_open = is_open
        # For each open `initialize`, its index in `held`.
        self._asked: OpenRequests[int] = OpenRequests()
        self._chosen: int | None = None
        # What the messages suggest, as long as no `initialize` has succeeded.
        self._guess: int | None = None

    @property
    def version(self) -> int | None:
        """None if nothing tells."""
        return self._chosen or self._guess

    def hold(self, event: Event, line: Line, answers: str) -> bool:
        """Take the next message. Return whether the wait is over."""
        self.held.append(HeldMessage(event, line, answers))
        message = event.message if type(event.message) is dict else {}
        if event.side is Side.AGENT and "id" in message and "method" not in message:
            index = self._asked.close(message["id"])
            if index is not None or answers == INITIALIZE:
                self._see_reply(message, index or 0)
                return not self._is_open or len(self.held) >= _MOST_LINES_HELD
        if event.side is Side.CLIENT and "id" in message and message.get("method") == INITIALIZE:
            self._asked.open(message["id"], len(self.held) - 1)
            is_v2 = member(message, "params", "info") is not None
            self._guess = 2 if is_v2 and _version_in(message.get("params")) == 2 else 1
        elif self._chosen:
            return True
        elif self._guess is None and is_only_in_v2(message):
            self._guess = 2
        return len(self.held) >= _MOST_LINES_HELD

    def _see_reply(self, reply: dict[str, Json], request_index: int) -> None:
        if "result" not in reply:
            # Any other refusal does not show which versions the agent has.
            is_v2 = integer_at(reply.get("error"), "code") == VERSION_TOO_OLD
            self._guess = 2 if is_v2 else 1
            return
        given = integer_at(reply["result"], "protocolVersion")
        if given in (1, 2):
            version = given
        else:
            # The version is wrong or missing, so only the shape of the result tells.
            version = 2 if member(reply, "result", "info") is not None else 1
        is_changed = (self._chosen or version) != version
        if self._is_open and is_changed and not self._asked:
            # The earlier handshake was in another version, and no longer counts.
            del self.held[:request_index]
        self._chosen = version


def _version_in(params: Json) -> int | None:
    return integer_at(params, "protocolVersion")


def is_only_in_v2(message: dict[str, Json]) -> bool:
    kind = text_at(member(message, "params", "update"), "sessionUpdate")
    result = message.get("result")
    is_prompt_result = type(result) is dict and result.keys() - {"_meta"} == {"messageId"}
    method = message.get("method")
    has_subject = method == PERMISSION and member(message, "params", "subject") is not None
    return kind in NEW_UPDATE_KINDS or method in _NEW_METHODS or is_prompt_result or has_subject
