"""Neither side uses what the other did not advertise."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    LOAD,
    PROMPT,
    RESUME,
    SETUPS,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Update,
)
from wireproof.suites.acp.names import Rule

_TERMINAL_METHODS = ("create", "output", "wait_for_exit", "kill", "release")
# What the agent may send only with this capability of the client, and the rule that says so.
_CLIENT_METHODS = {
    "fs/read_text_file": ("fs.readTextFile", Rule.FILE_CALLS_NEED_THE_CAPABILITY),
    "fs/write_text_file": ("fs.writeTextFile", Rule.FILE_CALLS_NEED_THE_CAPABILITY),
    **{
        f"terminal/{name}": ("terminal", Rule.TERMINAL_CALLS_NEED_THE_CAPABILITY)
        for name in _TERMINAL_METHODS
    },
}
_ELICITATION_MODES = {
    "form": ("elicitation.form", Rule.ELICITATION_NEEDS_ITS_MODE),
    "url": ("elicitation.url", Rule.ELICITATION_NEEDS_ITS_MODE),
}
_UPDATES = {
    "notice": ("session.notices", Rule.NOTICES_NEED_THE_CAPABILITY),
    "compaction_update": ("session.compaction", Rule.NOTICES_NEED_THE_CAPABILITY),
    "compaction_summary_chunk": ("session.compaction", Rule.NOTICES_NEED_THE_CAPABILITY),
    "plan_update": ("plan", Rule.PLAN_OPERATIONS_NEED_THE_CAPABILITY),
    "plan_removed": ("plan", Rule.PLAN_OPERATIONS_NEED_THE_CAPABILITY),
    "subagent_update": ("subagents", Rule.SUBAGENTS_NEED_THE_CAPABILITY),
    "session_message": ("subagents", Rule.SUBAGENTS_NEED_THE_CAPABILITY),
    "session_message_chunk": ("subagents", Rule.SUBAGENTS_NEED_THE_CAPABILITY),
}
_BOOLEAN_OPTIONS = ("session.configOptions.boolean", Rule.BOOLEAN_OPTIONS_NEED_THE_CAPABILITY)

_AGENT_METHODS = {
    LOAD: "loadSession",
    RESUME: "sessionCapabilities.resume",
    "session/list": "sessionCapabilities.list",
    "session/close": "sessionCapabilities.close",
    "session/delete": "sessionCapabilities.delete",
    "logout": "auth.logout",
}
RICH_BLOCKS = {"image": "image", "audio": "audio", "resource": "embeddedContext"}


class ClientCapabilityRules(Listener):
    """The agent uses only what is offered. A turn that does without a thing keeps its rule."""

    # Each capability that a turn may do without, with the rule that it then keeps.
    needs = frozenset(_ELICITATION_MODES.values())

    def begin(self) -> None:
        self._kept_by_a_turn: tuple[Line | None, set[Rule]] = (None, set())

    def _is_omitted(self, capability: str) -> bool:
        return member(self.connection.capabilities[Side.CLIENT], *capability.split(".")) is None

    def _is_misuse(self, need: tuple[str, Rule], what: str, line: Line) -> bool:
        capability, rule = need
        if is_lacking := self.connection.lacks(Side.CLIENT, capability):
            hello = self.connection.hellos[Side.CLIENT]
            self.agent.broke(rule, f"{what} is sent without {capability}", hello, line)
            if self._is_omitted(capability):
                self.agent.broke(
                    Rule.OMITTED_CAPABILITY_IS_ABSENT,
                    f"{capability} was omitted, but is used",
                    hello,
                    line,
                )
        return is_lacking

    @on(Moment.CALL, "elicitation/create")
    def judge_elicitation(self, call: AcpCall) -> None:
        mode = text_at(call.params, "mode") or ""
        if mode not in _ELICITATION_MODES:
            call.mark(Defect.IRREGULAR)
            if mode and not mode.startswith("_"):
                self.agent.broke(
                    Rule.ELICITATION_NEEDS_ITS_MODE,
                    "an elicitation has a mode that no client offers",
                    call.line,
                )
        elif self._is_misuse(_ELICITATION_MODES[mode], f"a {mode} elicitation", call.line):
            call.mark(Defect.UNADVERTISED)
        elif Side.CLIENT in self.connection.capabilities:
            self.agent.held(Rule.ELICITATION_NEEDS_ITS_MODE)

    @on(Moment.RESULT, PROMPT)
    def see_turn(self, reply: AcpReply) -> None:
        hello = self.connection.hellos.get(Side.CLIENT)
        if hello is not self._kept_by_a_turn[0]:
            lacking = [need for need in self.needs if self.connection.lacks(Side.CLIENT, need[0])]
            omitted = {
                Rule.OMITTED_CAPABILITY_IS_ABSENT
                for capability, _ in lacking
                if self._is_omitted(capability)
            }
            self._kept_by_a_turn = (hello, {rule for _, rule in lacking} | omitted)
        if not reply.call.defect:
            self.agent.held_each(self._kept_by_a_turn[1])


class ClientCapabilityRulesV1(ClientCapabilityRules):
    """In v1 files, terminals and several kinds of update need a capability too."""

    needs = ClientCapabilityRules.needs | {*_CLIENT_METHODS.values(), *_UPDATES.values()}

    @on(Moment.CALL, *_CLIENT_METHODS)
    def judge_call(self, call: AcpCall) -> None:
        if self._is_misuse(_CLIENT_METHODS[call.method], call.method, call.line):
            call.mark(Defect.UNADVERTISED)

    @on(SessionMoment.UPDATE, *_UPDATES)
    def judge_update(self, update: Update) -> None:
        self._is_misuse(_UPDATES[update.kind], update.kind, update.line)

    @on(Moment.RESULT, *SETUPS, "session/set_config_option")
    @on(SessionMoment.UPDATE, "config_option_update")
    def judge_options(self, carrier: AcpReply | Update) -> None:
        body = carrier.result if isinstance(carrier, AcpReply) else carrier.body
        if "boolean" in texts_in(list_at(body, "configOptions"), "type"):
            self._is_misuse(_BOOLEAN_OPTIONS, "a boolean option", carrier.line)
        elif self.connection.lacks(Side.CLIENT, _BOOLEAN_OPTIONS[0]):
            self.agent.held(Rule.BOOLEAN_OPTIONS_NEED_THE_CAPABILITY)


class AgentCapabilityRules(Listener):
    """The client uses only what the agent offers."""

    prompt_capabilities = "promptCapabilities"

    def _judge(self, rule: Rule, capability: str, what: str, call: AcpCall, defect: Defect) -> None:
        if self.connection.lacks(Side.AGENT, capability):
            call.mark(defect)
            hello = self.connection.hellos[Side.AGENT]
            self.client.broke(rule, f"{what} is sent without {capability}", hello, call.line)
        elif Side.AGENT in self.connection.capabilities:
            self.client.held(rule)

    @on(Moment.CALL, *_AGENT_METHODS)
    def judge_method(self, call: AcpCall) -> None:
        self._judge(
            Rule.METHODS_NEED_THE_CAPABILITY,
            _AGENT_METHODS[call.method],
            call.method,
            call,
            Defect.UNADVERTISED,
        )

    @on(Moment.CALL, *SETUPS)
    def judge_extras(self, call: AcpCall) -> None:
        self.client.held(Rule.METHODS_NEED_THE_CAPABILITY)
        self.client.held(Rule.SESSION_EXTRAS_NEED_THE_CAPABILITY)
        if list_at(call.params, key := "additionalDirectories"):
            self._judge(
                Rule.SESSION_EXTRAS_NEED_THE_CAPABILITY,
                f"sessionCapabilities.{key}",
                key,
                call,
                Defect.IRREGULAR,
            )
        for kind in texts_in(list_at(call.params, "mcpServers"), "type"):
            if kind in ("http", "sse"):
                what = f"an {kind} MCP server"
                self._judge(
                    Rule.SESSION_EXTRAS_NEED_THE_CAPABILITY,
                    f"mcpCapabilities.{kind}",
                    what,
                    call,
                    Defect.IRREGULAR,
                )

    @on(Moment.CALL, PROMPT)
    def judge_blocks(self, call: AcpCall) -> None:
        for kind in texts_in(list_at(call.params, "prompt"), "type"):
            if kind in RICH_BLOCKS:
                capability = f"{self.prompt_capabilities}.{RICH_BLOCKS[kind]}"
                self._judge(
                    Rule.PROMPT_BLOCKS_NEED_THE_CAPABILITY,
                    capability,
                    f"a block of type {kind}",
                    call,
                    Defect.IRREGULAR,
                )
            else:
                self.client.held(Rule.PROMPT_BLOCKS_NEED_THE_CAPABILITY)
