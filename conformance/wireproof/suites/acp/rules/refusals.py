"""A defective request gets the error that is laid down for it: rules 13 to 15 and 17 to 19."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import LOAD, RESUME, Defect, Moment, Reply, Rules, on

_DUE = {
    Defect.BEFORE_INITIALIZE: (17, Code.INVALID_REQUEST, "a request ahead of initialize"),
    Defect.UNKNOWN_METHOD: (13, Code.METHOD_NOT_FOUND, "an unknown method"),
    Defect.UNADVERTISED: (14, Code.METHOD_NOT_FOUND, "unadvertised {method}"),
    Defect.MALFORMED: (15, Code.INVALID_PARAMS, "malformed {method}"),
    Defect.NO_SUCH_SESSION: (18, Code.NOT_FOUND, "{method} for an unknown session"),
}
_CODES = frozenset(Code)
_RESERVED = (range(-32768, -32000 + 1), range(-32899, -32800 + 1))
# Nothing advertises these, so an agent that has no modes, options or login may not know them.
_OPTIONAL_METHODS = ("authenticate", "session/set_mode", "session/set_config_option")


class Refusals(Rules):
    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def judge(self, reply: Reply) -> None:
        call = reply.call
        if call.defect is None or call.defect not in _DUE or call.side is Side.AGENT:
            return
        rule, code, what = _DUE[call.defect]
        if reply.code == code:
            self.agent.held(rule)
            if call.defect is Defect.NO_SUCH_SESSION:
                self._judge_data(reply)
        elif not _has_other_reason(reply):
            kind = f"{what.format(method=call.method)} got {reply.outcome}, not {code}"
            self.agent.broke(rule, kind, *reply.lines)

    @on(Moment.ERROR, LOAD, RESUME)
    def judge_missing_session(self, reply: Reply) -> None:
        """Only the agent knows which sessions it has stored, so only its -32002 can be judged."""
        if reply.code == Code.NOT_FOUND and not reply.call.defect:
            self._judge_data(reply)

    def _judge_data(self, reply: Reply) -> None:
        is_named = member(reply.error, "data", "sessionId") == reply.call.session_id
        self.agent.expect(18, is_named, "-32002 lacks the id in data.sessionId", *reply.lines)

    @on(Moment.ERROR)
    def judge_code(self, reply: Reply) -> None:
        if (
            reply.code is not None
            and reply.call.side is Side.CLIENT
            and not self.connection.is_over
        ):
            is_free = reply.code in _CODES or not any(reply.code in span for span in _RESERVED)
            self.agent.expect(19, is_free, f"the code {reply.code} is reserved", *reply.lines)


def _has_other_reason(reply: Reply) -> bool:
    call = reply.call
    if call.defect is Defect.UNKNOWN_METHOD and call.method.startswith("_"):
        return True
    if reply.code == Code.METHOD_NOT_FOUND:
        return not call.is_known or call.method in _OPTIONAL_METHODS
    if reply.code == Code.NOT_FOUND and call.defect is Defect.MALFORMED:
        return not (call.session and call.session.active)
    return reply.code == Code.LOGIN_NEEDED
