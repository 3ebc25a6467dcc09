"""Which session a message names: known ones, children, and the order of a listing."""

from datetime import UTC, datetime
from itertools import pairwise

from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import RESUME, AcpReply, SessionMoment, Update
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.subagents import SubagentRules
from wireproof.suites.acp.v2.activity import ListenerV2, WorkMoment
from wireproof.suites.acp.v2.items import content_in
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import LIST


def _time_of(spelling: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(spelling)
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


class SessionNameRules(ListenerV2):
    def begin(self) -> None:
        self._children: Recent[str, Line] = Recent()

    @on(SessionMoment.UPDATE)
    def judge_session(self, update: Update) -> None:
        session, connection = update.session, self.connection
        if session.origin or session.opening:
            self.agent.held(Rule.UPDATES_NAME_THEIR_SESSION)
        elif not (connection.unnamed_sessions or connection.sessions.forgot):
            # Updates may come before the result of session/new that names their session.
            fault = "an update names a session that is unknown"
            self.agent.broke(Rule.UPDATES_NAME_THEIR_SESSION, fault, update.line)

    @on(SessionMoment.UPDATE, "subagent_update")
    def see_child(self, update: Update) -> None:
        if (name := text_at(update.body, "sessionId")) is not None:
            self._children.put(name, update.line.kept())

    @on(Moment.RESULT, LIST)
    def judge_listing(self, reply: AcpReply) -> None:
        page = list_at(reply.result, "sessions")
        if self._children:
            listed = (self._children.get(name) for name in texts_in(page, "sessionId"))
            child, fault = next(filter(None, listed), None), "a child session is listed"
            self.agent.expect(RuleV2.CHILDREN_ARE_NOT_LISTED, not child, fault, child, reply.line)
        times = list(filter(None, map(_time_of, texts_in(page, "updatedAt"))))
        if len(set(times)) > 1:
            is_sorted = all(first >= second for first, second in pairwise(times))
            fault = "a session is listed after one with older activity"
            self.agent.expect(RuleV2.RECENT_SESSIONS_COME_FIRST, is_sorted, fault, *reply.lines)


class SubagentRulesV2(SubagentRules):
    replaying_method, rule = RESUME, RuleV2.CHILDREN_ARE_ANNOUNCED

    @on(WorkMoment.LIVE, "tool_call_update", "tool_call_content_chunk")
    def see_tool_content(self, update: Update) -> None:
        for item in content_in(update.body):
            if text_at(item, "type") == "session":
                self._see_name(text_at(item, "sessionId"), update.line)
