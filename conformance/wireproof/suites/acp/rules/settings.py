"""Modes and configuration options."""

from dataclasses import dataclass, field

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import (
    SETUPS,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Update,
)
from wireproof.suites.acp.names import Rule

_SET_MODE, _SET_OPTION = "session/set_mode", "session/set_config_option"


@dataclass(frozen=True, slots=True)
class _Option:
    category: str | None
    value: str | bool | None
    choices: tuple[str | bool, ...]


@dataclass(slots=True)
class SessionSettings:
    """`listing` is the line that last gave the options, and `mode_line` the mode."""

    listing: Line
    mode_line: Line
    modes: tuple[str, ...] = ()
    mode: str | None = None
    options: dict[str, _Option] = field(default_factory=dict)
    # Once a reply has only the option that was set: the list before it, and that list's line.
    last_full_list: tuple[dict[str, _Option], Line] | None = None

    @property
    def mode_option(self) -> _Option | None:
        return next((each for each in self.options.values() if each.category == "mode"), None)


def _options_in(holder: Json, id_member: str) -> dict[str, _Option]:
    options = {}
    for option in list_at(holder, "configOptions"):
        listed = list_at(option, "options")
        listed = listed + [each for group in listed for each in list_at(group, "options")]
        is_boolean, value = text_at(option, "type") == "boolean", member(option, "currentValue")
        options[text_at(option, id_member) or ""] = _Option(
            text_at(option, "category"),
            value if type(value) in (str, bool) else None,
            (True, False) if is_boolean else tuple(texts_in(listed, "value")),
        )
    return options


