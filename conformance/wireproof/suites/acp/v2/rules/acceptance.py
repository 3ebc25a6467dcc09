"""What a v2 agent must serve beyond v1's baseline: overlapping prompts, keys, list and close."""

import re

from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import RuleName
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import CLOSE, NEW, PROMPT, RESUME, AcpCall, AcpReply
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.acceptance import AcceptanceRules
from wireproof.suites.acp.v2.activity import activity_of
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import LIST

_BUSY = re.compile("busy|in progress|already (running|active|processing)", re.IGNORECASE)
_OVERLAP = (RuleV2.OVERLAPPING_PROMPT_IS_ACCEPTED, "a prompt during work")


def _speaks_of_work(reply: AcpReply) -> bool:
    return bool(_BUSY.search(text_at(reply.error, "message") or ""))


class AcceptanceRulesV2(AcceptanceRules):
    prompt_waits_for_the_model = False

    def begin(self) -> None:
        super().begin()
        self._closes_of_nothing: set[AcpCall] = set()

    @on(Moment.CALL, PROMPT)
    def see_overlap(self, call: AcpCall) -> None:
        submission = activity_of(call.session).waiting.get(call) if call.session else None
        if submission and submission.overlaps:
            self._context[call] = [_OVERLAP]

    @on(Moment.ERROR, PROMPT, NEW, RESUME)
    def see_error(self, reply: AcpReply) -> None:
        call = reply.call
        context = self._context.setdefault(call, [])
        if _OVERLAP in context and not call.defect and _speaks_of_work(reply):
            # The message says why, whichever code comes with it.
            rule, what = self._context.pop(call)[0]
            self.agent.broke(rule, f"{what} got {reply.outcome}", *reply.lines)
            return
        if (
            call.method == PROMPT
            and reply.code == Code.INVALID_PARAMS
            and not call.defect
            and "idempotencyKey" in call.params
        ):
            if call.params["idempotencyKey"] is None:
                context.insert(0, (RuleV2.BAD_KEY_IS_INVALID, "a null idempotencyKey"))
            elif not context:
                context.append((RuleV2.REPEATED_KEY_INSERTS_NOTHING, "a new idempotencyKey"))
        if call.method == RESUME and reply.code == Code.METHOD_NOT_FOUND:
            del self._context[call]  # judge_baseline reports it.
        else:
            super().see_error(reply)

    def _proves_refusal(self, rule: RuleName, reply: AcpReply) -> bool:
        # A test client saw the agent take the same sort of prompt while it was idle.
        if rule == _OVERLAP[0] and self.memory.by_tester and self._takes_text:
            return True
        return super()._proves_refusal(rule, reply)

    @on(Moment.ERROR, LIST, RESUME, CLOSE)
    def judge_baseline(self, reply: AcpReply) -> None:
        hello = self.connection.hellos.get(Side.AGENT)
        if reply.code == Code.METHOD_NOT_FOUND and not reply.call.defect and hello:
            fault = f"{reply.call.method} is not implemented"
            self.agent.broke(Rule.BASELINE_METHODS_ARE_SERVED, fault, hello, *reply.lines)

    @on(Moment.CALL, CLOSE)
    def see_close_call(self, call: AcpCall) -> None:
        if call.is_request and not (call.session and (call.session.active or call.session.opening)):
            self._closes_of_nothing.add(call)

    @on(Moment.RESULT, CLOSE)
    @on(Moment.ERROR, CLOSE)
    def see_close(self, reply: AcpReply) -> None:
        is_of_nothing = reply.call in self._closes_of_nothing
        self._closes_of_nothing.discard(reply.call)
        if reply.code == Code.METHOD_NOT_FOUND or reply.call.defect:
            return
        if not is_of_nothing:
            super().see_close(reply)
        elif not (reply.failed and reply.is_blameless):
            fault = f"closing a session that is not active got {reply.outcome}"
            self.agent.expect(RuleV2.CLOSING_TWICE_SUCCEEDS, not reply.failed, fault, *reply.lines)
