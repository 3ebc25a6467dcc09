"""Gives each message of a log its connection and its sender.

The protocol decides wherever it can. A call is from the side whose method it is, and a reply is
from the side that was asked. That leaves two things open. Either side may call a custom method, and
both sides count their ids from 0, so two open requests may share one. There a direction mark
decides. Without marks, a reply goes to the request whose result it fits. If that does not settle it
either, the choice waits for the other reply with that id.

A message whose sender stays unknown is left out, with its reply. That hides nothing if the message
is legal from either side. Otherwise one of the two broke a rule, and the log cannot pass.

A new `initialize` starts a new connection. So does a message that the log lost, since the rules
must not take its absence for a fault: what follows it is judged as a log that starts midway.
"""

from array import array
from collections import Counter, deque
from dataclasses import dataclass, field
from enum import IntEnum

from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import INITIALIZE
from wireproof.suites.acp.dialects import callers_of, result_fits
from wireproof.suites.acp.logs import senders
from wireproof.suites.acp.logs.layout import Layout
from wireproof.suites.acp.logs.records import ENVELOPE, LostMessage, Record
from wireproof.suites.acp.logs.redaction import has_redacted_path

# A program that quotes a message in a remark of its own does so close to the message.
_ECHO_DISTANCE = 8


class Placement(IntEnum):
    CLIENT = 0
    AGENT = 1
    # Stray text, or another protocol's message.
    NOT_TRAFFIC = 2
    # Legal from either side, and nothing says from which.
    EITHER_SIDE = 3
    # Wrong from either side, and nothing says from which.
    UNKNOWN_CULPRIT = 4
    # The log holds only a part of it.
    LOST = 5


_OF_SIDE = {Side.CLIENT: Placement.CLIENT, Side.AGENT: Placement.AGENT}
SIDE_OF = {placement: side for side, placement in _OF_SIDE.items()}


@dataclass(slots=True, eq=False)
class LoggedConnection:
    """What the log holds of one connection.

    `stream` is the value of the connection label. `is_mixed` says that its messages cannot be told
    from those of a connection beside it. `versions_shown` is what its messages suggest ahead of
    any handshake.
    """

    stream: str
    first_line: int
    follows_a_loss: bool = False
    messages: int = 0
    sides: set[Side] = field(default_factory=set)
    has_handshake: bool = False
    has_jsonrpc: bool = False
    versions_shown: Counter[int] = field(default_factory=Counter)
    first_redacted_line: int = 0
    is_mixed: bool = False

    @property
    def likely_version(self) -> int:
        """0 if nothing tells. A faulty peer may send a few messages of the other version."""
        return max(sorted(self.versions_shown), key=self.versions_shown.__getitem__, default=0)

    @property
    def is_whole(self) -> bool:
        return self.has_handshake and len(self.sides) == len(Side)


@dataclass(slots=True)
class _Request:
    method: str
    # The number of its record, and the placement that its reply gets.
    index: int
    replier: Placement


@dataclass(slots=True)
class _Tracker:
    """What placing needs to remember of a connection. Ids are kept as JSON text."""

    number: int
    connection: LoggedConnection
    previous: "_Tracker | None" = None
    open: Recent[str, list[_Request]] = field(default_factory=Recent)
    answered: Recent[tuple[Side, str], None] = field(default_factory=Recent)
    last_ids: dict[Side, Json] = field(default_factory=dict)
    sessions: Recent[str, None] = field(default_factory=Recent)
    # The record of each reply that was given to one of two requests by a guess, by its id.
    guessed: Recent[str, tuple[int, _Request]] = field(default_factory=Recent)
    # Whether all so far may be a client's way to its handshake: early requests, or failed tries.
    is_opening: bool = True

    def has_used(self, request_id: Json) -> bool:
        key = dump_json(request_id)
        is_open = any(each.replier is Placement.AGENT for each in self.open.get(key, ()))
        return is_open or (Side.AGENT, key) in self.answered


