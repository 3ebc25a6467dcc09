"""A client sends only the system prompts that the agent offers to take."""

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.reading import list_at, text_at
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import SETUPS, AcpCall, Listener
from wireproof.suites.acp.names import Rule


class ClientSystemPromptRules(Listener):
    capability = "sessionCapabilities.systemPrompt"
    rule = Rule.SYSTEM_PROMPT_NEEDS_THE_CAPABILITY

    @on(Moment.CALL, *SETUPS)
    def judge_request(self, call: AcpCall) -> None:
        prompt, rule = member(call.params, "systemPrompt"), self.rule
        hello = self.connection.hellos.get(Side.AGENT)
        if type(prompt) is dict and (fault := self._fault_of(prompt)):
            self.client.broke(rule, fault, hello, call.line)
        elif hello:
            self.client.held(rule)

    def _fault_of(self, prompt: Json) -> str:
        blocks, override = list_at(prompt, "content"), f"{self.capability}.mode.override"
        if self.connection.lacks(Side.AGENT, self.capability):
            return f"systemPrompt is sent without {self.capability}"
        if text_at(prompt, "mode") == "override" and self.connection.lacks(Side.AGENT, override):
            return f"the mode override is sent without {override}"
        if any(text_at(block, "type") != "text" for block in blocks):
            return "a system prompt holds a block that is not text"
        return "a system prompt has no content" if prompt.get("content") == [] else ""
