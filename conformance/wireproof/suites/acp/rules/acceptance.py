"""A request without a defect is served: what sessions and prompts must take.

Each such request tries a few features, listed from the least usual to the most. A result keeps the
rules of them all. An error is laid to the first, and fails a must rule only if nothing else can
explain it. The model may be down, a folder or a file may be missing, or the agent may be passing on
an error of the client's.
"""

import re

from wireproof.core.jsonvalue import Json, dump_json, member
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
    SessionMoment,
    Turn,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.capabilities import RICH_BLOCKS

_Features = list[tuple[RuleName, str]]
_NOT_UNDERSTOOD = (Code.INVALID_REQUEST, Code.METHOD_NOT_FOUND, Code.INVALID_PARAMS)
_MUST_RULES = (
    Rule.TEXT_IS_ACCEPTED,
    Rule.RESOURCE_LINKS_ARE_ACCEPTED,
    Rule.STDIO_MCP_SERVERS_ARE_ACCEPTED,
)
# Words in an error that point at the model, or at something that the request named.
_OUTAGE = re.compile(
    r"rate.?limit|quota|credit|api.?(key|error)|overloaded|timed out|ECONN|fetch failed"
    r"|connection (error|refused)|cannot connect|unauthorized",
    re.IGNORECASE,
)
_BAD_INPUT = re.compile(
    r"not exist|n't exist|no such|not found|ENOENT|EACCES|denied|not a directory|outside|\bcwd\b"
    r"|working directory|spawn|too (long|large|big)|context (window|length)|\bmodel\b",
    re.IGNORECASE,
)
_ERROR_CHARACTERS_READ = 2_000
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
    # Whether a prompt is answered only after the model has, so that an outage can fail it.
    prompt_waits_for_the_model = True

    def begin(self) -> None:
        self._context: dict[AcpCall, _Features] = {}
        self._issued: Recent[str, Line] = Recent()
        self._servers: Recent[str, Line] = Recent()
        self._sound_folders: Recent[str | None, None] = Recent()
        self._takes_text = self._has_spoken = False
        self._client_error: tuple[Turn | None, int | None] | None = None
        # An error that fails its rule unless the turns after it show that the model went down.
        self._suspect: tuple[RuleName, str, tuple[Line, Line]] | None = None
        self._is_next_turn_over = False

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: AcpCall) -> None:
        session, sessions = call.session, self.connection.sessions
        if session is None or not call.is_request:
            return
        if not sessions.forgot:
            fault = "a prompt names a session that is not set up"
            self.client.expect(
                Rule.PROMPT_NEEDS_A_SESSION, session.active, fault, session.setup, call.line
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
        if call.method == PROMPT:
            self._takes_text = True
            return
        if self._has_a_history(call):
            self.agent.held(Rule.OWN_SESSION_CAN_BE_REOPENED)
        self._sound_folders.put(text_at(call.params, "cwd"), None)
        for server in list_at(call.params, "mcpServers"):
            if text_at(server, "command") and (name := text_at(server, "name")) is not None:
                self._servers.put(name, call.line)

    @on(Moment.ERROR, PROMPT, *SETUPS)
    def see_error(self, reply: AcpReply) -> None:
        call, code = reply.call, reply.code
        features = self._features(call)
        rule, what = features[0]
        if reply.is_blameless or call.withdrawn or (call.method == PROMPT and _was_cancelled(call)):
            return
        if code == Code.METHOD_NOT_FOUND and not self._may_be_passed_on(reply):
            fault = f"{call.method} is not implemented"
            self.agent.broke(_METHOD_RULES[call.method], fault, *reply.lines)
        elif call.method in (NEW, PROMPT):
            has_other_cause = self._has_other_cause(reply)
            is_sure = not has_other_cause and self._proves_refusal(rule, reply)
            is_beside_the_point = has_other_cause or rule == Rule.TEXT_IS_ACCEPTED
            if is_beside_the_point and not is_sure and rule in _MUST_RULES:
                rule, what = features[-1]
            if is_sure and code not in _NOT_UNDERSTOOD and self.prompt_waits_for_the_model:
                self._judge_suspect(is_model_up=True)
                self._suspect = (rule, f"{what} got {reply.outcome}", reply.lines)
            else:
                fault = f"{what} got {reply.outcome}"
                self.agent.broke(rule, fault, *reply.lines, warn=not is_sure)
        elif call.session and call.session.active:
            self.agent.broke(rule, f"{what} got {reply.outcome}", *reply.lines, warn=True)
        elif self._has_a_history(call):
            # Any other session may be one that the agent never stored.
            fault = f"{call.method} does not find the agent's own session, which had a turn"
            detail = f"it got {reply.outcome}"
            self.agent.broke(Rule.OWN_SESSION_CAN_BE_REOPENED, fault, *reply.lines, detail=detail)

    def _has_a_history(self, call: AcpCall) -> bool:
        history = self.memory.histories.get(call.session_id or "")
        return bool(history and history.turns and history.cwd == text_at(call.params, "cwd"))

    def _may_be_passed_on(self, reply: AcpReply) -> bool:
        """Whether the client gave the agent this very error during the turn."""
        return reply.call.turn is not None and (reply.call.turn, reply.code) == self._client_error

    def _has_other_cause(self, reply: AcpReply) -> bool:
        """Whether there are signs that the error is not about the feature that was tried."""
        words = dump_json(reply.error)[:_ERROR_CHARACTERS_READ]
        if self._may_be_passed_on(reply) or _OUTAGE.search(words):
            return True
        if self.memory.by_tester:
            return False  # Its folders, files and servers exist, and its prompts are short.
        texts = texts_in(list_at(reply.call.params, "prompt"), "text")
        is_command_or_blank = any(text.strip()[:1] in ("", "/") for text in texts)
        return is_command_or_blank or bool(_BAD_INPUT.search(words))

    def _proves_refusal(self, rule: RuleName, reply: AcpReply) -> bool:
        """Whether the error is a refusal of this rule's feature, and no passing failure."""
        call, by_tester = reply.call, self.memory.by_tester
        if reply.code not in _NOT_UNDERSTOOD:
            # A test client knows its resource link to be sound, and saw the model at work.
            is_model_up = self._has_spoken if self.prompt_waits_for_the_model else self._takes_text
            return rule == Rule.RESOURCE_LINKS_ARE_ACCEPTED and by_tester and is_model_up
        if call.method == NEW and not by_tester:
            # The folder may be at fault, unless it has served before or the error says otherwise.
            names_servers = "mcp" in dump_json(reply.error).lower()
            return names_servers or text_at(call.params, "cwd") in self._sound_folders
        return True

    @on(Moment.ERROR)
    def see_client_error(self, reply: AcpReply) -> None:
        if reply.call.side is Side.AGENT:
            self._client_error = (reply.call.turn, reply.code)

    @on(SessionMoment.ANSWERED)
    def see_answer(self, _: object) -> None:
        self._has_spoken = True
        self._judge_suspect(is_model_up=True)

    @on(SessionMoment.TURN_ENDED)
    def see_end_of_turn(self, turn: Turn) -> None:
        self._is_next_turn_over |= self._suspect is not None and not turn.cancel

    def _judge_suspect(self, is_model_up: bool) -> None:
        if self._suspect:
            rule, fault, lines = self._suspect
            detail = "" if is_model_up else "the model may have been down, as no answer followed"
            self.agent.broke(rule, fault, *lines, detail=detail, warn=not is_model_up)
            self._suspect, self._is_next_turn_over = None, False

    @on(Moment.CLOSE)
    def judge_last_suspect(self, _: Closing) -> None:
        self._judge_suspect(is_model_up=not self._is_next_turn_over)

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def see_meta(self, reply: AcpReply) -> None:
        call = reply.call
        if call.side is Side.AGENT and not call.defect and member(call.params, "_meta"):
            fault = f"{call.method} with _meta got {reply.outcome}"
            if not reply.failed or reply.code in _NOT_UNDERSTOOD:
                self.client.expect(Rule.META_IS_ACCEPTED, not reply.failed, fault, *reply.lines)

    @on(Moment.RESULT, NEW)
    def see_id(self, reply: AcpReply) -> None:
        if (name := text_at(reply.result, "sessionId")) is not None:
            if self._issued:
                first, fault = self._issued.get(name), "a session id is given out twice"
                # No two sessions that exist share the id of one that was deleted.
                rule, was_deleted = Rule.SESSION_IDS_ARE_DISTINCT, name in self.memory.deleted
                self.agent.expect(rule, first is None, fault, first, reply.line, warn=was_deleted)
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
                fault = "a listed MCP server was never started"
                self.agent.expect(
                    Rule.MCP_SERVERS_ARE_CONNECTED, name in connected, fault, line, closing.line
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
