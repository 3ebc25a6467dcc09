"""The session in which a tour takes place, as its steps see it."""

from dataclasses import dataclass

from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.catalogue import advertises
from wireproof.suites.acp.tour.channel import Channel, ClientRequest

# Characters of two, three and four bytes.
WIDE_TEXT = "\u00e9\u20ac\U0001f600"


@dataclass(frozen=True)
class TourSession:
    """`prompt_id` is the id of the client's prompt, which in v1 is open while the tour runs."""

    channel: Channel
    id: str
    cwd: str
    version: int
    capabilities: Json
    prompt_id: Json

    @property
    def is_over(self) -> bool:
        """Whether the client has cancelled the turn, stalled or gone."""
        channel = self.channel
        return channel.is_stopped or channel.is_stalled or channel.has_hung_up

    def offers(self, capability: str) -> bool:
        return advertises(self.capabilities, capability)

    def request(self, method: str, params: Json, **probe: Json) -> ClientRequest:
        return self.channel.request(method, {"sessionId": self.id, **params}, **probe)

    def call(self, method: str, params: Json, **probe: Json) -> ClientRequest:
        return self.channel.call(method, {"sessionId": self.id, **params}, **probe)

    def update(self, kind: str, /, **members: Json) -> None:
        update = {"sessionUpdate": kind, **members}
        self.channel.notify("session/update", {"sessionId": self.id, "update": update})