class Placer:
    """Is shown each record once. `placements` and `connection_numbers` get an item for each."""

    def __init__(self, layout: Layout) -> None:
        self.connections: list[LoggedConnection] = []
        self.placements = bytearray()
        self.connection_numbers = array("I")
        # The line of each call whose direction mark names the side that may not make it.
        self.against_their_marks = array("L")
        self._layout = layout
        self._has_lost = False
        self._latest_records: deque[Json] = deque(maxlen=_ECHO_DISTANCE)
        self._latest_remarks: deque[Json] = deque(maxlen=_ECHO_DISTANCE)
        self._trackers: Recent[str, _Tracker] = Recent()

    def see(self, record: Record | LostMessage) -> None:
        number, placement = 0, Placement.NOT_TRAFFIC
        if isinstance(record, LostMessage):
            if self._layout.is_a_broken_record(record):
                placement = Placement.LOST
                self._forget_all()
        elif not self._layout.is_stray(record) and not self._is_echo(record):
            tracker = self._tracker_for(record)
            number, placement = tracker.number, self._place(tracker, record)
            if self._layout.only_side is Side.AGENT and _is_welcome(record):
                tracker.connection.has_handshake = True
            if placement is Placement.EITHER_SIDE and self._has_a_faulty_envelope(record):
                placement = Placement.UNKNOWN_CULPRIT
            if self._is_against_its_mark(record, placement):
                self.against_their_marks.append(record.line)
            if placement is not Placement.NOT_TRAFFIC:
                _take_down(tracker, record, SIDE_OF.get(placement))
        self.placements.append(placement)
        self.connection_numbers.append(number)

    def _has_a_faulty_envelope(self, record: Record) -> bool:
        message = record.message
        if self._layout.has_jsonrpc and message.get("jsonrpc") != "2.0":
            return True
        if record.method is not None:
            return False
        if "error" not in message:
            return "result" not in message
        error = message["error"]
        is_whole = type(member(error, "code")) is int and type(member(error, "message")) is str
        return "result" in message or not is_whole

    def _is_against_its_mark(self, record: Record, placement: Placement) -> bool:
        if record.method is None or placement not in SIDE_OF:
            return False
        return self._layout.marked_sender(record) is SIDE_OF[placement].peer

    def _forget_all(self) -> None:
        """A part of a record may lack its connection label, so any connection may have lost it."""
        self._trackers = Recent()
        self._has_lost = True

    def _is_foreign(self, record: Record) -> bool:
        if not self._layout.has_other_protocols:
            return False
        return senders.is_of_another_protocol(record) or senders.may_greet_another_protocol(record)

    def _tracker_for(self, record: Record) -> _Tracker:
        stream = record.labels.get(self._layout.connection_label, "")
        tracker = self._trackers.get(stream)
        is_hello = record.method == INITIALIZE and not self._is_foreign(record)
        if self._layout.only_side is Side.AGENT:
            is_hello = _is_welcome(record)
        if tracker is None or (is_hello and not _goes_on(tracker, record.message.get("id"))):
            if tracker:
                tracker.previous = None
            connection = LoggedConnection(stream, record.line, self._has_lost and not is_hello)
            tracker = _Tracker(len(self.connections), connection, previous=tracker)
            self.connections.append(connection)
        return self._trackers.put(stream, tracker)

    def _is_echo(self, record: Record) -> bool:
        """Whether a remark and a record hold one message, and this is the later of the two."""
        envelope = {key: each for key, each in record.message.items() if key in ENVELOPE}
        is_remark = self._layout.looks_like_a_remark(record)
        if is_remark and envelope in self._latest_records:
            return True
        if not is_remark and envelope in self._latest_remarks:
            self._latest_remarks.remove(envelope)
            return True
        (self._latest_remarks if is_remark else self._latest_records).append(envelope)
        return False

    def _place(self, tracker: _Tracker, record: Record) -> Placement:
        if self._layout.only_side and not self._layout.has_other_protocols:
            return self._place_on_the_only_side(tracker, record, self._layout.only_side)
        if record.method is None:
            return self._place_reply(tracker, record)
        placement = self._place_call(tracker, record, record.method)
        if "id" in record.message:
            caller, key = SIDE_OF.get(placement), dump_json(record.message["id"])
            replier = _OF_SIDE[caller.peer] if caller else placement
            waiting = tracker.open.get(key) or tracker.open.put(key, [])
            waiting.append(_Request(record.method, len(self.placements), replier))
            del waiting[:-_ECHO_DISTANCE]
        return placement

    def _place_on_the_only_side(self, tracker: _Tracker, record: Record, side: Side) -> Placement:
        if self._layout.is_unlike_the_rest(record):
            return Placement.NOT_TRAFFIC
        # In a short excerpt of both sides, a reply may be all that there is of the other.
        is_sure = tracker.connection.has_handshake or senders.evident_sender(record)
        return _OF_SIDE[side] if is_sure or record.method else Placement.EITHER_SIDE

    def _place_call(self, tracker: _Tracker, record: Record, method: str) -> Placement:
        if self._is_foreign(record):
            return Placement.NOT_TRAFFIC
        if caller := senders.caller_of(method):
            return _place_known_call(tracker, record, caller)
        is_legal = method.startswith("_") or bool(callers_of(method))
        if self._layout.has_other_protocols and not is_legal:
            return Placement.NOT_TRAFFIC
        if caller := self._layout.marked_sender(record) or _caller_by_ids(tracker, record.message):
            return _OF_SIDE[caller]
        return Placement.EITHER_SIDE if is_legal else Placement.UNKNOWN_CULPRIT

    def _place_reply(self, tracker: _Tracker, record: Record) -> Placement:
        key = dump_json(record.message.get("id"))
        waiting = tracker.open.get(key)
        if not waiting:
            return self._place_orphan(tracker, record)
        if len(waiting) > 1:
            request = self._choose(tracker, record, waiting)
        elif self._is_from_the_caller(tracker, record, waiting[0]):
            return self._place_orphan(tracker, record)
        else:
            request = waiting[0]
        waiting.remove(request)
        if not waiting:
            del tracker.open[key]
            if guess := tracker.guessed.pop(key, None):
                request = self._settle_guess(record, request, *guess)
        return request.replier

    def _is_from_the_caller(self, tracker: _Tracker, reply: Record, request: _Request) -> bool:
        """Whether the reply is for another request with this id, from before the log starts."""
        if tracker.connection.has_handshake or request.replier not in SIDE_OF:
            return False
        sender = self._layout.marked_sender(reply) or senders.evident_sender(reply)
        return sender is SIDE_OF[request.replier].peer and not _fits(reply, request)

    def _choose(self, tracker: _Tracker, reply: Record, waiting: list[_Request]) -> _Request:
        """Which of the open requests with one id this reply is for."""
        if self._is_foreign(reply):
            likely = [each for each in waiting if each.replier is Placement.NOT_TRAFFIC]
        elif sender := self._layout.marked_sender(reply) or senders.evident_sender(reply):
            likely = [each for each in waiting if each.replier is _OF_SIDE[sender]]
        else:
            likely = []
        likely = [each for each in likely or waiting if _fits(reply, each)] or likely or waiting
        if len({each.replier for each in likely}) == 1:
            return likely[0]
        # The later request is usually one that the earlier waits for, as a turn waits for a file.
        tracker.guessed.put(dump_json(reply.message.get("id")), (len(self.placements), likely[-1]))
        return likely[-1]

    def _settle_guess(
        self, reply: Record, left: _Request, guessed_index: int, guessed: _Request
    ) -> _Request:
        """The second reply with an id may show that the first was given to the wrong request."""
        is_either_unjudged = left.replier not in SIDE_OF or guessed.replier not in SIDE_OF
        if is_either_unjudged or _fits(reply, left) or not _fits(reply, guessed):
            return left
        self.placements[guessed_index] = left.replier
        return guessed

    def _place_orphan(self, tracker: _Tracker, record: Record) -> Placement:
        """Place a reply for which no request is open."""
        message, previous = record.message, tracker.previous
        key = dump_json(message.get("id"))
        if self._is_foreign(record):
            return Placement.NOT_TRAFFIC
        if previous and (late := previous.open.pop(key, None)):
            if late[0].method == INITIALIZE:
                previous.connection.is_mixed = tracker.connection.is_mixed = True
            return Placement.NOT_TRAFFIC
        if self._layout.is_unlike_the_rest(record):
            return Placement.NOT_TRAFFIC
        marked = self._layout.marked_sender(record)
        sender = marked or senders.evident_sender(record) or _replier_by_ids(tracker, message)
        if sender:
            return _OF_SIDE[sender]
        if tracker.connection.is_whole and not self._layout.has_other_protocols:
            return Placement.UNKNOWN_CULPRIT
        return Placement.EITHER_SIDE


