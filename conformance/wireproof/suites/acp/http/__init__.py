"""The rules of ACP's remote transports, which are about statuses, headers and streams.

A trace holds only messages, so these rules are judged apart from it, as a suite of their own.
"""

from enum import Enum
from pathlib import Path

from wireproof.engine.job import JobContext
from wireproof.engine.suite import Suite
from wireproof.suites import GOLDEN


class HttpRule(Enum):
    """Each value is the end of the requirement's id. The check's id is made from the name."""

    INITIALIZE_NAMES_THE_CONNECTION = "server.1"
    CONNECTION_IDS_AGREE = "server.2"
    POSTS_ARE_ACCEPTED = "server.3"
    OTHER_CONTENT_TYPES_ARE_REFUSED = "server.4"
    STREAMS_NEED_THE_ACCEPT_HEADER = "server.5"
    CONNECTION_ID_IS_CHECKED = "server.6"
    SESSION_ID_IS_CHECKED = "server.7"
    UNKNOWN_SESSION_STREAM_IS_ANSWERED = "server.8"
    BATCHES_ARE_REFUSED = "server.9"
    DELETE_ENDS_THE_CONNECTION = "server.10"
    MESSAGES_TAKE_THEIR_STREAM = "server.12"
    WEBSOCKET_IS_AS_PROPOSED = "server.15"
    POSTS_ARE_JSON = "client.4"
    STREAMS_ARE_ASKED_FOR = "client.5"
    CONNECTION_ID_IS_SENT = "client.6"
    SESSION_ID_IS_SENT = "client.7"
    COOKIES_ARE_RETURNED = "client.13"
    INITIALIZE_IS_THE_FIRST_FRAME = "client.16"

    @property
    def side(self) -> str:
        return self.value.partition(".")[0]

    @property
    def requirement(self) -> str:
        return f"acp-http.{self.value}"

    @property
    def check_id(self) -> str:
        return f"acp-http/{self.side}/{self.name.lower().replace('_', '-')}"


def _check_names() -> dict[str, str]:
    return {rule.check_id: rule.requirement for rule in HttpRule}


def any_selected(run: JobContext) -> bool:
    """Whether `--only` and `--shard` keep a rule for servers. These all stay in one shard."""
    rules = [rule for rule in HttpRule if rule.side == "server"]
    return any(run.selects(rule.check_id, rule.requirement, SUITE.id) for rule in rules)


SUITE = Suite(data=GOLDEN / "acp_http", code=Path(__file__).parent, check_names=_check_names)
