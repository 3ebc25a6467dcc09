"""A child session is announced by its parent before anything else names it.

Traffic for an unknown session may be a child's, or simply have a wrong id. It is remembered, and
becomes proof once that session is announced as a child.
"""

from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line, RuleName
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import LOAD, NEW, AcpCall, Listener, SessionMoment, Update
from wireproof.suites.acp.names import Rule


class _Parents(Recent[str, tuple[str, Line]]):
    """For each child, its parent and the line that announced it."""


class SubagentRules(Listener):
    # The method that replays a session.
    replaying_method = LOAD
    rule: RuleName = Rule.SUBAGENTS_ARE_ANNOUNCED_FIRST

    def begin(self) -> None:
        # The first line that named each session which nobody had set up or announced.
        self._unannounced: Recent[str, Line] = Recent()
        self.connection.gates.see("uses", {})
        self._parents = self.memory.parts.of(_Parents)

    def _see_name(self, session_id: str | None, line: Line) -> None:
        if session_id is None or session_id in self._unannounced or self.connection.sessions.forgot:
            return
        session = self.connection.find_session(session_id)
        if not (session and (session.origin or session.opening)):
            self._unannounced.put(session_id, line.kept())

    def _is_loading(self) -> bool:
        asked = self.connection.open_requests[Side.CLIENT]
        return any(call.method == self.replaying_method for call in asked)

    @on(Moment.CALL)
    def see_call(self, call: AcpCall) -> None:
        if call.turn is None and call.side is Side.AGENT:
            self._see_name(call.session_id, call.line)

    @on(SessionMoment.UPDATE, "session_message", "session_message_chunk")
    def see_message(self, update: Update) -> None:
        if not update.session.opening:
            for key in ("senderSessionId", "recipientSessionId"):
                self._see_name(text_at(update.body, key), update.line)

    @on(SessionMoment.UPDATE, "subagent_update")
    def judge_announcement(self, update: Update) -> None:
        child, rule = text_at(update.body, "sessionId"), self.rule
        if child is None:
            return
        self.connection.gates.see("uses", {"subagents": True})
        early = self._unannounced.pop(child, None)
        parent, announcement = self._parents.get(child, (None, None))
        if parent is None:
            self._parents.put(child, (update.session.id, update.line.kept()))
            # The rule is about live traffic. A replay may come in another order.
            if not (early and self._is_loading()):
                fault = "a subagent's session is used before subagent_update announces it"
                # A parent that is older than the trace may have announced its child back then.
                is_sure = update.session.origin in (NEW, update.kind) and not self._parents.forgot
                self.agent.expect(rule, early is None, fault, early, update.line, warn=not is_sure)
        elif parent != update.session.id:
            fault = "a subagent is reported by a session other than its parent"
            self.agent.broke(rule, fault, announcement, update.line, warn=True)