class SettingRules(Listener):
    option_id = "id"
    # v1 does not say in so many words that the current value is one of the choices.
    value_must_be_a_choice = False

    def begin(self) -> None:
        self._sessions: Recent[str | None, SessionSettings] = Recent()

    @on(Moment.RESULT, *SETUPS)
    def see_setup(self, reply: AcpReply) -> None:
        session, modes = reply.call.session, member(reply.result, "modes")
        if session is None or reply.call.defect is Defect.UNADVERTISED:
            return
        self.connection.gates.see("session", reply.result)
        if not modes and not list_at(reply.result, "configOptions"):
            return
        names, line = tuple(texts_in(list_at(modes, "availableModes"), "id")), reply.line.kept()
        settings = self._sessions.put(session.id, SessionSettings(line, line, names))
        self._see_mode(settings, text_at(modes, "currentModeId"), line)
        self._see_options(settings, reply.result, line)
        option = settings.mode_option
        if bool(modes) != bool(option):
            fault = "modes have no option of the category mode" if modes else "modes are missing"
            self.agent.broke(Rule.MODES_AND_MODE_OPTION_AGREE, fault, line)
        self._judge_step(settings, line)

    def _see_mode(self, settings: SessionSettings, mode: str | None, line: Line) -> None:
        if mode is not None:
            fault = "the current mode is not an available one"
            self.agent.expect(
                Rule.MODES_ARE_AVAILABLE, mode in settings.modes, fault, settings.mode_line, line
            )
            settings.mode, settings.mode_line = mode, line.kept()

    def _see_options(self, settings: SessionSettings, holder: Json, line: Line) -> None:
        settings.options, settings.listing = _options_in(holder, self.option_id), line.kept()
        for option in settings.options.values():
            if option.value is not None:
                fault = "an option's current value is not among its choices"
                is_choice, warn = option.value in option.choices, not self.value_must_be_a_choice
                self.agent.expect(Rule.OPTIONS_HAVE_A_VALUE, is_choice, fault, line, warn=warn)

    def _judge_step(self, settings: SessionSettings, line: Line) -> None:
        option = settings.mode_option
        if option and settings.mode in option.choices:
            fault = "the mode option and the current mode differ"
            self.agent.expect(
                Rule.MODES_AND_MODE_OPTION_AGREE,
                option.value == settings.mode,
                fault,
                settings.mode_line,
                line,
            )

    def _follow_option(self, settings: SessionSettings) -> None:
        """A change of the mode option is a change of mode, whether or not the agent says so."""
        if (option := settings.mode_option) and type(option.value) is str:
            settings.mode, settings.mode_line = option.value, settings.listing

    @on(SessionMoment.UPDATE, "current_mode_update")
    def see_mode_update(self, update: Update) -> None:
        settings = self._sessions.get(update.session.id)
        if settings and settings.modes:
            self._see_mode(settings, text_at(update.body, "currentModeId"), update.line)

    @on(SessionMoment.UPDATE, "config_option_update")
    def see_option_update(self, update: Update) -> None:
        if settings := self._sessions.get(update.session.id):
            before, listing = len(settings.options), settings.listing
            self._see_options(settings, update.body, update.line)
            is_full = len(settings.options) >= min(before, 2)
            self.agent.expect(
                Rule.OPTION_UPDATES_LIST_ALL,
                is_full,
                "the other options are left out",
                listing,
                update.line,
            )
            self._follow_option(settings)

    def _is_offered(self, reply: AcpReply, is_offered: bool, what: str, offer: Line) -> bool:
        if not is_offered and reply.code != Code.LOGIN_NEEDED:
            fault = f"an unknown {what} got {reply.outcome}, not {Code.INVALID_PARAMS}"
            self.agent.expect(
                Rule.UNKNOWN_SETTING_IS_INVALID,
                reply.code == Code.INVALID_PARAMS,
                fault,
                offer,
                *reply.lines,
            )
        return is_offered and not (reply.failed and reply.is_blameless)

    @on(Moment.CALL, _SET_MODE, _SET_OPTION)
    def judge_choice(self, call: AcpCall) -> None:
        settings, rule = self._sessions.get(call.session_id), Rule.CHOICES_WERE_OFFERED
        if call.defect or settings is None:
            return
        if call.method == _SET_MODE:
            is_offered = text_at(call.params, "modeId") in settings.modes
            fault = "the client sets a mode that the agent has not offered"
            self.client.expect(rule, is_offered, fault, settings.mode_line, call.line)
        else:
            option = settings.options.get(text_at(call.params, "configId") or "")
            is_offered = option is not None and member(call.params, "value") in option.choices
            fault = f"the client sets {'a value' if option else 'an option'} that was not offered"
            self.client.expect(rule, is_offered, fault, settings.listing, call.line)

    @on(Moment.RESULT, _SET_MODE)
    @on(Moment.ERROR, _SET_MODE)
    def judge_set_mode(self, reply: AcpReply) -> None:
        call, settings = reply.call, self._sessions.get(reply.call.session_id)
        if call.defect or not (settings and settings.modes):
            return
        mode = text_at(call.params, "modeId")
        if self._is_offered(reply, mode in settings.modes, "mode", settings.mode_line):
            fault = f"an available mode got {reply.outcome}"
            self.agent.expect(Rule.MODES_ARE_AVAILABLE, not reply.failed, fault, *reply.lines)
        if not reply.failed:
            settings.mode, settings.mode_line = mode, call.line.kept()

    @on(Moment.RESULT, _SET_OPTION)
    @on(Moment.ERROR, _SET_OPTION)
    def judge_set_option(self, reply: AcpReply) -> None:
        call, settings = reply.call, self._sessions.get(reply.call.session_id)
        if call.defect or not (settings and settings.options):
            return
        name, value = text_at(call.params, "configId") or "", member(call.params, "value")
        before, listing = settings.options, settings.listing
        has_list = type(member(reply.result, "configOptions")) is list
        if has_list:
            self._see_options(settings, reply.result, reply.line)
            if name in before and before[name].category == "mode":
                self._follow_option(settings)
            self._judge_step(settings, reply.line)
        is_offered = name in before and value in before[name].choices
        if not self._is_offered(
            reply, is_offered, "value" if name in before else "option", listing
        ):
            return
        if reply.failed:
            fault, is_sure = f"an offered value got {reply.outcome}", Code.METHOD_NOT_FOUND
            self.agent.broke(
                Rule.SETTING_AN_OPTION_RETURNS_ALL,
                fault,
                listing,
                *reply.lines,
                warn=reply.code != is_sure,
            )
        elif has_list:
            self._judge_list(reply, name, before, settings, listing)

    def _judge_list(
        self,
        reply: AcpReply,
        name: str,
        before: dict[str, _Option],
        settings: SessionSettings,
        listing: Line,
    ) -> None:
        lines, old, after = (listing, *reply.lines), before[name], settings.options
        if name not in after:
            self.agent.broke(
                Rule.SETTING_AN_OPTION_RETURNS_ALL, "the option that was set is left out", *lines
            )
        elif after[name].value == old.value != member(reply.call.params, "value"):
            self.agent.broke(
                Rule.SETTING_AN_OPTION_RETURNS_ALL, "the option still has its old value", *lines
            )
        elif len(after) > 1:
            settings.last_full_list = None
            self.agent.held(Rule.SETTING_AN_OPTION_RETURNS_ALL)
        else:
            if len(before) > 1:
                settings.last_full_list = before, listing
            self._judge_lone_option(reply, name, settings, is_news=len(before) > 1)

    def _judge_lone_option(
        self, reply: AcpReply, name: str, settings: SessionSettings, is_news: bool
    ) -> None:
        """The reply has only the option that was set. The others may depend on it, and be gone.

        They cannot be if it has the value with which they were listed. Nor does a mode go with
        anything but the model, while the session still has modes.
        """
        full, listing = settings.last_full_list or ({}, None)
        rule, fault = Rule.SETTING_AN_OPTION_RETURNS_ALL, "the other options are left out"
        old = full.get(name)
        had_modes = settings.modes and any(each.category == "mode" for each in full.values())
        lost_modes = had_modes and old and old.category not in ("mode", "model")
        if lost_modes or (old and old.value == settings.options[name].value):
            self.agent.broke(rule, fault, listing, *reply.lines)
        elif is_news:
            detail = "they may depend on the one that was set"
            self.agent.broke(rule, fault, listing, *reply.lines, detail=detail, warn=True)
        else:
            self.agent.held(rule)
