"""A defective request gets the error that is laid down for it."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.suites.acp.conversation import (
    CLOSE,
    LOAD,
    RESUME,
    AcpReply,
    Listener,
)
from wireproof.suites.acp.names import Rule

_DUE = {
    Defect.BEFORE_HANDSHAKE: (
        Rule.REQUESTS_WAIT_FOR_INITIALIZE,
        Code.INVALID_REQUEST,
        "a request ahead of initialize",
    ),
    Defect.UNKNOWN_METHOD: (
        Rule.UNKNOWN_METHOD_IS_NOT_FOUND,
        Code.METHOD_NOT_FOUND,
        "an unknown method",
    ),
    Defect.UNADVERTISED: (
        Rule.UNADVERTISED_METHOD_IS_NOT_FOUND,
        Code.METHOD_NOT_FOUND,
        "unadvertised {method}",
    ),
    Defect.MALFORMED: (
        Rule.MALFORMED_PARAMS_ARE_INVALID,
        Code.INVALID_PARAMS,
        "malformed {method}",
    ),
    Defect.NO_SUCH_SESSION: (
        Rule.UNKNOWN_SESSION_IS_NOT_FOUND,
        Code.NOT_FOUND,
        "{method} for an unknown session",
    ),
}
_RESERVED = (range(-32768, -32000 + 1), range(-32899, -32800 + 1))


class RefusalRules(Listener):
    known_codes = frozenset[int](Code)
    # Nothing advertises these, so an agent that has no modes, options or login may not know them.
    optional_methods: tuple[str, ...] = (
        "authenticate",
        "session/set_mode",
        "session/set_config_option",
    )

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def judge(self, reply: AcpReply) -> None:
        call = reply.call
        if call.defect is None or call.defect not in _DUE:
            return
        account = self.accounts[call.side.peer]
        rule, code, what = _DUE[call.defect]
        if reply.code == code:
            account.held(rule)
            if call.defect is Defect.NO_SUCH_SESSION:
                self._judge_data(reply)
        elif not self._has_other_reason(reply):
            fault = f"{what.format(method=call.method)} got {reply.outcome}, not {code}"
            account.broke(rule, fault, *reply.lines)

    @on(Moment.ERROR, LOAD, RESUME)
    def judge_missing_session(self, reply: AcpReply) -> None:
        """Only the agent knows which sessions it has stored, so only its -32002 can be judged."""
        if reply.code == Code.NOT_FOUND and not reply.call.defect:
            self._judge_data(reply)

    def _judge_data(self, reply: AcpReply) -> None:
        is_named = member(reply.error, "data", "sessionId") == reply.call.session_id
        self.agent.expect(
            Rule.UNKNOWN_SESSION_IS_NOT_FOUND,
            is_named,
            "-32002 lacks the id in data.sessionId",
            *reply.lines,
        )

    @on(Moment.ERROR)
    def judge_code(self, reply: AcpReply) -> None:
        if reply.code is not None and not self.connection.is_over:
            is_reserved = any(reply.code in span for span in _RESERVED)
            self.accounts[reply.call.side.peer].expect(
                Rule.PRIVATE_CODES_AVOID_RESERVED_RANGES,
                reply.code in self.known_codes or not is_reserved,
                f"the code {reply.code} is reserved",
                *reply.lines,
            )

    def _has_other_reason(self, reply: AcpReply) -> bool:
        call = reply.call
        if call.defect is Defect.UNKNOWN_METHOD and call.method.startswith("_"):
            return True
        if call.method == CLOSE and call.defect is Defect.NO_SUCH_SESSION and not reply.failed:
            return True  # An agent may refuse to close what is not open, but need not.
        if reply.code == Code.METHOD_NOT_FOUND:
            return not call.is_known or call.method in self.optional_methods
        if reply.code == Code.NOT_FOUND and call.defect is Defect.MALFORMED:
            return not (call.session and call.session.active)
        return reply.code == Code.LOGIN_NEEDED
