"""The sessions and turns that a scenario holds, and what the scenarios of a run know in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from wireproof.core.jsonvalue import Json, member, show
from wireproof.jsonrpc.peer import Request
from wireproof.suites.acp.client.disk import WatchedFile
from wireproof.suites.acp.client.intents import Intent, Intents
from wireproof.suites.acp.client.scripted_setup import ScriptProgress


class Skip(Exception):
    """The rest of this scenario cannot take place."""


@dataclass
class LiveSession:
    """`state` is the result of the `session/new` that made it.

    `gives` holds phrases of its set-up that must reach the model, each under what it is.
    """

    id: str
    folder: Path
    state: Json = None
    gives: dict[str, str] = field(default_factory=dict)

    def params(self, **more: Json) -> Json:
        return {"sessionId": self.id, **more}

    def reopening(self, **more: Json) -> Json:
        return self.params(cwd=str(self.folder), mcpServers=[], **more)


@dataclass
class LiveTurn:
    """The response to `request` ends it. `marker` and `script` are those of the scripted model."""

    session: LiveSession
    intent: Intent
    request: Request
    marker: str
    script: ScriptProgress
    file: WatchedFile | None
    work_seen_before: int

    @property
    def done(self) -> bool:
        return self.request.done

    @property
    def stop_reason(self) -> Json:
        return member(self.request.result, "stopReason")


@dataclass
class Progress:
    """What the scenarios of a run know in common.

    `asking` holds the makers of the intents for which the agent has asked permission, and
    `asking_mode` the mode that it had to be put in for that. `kept` is a session for a later
    process to load.
    """

    intents: Intents
    prompts_sent: int = 0
    prompts_withheld: int = 0
    turns_ended: int = 0
    sessions_made: int = 0
    first_prompt: Request | None = None
    first_ping: Request | None = None
    startup_seconds: float = 0.0
    asking: list[Callable[[], Intent]] = field(default_factory=list)
    asking_mode: str = ""
    # Why the agent never asked permission, and what to try.
    why_never_asked: str = ""
    kept: LiveSession | None = None
    cancelled: LiveSession | None = None
    # A session, and the params of its prompt with an idempotency key, for a later process.
    keyed_prompt: tuple[LiveSession, Json] | None = None
    # The `initialize` that asked for a version newer than any.
    future_handshake: Request | None = None


def items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def describe(call: Request) -> str:
    return show(member(call.response, "error") or call.result, 300)
