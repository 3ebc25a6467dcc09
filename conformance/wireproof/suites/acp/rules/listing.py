"""Listing and deleting sessions."""

from datetime import datetime

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import (
    NEW,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Update,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.paths import plain_path

_LIST, _DELETE = "session/list", "session/delete"


class ListingRules(Listener):
    def begin(self) -> None:
        self._listed: Recent[str, None] = Recent()
        self._last_page: Line | None = None
        self._invented: set[AcpCall] = set()

    @on(Moment.CALL, _LIST)
    def see_cursor(self, call: AcpCall) -> None:
        if (cursor := text_at(call.params, "cursor")) is None:
            return
        is_invented = self.memory.cursors.never_had(cursor)
        fault = "a cursor is not one that the agent gave"
        self.client.expect(
            Rule.CURSORS_ARE_UNCHANGED, not is_invented, fault, self._last_page, call.line
        )
        if is_invented and not call.defect:
            call.mark(Defect.IRREGULAR)
            self._invented.add(call)

    @on(Moment.RESULT, _LIST)
    @on(Moment.ERROR, _LIST)
    def judge_page(self, reply: AcpReply) -> None:
        call, page = reply.call, member(reply.result, "sessions")
        if (following := text_at(reply.result, "nextCursor")) is not None:
            self.memory.cursors.put(following, None)
        if call in self._invented:
            self._invented.remove(call)
            self.agent.expect(
                Rule.BAD_CURSOR_IS_AN_ERROR,
                reply.failed,
                "an invented cursor got a result",
                *reply.lines,
            )
        elif reply.failed:
            self._judge_error(reply)
        elif type(page) is list and not call.defect:
            self._judge_filter(reply, page)
            self._judge_cursor(reply, page, following)
            for entry in page:
                self._judge_entry(reply, entry)
            if self.memory.deleted:
                self.agent.held(Rule.DELETED_SESSION_IS_NOT_LISTED)
        self._last_page = reply.line

    def _judge_error(self, reply: AcpReply) -> None:
        params = reply.call.params
        if not reply.is_blameless and text_at(params, "cursor") is None:
            rule = (
                Rule.NO_MATCH_LISTS_NOTHING
                if text_at(params, "cwd") and reply.code == Code.NOT_FOUND
                else Rule.LIST_RETURNS_SESSIONS
            )
            is_mishap = reply.code == Code.INTERNAL_ERROR or (
                rule == Rule.LIST_RETURNS_SESSIONS and text_at(params, "cwd")
            )
            fault = f"session/list got {reply.outcome}"
            self.agent.broke(rule, fault, *reply.lines, warn=bool(is_mishap))

    def _judge_filter(self, reply: AcpReply, page: list[Json]) -> None:
        folder = text_at(reply.call.params, "cwd")
        if not page:
            self.agent.held(Rule.NO_MATCH_LISTS_NOTHING)
        if folder is None:
            self.agent.held(Rule.LIST_RETURNS_SESSIONS)
        elif page:
            is_kept = {plain_path(each) for each in texts_in(page, "cwd")} <= {plain_path(folder)}
            self.agent.expect(
                Rule.LIST_FILTERS_BY_CWD,
                is_kept,
                "a session of another directory is listed",
                *reply.lines,
            )
            if member(reply.call.probe, "empty"):
                self.agent.broke(
                    Rule.NO_MATCH_LISTS_NOTHING,
                    "sessions are listed though none matches",
                    *reply.lines,
                )

    def _judge_cursor(self, reply: AcpReply, page: list[Json], following: str | None) -> None:
        cursor = text_at(reply.call.params, "cursor")
        if cursor is not None and (following == cursor or not (page or following)):
            fault = "a cursor leads to no further session"
            self.agent.broke(Rule.CURSOR_MEANS_MORE_PAGES, fault, self._last_page, *reply.lines)
        elif cursor is not None or following is None:
            self.agent.held(Rule.CURSOR_MEANS_MORE_PAGES)

    def _judge_entry(self, reply: AcpReply, entry: Json) -> None:
        self._judge_time(entry, reply.line)
        if (name := text_at(entry, "sessionId")) is None:
            return
        self._listed.put(name, None)
        deletion, sent = self.memory.deleted.get(name), reply.call.line.number
        if deletion and deletion[1].number < sent:
            self.agent.broke(
                Rule.DELETED_SESSION_IS_NOT_LISTED,
                "a deleted session is listed",
                *deletion,
                reply.line,
            )
        session = self.connection.sessions.get(name)
        is_settled = session and session.active and not session.opening and len(session.roots) == 1
        is_wider = is_settled and list_at(entry, "additionalDirectories")
        if is_wider and session and session.setup and session.setup.number < sent:
            fault = "a session keeps additional directories that were omitted"
            self.agent.broke(
                Rule.ADDITIONAL_DIRECTORIES_ARE_ACCEPTED, fault, session.setup, reply.line
            )

    @on(SessionMoment.UPDATE, "session_info_update")
    def judge_info(self, update: Update) -> None:
        self._judge_time(update.body, update.line)

    def _judge_time(self, holder: Json, line: Line) -> None:
        if (spelling := text_at(holder, "updatedAt")) is not None:
            self.agent.expect(
                Rule.TIMES_ARE_ISO_8601, _is_iso_time(spelling), "updatedAt is not ISO 8601", line
            )

    @on(Moment.RESULT, _DELETE)
    @on(Moment.ERROR, _DELETE)
    def judge_deletion(self, reply: AcpReply) -> None:
        call, name, deleted = reply.call, reply.call.session_id, self.memory.deleted
        if name is None or call.defect or (reply.failed and reply.is_blameless):
            return
        is_unknown = self._listed.never_had(name) and not (call.session and call.session.origin)
        if name in deleted or is_unknown:
            fault = f"deleting a session that is not there got {reply.outcome}"
            self.agent.expect(
                Rule.DELETING_TWICE_SUCCEEDS,
                not reply.failed,
                fault,
                *deleted.get(name, ()),
                *reply.lines,
            )
        if not reply.failed:
            deleted.put(name, (call.line.kept(), reply.line.kept()))

    @on(Moment.RESULT, NEW)
    def see_reuse(self, reply: AcpReply) -> None:
        self.memory.deleted.pop(text_at(reply.result, "sessionId") or "", None)


def _is_iso_time(spelling: str) -> bool:
    try:
        datetime.fromisoformat(spelling)
    except ValueError:
        return False
    # Python also takes a space for the T, and reads digits such as a Unix time as a date.
    return " " not in spelling and not spelling.isdigit()
