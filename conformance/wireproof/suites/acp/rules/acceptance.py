"""A request without a defect is served: what sessions and prompts must take.

Each such request tries a few features, listed from the least usual to the most. A result keeps the
rules of them all. An error is laid to the first; it fails a must rule only if its code says that
the request was not understood, since a model or a server may just be down.
"""

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Closing, Defect, Moment, on
from wireproof.jsonrpc.evidence import Line, RuleName
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    LOAD,
    NEW,
    PROMPT,
    RESUME,
    SETUPS,
    AcpCall,
    AcpReply,
    Listener,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.capabilities import RICH_BLOCKS

_Features = list[tuple[RuleName, str]]
_NOT_UNDERSTOOD = (Code.INVALID_REQUEST, Code.METHOD_NOT_FOUND, Code.INVALID_PARAMS)
_AFTER_SETUP = {
    LOAD: (Rule.LOADED_SESSION_TAKES_PROMPTS, "a prompt after load"),
    RESUME: (Rule.RESUMED_SESSION_TAKES_PROMPTS, "a prompt after resume"),
}
# The rule that an agent breaks by not knowing a method that it must have.
_METHOD_RULES = {
    NEW: Rule.BASELINE_METHODS_ARE_SERVED,
    PROMPT: Rule.BASELINE_METHODS_ARE_SERVED,
    LOAD: Rule.LOAD_REPLAYS_THE_CONVERSATION,
    RESUME: Rule.RESUMED_SESSION_TAKES_PROMPTS,
}


