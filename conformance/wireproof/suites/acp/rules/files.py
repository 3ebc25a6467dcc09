"""Where the agent's file calls reach, and how the client serves them."""

import re
from dataclasses import dataclass, field

from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import integer_at, text_at, texts_in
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
class _RelativeRead:
    """A test client's prompt to read a file of the session's cwd by its relative name.

    A path that leads elsewhere may be the model's own guess. It is surely the agent's doing if the
    model `gave_the_name` as it stands, or if it lies in the folder where the agent was launched.
    """

    name: str
    content: str | None
    launch_folder: str | None
    gave_the_name: bool
    is_found: bool = False
    stray: tuple[str, Line] | None = None
    # The absolute paths that the model itself gave to a tool.
    paths_of_the_model: set[str] = field(default_factory=set)

    def see_input(self, raw_input: Json) -> None:
        for value in texts_in(list(raw_input.values())) if type(raw_input) is dict else []:
            if plain_path(value) == plain_path(self.name):
                self.gave_the_name = True
            elif is_absolute(value) and self.is_named_by(value):
                self.paths_of_the_model.add(value)

    def is_in_launch_folder(self, path: str) -> bool:
        if self.launch_folder is None:
            return False
        return plain_path(path) == plain_path(plain_path(self.launch_folder) + self.name)

    def is_named_by(self, path: str) -> bool:
        return plain_path(path).endswith("/" + plain_path(self.name))


class FileRules(Listener):
    def begin(self) -> None:
        self._reads: dict[Turn, _RelativeRead] = {}
        self._permitted: set[Turn] = set()

    @on(SessionMoment.TURN_STARTED)
    def see_relative_read(self, turn: Turn) -> None:
        if name := text_at(turn.probe, "relative"):
            content, launch = text_at(turn.probe, "content"), text_at(turn.probe, "launch")
            is_scripted = member(turn.probe, "scripted") is True
            self._reads[turn] = _RelativeRead(name, content, launch, is_scripted)

    def _see_path(self, session: Session, path: str, line: Line) -> None:
        read = self._reads.get(session.turn) if session.turn else None
        if read and session.roots and is_absolute(path) and read.is_named_by(path):
            if is_within(path, session.roots[0]):
                read.is_found = True
            elif read.stray is None or read.stray[0] in read.paths_of_the_model:
                read.stray = path, line

    @on(SessionMoment.UPDATE, "tool_call", "tool_call_update", "agent_message_chunk")
    @on(SessionMoment.UPDATE, "tool_call_content_chunk", "agent_message")
    def see_update(self, update: Update) -> None:
        if self._reads and (turn := update.session.turn) and (read := self._reads.get(turn)):
            read.see_input(member(update.body, "rawInput"))
            for path in tool_paths(update.body):
                self._see_path(update.session, path, update.line)
            read.is_found |= bool(read.content and read.content in dump_json(update.body))

    @on(SessionMoment.TURN_ENDED)
    def judge_relative_read(self, turn: Turn) -> None:
        """A model may guess at a path first, so only never finding the file counts."""
        self._permitted.discard(turn)
        read, rule = self._reads.pop(turn, None), Rule.CWD_ANCHORS_RELATIVE_PATHS
        if read and read.is_found:
            self.agent.held(rule)
        elif read and read.stray:
            path, line = read.stray
            is_from_launch = read.is_in_launch_folder(path)
            is_scripted = member(turn.probe, "scripted")
            if is_from_launch or is_scripted or path not in read.paths_of_the_model:
                is_sure = is_from_launch or read.gave_the_name
                fault = "a relative path is taken from outside the session's cwd"
                detail = "" if is_sure else "the model may have chosen that path itself"
                lines = (turn.session.setup, turn.start, line)
                self.agent.broke(rule, fault, *lines, detail=detail, warn=not is_sure)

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
            fault = f"{what} reaches outside the session's roots"
            self.agent.broke(Rule.FILES_STAY_WITHIN_THE_ROOTS, fault, session.setup, line)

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
            fault, is_sure = "a missing file is not created", reply.code == Code.NOT_FOUND
            self.client.broke(Rule.FILES_ARE_CREATED_AND_CUT, fault, *reply.lines, warn=not is_sure)
        else:
            fault = f"a missing file got {reply.outcome}"
            self.client.expect(
                Rule.MISSING_THINGS_ARE_NOT_FOUND, reply.code == Code.NOT_FOUND, fault, *reply.lines
            )