def _take_down(tracker: _Tracker, record: Record, sender: Side | None) -> None:
    connection, message = tracker.connection, record.message
    if sender is None:
        return
    connection.messages += 1
    connection.has_jsonrpc |= "jsonrpc" in message
    if not connection.has_handshake and (version := senders.version_shown(record, sender)):
        connection.versions_shown[version] += 1
    if not connection.first_redacted_line and has_redacted_path(message):
        connection.first_redacted_line = record.line
    if record.method == INITIALIZE:
        connection.has_handshake = True
    elif record.method is None:
        tracker.answered.put((sender, dump_json(message.get("id"))), None)
        tracker.is_opening &= bool(connection.sides)
    elif sender is Side.AGENT or connection.has_handshake:
        tracker.is_opening = False
    elif not connection.sides:
        tracker.is_opening = message.get("id") in (0, 1)
    if record.method is not None and "id" in message:
        tracker.last_ids[sender] = message["id"]
    if session := _session_of(record):
        tracker.sessions.put(session, None)
    connection.sides.add(sender)


def _is_welcome(record: Record) -> bool:
    """In a log of the agent alone, the reply to `initialize` is all that shows of a handshake."""
    return record.method is None and senders.method_answered(record) == INITIALIZE


def _session_of(record: Record) -> str | None:
    return text_at(record.message.get("result" if record.method is None else "params"), "sessionId")


