"""The handshake of v2: the choice of a version, and what may come before and after it.

The rules on logins are v1's.
"""

from dataclasses import dataclass

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import integer_at, is_integer, list_at
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import INITIALIZE, AcpCall, AcpReply
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.handshake import (
    PUBLISHED_VERSIONS,
    VERSION_TOO_OLD,
    HandshakeRules,
    names_itself,
)
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.rules.messages import HIGHEST_VERSION_NUMBER

_CLIENT_CAPABILITIES = {"auth", "elicitation", "_meta"}
_LOGIN_METHODS = ("auth/login", "auth/logout")


@dataclass(slots=True)
class _SpeaksV2:
    """The result in which the agent chose v2, on any connection of the trace."""

    line: Line | None = None


def _version_asked(params: Json) -> int | None:
    """None if it is missing, no integer or out of range."""
    version = integer_at(params, "protocolVersion")
    return version if version is not None and 0 <= version <= HIGHEST_VERSION_NUMBER else None


def _has_unknown_capability(params: Json) -> bool:
    offer = member(params, "capabilities")
    return type(offer) is dict and not offer.keys() <= _CLIENT_CAPABILITIES


class HandshakeRulesV2(HandshakeRules):
    agent_capabilities, agent_info, login_id = "capabilities", "info", "methodId"

    def begin(self) -> None:
        super().begin()
        self._open_hellos = 0
        self._has_logins = False
        # The client's first request other than initialize, once an initialize has succeeded.
        self._first_request: Line | None = None
        self._late_hellos: dict[AcpCall, Line] = {}

    @on(Moment.CALL)
    def keep_order(self, call: AcpCall) -> None:
        if call.side is Side.AGENT:
            if not self._is_done:
                fault = "the agent makes a call before initialize has succeeded"
                self.agent.broke(RuleV2.AGENT_WAITS_FOR_INITIALIZE, fault, call.line)
        elif call.method == INITIALIZE or call.defect is Defect.NO_JSON_RPC:
            return
        elif not self._is_done:
            # Behind an initialize that is still open, it may be read before or after the success.
            call.mark(Defect.IRREGULAR if self._open_hellos else Defect.BEFORE_HANDSHAKE)
            if call.is_request:
                fault = "a request comes before initialize has succeeded"
                self.client.broke(Rule.INITIALIZE_COMES_FIRST, fault, call.line)
        elif call.is_request:
            self._first_request = self._first_request or call.line.kept()

    @on(Moment.CALL, INITIALIZE)
    def see_client(self, call: AcpCall) -> None:
        self._open_hellos += call.is_request
        earlier, fault = self._first_request, "initialize follows another request"
        rule = RuleV2.INITIALIZE_IS_NOT_REPEATED_LATE
        self.client.expect(rule, not earlier, fault, earlier, call.line)
        if earlier and call.defect is not Defect.NO_JSON_RPC:
            # The answer that is due is that of this rule, whatever else is wrong with it.
            call.defect = Defect.IRREGULAR
            self._late_hellos[call] = earlier
            return
        self.client.held(Rule.INITIALIZE_COMES_FIRST)
        if _version_asked(call.params) == 2:
            has_name = names_itself(member(call.params, "info"))
            fault = "info lacks a name or a version"
            self.client.expect(Rule.CLIENT_NAMES_ITSELF, has_name, fault, call.line)

    @on(Moment.RESULT, INITIALIZE)
    def see_agent(self, reply: AcpReply) -> None:
        call, asked = reply.call, _version_asked(reply.call.params)
        if self._is_odd_hello(reply):
            return
        given = integer_at(reply.result, "protocolVersion")
        if asked is not None and given is not None:
            self._judge_versions(asked, given, reply)
        if given == 1:
            self._leave_v2(asked)
            return
        if self._is_done and not call.is_assumed:
            self.agent.held(RuleV2.INITIALIZE_MAY_BE_REPEATED)
        self._is_done = True
        self.agent.held(RuleV2.AGENT_WAITS_FOR_INITIALIZE)
        if _has_unknown_capability(call.params):
            self.agent.held(RuleV2.UNKNOWN_CAPABILITIES_ARE_IGNORED)
        if not call.is_assumed:
            self._offer(Side.CLIENT, member(call.params, "capabilities"), call.line)
        self._judge_introduction(reply)
        self._has_logins = bool(list_at(reply.result, "authMethods"))

    def _is_odd_hello(self, reply: AcpReply) -> bool:
        """Judge the answer to an `initialize` that must be refused. Return whether it is late."""
        call = reply.call
        self._open_hellos = max(self._open_hellos - 1, 0)
        if earlier := self._late_hellos.pop(call, None):
            fault = f"initialize after another request got {reply.outcome}, not -32600"
            is_refused = reply.code == Code.INVALID_REQUEST
            rule = RuleV2.LATE_INITIALIZE_IS_REFUSED
            self.agent.expect(rule, is_refused, fault, earlier, *reply.lines)
            return True
        is_real = not call.is_assumed and call.defect is not Defect.NO_JSON_RPC
        if is_real and _version_asked(call.params) is None:
            fault = f"a malformed protocolVersion got {reply.outcome}, not -32602"
            is_refused = reply.code == Code.INVALID_PARAMS
            self.agent.expect(RuleV2.BAD_VERSION_IS_INVALID, is_refused, fault, *reply.lines)
        return False

    def _judge_versions(self, asked: int, given: int, reply: AcpReply) -> None:
        rule, speaks_v2 = RuleV2.HIGHEST_VERSION_IS_CHOSEN, self.memory.parts.of(_SpeaksV2)
        if given > asked:
            # v1 has an agent answer with its own version, and this one may be answering as v1.
            fault = "the agent chooses a version above the one asked for"
            self.agent.broke(rule, fault, *reply.lines, warn=given == 1)
            if asked < 2 <= given:
                fault = "a version that the agent lacks got a result, not -32022"
                self.agent.broke(RuleV2.MISSING_VERSION_IS_REFUSED, fault, *reply.lines)
        elif given not in PUBLISHED_VERSIONS:
            self.agent.broke(
                rule, "the agent claims a version that was never published", *reply.lines
            )
        elif given < 2 <= asked and speaks_v2.line:
            self.agent.broke(rule, "the agent has v2, and chooses v1", speaks_v2.line, *reply.lines)
        else:
            self.agent.held(rule)
        if given == 2:
            speaks_v2.line = reply.line.kept()
        if asked > 2:
            self.agent.held(RuleV2.NEWER_PARAMS_ARE_IGNORED)

    def _leave_v2(self, asked: int | None) -> None:
        self.connection.is_over = True
        # A test client asks for other versions to see the answer, and then hangs up.
        is_only_v1 = asked == 2 and not self.memory.parts.of(_SpeaksV2).line
        if is_only_v1 or not self.memory.by_tester:
            problem = "the agent answers with version 1, and is being judged in v2"
            self.connection.version_problem = problem

    @on(Moment.ERROR, INITIALIZE)
    def see_refusal(self, reply: AcpReply) -> None:
        call, asked = reply.call, _version_asked(reply.call.params)
        if self._is_odd_hello(reply) or asked is None or call.defect is Defect.NO_JSON_RPC:
            return
        if asked < 2:
            self._judge_missing_version(asked, reply)
            return
        if asked == 2 and call.defect:
            return
        if asked > 2:
            rule, what = RuleV2.NEWER_PARAMS_ARE_IGNORED, "a later version"
        elif self._is_done:
            rule, what = RuleV2.INITIALIZE_MAY_BE_REPEATED, "a repeated initialize"
        elif _has_unknown_capability(call.params):
            rule, what = RuleV2.UNKNOWN_CAPABILITIES_ARE_IGNORED, "an unknown capability"
        elif call.has_custom_keys:
            return
        else:
            rule, what = RuleV2.HIGHEST_VERSION_IS_CHOSEN, "a valid initialize"
        # With any other code, the agent may just have failed to start.
        is_sure = reply.code in (Code.INVALID_REQUEST, Code.INVALID_PARAMS, VERSION_TOO_OLD)
        self.agent.broke(rule, f"{what} got {reply.outcome}", *reply.lines, warn=not is_sure)

    def _judge_missing_version(self, asked: int, reply: AcpReply) -> None:
        rule, data = RuleV2.MISSING_VERSION_IS_REFUSED, member(reply.error, "data")
        supported = member(data, "supported")
        if reply.code != VERSION_TOO_OLD:
            # An agent that also has v1 may be refusing the params, or a second initialize.
            is_sure = not self._is_done and reply.code != Code.INTERNAL_ERROR
            fault = f"a version that the agent lacks got {reply.outcome}, not -32022"
            self.agent.broke(rule, fault, *reply.lines, warn=not is_sure)
        elif type(supported) is not list or not all(map(is_integer, supported)):
            self.agent.broke(rule, "-32022 lacks the versions in data.supported", *reply.lines)
        elif any(version <= asked for version in supported):
            fault = "a version is refused although data.supported has one that is not above it"
            self.agent.broke(RuleV2.HIGHEST_VERSION_IS_CHOSEN, fault, *reply.lines)
        else:
            fault = "-32022 lacks the version that was asked for in data.requested"
            self.agent.expect(rule, integer_at(data, "requested") == asked, fault, *reply.lines)

    @on(Moment.CALL, *_LOGIN_METHODS)
    def judge_login_call(self, call: AcpCall) -> None:
        if hello := self.connection.hellos.get(Side.AGENT):
            fault = f"{call.method} is sent without authMethods"
            self.client.expect(
                RuleV2.LOGIN_IS_ADVERTISED, self._has_logins, fault, hello, call.line
            )
            if not self._has_logins:
                call.mark(Defect.UNADVERTISED)

    @on(Moment.RESULT, *_LOGIN_METHODS)
    @on(Moment.ERROR, *_LOGIN_METHODS)
    def judge_login_service(self, reply: AcpReply) -> None:
        if self._has_logins and not reply.call.defect:
            is_served = reply.code != Code.METHOD_NOT_FOUND
            fault = f"{reply.call.method} is not implemented"
            hello = self.connection.hellos[Side.AGENT]
            self.agent.expect(
                RuleV2.LOGIN_METHODS_ARE_SERVED, is_served, fault, hello, *reply.lines
            )
