"""A request without a defect is served: what sessions and prompts must take.

Each such request tries a few features, listed from the least usual to the most. A result keeps the
rules of them all. An error is laid to the first; it fails a must rule only if its code says that
the request was not understood, since a model or a server may just be down.
"""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    LOAD,
    NEW,
    PROMPT,
    RESUME,
    SETUPS,
    Call,
    Closing,
    Defect,
    Moment,
    Reply,
    Rules,
    on,
)
from wireproof.suites.acp.evidence import Line
from wireproof.suites.acp.reading import list_at, text_at, texts_in
from wireproof.suites.acp.recent import Recent
from wireproof.suites.acp.rules.capabilities import RICH_BLOCKS

_Features = list[tuple[int | str, str]]
_NOT_UNDERSTOOD = (Code.INVALID_REQUEST, Code.METHOD_NOT_FOUND, Code.INVALID_PARAMS)
_VALID = "valid-requests"
_AFTER_SETUP = {LOAD: (48, "a prompt after load"), RESUME: (50, "a prompt after resume")}
# The rule that an agent breaks by not knowing a method that it must have.
_METHOD_RULES = {NEW: 37, PROMPT: 37, LOAD: 46, RESUME: 50}


class Acceptance(Rules):
    def begin(self) -> None:
        self._context: dict[Call, _Features] = {}
        self._issued: Recent[str, Line] = Recent()
        self._servers: Recent[str, Line] = Recent()
        self._takes_text = False

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: Call) -> None:
        session, sessions = call.session, self.connection.sessions
        if session is None or call.turn is None:
            return
        if not sessions.forgot:
            kind = "a prompt names a session that is not set up"
            self.client.expect(4, session.active, kind, session.setup, call.line)
        if session.open_prompts > 1:
            self.client.broke("one-prompt", "a prompt overlaps another", session.setup, call.line)
        else:
            self.client.held("one-prompt")
        if session.last_turn:
            self._context[call] = [(68, "a further prompt")]
        elif session.origin in _AFTER_SETUP:
            self._context[call] = [_AFTER_SETUP[session.origin]]

    def _features(self, call: Call) -> _Features:
        params, found = call.params, _Features()
        if call.method == PROMPT:
            blocks = set(texts_in(list_at(params, "prompt"), "type"))
            found += [(63, f"a block of type {kind}") for kind in RICH_BLOCKS if kind in blocks]
            found += [(62, "a resource_link")] * ("resource_link" in blocks)
            usual = self._context.pop(call, []) + [(61, "a text prompt")] * ("text" in blocks)
        else:
            kinds = {text_at(server, "type") for server in list_at(params, "mcpServers")}
            found += [(44, f"an {kind} MCP server") for kind in ("http", "sse") if kind in kinds]
            found += [(45, "additionalDirectories")] * bool(member(params, "additionalDirectories"))
            found += [(42, "a stdio MCP server")] * bool(kinds & {None, "stdio"})
            usual = []
        found += [(23, "_meta")] * bool(member(params, "_meta"))
        is_bare = self.connection.capabilities.get(Side.CLIENT) == {}
        bare: _Features = [(33, "a client without capabilities")] * is_bare
        return [*found, *usual, *bare, (_VALID, f"a valid {call.method}")]

    @on(Moment.RESULT, PROMPT, *SETUPS)
    def see_result(self, reply: Reply) -> None:
        call, features = reply.call, self._features(reply.call)
        if call.defect:
            return
        for rule, _ in features:
            self.agent.held(rule)
        if call.method in (NEW, PROMPT):
            self.agent.held(37)
        self._takes_text |= call.method == PROMPT
        for server in list_at(call.params, "mcpServers"):
            if text_at(server, "command") and (name := text_at(server, "name")) is not None:
                self._servers.put(name, call.line)

    @on(Moment.ERROR, PROMPT, *SETUPS)
    def see_error(self, reply: Reply) -> None:
        call, code = reply.call, reply.code
        rule, what = self._features(call)[0]
        if reply.is_blameless or call.withdrawn or (call.method == PROMPT and _was_cancelled(call)):
            return
        if code == Code.METHOD_NOT_FOUND:
            kind = f"{call.method} is not implemented"
            self.agent.broke(_METHOD_RULES[call.method], kind, *reply.lines)
        elif call.method in (NEW, PROMPT):
            # A test client knows its resource link to be sound, and saw the model at work.
            is_sure = code in _NOT_UNDERSTOOD or (
                rule == 62 and self.memory.by_tester and self._takes_text
            )
            if rule == 61 and not is_sure:
                rule, what = _VALID, f"a valid {PROMPT}"
            self.agent.broke(rule, f"{what} got {reply.outcome}", *reply.lines, warn=not is_sure)
        elif call.session and call.session.active:
            # Any other session may be one that the agent never stored.
            self.agent.broke(rule, f"{what} got {reply.outcome}", *reply.lines, warn=True)

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def see_meta(self, reply: Reply) -> None:
        call = reply.call
        if call.side is Side.AGENT and not call.defect and member(call.params, "_meta"):
            kind = f"{call.method} with _meta got {reply.outcome}"
            if not reply.failed or reply.code in _NOT_UNDERSTOOD:
                self.shared[Side.CLIENT].expect(23, not reply.failed, kind, *reply.lines)

    @on(Moment.RESULT, NEW)
    def see_id(self, reply: Reply) -> None:
        if (name := text_at(reply.result, "sessionId")) is not None:
            if self._issued:
                first, kind = self._issued.get(name), "a session id is given out twice"
                self.agent.expect(38, first is None, kind, first, reply.line)
            self._issued.put(name, reply.line.kept())

    @on(Moment.RESULT, "session/close")
    @on(Moment.ERROR, "session/close")
    def see_close(self, reply: Reply) -> None:
        if reply.call.defect not in (None, Defect.IRREGULAR) or (
            reply.failed and reply.is_blameless
        ):
            return
        self.agent.expect(52, not reply.failed, f"session/close got {reply.outcome}", *reply.lines)

    @on(Moment.CLOSE)
    def see_servers(self, closing: Closing) -> None:
        if closing.end and (connected := closing.end.connected) is not None:
            for name, line in self._servers.items():
                kind = "a listed MCP server was never started"
                self.agent.expect(43, name in connected, kind, line, closing.line)


def _was_cancelled(prompt: Call) -> bool:
    return bool(prompt.turn and prompt.turn.cancel)
