"""Neither side uses what the other did not advertise."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    LOAD,
    PROMPT,
    RESUME,
    SETUPS,
    Call,
    Defect,
    Moment,
    Reply,
    Rules,
    Update,
    on,
)
from wireproof.suites.acp.evidence import Line
from wireproof.suites.acp.reading import list_at, text_at, texts_in

_TERMINAL_METHODS = ("create", "output", "wait_for_exit", "kill", "release")
# What the agent may send only with this capability of the client, and the rule that says so.
_CLIENT_METHODS = {
    "fs/read_text_file": ("fs.readTextFile", 90),
    "fs/write_text_file": ("fs.writeTextFile", 90),
    **{f"terminal/{name}": ("terminal", 91) for name in _TERMINAL_METHODS},
}
_ELICITATION_MODES = {"form": ("elicitation.form", 94), "url": ("elicitation.url", 94)}
_UPDATES = {
    "notice": ("session.notices", 97),
    "compaction_update": ("session.compaction", 97),
    "compaction_summary_chunk": ("session.compaction", 97),
    "plan_update": ("plan", 98),
    "plan_removed": ("plan", 98),
    "subagent_update": ("subagents", 99),
    "session_message": ("subagents", 99),
    "session_message_chunk": ("subagents", 99),
}
_BOOLEAN_OPTIONS = ("session.configOptions.boolean", 88)
_NEEDS = {*_CLIENT_METHODS.values(), *_ELICITATION_MODES.values(), *_UPDATES.values()}

_AGENT_METHODS = {
    LOAD: "loadSession",
    RESUME: "sessionCapabilities.resume",
    "session/list": "sessionCapabilities.list",
    "session/close": "sessionCapabilities.close",
    "session/delete": "sessionCapabilities.delete",
    "logout": "auth.logout",
}
RICH_BLOCKS = {"image": "image", "audio": "audio", "resource": "embeddedContext"}


class ClientCapabilities(Rules):
    """Rules 32, 88, 90, 91, 94 and 97 to 99. A turn that does without a thing keeps its rule."""

    def begin(self) -> None:
        self._kept_by_a_turn: tuple[Line | None, set[int]] = (None, set())

    def _is_omitted(self, capability: str) -> bool:
        return member(self.connection.capabilities[Side.CLIENT], *capability.split(".")) is None

    def _is_misuse(self, need: tuple[str, int], what: str, line: Line) -> bool:
        capability, rule = need
        if is_lacking := self.connection.lacks(Side.CLIENT, capability):
            hello = self.connection.hellos[Side.CLIENT]
            self.agent.broke(rule, f"{what} is sent without {capability}", hello, line)
            if self._is_omitted(capability):
                self.agent.broke(32, f"{capability} was omitted, but is used", hello, line)
        return is_lacking

    @on(Moment.CALL, *_CLIENT_METHODS)
    def judge_call(self, call: Call) -> None:
        if self._is_misuse(_CLIENT_METHODS[call.method], call.method, call.line):
            call.mark(Defect.UNADVERTISED)

    @on(Moment.CALL, "elicitation/create")
    def judge_elicitation(self, call: Call) -> None:
        mode = text_at(call.params, "mode") or ""
        if mode not in _ELICITATION_MODES:
            call.mark(Defect.IRREGULAR)
            if mode and not mode.startswith("_"):
                self.agent.broke(94, "an elicitation has a mode that no client offers", call.line)
        elif self._is_misuse(_ELICITATION_MODES[mode], f"a {mode} elicitation", call.line):
            call.mark(Defect.UNADVERTISED)
        elif Side.CLIENT in self.connection.capabilities:
            self.agent.held(94)

    @on(Moment.UPDATE, *_UPDATES)
    def judge_update(self, update: Update) -> None:
        self._is_misuse(_UPDATES[update.kind], update.kind, update.line)

    @on(Moment.RESULT, *SETUPS, "session/set_config_option")
    @on(Moment.UPDATE, "config_option_update")
    def judge_options(self, carrier: Reply | Update) -> None:
        body = carrier.result if isinstance(carrier, Reply) else carrier.body
        if "boolean" in texts_in(list_at(body, "configOptions"), "type"):
            self._is_misuse(_BOOLEAN_OPTIONS, "a boolean option", carrier.line)
        elif self.connection.lacks(Side.CLIENT, _BOOLEAN_OPTIONS[0]):
            self.agent.held(88)

    @on(Moment.RESULT, PROMPT)
    def see_turn(self, reply: Reply) -> None:
        hello = self.connection.hellos.get(Side.CLIENT)
        if hello is not self._kept_by_a_turn[0]:
            lacking = [need for need in _NEEDS if self.connection.lacks(Side.CLIENT, need[0])]
            omitted = {32 for capability, _ in lacking if self._is_omitted(capability)}
            self._kept_by_a_turn = (hello, {rule for _, rule in lacking} | omitted)
        for rule in () if reply.call.defect else self._kept_by_a_turn[1]:
            self.agent.held(rule)


class AgentCapabilities(Rules):
    """The client's rules 5, 6 and 8."""

    def _judge(self, rule: int, capability: str, what: str, call: Call, defect: Defect) -> None:
        if self.connection.lacks(Side.AGENT, capability):
            call.mark(defect)
            hello = self.connection.hellos[Side.AGENT]
            self.client.broke(rule, f"{what} is sent without {capability}", hello, call.line)
        elif Side.AGENT in self.connection.capabilities:
            self.client.held(rule)

    @on(Moment.CALL, *_AGENT_METHODS)
    def judge_method(self, call: Call) -> None:
        self._judge(5, _AGENT_METHODS[call.method], call.method, call, Defect.UNADVERTISED)

    @on(Moment.CALL, *SETUPS)
    def judge_extras(self, call: Call) -> None:
        self.client.held(5)
        self.client.held(6)
        if list_at(call.params, key := "additionalDirectories"):
            self._judge(6, f"sessionCapabilities.{key}", key, call, Defect.IRREGULAR)
        for kind in texts_in(list_at(call.params, "mcpServers"), "type"):
            if kind in ("http", "sse"):
                what = f"an {kind} MCP server"
                self._judge(6, f"mcpCapabilities.{kind}", what, call, Defect.IRREGULAR)

    @on(Moment.CALL, PROMPT)
    def judge_blocks(self, call: Call) -> None:
        for kind in texts_in(list_at(call.params, "prompt"), "type"):
            if kind in RICH_BLOCKS:
                capability = f"promptCapabilities.{RICH_BLOCKS[kind]}"
                self._judge(8, capability, f"a block of type {kind}", call, Defect.IRREGULAR)
            else:
                self.client.held(8)
