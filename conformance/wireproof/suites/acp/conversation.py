"""What the rules see of a connection: calls, replies, sessions and turns, and when they occur.

Lines become messages (rules/framing.py), and messages become calls and replies (rules/exchange.py).
Each of those is a `Moment`, announced to the hooks that the `Rules` classes mark with `on`. The
first hooks (rules/tracking.py) keep the state below; the others read it and keep what is their own.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from typing import Any, TypeVar

from wireproof.core.jsonvalue import Json
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.trace import End, Side
from wireproof.suites.acp.catalogue import Gates
from wireproof.suites.acp.evidence import Account, Line
from wireproof.suites.acp.reading import advertises
from wireproof.suites.acp.recent import Recent
from wireproof.suites.acp.schema import Schema

PROMPT = "session/prompt"
UPDATE = "session/update"
PERMISSION = "session/request_permission"
NEW, LOAD, RESUME = SETUPS = ("session/new", "session/load", "session/resume")


class Defect(Enum):
    """Why a request may rightly be refused. Only one without any obliges its receiver to serve."""

    NO_JSON_RPC = auto()
    BEFORE_INITIALIZE = auto()
    UNKNOWN_METHOD = auto()
    UNADVERTISED = auto()
    MALFORMED = auto()
    NO_SUCH_SESSION = auto()
    # Wrong, or unsettled, in a way for which no particular answer is laid down.
    IRREGULAR = auto()


@dataclass(slots=True, eq=False)
class Call:
    """A request or a notification. `withdrawn` is the `$/cancel_request` that named it."""

    side: Side
    method: str
    params: Json
    line: Line
    is_request: bool
    id: Json = None
    probe: Mapping[str, Json] | None = None
    defect: Defect | None = None
    is_known: bool = False
    has_custom_keys: bool = False
    session_id: str | None = None
    session: "Session | None" = None
    turn: "Turn | None" = None
    withdrawn: Line | None = None

    def mark(self, defect: Defect) -> None:
        """The gravest defect decides which answer is due."""
        if self.defect is None or defect.value < self.defect.value:
            self.defect = defect


@dataclass(slots=True, eq=False)
class Reply:
    call: Call
    line: Line
    failed: bool
    result: Json = None
    error: Json = None
    code: int | None = None

    @property
    def lines(self) -> tuple[Line, Line]:
        return self.call.line, self.line

    @property
    def outcome(self) -> str:
        return f"error {self.code}" if self.failed else "a result"

    @property
    def is_blameless(self) -> bool:
        """An error that the request, a login wall or a cancellation explains."""
        is_odd = bool(self.call.defect) or self.call.has_custom_keys
        return is_odd or self.code in (Code.LOGIN_NEEDED, Code.CANCELLED)


@dataclass(slots=True, eq=False)
class Update:
    """A `session/update`; `body` is its `update`."""

    kind: str
    body: Json
    session: "Session"
    line: Line


@dataclass(slots=True, eq=False)
class Turn:
    """`cancel` is the cancel or close that was sent; `proof` shows that the agent then read it."""

    start: Line
    cancel: Line | None = None
    by_close: bool = False
    overtaken: Line | None = None
    proof: tuple[Line, ...] = ()
    end: Line | None = None
    stop_reason: str | None = None


@dataclass(slots=True, eq=False)
class Session:
    """`origin` is the method that made it active on this connection; `opening` one under way."""

    id: str
    origin: str = ""
    opening: Call | None = None
    setup: Line | None = None
    roots: tuple[str, ...] = ()
    active: bool = False
    open_prompts: int = 0
    turn: Turn | None = None
    last_turn: Turn | None = None


@dataclass(frozen=True, slots=True)
class Said:
    """The start or end of something said in a turn, which a replay must hold."""

    by_user: bool
    sample: str
    line: Line


@dataclass
class Memory:
    """What outlasts a restart of the agent within one trace."""

    histories: Recent[str, deque[Said]] = field(default_factory=Recent)
    # The history of each thing said, oldest first, so that the oldest can be dropped.
    order: deque[deque[Said]] = field(default_factory=deque)
    tools: Recent[tuple[str, str | None], None] = field(default_factory=Recent)
    cursors: Recent[str, None] = field(default_factory=Recent)
    deleted: Recent[str, tuple[Line, Line]] = field(default_factory=Recent)
    by_tester: bool = False


@dataclass(frozen=True, slots=True)
class Closing:
    """The connection is over. Without an `end`, the recording merely stops."""

    end: End | None
    line: Line


class Moment(Enum):
    """With what a hook is called: a Call, a Reply, a Reply, an Update, a Call and a Closing."""

    CALL = auto()
    RESULT = auto()
    ERROR = auto()
    UPDATE = auto()
    UNANSWERED = auto()
    CLOSE = auto()

    __hash__ = object.__hash__


class Connection:
    """`shared` has each side's account under the rules that bind both, by the agent's numbers."""

    def __init__(
        self,
        shared: Mapping[Side, Account],
        client: Account,
        schema: Schema,
        gates: Gates,
        memory: Memory,
    ) -> None:
        self.shared, self.client, self.schema = shared, client, schema
        self.gates, self.memory = gates, memory
        self.sessions: Recent[str, Session] = Recent()
        self.running: dict[Turn, Call] = {}
        # Requests under way that will name a new session.
        self.unnamed_sessions: dict[Call, None] = {}
        self.capabilities: dict[Side, Json] = {}
        self.hellos: dict[Side, Line] = {}
        self.open_requests: dict[Side, dict[object, deque[Call]]] = {side: {} for side in Side}
        # Set when the peers settle on a version whose rules are not these.
        self.foreign = ""
        self.is_over = False
        self._hooks: dict[Moment, list[tuple[tuple[str, ...], Hook]]] = defaultdict(list)
        self._routes: dict[tuple[Moment, str], list[Hook]] = {}

    def lacks(self, side: Side, capability: str) -> bool:
        """Whether the side has said what it offers, and this is not among it."""
        return side in self.capabilities and not advertises(self.capabilities[side], capability)

    def listen(self, moment: Moment, names: tuple[str, ...], hook: "Hook") -> None:
        self._hooks[moment].append((names, hook))

    def announce(self, moment: Moment, name: str, subject: object) -> None:
        """`name` is a known method or kind of update, or else empty."""
        hooks = self._routes.get((moment, name))
        if hooks is None:
            hooks = [hook for names, hook in self._hooks[moment] if not names or name in names]
            self._routes[moment, name] = hooks
        for hook in hooks:
            hook(subject)


Hook = Callable[[Any], None]
_Method = TypeVar("_Method", bound=Callable[[Any, Any], None])


def on(moment: Moment, *names: str) -> Callable[[_Method], _Method]:
    """Call the method at this moment, for these methods or kinds of update, or else for all."""

    def mark(method: _Method) -> _Method:
        vars(method).setdefault("moments", []).append((moment, names))
        return method

    return mark


class Rules:
    """One area of the protocol, watching one connection."""

    def __init__(self, connection: Connection) -> None:
        self.connection, self.memory = connection, connection.memory
        self.shared, self.client = connection.shared, connection.client
        self.agent = connection.shared[Side.AGENT]
        area: type = type(self)
        for attribute, moment, names in _hooks_of(area):
            connection.listen(moment, names, getattr(self, attribute))
        self.begin()

    def begin(self) -> None:
        """Set up the area's own state."""


@cache
def _hooks_of(area: type) -> list[tuple[str, Moment, tuple[str, ...]]]:
    return [
        (attribute, moment, names)
        for attribute, method in vars(area).items()
        for moment, names in getattr(method, "moments", ())
    ]
