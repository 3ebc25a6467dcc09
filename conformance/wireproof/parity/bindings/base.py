"""What every side of a comparison offers."""

from collections.abc import Sequence
from typing import Protocol

from wireproof.core.jsonvalue import Json
from wireproof.parity.data.recording import CallAnswer

# A reply, a state or a stream of events. Each is held in memory several times over.
MESSAGE_BYTES = 16 * 2**20


class Binding(Protocol):
    """Takes calls in ACP's terms, and answers in them. A failure to talk raises `CallBroken`."""

    def describe(self, method: str) -> str:
        """The call as a failure names it, such as `Service PUT /notes/{noteId}`."""

    def can_send(self, method: str, params: Json, usual_params: Sequence[Json]) -> bool:
        """Whether this transport has a way to say just what these params say.

        `usual_params` are those of the written successes, which show each member's type.
        """

    def call(self, method: str, params: Json) -> CallAnswer:
        """Make the call, and follow it to its end: every page, and the outcome of an operation."""

    def call_twice_at_once(self, method: str, params: Json) -> list[CallAnswer]: ...
