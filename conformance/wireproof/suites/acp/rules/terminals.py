"""The client's terminals: how the agent uses and releases them, and how the client serves them."""

from dataclasses import dataclass

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.reading import integer_at, list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.trace import Closer, Side
from wireproof.suites.acp.conversation import (
    PERMISSION,
    PROMPT,
    AcpCall,
    AcpReply,
    Listener,
    Session,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.names import Rule

_OUTPUT, _KILL, _RELEASE = "terminal/output", "terminal/kill", "terminal/release"
_USES = (_OUTPUT, "terminal/wait_for_exit", _KILL, _RELEASE)
# Output that starts with this many characters again was hardly cut from the front.
_OPENING_LENGTH = 32


@dataclass(slots=True)
class _Terminal:
    """`release` is the agent's request, and `freed` the client's answer to it."""

    creation: tuple[Line, Line]
    turn: Turn | None
    limit: int | None
    opening: str = ""
    is_shown: bool = False
    kill: Line | None = None
    release: Line | None = None
    freed: Line | None = None


class TerminalRules(Listener):
    def begin(self) -> None:
        self._terminals: Recent[tuple[str | None, str | None], _Terminal] = Recent()
        self.connection.gates.see("uses", {})
        self._abandoned: set[Turn | None] = set()

    @on(Moment.RESULT, "terminal/create")
    def see_creation(self, reply: AcpReply) -> None:
        call, name = reply.call, text_at(reply.result, "terminalId")
        if name is None:
            return
        earlier = self._terminals.get((call.session_id, name))
        if earlier and not earlier.release:
            self.client.broke(
                Rule.TERMINAL_LIVES_UNTIL_RELEASED,
                "two terminals have one id",
                earlier.creation[1],
                reply.line,
            )
        creation = (call.line.kept(), reply.line.kept())
        terminal = _Terminal(creation, call.turn, integer_at(call.params, "outputByteLimit"))
        self._terminals.put((call.session_id, name), terminal)

    @on(Moment.CALL, *_USES)
    def see_use(self, call: AcpCall) -> None:
        terminal = self._terminals.get(key := _key(call))
        if terminal is None:
            if self._terminals.never_had(key):
                self.agent.broke(
                    Rule.TERMINAL_IDS_ARE_LIVE,
                    "a terminal that was never created is called on",
                    call.line,
                )
            return
        fault = "a terminal is called on after its release"
        self.agent.expect(
            Rule.TERMINAL_IDS_ARE_LIVE, not terminal.release, fault, terminal.release, call.line
        )
        if call.method == _RELEASE and not terminal.release:
            terminal.release = call.line.kept()
            self.agent.held(Rule.TERMINALS_ARE_RELEASED)

    @on(SessionMoment.UPDATE, "tool_call", "tool_call_update")
    def see_tool(self, update: Update) -> None:
        if "content" in update.body:
            self._judge_embedding(update.session, update.body, update.line)

    @on(Moment.CALL, PERMISSION)
    def see_tool_in_question(self, call: AcpCall) -> None:
        if call.session:
            self._judge_embedding(call.session, member(call.params, "toolCall"), call.line)

    def _judge_embedding(self, session: Session, tool: Json, line: Line) -> None:
        if session.opening:
            return  # A replay shows the terminals of the past.
        for name in texts_in(list_at(tool, "content"), "terminalId"):
            if session.turn:
                is_known = not self._terminals.never_had((session.id, name))
                fault = "a tool shows a terminal never created"
                self.agent.expect(Rule.TERMINAL_IDS_ARE_LIVE, is_known, fault, line)
            terminal = self._terminals.get((session.id, name))
            # The client keeps showing a terminal after its release, so an update may repeat it.
            if terminal and not terminal.is_shown:
                terminal.is_shown = True
                self.connection.gates.see("uses", {"embedded-terminals": True})
                rule, release = Rule.TERMINALS_ARE_SHOWN_BEFORE_RELEASE, terminal.release
                fault = "a terminal is first embedded in a tool call after its release"
                self.agent.expect(rule, release is None, fault, release, line)

    @on(Moment.RESULT, *_USES)
    @on(Moment.ERROR, *_USES)
    def judge_service(self, reply: AcpReply) -> None:
        call, terminal = reply.call, self._terminals.get(_key(reply.call))
        if call.defect or (terminal is None and self._terminals.forgot):
            return
        freed = terminal.freed if terminal else None
        if terminal is None or (freed and freed.number < call.line.number):
            if freed and not reply.failed and call.method != _RELEASE:
                self.client.broke(
                    Rule.TERMINAL_LIVES_UNTIL_RELEASED,
                    "a released terminal still answers",
                    freed,
                    *reply.lines,
                )
            else:
                fault = f"an unknown terminal got {reply.outcome}"
                self.client.expect(
                    Rule.MISSING_THINGS_ARE_NOT_FOUND,
                    reply.code == Code.NOT_FOUND,
                    fault,
                    *reply.lines,
                )
        elif not reply.failed:
            self._see_success(terminal, reply)
        elif terminal.kill and not terminal.release and not reply.is_blameless:
            self.client.broke(
                Rule.TERMINAL_LIVES_UNTIL_RELEASED,
                "a killed terminal is gone",
                terminal.kill,
                *reply.lines,
            )

    def _see_success(self, terminal: _Terminal, reply: AcpReply) -> None:
        self.client.held(Rule.TERMINAL_LIVES_UNTIL_RELEASED)
        if reply.call.method == _KILL:
            terminal.kill = reply.call.line.kept()
        elif reply.call.method == _RELEASE:
            terminal.freed = reply.line.kept()
        elif (output := text_at(reply.result, "output")) is not None:
            self._judge_output(terminal, output, reply)

    def _judge_output(self, terminal: _Terminal, output: str, reply: AcpReply) -> None:
        lines, opening = (terminal.creation[0], reply.line), terminal.opening
        if terminal.limit is not None and len(output.encode(errors="replace")) > terminal.limit:
            self.client.broke(
                Rule.OUTPUT_IS_CUT_FROM_THE_FRONT, "the output is over its limit of bytes", *lines
            )
        elif not member(reply.result, "truncated"):
            terminal.opening = output[:_OPENING_LENGTH] if len(output) >= _OPENING_LENGTH else ""
        elif output[:1] == "\ufffd" or "\ud800" <= output[:1] <= "\udfff":
            self.client.broke(
                Rule.OUTPUT_IS_CUT_FROM_THE_FRONT, "the output is cut within a character", *lines
            )
        else:
            # Output that repeats itself can look the same, so this only warns.
            keeps_start = opening and output.startswith(opening) and opening not in output[1:]
            fault = "the output is cut from the back"
            self.client.expect(
                Rule.OUTPUT_IS_CUT_FROM_THE_FRONT, not keeps_start, fault, *lines, warn=True
            )

    @on(Moment.UNANSWERED, PROMPT)
    def see_abandoned_turn(self, call: AcpCall) -> None:
        self._abandoned.add(call.turn)

    @on(Moment.CLOSE)
    def judge_leftovers(self, closing: Closing) -> None:
        """A turn that was cut short through no fault of the agent had no time to tidy up."""
        if closing.end is None:
            return
        was_cut_off = closing.end.by is Closer.CLIENT
        in_use = {_key(call) for call in self.connection.open_requests[Side.AGENT]}
        for key, terminal in self._terminals.items():
            turn = terminal.turn
            if turn is None and Limitation.STARTS_MIDWAY in self.connection.limitations:
                continue  # Its turn may have begun before the log did, and still be running.
            if not terminal.release and (not turn or turn.end or turn in self._abandoned):
                # Work in the background may still have been under way when the client hung up.
                may_be_running = was_cut_off and (turn is None or key in in_use)
                fault, lines = "a terminal is never released", (*terminal.creation, closing.line)
                self.agent.broke(Rule.TERMINALS_ARE_RELEASED, fault, *lines, warn=may_be_running)


def _key(call: AcpCall) -> tuple[str | None, str | None]:
    return call.session_id, text_at(call.params, "terminalId")
