"""What rules see of a JSON-RPC connection, and how they are told of it.

Lines become messages in rules/framing.py, and messages become calls and replies in
rules/exchange.py. Each of those is announced on the `Conversation` as a `Moment`. A protocol's
rules are classes whose methods are marked with `on`; they are called in the order in which the
classes were attached, and within a class in the order in which they are written.

A protocol that is built on JSON-RPC subclasses `Conversation`, `RpcCall` and `RpcReply`, to add
its own state and to answer the few questions that JSON-RPC leaves to it.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import cache
from typing import Any, ClassVar, TypeVar

from wireproof.core.jsonvalue import Json
from wireproof.jsonrpc.evidence import Account, Line, RuleName
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.names import RpcRule
from wireproof.jsonrpc.pairing import OpenRequests
from wireproof.jsonrpc.trace import Closer, End, Side


class Defect(IntEnum):
    """Why a request may rightly be refused, the gravest first.

    Only a request without any obliges its receiver to serve it.
    """

    NO_JSON_RPC = auto()
    BEFORE_HANDSHAKE = auto()
    UNKNOWN_METHOD = auto()
    UNADVERTISED = auto()
    MALFORMED = auto()
    NO_SUCH_SESSION = auto()
    # Wrong, or unsettled, in a way for which no particular answer is laid down.
    IRREGULAR = auto()


@dataclass(slots=True, eq=False)
class RpcCall:
    """A request or a notification.

    `probe` is what a test client knew when it sent the call. `is_known` says that the protocol has
    the method. A call that `is_assumed` is not in the log, which has only its reply.
    """

    side: Side
    method: str
    params: Json
    line: Line
    is_request: bool
    probe: Mapping[str, Json] | None = None
    id: Json = None
    defect: Defect | None = None
    is_known: bool = False
    is_assumed: bool = False

    def mark(self, defect: Defect) -> None:
        """The gravest defect decides which answer is due."""
        if self.defect is None or defect < self.defect:
            self.defect = defect

    @property
    def may_take_long(self) -> bool:
        """Whether later requests may rightly be answered before this one."""
        return False

    @property
    def may_await_replies(self) -> bool:
        """Whether its receiver may be waiting for the replies to requests of its own."""
        return False

    def breach_if_unanswered(self) -> tuple[RuleName, str] | None:
        """The rule and the fault if this request gets no response, or None if that is allowed."""
        name = self.method if self.is_known else "an unknown method"
        return RpcRule.EACH_REQUEST_GETS_ONE_RESPONSE, f"{name} got no response"

    def breach_if_fatal(self) -> tuple[RuleName, str] | None:
        """For a request that a peer need not survive: the rule to cite, and what to call it."""
        return None


@dataclass(slots=True, eq=False)
class RpcReply:
    call: RpcCall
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


@dataclass(frozen=True, slots=True)
class Closing:
    """The connection is over. Without an `end`, the recording merely stops."""

    end: End | None
    line: Line

    @property
    def cause(self) -> str:
        """Why the connection ended, as a clause, if its transport knows."""
        if self.end is None or not self.end.reason:
            return ""
        if self.end.by is Closer.AGENT:
            return f"the agent {self.end.reason}"
        return f"the connection ended: {self.end.reason}"


class Moment(Enum):
    """When a hook is called. Each value says what the hook is given."""

    CALL = "the call"
    RESULT = "the reply, a result"
    ERROR = "the reply, an error"
    UNANSWERED = "the request that its receiver should have answered before the end"
    CLOSE = "the Closing"

    # Enum's own hash is written in Python, and this one is taken for every message.
    __hash__ = object.__hash__


_Hook = Callable[[Any], None]
_Method = TypeVar("_Method", bound=Callable[[Any, Any], None])


def on(moment: Enum, *names: str) -> Callable[[_Method], _Method]:
    """Call the method at this moment: for the methods that are named, or else for all."""

    def mark(method: _Method) -> _Method:
        vars(method).setdefault("moments", []).append((moment, names))
        return method

    return mark


@cache
def _marked_methods(listener: type) -> list[tuple[str, Enum, tuple[str, ...]]]:
    """Inherited methods come first. One that is overridden has only its new marks."""
    methods: dict[str, object] = {}
    for ancestor in reversed(listener.__mro__):
        methods.update(vars(ancestor))
    return [
        (attribute, moment, names)
        for attribute, method in methods.items()
        for moment, names in getattr(method, "moments", ())
    ]


class Conversation:
    """One connection: each side's account and open requests, and the hooks that listen to it."""

    protocol: ClassVar[str] = "JSON-RPC"
    # The rule against members that JSON-RPC does not name, in a message or in its error.
    custom_key_rule: ClassVar[RuleName | None] = None
    call_type: ClassVar[type[RpcCall]] = RpcCall
    reply_type: ClassVar[type[RpcReply]] = RpcReply

    def __init__(self, accounts: Mapping[Side, Account], limitations: set[Limitation]) -> None:
        self.accounts = accounts
        self.limitations = limitations
        self.open_requests: dict[Side, OpenRequests[Any]] = {side: OpenRequests() for side in Side}
        self.is_over = False
        self._hooks: dict[Enum, list[tuple[tuple[str, ...], _Hook]]] = defaultdict(list)
        self._routes: dict[tuple[Enum, str], list[_Hook]] = {}

    def knows(self, caller: Side, method: str) -> bool:
        """Whether the protocol has this method for this caller."""
        return True

    def is_waiting_for_peer(self, call: RpcCall) -> bool:
        """Whether this request cannot be answered until its sender answers one in turn."""
        return False

    def attach(self, listener: object) -> None:
        """Have the listener's marked methods called, after those of earlier listeners."""
        listener_type: type = type(listener)
        for attribute, moment, names in _marked_methods(listener_type):
            self._hooks[moment].append((names, getattr(listener, attribute)))

    def announce(self, moment: Enum, name: str, subject: object) -> None:
        """`name` must be empty unless the protocol knows it, since a route is kept for each."""
        hooks = self._routes.get((moment, name))
        if hooks is None:
            hooks = [hook for names, hook in self._hooks[moment] if not names or name in names]
            self._routes[moment, name] = hooks
        for hook in hooks:
            hook(subject)
