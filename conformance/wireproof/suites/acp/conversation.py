"""What the rules of ACP see of a connection: calls, replies, updates, sessions and turns.

The JSON-RPC layer announces each call and reply (jsonrpc/events.py). The classes in state/ listen
first. They keep the sessions and turns below up to date, and announce what is particular to ACP:
an update, and the start and the end of a turn. The classes in rules/ listen after them, read that
state, and keep only what is their own. dialects.py lists the classes of each version, in order.
"""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

from wireproof.core.jsonvalue import Json
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Conversation, Defect, RpcCall, RpcReply
from wireproof.jsonrpc.evidence import Account, Line, RuleName
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.catalogue import Gates, advertises, requirement_ids
from wireproof.suites.acp.history import SessionHistory
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.schema import Schema, pinned_schema

INITIALIZE = "initialize"
PROMPT = "session/prompt"
UPDATE = "session/update"
PERMISSION = "session/request_permission"
CLOSE = "session/close"
NEW, LOAD, RESUME = SETUPS = ("session/new", "session/load", "session/resume")


_Part = TypeVar("_Part")


class Parts(dict[type, Any]):
    """The state that only one version keeps: an object of each class, made when first asked for."""

    def of(self, kind: type[_Part]) -> _Part:
        part: _Part | None = self.get(kind)
        if part is None:
            part = self[kind] = kind()
        return part


class SessionMoment(Enum):
    """The moments that ACP adds to JSON-RPC's. Each value says what the hook is given.

    A hook for UPDATE may name kinds of update, as one for a call names methods.
    """

    UPDATE = "the Update"
    TURN_STARTED = "the Turn that has started"
    TURN_ENDED = "the Turn that has ended"
    ANSWERED = "the AgentText of a turn of v1 that has ended, and the Line that ended it"
    MORE_TEXT = "an Update that is a chunk, and the texts of further chunks that are like it"
    OBSERVED = "the Observed; a hook may name its source"

    # Enum's own hash is written in Python, and this one is taken for every update.
    __hash__ = object.__hash__


@dataclass(slots=True, eq=False)
class AcpCall(RpcCall):
    """`turn` was running in its session when it was sent; for a v1 prompt, it is the prompt's own.

    `withdrawn` is the `$/cancel_request` that named it.
    """

    has_custom_keys: bool = False
    # The log starts midway, and what it lacks may be a reason to refuse this call.
    lacks_context: bool = False
    session_id: str | None = None
    session: "Session | None" = None
    turn: "Turn | None" = None
    withdrawn: Line | None = None

    @property
    def may_take_long(self) -> bool:
        return self.method == PROMPT

    @property
    def may_await_replies(self) -> bool:
        return self.turn is not None

    def breach_if_unanswered(self) -> tuple[RuleName, str] | None:
        if self.defect is Defect.BEFORE_HANDSHAKE:
            fault = "a request ahead of initialize got no response"
            return Rule.REQUESTS_WAIT_FOR_INITIALIZE, fault
        if self.method.startswith("_"):
            return Rule.CUSTOM_REQUESTS_ARE_ANSWERED, "a custom request got no response"
        if self.method == PERMISSION and self.turn and self.turn.end and not self.turn.cancel:
            return None  # The agent ended the turn without waiting for it.
        return RpcCall.breach_if_unanswered(self)

    def breach_if_fatal(self) -> tuple[RuleName, str] | None:
        if self.defect is Defect.BEFORE_HANDSHAKE:
            return Rule.REQUESTS_WAIT_FOR_INITIALIZE, "a request ahead of initialize"
        return None


@dataclass(slots=True, eq=False)
class AcpReply(RpcReply):
    call: AcpCall

    @property
    def is_blameless(self) -> bool:
        """Whether an error is explained by the request, a need to log in or a cancellation.

        A test client may also have made the model fail, or given an unknown outcome, on purpose.
        """
        call = self.call
        is_provoked = any(key in (call.probe or ()) for key in ("modelFails", "unknownOutcome"))
        is_odd = bool(call.defect) or call.has_custom_keys or call.lacks_context or is_provoked
        return is_odd or self.code in (Code.LOGIN_NEEDED, Code.CANCELLED)


@dataclass(slots=True, eq=False)
class Update:
    """A `session/update`. `body` is its member `update`, and `kind` that one's `sessionUpdate`."""

    kind: str
    body: Json
    session: "Session"
    line: Line


@dataclass(slots=True, eq=False)
class Observed:
    """What a test client saw away from the wire: at its model, or on the disk."""

    facts: Mapping[str, Json]
    line: Line


@dataclass(slots=True, eq=False)
class Turn:
    """One stretch of the agent's work in a session.

    `cancel` is the `session/cancel` or `session/close` that was sent while it ran. `proof` holds
    the lines which show that the agent read that while the turn was still running; state/cancels.py
    says how. `later_answer` is the agent's first answer to a request that came after the cancel.
    `probe` is what a test client knew of the prompt that started it.
    """

    session: "Session"
    start: Line
    cancel: Line | None = None
    by_close: bool = False
    proof: tuple[Line, ...] = ()
    end: Line | None = None
    stop_reason: str | None = None
    later_answer: Line | None = None
    tool_calls: int = 0
    probe: Mapping[str, Json] | None = None


@dataclass(slots=True, eq=False)
class Session:
    """`origin` is the method that made it active on this connection, and `setup` that call's line.

    `opening` is a load or a resume that is under way. `roots` starts with the cwd.
    """

    id: str
    origin: str = ""
    opening: AcpCall | None = None
    setup: Line | None = None
    roots: tuple[str, ...] = ()
    active: bool = False
    open_prompts: int = 0
    turn: Turn | None = None
    last_turn: Turn | None = None
    parts: Parts = field(default_factory=Parts)


