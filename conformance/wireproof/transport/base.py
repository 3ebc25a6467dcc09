"""What every transport offers, and how one fails."""

from dataclasses import dataclass
from typing import Protocol

from wireproof.process.lines import EndOfOutput


@dataclass(frozen=True, slots=True)
class Traits:
    """What a transport lets us see. A rule or a scenario says which of these it needs.

    `bytes_visible`: the peer reads and writes the very bytes, so lines can be cut or joined.
    `ordered`: each side's messages arrive in the order in which they were sent.
    `has_process`: we started the peer, so we see its stderr and its exit status.
    `passes_anything`: it hands every message to the peer, even a malformed one.
    """

    bytes_visible: bool
    ordered: bool
    has_process: bool
    passes_anything: bool = True


class Transport(Protocol):
    """Carries lines, each of which is one message. Only `receive` and `stop` ever wait."""

    @property
    def traits(self) -> Traits: ...

    @property
    def stderr(self) -> str:
        """The end of the peer's log, if it has a process."""

    def send(self, data: bytes) -> None:
        """Queue bytes as one write. They may hold several lines, or a part of one."""

    def receive(self, deadline: float) -> list[bytes]:
        """The lines that came next, or none once `time.monotonic` has passed the deadline.

        Raises `EndOfOutput` when no more can come, and `LineTooLong` past the limit.
        """

    def close_input(self) -> None:
        """Tell the peer that we will send no more."""

    def stop(self, grace: float) -> int | None:
        """Free everything. Gives the exit status of a process that left within `grace` seconds."""


class MessageRefused(EndOfOutput):
    """The other end did not take our message, so it owes no answer. The connection is over."""


class TransportError(Exception):
    """The other end could not be talked to.

    The text reads on from the name of that end, as in "cannot be reached". It holds no address,
    since a URL may hold a secret. `status` is the HTTP status of a refusal.
    """

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class TransportTimeout(TransportError):
    def __init__(self) -> None:
        super().__init__("did not answer within the time-out")
