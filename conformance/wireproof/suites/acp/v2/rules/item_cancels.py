"""The cancel of one tool call or terminal, and what a session's cancel leaves running."""

from dataclasses import dataclass

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Closing, Defect, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import AcpCall, AcpReply
from wireproof.suites.acp.v2.activity import ListenerV2, StateChange, WorkMoment, activity_of
from wireproof.suites.acp.v2.items import TERMINAL, TOOL, Item, ItemChange, has_all_items, items_of
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import (
    CANCEL_TERMINAL,
    CANCEL_TOOL,
    ITEM_CANCELS,
    is_being_ended,
)

_ITEMS = {CANCEL_TOOL: (TOOL, "toolCallId"), CANCEL_TERMINAL: (TERMINAL, "terminalId")}


@dataclass(frozen=True, slots=True)
class _AwaitedEnd:
    """A live item whose cancel was answered. A refusal is right if it was ending anyway."""

    lines: tuple[Line, Line]
    was_refused: bool


def _item_named(call: AcpCall) -> Item | None:
    entity, id_member = _ITEMS[call.method]
    name = text_at(call.params, id_member)
    return items_of(call.session).get((entity, name)) if call.session and name is not None else None


class ItemCancelRules(ListenerV2):
    def begin(self) -> None:
        self._awaited: Recent[Item, _AwaitedEnd] = Recent()
        self._cancelled_by_client: Recent[Item, None] = Recent()

    @on(Moment.CALL, *ITEM_CANCELS)
    def judge_request(self, call: AcpCall) -> None:
        item, rule = _item_named(call), RuleV2.ITEM_CANCEL_NEEDS_THE_CAPABILITY
        fault = f"{call.method} names an item that does not advertise capabilities.cancel"
        if item:
            self._cancelled_by_client.put(item, None)
        if item is None or item.offered is None:
            if has_all_items(call.session):
                self.client.broke(rule, fault, item.first if item else None, call.line)
        elif item.retracted is None:
            self.client.held(rule)
        elif self.has_moved_on(Side.CLIENT, item.retracted):
            # Otherwise the request may have crossed the update on the wire.
            self.client.broke(rule, fault, item.retracted, call.line)

    @on(Moment.RESULT, *ITEM_CANCELS)
    @on(Moment.ERROR, *ITEM_CANCELS)
    def judge_answer(self, reply: AcpReply) -> None:
        call, item = reply.call, _item_named(reply.call)
        if call.defect not in (None, Defect.IRREGULAR) or reply.code == Code.NOT_FOUND:
            return
        lines, sent = (call.line.kept(), reply.line.kept()), call.line.number
        if item is None or item.offered is None:
            is_stale = has_all_items(call.session) or self.memory.by_tester
        else:
            is_stale = any(line and line.number < sent for line in (item.end, item.retracted))
        if is_stale:
            # An agent that never advertises a cancel need not have the method.
            if reply.code != Code.METHOD_NOT_FOUND or (item and item.offered):
                fault = f"{call.method} for an item that cannot be cancelled got {reply.outcome}"
                is_refused = reply.code == Code.INVALID_PARAMS
                self.agent.expect(RuleV2.STALE_ITEM_CANCEL_IS_INVALID, is_refused, fault, *lines)
        elif item and item.end:
            if not reply.failed:
                self.agent.held(RuleV2.ITEM_CANCEL_IS_CONFIRMED)
        elif item and item.is_cancellable and reply.failed and reply.code != Code.INVALID_PARAMS:
            self._report_refusal(lines)
        elif item and (item.is_cancellable or not reply.failed):
            self._awaited.put(item, _AwaitedEnd(lines, reply.failed))

    def _report_refusal(self, lines: tuple[Line, Line]) -> None:
        fault = "the cancel of an item that advertises it is refused"
        self.agent.broke(RuleV2.ITEM_CANCEL_IS_CONFIRMED, fault, *lines)

    @on(WorkMoment.ITEM, TOOL, TERMINAL)
    def see_end(self, change: ItemChange) -> None:
        if not change.ends_item:
            return
        if awaited := self._awaited.pop(change.item, None):
            if not awaited.was_refused:
                self.agent.held(RuleV2.ITEM_CANCEL_IS_CONFIRMED)
            elif self.has_moved_on(Side.AGENT, awaited.lines[1]):
                self._report_refusal(awaited.lines)
        if not change.is_replayed:
            self._judge_background_end(change)

    def _judge_background_end(self, change: ItemChange) -> None:
        item, session = change.item, change.item.session
        turn, listing = session.turn, activity_of(session).state_line
        if not (turn and turn.cancel and listing and item.is_in_background) or turn.by_close:
            return
        shown = (items_of(session).get((TERMINAL, name)) for name in item.terminals)
        is_asked_for = any(each in self._cancelled_by_client for each in (item, *shown))
        if is_asked_for or is_being_ended(session):
            return
        # A process may have been signalled by something else.
        is_signalled = member(change.body, "exitStatus", "signal") is not None
        if item.status == "cancelled" or is_signalled:
            fault = f"a {item.key[0]} in background is stopped by session/cancel"
            rule = RuleV2.BACKGROUND_WORK_SURVIVES_A_CANCEL
            self.agent.broke(rule, fault, listing, turn.cancel, change.line, warn=is_signalled)

    @on(WorkMoment.STATE)
    def see_survivors(self, change: StateChange) -> None:
        turn, listed = change.ended, activity_of(change.update.session).background
        if turn and turn.cancel and turn.stop_reason == "cancelled" and listed:
            self.agent.held(RuleV2.BACKGROUND_WORK_SURVIVES_A_CANCEL)

    @on(Moment.CLOSE)
    def judge_items_left(self, closing: Closing) -> None:
        for item, awaited in self._awaited.items():
            is_work_over = item.turn and item.turn.end and not item.is_in_background
            is_past = is_work_over and self.has_moved_on(Side.AGENT, awaited.lines[1])
            if not (is_past or self.had_its_chance(item.session, closing)):
                continue
            if awaited.was_refused:
                self._report_refusal(awaited.lines)
            else:
                fault = f"a cancelled {item.key[0]} never ends"
                self.agent.broke(RuleV2.ITEM_CANCEL_IS_CONFIRMED, fault, *awaited.lines)