@dataclass
class ScriptHistory:
    """The session of each marker of the scripted model, and each session's last whole turn."""

    sessions: Recent[str, str] = field(default_factory=Recent)
    last_turns: Recent[str, tuple[str, Line]] = field(default_factory=Recent)


@dataclass
class Memory:
    """What outlasts a restart of the agent within one trace."""

    histories: Recent[str, SessionHistory] = field(default_factory=Recent)
    # The history of each past turn, oldest first, so that the oldest can be dropped.
    order: deque[SessionHistory] = field(default_factory=deque)
    history_bytes: int = 0
    # For each session and tool call, the number of the line that started its turn.
    tools: Recent[tuple[str | None, str | None], int] = field(default_factory=Recent)
    cursors: Recent[str, None] = field(default_factory=Recent)
    deleted: Recent[str, tuple[Line, Line]] = field(default_factory=Recent)
    script_history: ScriptHistory = field(default_factory=ScriptHistory)
    # Whether the client is a test client, which breaks rules on purpose.
    by_tester: bool = False
    parts: Parts = field(default_factory=Parts)


@dataclass(frozen=True, eq=False)
class Dialect:
    """One version of ACP: its schemas, the ids of its rules, and the classes that judge it.

    For each message the classes are called in four stages, each of which may rely on the stages
    before it. `state` follows sessions and turns. `screening` judges a call by itself, and marks
    its defects. `derived_state` follows what only a sound call changes. In `rules`, no class
    relies on another.
    """

    version: int
    # What its check ids start with, ahead of the side.
    prefix: str
    stable_file: Path
    unstable_file: Path
    state: tuple[type["Listener"], ...]
    screening: tuple[type["Listener"], ...]
    derived_state: tuple[type["Listener"], ...]
    rules: tuple[type["Listener"], ...]
    # Whether the version may still change, which every report on it says.
    is_preview: bool = False
    # Whether each class that reads the text of chunks listens for MORE_TEXT too; see streamed.py.
    takes_text_in_bulk: bool = False

    def ids(self, side: Side) -> Mapping[str, str]:
        """The requirement id of each rule that binds this side."""
        return requirement_ids(f"{self.prefix}/{side}")


class Connection(Conversation):
    protocol = "ACP"
    custom_key_rule = Rule.CUSTOM_DATA_GOES_IN_META
    call_type = AcpCall
    reply_type = AcpReply

    def __init__(
        self,
        dialect: Dialect,
        accounts: Mapping[Side, Account],
        limitations: set[Limitation],
        schema: Schema,
        gates: Gates,
        memory: Memory,
    ) -> None:
        super().__init__(accounts, limitations)
        self.dialect, self.schema = dialect, schema
        self.gates, self.memory = gates, memory
        self.sessions: Recent[str, Session] = Recent()
        # However many others come and go, a session is not forgotten in the middle of a turn.
        self.busy_sessions: dict[str, Session] = {}
        # Each running turn of v1, with its prompt.
        self.running: dict[Turn, AcpCall] = {}
        # Requests under way whose result will name a new session.
        self.unnamed_sessions: dict[AcpCall, None] = {}
        self.capabilities: dict[Side, Json] = {}
        # The line on which each side gave its capabilities.
        self.hellos: dict[Side, Line] = {}
        # Why the connection cannot be judged, if the peers settle on another version.
        self.version_problem = ""
        # Whether a path was changed before the log was handed on, and so proves nothing.
        self.is_redacted: Callable[[str], bool] = lambda _: False
        for listener in dialect.state + dialect.screening + dialect.derived_state + dialect.rules:
            self.attach(listener(self))

    def knows(self, caller: Side, method: str) -> bool:
        if self.schema.method(caller, method):
            return True
        return pinned_schema(self.dialect.unstable_file).method(caller, method) is not None

    def lacks(self, side: Side, capability: str) -> bool:
        """Whether the side has said what it offers, and this is not among it."""
        return side in self.capabilities and not advertises(self.capabilities[side], capability)

    def is_waiting_for_peer(self, call: RpcCall) -> bool:
        turn = call.turn if isinstance(call, AcpCall) and call.method == PROMPT else None
        # A cancel ends the wait, though the client must still answer what is open. A test client
        # leaves it open on purpose.
        if turn is None or (turn.cancel and (turn.by_close or self.memory.by_tester)):
            return False
        asked = self.open_requests[Side.AGENT]
        return any(each.turn is turn and not (each.defect or each.withdrawn) for each in asked)

    def is_of_an_earlier_turn(self, update: Update, turn: Turn) -> bool:
        """Whether the update is news of a tool that an earlier turn left running."""
        key = (update.session.id, text_at(update.body, "toolCallId"))
        return self.memory.tools.get(key, turn.start.number) < turn.start.number

    def find_session(self, session_id: str) -> Session | None:
        return self.busy_sessions.get(session_id) or self.sessions.get(session_id)

    def session(self, session_id: str) -> Session:
        """The session with this id. One that was never seen is added, and is not active."""
        return self.sessions.put(session_id, self.find_session(session_id) or Session(session_id))


class Listener:
    """The base of every class that keeps state or judges rules. One is made for each connection.

    Mark a method with `on` to have it called, and report to `self.agent` or `self.client`.
    """

    def __init__(self, connection: Connection) -> None:
        self.connection, self.memory = connection, connection.memory
        self.accounts = connection.accounts
        self.agent, self.client = self.accounts[Side.AGENT], self.accounts[Side.CLIENT]
        self.begin()

    def begin(self) -> None:
        """Set up the class's own state."""