class AcceptanceRules(Listener):
    def begin(self) -> None:
        self._context: dict[AcpCall, _Features] = {}
        self._issued: Recent[str, Line] = Recent()
        self._servers: Recent[str, Line] = Recent()
        self._takes_text = False

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: AcpCall) -> None:
        session, sessions = call.session, self.connection.sessions
        if session is None or not call.is_request:
            return
        if not sessions.forgot:
            kind = "a prompt names a session that is not set up"
            self.client.expect(
                Rule.PROMPT_NEEDS_A_SESSION, session.active, kind, session.setup, call.line
            )
        if session.open_prompts > 1:
            self.client.broke(
                Rule.ONE_PROMPT_AT_A_TIME, "a prompt overlaps another", session.setup, call.line
            )
        else:
            self.client.held(Rule.ONE_PROMPT_AT_A_TIME)
        if session.last_turn:
            self._context[call] = [(Rule.SESSION_TAKES_ANOTHER_PROMPT, "a further prompt")]
        elif session.origin in _AFTER_SETUP:
            self._context[call] = [_AFTER_SETUP[session.origin]]

    def _features(self, call: AcpCall) -> _Features:
        """What the request tries, from the least usual to the most."""
        is_prompt = call.method == PROMPT
        blocks = texts_in(list_at(call.params, "prompt"), "type") if is_prompt else []
        found = _block_features(blocks) if is_prompt else _setup_features(call.params)
        if member(call.params, "_meta"):
            found.append((Rule.META_IS_ACCEPTED, "_meta"))
        found += self._context.pop(call, [])
        if "text" in blocks:
            found.append((Rule.TEXT_IS_ACCEPTED, "a text prompt"))
        if self.connection.capabilities.get(Side.CLIENT) == {}:
            found.append((Rule.WORKS_WITH_A_BARE_CLIENT, "a client without capabilities"))
        found.append((Rule.VALID_REQUESTS_SUCCEED, f"a valid {call.method}"))
        return [feature for feature in found if self.agent.is_bound_by(feature[0])]

    @on(Moment.RESULT, PROMPT, *SETUPS)
    def see_result(self, reply: AcpReply) -> None:
        call, features = reply.call, self._features(reply.call)
        if call.defect:
            return
        for rule, _ in features:
            self.agent.held(rule)
        if call.method in (NEW, PROMPT):
            self.agent.held(Rule.BASELINE_METHODS_ARE_SERVED)
        self._takes_text |= call.method == PROMPT
        for server in list_at(call.params, "mcpServers"):
            if text_at(server, "command") and (name := text_at(server, "name")) is not None:
                self._servers.put(name, call.line)

    @on(Moment.ERROR, PROMPT, *SETUPS)
    def see_error(self, reply: AcpReply) -> None:
        call, code = reply.call, reply.code
        rule, what = self._features(call)[0]
        if reply.is_blameless or call.withdrawn or (call.method == PROMPT and _was_cancelled(call)):
            return
        if code == Code.METHOD_NOT_FOUND:
            kind = f"{call.method} is not implemented"
            self.agent.broke(_METHOD_RULES[call.method], kind, *reply.lines)
        elif call.method in (NEW, PROMPT):
            is_sure = self._proves_refusal(rule, reply)
            if rule == Rule.TEXT_IS_ACCEPTED and not is_sure:
                rule, what = Rule.VALID_REQUESTS_SUCCEED, f"a valid {PROMPT}"
            self.agent.broke(rule, f"{what} got {reply.outcome}", *reply.lines, warn=not is_sure)
        elif call.session and call.session.active:
            # Any other session may be one that the agent never stored.
            self.agent.broke(rule, f"{what} got {reply.outcome}", *reply.lines, warn=True)

    def _proves_refusal(self, rule: RuleName, reply: AcpReply) -> bool:
        """Whether the error is a refusal of this rule's feature, and no passing failure."""
        # A test client knows its resource link to be sound, and saw the model at work.
        is_sound_link = rule == Rule.RESOURCE_LINKS_ARE_ACCEPTED and self.memory.by_tester
        return reply.code in _NOT_UNDERSTOOD or (is_sound_link and self._takes_text)

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def see_meta(self, reply: AcpReply) -> None:
        call = reply.call
        if call.side is Side.AGENT and not call.defect and member(call.params, "_meta"):
            kind = f"{call.method} with _meta got {reply.outcome}"
            if not reply.failed or reply.code in _NOT_UNDERSTOOD:
                self.client.expect(Rule.META_IS_ACCEPTED, not reply.failed, kind, *reply.lines)

    @on(Moment.RESULT, NEW)
    def see_id(self, reply: AcpReply) -> None:
        if (name := text_at(reply.result, "sessionId")) is not None:
            if self._issued:
                first, kind = self._issued.get(name), "a session id is given out twice"
                self.agent.expect(
                    Rule.SESSION_IDS_ARE_DISTINCT, first is None, kind, first, reply.line
                )
            self._issued.put(name, reply.line.kept())

    @on(Moment.RESULT, "session/close")
    @on(Moment.ERROR, "session/close")
    def see_close(self, reply: AcpReply) -> None:
        if reply.call.defect not in (None, Defect.IRREGULAR) or (
            reply.failed and reply.is_blameless
        ):
            return
        self.agent.expect(
            Rule.CLOSE_RETURNS_AN_OBJECT,
            not reply.failed,
            f"session/close got {reply.outcome}",
            *reply.lines,
        )

    @on(Moment.CLOSE)
    def see_servers(self, closing: Closing) -> None:
        if closing.end and (connected := closing.end.connected) is not None:
            for name, line in self._servers.items():
                kind = "a listed MCP server was never started"
                self.agent.expect(
                    Rule.MCP_SERVERS_ARE_CONNECTED, name in connected, kind, line, closing.line
                )


def _block_features(blocks: list[str]) -> _Features:
    found: _Features = [
        (Rule.ADVERTISED_CONTENT_IS_ACCEPTED, f"a block of type {kind}")
        for kind in RICH_BLOCKS
        if kind in blocks
    ]
    if "resource_link" in blocks:
        found.append((Rule.RESOURCE_LINKS_ARE_ACCEPTED, "a resource_link"))
    return found


def _setup_features(params: Json) -> _Features:
    kinds = {text_at(server, "type") for server in list_at(params, "mcpServers")}
    found: _Features = [
        (Rule.REMOTE_MCP_SERVERS_ARE_ACCEPTED, f"an {kind} MCP server")
        for kind in ("http", "sse")
        if kind in kinds
    ]
    if member(params, "additionalDirectories"):
        found.append((Rule.ADDITIONAL_DIRECTORIES_ARE_ACCEPTED, "additionalDirectories"))
    if kinds & {None, "stdio"}:
        found.append((Rule.STDIO_MCP_SERVERS_ARE_ACCEPTED, "a stdio MCP server"))
    return found


def _was_cancelled(prompt: AcpCall) -> bool:
    return bool(prompt.turn and prompt.turn.cancel)