def _goes_on(tracker: _Tracker, hello_id: Json) -> bool:
    """Whether an `initialize` with this id belongs to the connection that is under way."""
    if not tracker.connection.sides:
        return True
    last = tracker.last_ids.get(Side.CLIENT)
    return tracker.is_opening and type(last) is type(hello_id) is int and hello_id > last


def _place_known_call(tracker: _Tracker, record: Record, caller: Side) -> Placement:
    """Notices the traffic of the connection before this one, if that has not ended after all."""
    previous, session = tracker.previous, _session_of(record)
    if previous and session in previous.sessions and session not in tracker.sessions:
        agent_goes_on = caller is Side.AGENT and previous.open
        is_prompt = record.method == "session/prompt"
        if agent_goes_on or (is_prompt and not previous.has_used(record.message.get("id"))):
            previous.connection.is_mixed = tracker.connection.is_mixed = True
    return _OF_SIDE[caller]


def _fits(reply: Record, request: _Request) -> bool:
    if reply.answers:
        return reply.answers == request.method
    if "result" not in reply.message or request.replier not in SIDE_OF:
        return True
    is_custom = not callers_of(request.method)
    return is_custom or result_fits(request.method, reply.message["result"])


def _only(sides: list[Side]) -> Side | None:
    return sides[0] if len(sides) == 1 else None


def _caller_by_ids(tracker: _Tracker, call: dict[str, Json]) -> Side | None:
    """The side whose open request the call withdraws, or whose count of ids it goes on with."""
    withdrawn = member(call, "params", "requestId")
    if "id" not in call:
        waiting = tracker.open.get(dump_json(withdrawn), []) if withdrawn is not None else []
        return _only([SIDE_OF[each.replier].peer for each in waiting if each.replier in SIDE_OF])
    if type(call["id"]) is not int:
        return None

    def is_next(side: Side) -> bool:
        last = tracker.last_ids.get(side)
        if last is None:
            return call["id"] in (0, 1) or not tracker.connection.has_handshake
        return type(last) is int and call["id"] == last + 1

    # A side that has sent no request yet could be next, which is no proof that it is.
    caller = _only([side for side in Side if is_next(side)])
    return caller if caller in tracker.last_ids else None


def _replier_by_ids(tracker: _Tracker, reply: dict[str, Json]) -> Side | None:
    """The side that has answered this id before, or that owes a reply whose id is spelt alike."""
    named = reply.get("id")
    if side := _only([side for side in Side if (side, dump_json(named)) in tracker.answered]):
        return side
    alike = tracker.open.get(named if type(named) is str else dump_json(dump_json(named)), [])
    return _only([SIDE_OF[each.replier] for each in alike if each.replier in SIDE_OF])
