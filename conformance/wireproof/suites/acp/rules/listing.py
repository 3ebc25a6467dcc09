"""Listing and deleting sessions: rules 45 and 53 to 60, and the client's 13."""

from datetime import datetime

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.errors import Code
from wireproof.suites.acp.conversation import NEW, Call, Defect, Moment, Reply, Rules, Update, on
from wireproof.suites.acp.evidence import Line
from wireproof.suites.acp.reading import list_at, plain_path, text_at, texts_in
from wireproof.suites.acp.recent import Recent

_LIST, _DELETE = "session/list", "session/delete"


class Listing(Rules):
    def begin(self) -> None:
        self._listed: Recent[str, None] = Recent()
        self._last_page: Line | None = None
        self._invented: set[Call] = set()

    @on(Moment.CALL, _LIST)
    def see_cursor(self, call: Call) -> None:
        if (cursor := text_at(call.params, "cursor")) is None:
            return
        is_invented = self.memory.cursors.never_had(cursor)
        kind = "a cursor is not one that the agent gave"
        self.client.expect(13, not is_invented, kind, self._last_page, call.line)
        if is_invented and not call.defect:
            call.mark(Defect.IRREGULAR)
            self._invented.add(call)

    @on(Moment.RESULT, _LIST)
    @on(Moment.ERROR, _LIST)
    def judge_page(self, reply: Reply) -> None:
        call, page = reply.call, member(reply.result, "sessions")
        if (following := text_at(reply.result, "nextCursor")) is not None:
            self.memory.cursors.put(following, None)
        if call in self._invented:
            self._invented.remove(call)
            self.agent.expect(57, reply.failed, "an invented cursor got a result", *reply.lines)
        elif reply.failed:
            self._judge_error(reply)
        elif type(page) is list and not call.defect:
            self._judge_filter(reply, page)
            self._judge_cursor(reply, page, following)
            for entry in page:
                self._judge_entry(reply, entry)
            if self.memory.deleted:
                self.agent.held(59)
        self._last_page = reply.line

    def _judge_error(self, reply: Reply) -> None:
        params = reply.call.params
        if not reply.is_blameless and text_at(params, "cursor") is None:
            rule = 54 if text_at(params, "cwd") and reply.code == Code.NOT_FOUND else 53
            is_mishap = reply.code == Code.INTERNAL_ERROR or (rule == 53 and text_at(params, "cwd"))
            kind = f"session/list got {reply.outcome}"
            self.agent.broke(rule, kind, *reply.lines, warn=bool(is_mishap))

    def _judge_filter(self, reply: Reply, page: list[Json]) -> None:
        folder = text_at(reply.call.params, "cwd")
        if not page:
            self.agent.held(54)
        if folder is None:
            self.agent.held(53)
        elif page:
            is_kept = {plain_path(each) for each in texts_in(page, "cwd")} <= {plain_path(folder)}
            self.agent.expect(55, is_kept, "a session of another directory is listed", *reply.lines)
            if member(reply.call.probe, "empty"):
                self.agent.broke(54, "sessions are listed though none matches", *reply.lines)

    def _judge_cursor(self, reply: Reply, page: list[Json], following: str | None) -> None:
        cursor = text_at(reply.call.params, "cursor")
        if cursor is not None and (following == cursor or not (page or following)):
            kind = "a cursor leads to no further session"
            self.agent.broke(56, kind, self._last_page, *reply.lines)
        elif cursor is not None or following is None:
            self.agent.held(56)

    def _judge_entry(self, reply: Reply, entry: Json) -> None:
        self._judge_time(entry, reply.line)
        if (name := text_at(entry, "sessionId")) is None:
            return
        self._listed.put(name, None)
        deletion, sent = self.memory.deleted.get(name), reply.call.line.number
        if deletion and deletion[1].number < sent:
            self.agent.broke(59, "a deleted session is listed", *deletion, reply.line)
        session = self.connection.sessions.get(name)
        is_settled = session and session.active and not session.opening and len(session.roots) == 1
        is_wider = is_settled and list_at(entry, "additionalDirectories")
        if is_wider and session and session.setup and session.setup.number < sent:
            kind = "a session keeps additional directories that were omitted"
            self.agent.broke(45, kind, session.setup, reply.line)

    @on(Moment.UPDATE, "session_info_update")
    def judge_info(self, update: Update) -> None:
        self._judge_time(update.body, update.line)

    def _judge_time(self, holder: Json, line: Line) -> None:
        if (spelling := text_at(holder, "updatedAt")) is not None:
            self.agent.expect(58, _is_iso_time(spelling), "updatedAt is not ISO 8601", line)

    @on(Moment.RESULT, _DELETE)
    @on(Moment.ERROR, _DELETE)
    def judge_deletion(self, reply: Reply) -> None:
        call, name, deleted = reply.call, reply.call.session_id, self.memory.deleted
        if name is None or call.defect or (reply.failed and reply.is_blameless):
            return
        is_unknown = self._listed.never_had(name) and not (call.session and call.session.origin)
        if name in deleted or is_unknown:
            kind = f"deleting a session that is not there got {reply.outcome}"
            self.agent.expect(60, not reply.failed, kind, *deleted.get(name, ()), *reply.lines)
        if not reply.failed:
            deleted.put(name, (call.line.kept(), reply.line.kept()))

    @on(Moment.RESULT, NEW)
    def see_reuse(self, reply: Reply) -> None:
        self.memory.deleted.pop(text_at(reply.result, "sessionId") or "", None)


def _is_iso_time(spelling: str) -> bool:
    try:
        datetime.fromisoformat(spelling)
    except ValueError:
        return False
    # Python also takes a space for the T, and reads digits such as a Unix time as a date.
    return " " not in spelling and not spelling.isdigit()
