"""Initialization, versions and logins."""

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Closing, Defect, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.reading import integer_at, list_at, text_at, texts_in
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    INITIALIZE,
    NEW,
    AcpCall,
    AcpReply,
    Listener,
)
from wireproof.suites.acp.names import Rule

PUBLISHED_VERSIONS = (1, 2)
# How an agent of v2 says that it has no version as old as the one asked for.
VERSION_TOO_OLD = -32022
# The names of v1 and of v2. A hook is called only for a method that its version has.
_LOGINS, _LOGOUTS = ("authenticate", "auth/login"), ("logout", "auth/logout")


class HandshakeRules(Listener):
    # The members that hold what the agent offers, its name, and the id of a way to log in.
    agent_capabilities, agent_info, login_id = "agentCapabilities", "agentInfo", "id"

    def begin(self) -> None:
        self._hello: AcpCall | None = None
        self._is_done = Limitation.STARTS_MIDWAY in self.connection.limitations
        self._strange_version: Line | None = None
        self._offered_logins: set[str] | None = None
        self._terminal_logins: set[str] = set()
        self._login: Line | None = None
        self._logout: Line | None = None
        self._wall: Line | None = None

    @on(Moment.CALL)
    def keep_order(self, call: AcpCall) -> None:
        if call.side is Side.AGENT or call.method == INITIALIZE:
            return
        if not self._is_done:
            call.mark(Defect.IRREGULAR if self._hello else Defect.BEFORE_HANDSHAKE)
            if call.method != "$/cancel_request":
                fault = "a call comes before initialize has succeeded"
                self.client.broke(
                    Rule.INITIALIZE_COMES_FIRST,
                    fault,
                    self._hello.line if self._hello else None,
                    call.line,
                )
        elif self._strange_version:
            fault = "the client goes on with a version that it did not ask for"
            self.client.broke(Rule.CLIENT_NAMES_ITSELF, fault, self._strange_version, call.line)
            self._strange_version = None

    @on(Moment.CALL, INITIALIZE)
    def see_client(self, call: AcpCall) -> None:
        if self._is_done:
            call.mark(Defect.IRREGULAR)
            return
        self._hello = call
        self.client.held(Rule.INITIALIZE_COMES_FIRST)
        # A client that opens with a later version has not yet said what it offers in v1.
        is_later = (integer_at(call.params, "protocolVersion") or 0) > 1
        if not is_later or member(call.params, "clientCapabilities") is not None:
            self._offer(Side.CLIENT, member(call.params, "clientCapabilities"), call.line)
        if not is_later:
            has_name = names_itself(member(call.params, "clientInfo"))
            self.client.expect(
                Rule.CLIENT_NAMES_ITSELF,
                has_name,
                "clientInfo lacks a name or a version",
                call.line,
            )

    def _offer(self, side: Side, capabilities: Json, line: Line, **more: Json) -> None:
        offer = capabilities if type(capabilities) is dict else {}
        self.connection.capabilities[side], self.connection.hellos[side] = offer, line
        self.connection.gates.see(side.value, offer | more)

    @on(Moment.RESULT, INITIALIZE)
    def see_agent(self, reply: AcpReply) -> None:
        call, result = reply.call, reply.result
        asked, given = (integer_at(each, "protocolVersion") for each in (call.params, result))
        if not self._is_done and asked is not None and given is not None:
            self._judge_versions(asked, given, reply)
        if given == 2:
            self._leave_v1(asked, "answers with version 2")
            return
        self._is_done = True
        if call is not self._hello and not call.is_assumed:
            self._offer(Side.CLIENT, member(call.params, "clientCapabilities"), call.line)
        self._judge_introduction(reply)

    def _judge_introduction(self, reply: AcpReply) -> None:
        result = reply.result
        logins = list_at(result, "authMethods")
        offer = member(result, self.agent_capabilities)
        self._offer(Side.AGENT, offer, reply.line, authMethods=logins)
        has_name = names_itself(member(result, self.agent_info))
        fault = f"{self.agent_info} lacks a name or a version"
        self.agent.expect(Rule.AGENT_NAMES_ITSELF, has_name, fault, reply.line)
        self._offered_logins = set(texts_in(logins, self.login_id))
        in_terminal = [login for login in logins if text_at(login, "type") == "terminal"]
        self._terminal_logins = set(texts_in(in_terminal, self.login_id))
        if self.connection.lacks(Side.CLIENT, "auth.terminal"):
            self.agent.expect(
                Rule.TERMINAL_LOGIN_NEEDS_THE_CAPABILITY,
                not in_terminal,
                "a terminal login is offered",
                *reply.lines,
            )

    def _judge_versions(self, asked: int, given: int, reply: AcpReply) -> None:
        self.agent.held(Rule.INITIALIZE_RETURNS_A_VERSION)
        if given not in (asked, *PUBLISHED_VERSIONS):
            self._strange_version = reply.line
        if asked == 1 and given != 2:
            fault = "asked for version 1, the agent names one that was never published"
            self.agent.expect(Rule.SUPPORTED_VERSION_IS_RETURNED, given == 1, fault, *reply.lines)
        elif asked > 2 or asked != given:
            fault = "the agent claims a version that was never published"
            self.agent.expect(
                Rule.UNSUPPORTED_VERSION_GETS_THE_NEWEST,
                given in PUBLISHED_VERSIONS,
                fault,
                *reply.lines,
            )

    def _leave_v1(self, asked: int | None, how: str) -> None:
        self.connection.is_over = True
        # A test client asks for other versions to see the answer, and then hangs up.
        if asked == 1 or not self.memory.by_tester:
            self.connection.version_problem = f"the agent {how}, and is being judged in v1"

    @on(Moment.ERROR, INITIALIZE)
    def see_refusal(self, reply: AcpReply) -> None:
        asked = integer_at(reply.call.params, "protocolVersion")
        if self._is_done:
            return
        self._hello = None
        if reply.code == VERSION_TOO_OLD and asked == 1:
            self._leave_v1(asked, "has no version as old as 1")
        elif asked == 1 and not reply.is_blameless:
            self.agent.broke(
                Rule.INITIALIZE_RETURNS_A_VERSION, f"initialize got {reply.outcome}", *reply.lines
            )
        elif asked and not reply.is_blameless:
            self.agent.broke(
                Rule.UNSUPPORTED_VERSION_GETS_THE_NEWEST,
                f"another version got {reply.outcome}",
                *reply.lines,
            )

    @on(Moment.CALL, *_LOGINS)
    def see_login(self, call: AcpCall) -> None:
        if self._is_done:
            is_terminal = text_at(call.params, "methodId") in self._terminal_logins
            lines = (self.connection.hellos.get(Side.AGENT), call.line)
            self.client.expect(
                Rule.TERMINAL_LOGIN_IS_NOT_SENT,
                not is_terminal,
                f"{call.method} names a terminal login",
                *lines,
            )
            if self._offered_logins is not None and not call.defect:
                is_offered = text_at(call.params, "methodId") in self._offered_logins
                fault = "the client chooses a way to log in that was not offered"
                self.client.expect(Rule.CHOICES_WERE_OFFERED, is_offered, fault, *lines)

    @on(Moment.RESULT, *_LOGINS, *_LOGOUTS)
    def see_login_change(self, reply: AcpReply) -> None:
        if reply.call.defect:
            return
        is_login = reply.call.method in _LOGINS
        self._login, self._logout = (reply.line, None) if is_login else (None, reply.line)
        if not is_login:
            self.agent.held(Rule.LOGOUT_ENDS_THE_LOGIN)

    @on(Moment.ERROR, *_LOGOUTS)
    def see_failed_logout(self, reply: AcpReply) -> None:
        if not reply.is_blameless:
            self.agent.broke(
                Rule.LOGOUT_ENDS_THE_LOGIN, f"logout got {reply.outcome}", *reply.lines
            )

    @on(Moment.RESULT, NEW)
    @on(Moment.ERROR, NEW)
    def see_wall(self, reply: AcpReply) -> None:
        is_walled, sent = reply.code == Code.LOGIN_NEEDED, reply.call.line.number
        if self._login and self._login.number < sent and (is_walled or not reply.failed):
            fault = "a login is needed after one succeeded"
            self.agent.expect(
                Rule.LOGIN_OPENS_SESSIONS, not is_walled, fault, self._login, *reply.lines
            )
        elif is_walled:
            self._wall = reply.line
        elif self._wall and self._logout and self._logout.number < sent and not reply.failed:
            fault = "a session that needed a login is made after logout"
            self.agent.broke(
                Rule.LOGOUT_ENDS_THE_LOGIN, fault, self._wall, self._logout, reply.line
            )

    @on(Moment.CLOSE)
    def see_exit(self, closing: Closing) -> None:
        if closing.end and closing.end.lingered is not None:
            fault = "the agent outlived its closed stdin"
            self.agent.expect(
                Rule.EXITS_WHEN_STDIN_CLOSES, not closing.end.lingered, fault, closing.line
            )


def names_itself(info: Json) -> bool:
    return bool(text_at(info, "name") and text_at(info, "version"))
