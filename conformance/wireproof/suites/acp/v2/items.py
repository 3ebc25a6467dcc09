"""The entities of a session that the agent creates and patches: tool calls, terminals, messages.

An entity is known by its type and its id, and its first update or chunk creates it. A member that
an update omits keeps its value, and null resets it. The tool call in a permission request counts as
an update.
"""

from dataclasses import dataclass

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import NEW, PERMISSION, AcpCall, Session, Turn, Update
from wireproof.suites.acp.v2.activity import ItemKey, ListenerV2, WorkMoment, activity_of
from wireproof.suites.acp.v2.sessions import is_child

TOOL, TERMINAL, MESSAGE, THOUGHT = "tool_call", "terminal", "agent_message", "agent_thought"
FINAL = ("completed", "failed", "cancelled")
# For each kind of update, the type of its entity and the member that holds the id.
_ENTITIES = {
    "tool_call_update": (TOOL, "toolCallId"),
    "tool_call_content_chunk": (TOOL, "toolCallId"),
    "terminal_update": (TERMINAL, "terminalId"),
    "terminal_output_chunk": (TERMINAL, "terminalId"),
    "agent_message": (MESSAGE, "messageId"),
    "agent_message_chunk": (MESSAGE, "messageId"),
    "agent_thought": (THOUGHT, "messageId"),
    "agent_thought_chunk": (THOUGHT, "messageId"),
}


@dataclass(slots=True, eq=False)
class Item:
    """`first` is the line that created it, during `turn`. `end` gave its final status or exit.

    `offered` is the latest line that advertised `capabilities.cancel`, and `retracted` the one that
    took it back. `terminals` are the ids of those that a tool call shows.
    """

    key: ItemKey
    session: Session
    first: Line
    turn: Turn | None
    status: str = "pending"
    end: Line | None = None
    offered: Line | None = None
    retracted: Line | None = None
    terminals: frozenset[str] = frozenset()

    @property
    def is_cancellable(self) -> bool:
        return bool(self.offered and not self.retracted and not self.end)

    @property
    def is_in_background(self) -> bool:
        """Whether it is listed, or shows a terminal that is."""
        listed = activity_of(self.session).background or frozenset()
        return self.key in listed or any((TERMINAL, name) in listed for name in self.terminals)


@dataclass(slots=True, eq=False)
class ItemChange:
    """`item` already has the change. `kind` is the kind of update."""

    item: Item
    kind: str
    body: Json
    line: Line
    is_replayed: bool
    status_before: str
    end_before: Line | None

    @property
    def is_first(self) -> bool:
        return self.item.first is self.line

    @property
    def ends_item(self) -> bool:
        return self.item.end is self.line


class _Items(Recent[ItemKey, Item]):
    pass


def items_of(session: Session) -> Recent[ItemKey, Item]:
    return session.parts.of(_Items)


def has_all_items(session: Session | None) -> bool:
    """Whether every item of the session is known. After a resume, some may be from before it."""
    if session is None or items_of(session).forgot:
        return False
    return session.origin == NEW or is_child(session)


def tool_in_question(request: AcpCall) -> Item | None:
    """The tool call that a permission request or an elicitation is about."""
    subject = member(request.params, "subject")
    holders = (member(subject, "toolCall"), subject, request.params)
    name = next(iter(texts_in(list(holders), "toolCallId")), None)
    if request.session is None or name is None:
        return None
    return items_of(request.session).get((TOOL, name))


def content_in(tool: Json) -> list[Json]:
    """The content items of a tool call's update, or the one of its chunk."""
    content = member(tool, "content")
    return [content] if type(content) is dict else list_at(tool, "content")


class ItemState(ListenerV2):
    @on(WorkMoment.LIVE, *_ENTITIES)
    def see_live(self, update: Update) -> None:
        self._apply(update, is_replayed=False)

    @on(WorkMoment.REPLAYED, *_ENTITIES)
    def see_replayed(self, update: Update) -> None:
        self._apply(update, is_replayed=True)

    @on(Moment.CALL, PERMISSION)
    def see_subject(self, call: AcpCall) -> None:
        if call.session:
            tool = member(call.params, "subject", "toolCall")
            self._apply(Update("tool_call_update", tool, call.session, call.line), False)

    def _apply(self, update: Update, is_replayed: bool) -> None:
        entity, id_member = _ENTITIES[update.kind]
        body, line, session = update.body, update.line, update.session
        if (name := text_at(body, id_member)) is None:
            return
        items, key = items_of(session), (entity, name)
        turn = None if is_replayed else session.turn
        item = items.get(key) or items.put(key, Item(key, session, line.kept(), turn))
        change = ItemChange(item, update.kind, body, line, is_replayed, item.status, item.end)
        if entity in (TOOL, TERMINAL):
            _patch(item, update)
        self.connection.announce(WorkMoment.ITEM, entity, change)


def _patch(item: Item, update: Update) -> None:
    body, line = update.body, update.line
    if "content" in body:
        shown = frozenset(texts_in(content_in(body), "terminalId"))
        item.terminals = shown if update.kind == "tool_call_update" else item.terminals | shown
    if "capabilities" in body:
        if member(body, "capabilities", "cancel") is not None:
            item.offered, item.retracted = line.kept(), None
        elif item.offered and not item.retracted:
            item.retracted = line.kept()
    if update.kind == "tool_call_update" and "status" in body:
        item.status = text_at(body, "status") or "pending"
        item.end = (item.end or line.kept()) if item.status in FINAL else None
    elif update.kind == "terminal_update" and "exitStatus" in body:
        item.end = None if body["exitStatus"] is None else (item.end or line.kept())
