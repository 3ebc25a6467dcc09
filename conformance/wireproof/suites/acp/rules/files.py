"""Where the agent's file calls reach, and how the client serves them."""

import re
from dataclasses import dataclass

from wireproof.core.jsonvalue import dump_json
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import integer_at, text_at
from wireproof.suites.acp.conversation import (
    PERMISSION,
    AcpCall,
    AcpReply,
    Listener,
    Session,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.paths import is_absolute, is_within, plain_path
from wireproof.suites.acp.rules.locations import tool_paths
from wireproof.suites.acp.rules.tools import chosen_kind

_READ, _WRITE = "fs/read_text_file", "fs/write_text_file"
_NO_SUCH_FILE = re.compile("ENOENT|no such file|file not found|does not exist", re.IGNORECASE)


@dataclass(slots=True)
class _Errand:
    """A test client's prompt to read a file of the session's cwd by its relative name."""

    name: str
    content: str | None
    is_done: bool = False
    astray: Line | None = None


class FileRules(Listener):
    def begin(self) -> None:
        self._errands: dict[Turn, _Errand] = {}
        self._permitted: set[Turn] = set()

    @on(SessionMoment.TURN_STARTED)
    def see_errand(self, turn: Turn) -> None:
        if name := text_at(turn.probe, "relative"):
            self._errands[turn] = _Errand(name, text_at(turn.probe, "content"))

    def _see_path(self, session: Session, path: str, line: Line) -> None:
        errand = self._errands.get(session.turn) if session.turn else None
        if not (errand and session.roots and is_absolute(path)):
            return
        if plain_path(path).endswith("/" + plain_path(errand.name)):
            if is_within(path, session.roots[0]):
                errand.is_done = True
            else:
                errand.astray = errand.astray or line

    @on(SessionMoment.UPDATE, "tool_call", "tool_call_update", "agent_message_chunk")
    @on(SessionMoment.UPDATE, "tool_call_content_chunk", "agent_message")
    def see_update(self, update: Update) -> None:
        if self._errands and (turn := update.session.turn) and (errand := self._errands.get(turn)):
            for path in tool_paths(update.body):
                self._see_path(update.session, path, update.line)
            errand.is_done |= bool(errand.content and errand.content in dump_json(update.body))

    @on(SessionMoment.TURN_ENDED)
    def judge_errand(self, turn: Turn) -> None:
        """A model may guess at a path first, so only never finding the file counts."""
        session = turn.session
        self._permitted.discard(turn)
        errand = self._errands.pop(turn, None)
        if errand and (errand.is_done or errand.astray):
            kind = "a relative path is taken from outside the session's cwd"
            self.agent.expect(
                Rule.CWD_ANCHORS_RELATIVE_PATHS,
                errand.is_done,
                kind,
                session.setup,
                turn.start,
                errand.astray,
            )

    @on(Moment.RESULT, PERMISSION)
    def see_permission(self, reply: AcpReply) -> None:
        turn = reply.call.turn
        if turn and not turn.end and (chosen_kind(reply) or "").startswith("allow"):
            self._permitted.add(turn)

    @on(Moment.CALL, _READ, _WRITE)
    def judge_reach(self, call: AcpCall) -> None:
        session, path = call.session, text_at(call.params, "path")
        if not (session and session.roots and path and is_absolute(path)):
            return
        self._see_path(session, path, call.line)
        self._judge_roots(session, call.turn, path, call.method, call.line)

    def _judge_roots(
        self, session: Session, turn: Turn | None, path: str, what: str, line: Line
    ) -> None:
        if any(is_within(path, root) for root in session.roots):
            self.agent.held(Rule.FILES_STAY_WITHIN_THE_ROOTS)
        elif turn not in self._permitted and is_absolute(session.roots[0]):
            kind = f"{what} reaches outside the session's roots"
            self.agent.broke(Rule.FILES_STAY_WITHIN_THE_ROOTS, kind, session.setup, line)

    @on(Moment.RESULT, _READ, _WRITE)
    def judge_service(self, reply: AcpReply) -> None:
        limit, content = integer_at(reply.call.params, "limit"), text_at(reply.result, "content")
        if reply.call.method == _WRITE:
            self.client.held(Rule.FILES_ARE_CREATED_AND_CUT)
        elif limit and content:
            is_cut = content.removesuffix("\n").count("\n") < limit
            self.client.expect(
                Rule.FILES_ARE_CREATED_AND_CUT,
                is_cut,
                "more lines than the limit",
                *reply.lines,
                warn=True,
            )

    @on(Moment.ERROR, _READ, _WRITE)
    def judge_failure(self, reply: AcpReply) -> None:
        is_missing = reply.code == Code.NOT_FOUND or _NO_SUCH_FILE.search(dump_json(reply.error))
        if reply.call.defect or not is_missing:
            return
        if reply.call.method == _WRITE:
            # Other words for it may well be about a missing folder, which no rule covers.
            kind, is_sure = "a missing file is not created", reply.code == Code.NOT_FOUND
            self.client.broke(Rule.FILES_ARE_CREATED_AND_CUT, kind, *reply.lines, warn=not is_sure)
        else:
            kind = f"a missing file got {reply.outcome}"
            self.client.expect(
                Rule.MISSING_THINGS_ARE_NOT_FOUND, reply.code == Code.NOT_FOUND, kind, *reply.lines
            )
