"""Config options and commands, where v2 asks more than v1."""

from wireproof.core.difference import same_json
from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import (
    NEW,
    RESUME,
    AcpCall,
    AcpReply,
    SessionMoment,
    Update,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.settings import SessionSettings, SettingRules
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import SET_OPTION


def _has_repeats(names: list[str]) -> bool:
    return len(set(names)) < len(names)


def _is_custom(option: Json) -> bool:
    return text_at(option, "type") not in ("select", "boolean")


class SettingRulesV2(SettingRules):
    option_id, value_must_be_a_choice = "configId", True

    def begin(self) -> None:
        super().begin()
        # The ids of options of a custom type, whose values cannot be told.
        self._custom: Recent[str, None] = Recent()
        # For each session, the latest value that was refused: the option, the value and the lines.
        self._refused: Recent[str | None, tuple[str, Json, tuple[Line, Line]]] = Recent()

    def _see_options(self, settings: SessionSettings, holder: Json, line: Line) -> None:
        options = list_at(holder, "configOptions")
        for name in texts_in([each for each in options if _is_custom(each)], "configId"):
            self._custom.put(name, None)
        known = [each for each in options if not _is_custom(each)]
        super()._see_options(settings, {"configOptions": known}, line)

    @on(SessionMoment.UPDATE, "config_option_update")
    def see_option_update(self, update: Update) -> None:
        """A session may get its first options from an update."""
        if update.session.id not in self._sessions:
            self._sessions.put(update.session.id, SessionSettings(update.line, update.line))
            self.connection.gates.see("session", update.body)
        super().see_option_update(update)

    @on(Moment.CALL, SET_OPTION)
    def see_setting(self, call: AcpCall) -> None:
        name = text_at(call.params, "configId")
        if name in self._custom:
            call.mark(Defect.IRREGULAR)
        if (refused := self._refused.get(call.session_id)) and refused[0] == name:
            del self._refused[call.session_id]

    @on(Moment.ERROR, SET_OPTION)
    def see_refusal(self, reply: AcpReply) -> None:
        call, settings = reply.call, self._sessions.get(reply.call.session_id)
        name, value = text_at(call.params, "configId") or "", member(call.params, "value")
        option = settings.options.get(name) if settings else None
        if option and reply.code == Code.INVALID_PARAMS and not same_json(option.value, value):
            self._refused.put(call.session_id, (name, value, (call.line.kept(), reply.line.kept())))

    @on(Moment.RESULT, NEW, RESUME, SET_OPTION)
    def judge_result(self, reply: AcpReply) -> None:
        self._judge_lists(reply.call.session_id, reply.result, reply.line)

    @on(SessionMoment.UPDATE, "config_option_update", "available_commands_update")
    def judge_update(self, update: Update) -> None:
        self._judge_lists(update.session.id, update.body, update.line)

    def _judge_lists(self, session_id: str | None, holder: Json, line: Line) -> None:
        if options := list_at(holder, "configOptions"):
            self._judge_option_ids(options, line)
            self._judge_refused_value(session_id, options, line)
        if names := texts_in(list_at(holder, "availableCommands"), "name"):
            rule = RuleV2.COMMAND_NAMES_ARE_SOUND
            self.agent.expect(rule, not _has_repeats(names), "two commands share a name", line)
            if any(character.isspace() for name in names for character in name):
                self.agent.broke(rule, "a command's name holds white space", line)

    def _judge_option_ids(self, options: list[Json], line: Line) -> None:
        rule, names = RuleV2.OPTION_IDS_ARE_UNIQUE, texts_in(options, "configId")
        self.agent.expect(rule, not _has_repeats(names), "two options share a configId", line)
        for option in options:
            listed = [] if _is_custom(option) else list_at(option, "options")
            choices = listed + [each for group in listed for each in list_at(group, "options")]
            if _has_repeats(texts_in(listed, "groupId")):
                self.agent.broke(rule, "two groups of an option share a groupId", line)
            if _has_repeats(texts_in(choices, "value")):
                self.agent.broke(rule, "an option has the same value twice", line)

    def _judge_refused_value(self, session_id: str | None, options: list[Json], line: Line) -> None:
        if (refused := self._refused.pop(session_id, None)) is None:
            return
        name, value, lines = refused
        for option in options:
            if text_at(option, "configId") == name and same_json(
                member(option, "currentValue"), value
            ):
                fault = "a value that was refused has taken effect"
                self.agent.broke(Rule.UNKNOWN_SETTING_IS_INVALID, fault, *lines, line)
