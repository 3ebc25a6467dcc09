"""The client uses only what a v2 agent offers."""

from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.reading import list_at, texts_in
from wireproof.suites.acp.conversation import CLOSE, NEW, PROMPT, RESUME, AcpCall
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.capabilities import AgentCapabilityRules
from wireproof.suites.acp.rules.client_system_prompt import ClientSystemPromptRules
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import DELETE, LIST

MCP_TRANSPORTS = ("stdio", "http")


class ClientSystemPromptRulesV2(ClientSystemPromptRules):
    capability, rule = "session.systemPrompt", Rule.SESSION_EXTRAS_NEED_THE_CAPABILITY


class AgentCapabilityRulesV2(AgentCapabilityRules):
    prompt_capabilities = "session.prompt"

    @on(Moment.CALL, NEW, LIST, RESUME, CLOSE, PROMPT, DELETE)
    def judge_method(self, call: AcpCall) -> None:
        capability = "session.delete" if call.method == DELETE else "session"
        rule = Rule.METHODS_NEED_THE_CAPABILITY
        self._judge(rule, capability, call.method, call, Defect.UNADVERTISED)

    @on(Moment.CALL, NEW, RESUME)
    def judge_extras(self, call: AcpCall) -> None:
        params, rule = call.params, Rule.SESSION_EXTRAS_NEED_THE_CAPABILITY
        used = {
            f"mcp.{kind}": f"an MCP server on {kind}"
            for kind in texts_in(list_at(params, "mcpServers"), "type")
            if kind in MCP_TRANSPORTS
        }
        if list_at(params, "additionalDirectories"):
            used["additionalDirectories"] = "additionalDirectories"
        self.client.held(rule)
        for capability, what in used.items():
            self._judge(rule, f"session.{capability}", what, call, Defect.IRREGULAR)

    @on(Moment.CALL, NEW, RESUME)
    def judge_server_names(self, call: AcpCall) -> None:
        if names := texts_in(list_at(call.params, "mcpServers"), "name"):
            are_unique, fault = len(set(names)) == len(names), "two MCP servers share a name"
            self.client.expect(RuleV2.MCP_NAMES_ARE_UNIQUE, are_unique, fault, call.line)
            if not are_unique:
                call.mark(Defect.IRREGULAR)

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: AcpCall) -> None:
        if list_at(call.params, "prompt"):
            self.client.held(RuleV2.PROMPT_IS_NOT_EMPTY)
