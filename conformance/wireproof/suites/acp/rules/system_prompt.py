"""A system prompt in a mode that the agent did not advertise must be refused."""

from enum import auto

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.catalogue import CheckedRuleName, advertises
from wireproof.suites.acp.conversation import SETUPS, AcpCall, AcpReply, Listener

_CAPABILITY = "sessionCapabilities.systemPrompt"


class SystemPromptRule(CheckedRuleName):
    UNSUPPORTED_SYSTEM_PROMPT_IS_REFUSED = auto()


class SystemPromptRules(Listener):
    def _has_unsupported_mode(self, call: AcpCall) -> bool:
        mode = text_at(member(call.params, "systemPrompt"), "mode")
        offer = self.connection.capabilities.get(Side.AGENT)
        if mode in (None, "append") or not advertises(offer, _CAPABILITY):
            return False
        # An extension's mode may be advertised in `_meta`, which only a test client can rule out.
        is_known = mode == "override" or self.memory.by_tester
        return is_known and not advertises(offer, f"{_CAPABILITY}.mode.{mode}")

    @on(Moment.CALL, *SETUPS)
    def see_setup(self, call: AcpCall) -> None:
        if self._has_unsupported_mode(call):
            call.mark(Defect.IRREGULAR)

    @on(Moment.RESULT, *SETUPS)
    @on(Moment.ERROR, *SETUPS)
    def judge_answer(self, reply: AcpReply) -> None:
        if self._has_unsupported_mode(reply.call):
            self.agent.expect(
                SystemPromptRule.UNSUPPORTED_SYSTEM_PROMPT_IS_REFUSED,
                reply.failed,
                "a system prompt in a mode that was not advertised is accepted",
                self.connection.hellos.get(Side.AGENT),
                *reply.lines,
            )
