"""A session that is loaded or resumed still has the mode and the options that the client chose."""

from wireproof.core.jsonvalue import Json, member, show
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import (
    LOAD,
    NEW,
    RESUME,
    AcpReply,
    Listener,
    SessionMoment,
    Update,
)
from wireproof.suites.acp.names import Rule

# Stands for the session's mode among the ids of its options.
_MODE = None
_Values = dict[str | None, Json]


class _Choices(Recent[str | None, dict[str | None, tuple[Json, Line]]]):
    """For each session and setting, the value that the client chose and the line that chose it."""


def _setting_of(option: Json) -> str | None:
    """An option of the category mode is the same setting as the mode."""
    return _MODE if text_at(option, "category") == "mode" else text_at(option, "id") or ""


def _option_values(holder: Json) -> _Values:
    options = list_at(holder, "configOptions")
    return {_setting_of(option): member(option, "currentValue") for option in options}


class KeptSettingRules(Listener):
    def begin(self) -> None:
        self._choices = self.memory.parts.of(_Choices)

    def _choose(self, reply: AcpReply, setting: str | None, value: Json) -> None:
        session_id = reply.call.session_id
        if not reply.call.defect:
            chosen = self._choices.put(session_id, self._choices.get(session_id, {}))
            chosen[setting] = (value, reply.call.line.kept())

    def _see_values(self, session_id: str | None, values: _Values) -> None:
        """A choice that the agent has since changed by itself need not be kept."""
        chosen = self._choices.get(session_id, {})
        for setting, value in values.items():
            if setting in chosen and chosen[setting][0] != value:
                del chosen[setting]

    @on(Moment.RESULT, "session/set_mode")
    def see_mode_choice(self, reply: AcpReply) -> None:
        self._choose(reply, _MODE, member(reply.call.params, "modeId"))

    @on(Moment.RESULT, "session/set_config_option")
    def see_option_choice(self, reply: AcpReply) -> None:
        params = reply.call.params
        for option in list_at(reply.result, "configOptions"):
            if text_at(option, "id") == text_at(params, "configId"):
                self._choose(reply, _setting_of(option), member(params, "value"))
        self._see_values(reply.call.session_id, _option_values(reply.result))

    @on(SessionMoment.UPDATE, "config_option_update", "current_mode_update")
    def see_change(self, update: Update) -> None:
        if not update.session.opening:
            mode = text_at(update.body, "currentModeId")
            values: _Values = {_MODE: mode} if mode else _option_values(update.body)
            self._see_values(update.session.id, values)

    @on(Moment.RESULT, NEW)
    def see_new_session(self, reply: AcpReply) -> None:
        self._choices.pop(text_at(reply.result, "sessionId"), None)

    @on(Moment.RESULT, LOAD, RESUME)
    def judge_reopening(self, reply: AcpReply) -> None:
        call, values = reply.call, _option_values(reply.result)
        if mode := text_at(member(reply.result, "modes"), "currentModeId"):
            values[_MODE] = mode
        chosen = {} if call.defect else self._choices.get(call.session_id, {})
        for setting, (value, line) in chosen.items():
            if setting not in values:
                continue
            if values[setting] == value:
                self.agent.held(Rule.REOPENING_KEEPS_THE_SETTINGS)
                continue
            fault = f"the chosen {'option' if setting else 'mode'} is lost after {call.method}"
            detail = f"it is {show(values[setting], 60)}, not {show(value, 60)}"
            lines = (line, *reply.lines)
            self.agent.broke(Rule.REOPENING_KEEPS_THE_SETTINGS, fault, *lines, detail=detail)
        self._see_values(call.session_id, values)
