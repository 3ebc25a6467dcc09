"""A client sends only the system prompts that the agent offers to take."""

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.reading import list_at, text_at
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import SETUPS, AcpCall, Listener
from wireproof.suites.acp.names import Rule

_CAPABILITY = "sessionCapabilities.systemPrompt"
_OVERRIDE = f"{_CAPABILITY}.mode.override"


class ClientSystemPromptRules(Listener):
    @on(Moment.CALL, *SETUPS)
    def judge_request(self, call: AcpCall) -> None:
        prompt, rule = member(call.params, "systemPrompt"), Rule.SYSTEM_PROMPT_NEEDS_THE_CAPABILITY
        hello = self.connection.hellos.get(Side.AGENT)
        if type(prompt) is dict and (fault := self._fault_of(prompt)):
            self.client.broke(rule, fault, hello, call.line)
        elif hello:
            self.client.held(rule)

    def _fault_of(self, prompt: Json) -> str:
        blocks = list_at(prompt, "content")
        if self.connection.lacks(Side.AGENT, _CAPABILITY):
            return f"systemPrompt is sent without {_CAPABILITY}"
        if text_at(prompt, "mode") == "override" and self.connection.lacks(Side.AGENT, _OVERRIDE):
            return f"the mode override is sent without {_OVERRIDE}"
        if any(text_at(block, "type") != "text" for block in blocks):
            return "a system prompt holds a block that is not text"
        return "a system prompt has no content" if prompt.get("content") == [] else ""
