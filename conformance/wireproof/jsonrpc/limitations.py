"""What a trace cannot show, because of its transport or of the way in which it was logged."""

from enum import StrEnum

from wireproof.transport.base import Traits


class Limitation(StrEnum):
    """A rule that needs what the trace lacks is not judged on it, neither as kept nor as broken."""

    UNORDERED = "unordered"
    NO_BYTES = "no-bytes"
    NO_PROCESS = "no-process"
    # A log of what a program parsed, where the transport's own lines or frames are not seen.
    PARSED_MESSAGES = "parsed-messages"
    NO_JSONRPC_MEMBER = "no-jsonrpc-member"
    ONE_SIDE_ONLY = "one-side-only"
    STARTS_MIDWAY = "starts-midway"
    REDACTED_PATHS = "redacted-paths"

    @property
    def reason(self) -> str:
        """Why a rule is untested, for a report."""
        return _REASONS[self]


_REASONS = {
    Limitation.UNORDERED: "It needs the order of messages, and the transport has several streams "
    "with no order between them. Try stdio or WebSocket.",
    Limitation.NO_BYTES: "It is about lines, and the transport carries whole messages. "
    "Try stdio, with `wireproof agent` or `wireproof record`.",
    Limitation.NO_PROCESS: "It needs the peer's process, which was not started here. Try stdio.",
    Limitation.PARSED_MESSAGES: "It needs all that crossed the wire, and the log has only parsed "
    "messages. Try `wireproof record`.",
    Limitation.NO_JSONRPC_MEMBER: 'It needs the member "jsonrpc", which this log leaves out. '
    "Try `wireproof record`.",
    Limitation.ONE_SIDE_ONLY: "It needs the messages of both sides, and the log holds one side "
    "only. Try `wireproof record`.",
    Limitation.STARTS_MIDWAY: "It needs the start of the connection, and the log starts midway. "
    "Try a log that starts at initialize.",
    Limitation.REDACTED_PATHS: "It needs file paths as they were sent, and those in the log are "
    "redacted. Try the original log.",
}


def limitations_of(traits: Traits) -> frozenset[Limitation]:
    """What a whole recording of this transport cannot show."""
    has = {
        Limitation.NO_BYTES: traits.bytes_visible,
        Limitation.UNORDERED: traits.ordered,
        Limitation.NO_PROCESS: traits.has_process,
    }
    return frozenset(limitation for limitation, is_had in has.items() if not is_had)
