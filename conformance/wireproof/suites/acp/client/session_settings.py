"""Reads a session's modes and options out of the result that set it up."""

import re
from dataclasses import dataclass

from wireproof.core.jsonvalue import Json, member
from wireproof.suites.acp.client.progress import items

_ASKS = re.compile(r"\b(ask|prompt|confirm|approv|manual|supervis|default|read.?only)", re.I)
_NEVER_ASKS = re.compile(
    r"bypass|yolo|auto|accept|full.?access|danger|without|skip|never|don.?t.?ask|no (prompt|ask)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SessionSetting:
    """The session's mode, or one of its options. `choices` has each value with its description.

    To change it, call `method` with `params(value)`.
    """

    method: str
    is_mode: bool
    current: Json
    choices: dict[str | bool, str]
    option_id: Json = None
    is_model: bool = False

    def params(self, value: Json) -> dict[str, Json]:
        if self.method == "session/set_mode":
            return {"modeId": value}
        params = {"configId": self.option_id, "value": value}
        if isinstance(value, bool):
            params["type"] = "boolean"
        return params

    @property
    def others(self) -> list[str | bool]:
        return [value for value in self.choices if value != self.current]

    @property
    def safe_others(self) -> list[str | bool]:
        """The other values, but for modes that sound as if they switch permission requests off."""
        if not self.is_mode:
            return self.others
        return [each for each in self.others if not _NEVER_ASKS.search(self._words_for(each))]

    @property
    def likely_to_ask(self) -> list[str]:
        """The other modes whose id or description suggests that they ask permission."""
        return [str(each) for each in self.safe_others if _ASKS.search(self._words_for(each))]

    def _words_for(self, value: str | bool) -> str:
        return f"{value} {self.choices[value]}".replace("_", " ")


def _described(choices: list[Json], key: str) -> dict[str | bool, str]:
    return {
        choice[key]: f"{choice.get('name', '')} {choice.get('description', '')}"
        for choice in choices
        if isinstance(member(choice, key), str)
    }


def _option(option: Json) -> SessionSetting:
    listed = items(member(option, "options"))
    grouped = [choice for group in listed for choice in items(member(group, "options"))]
    choices = _described(listed + grouped, "value")
    if member(option, "type") == "boolean":
        choices = {False: "", True: ""}
    return SessionSetting(
        "session/set_config_option",
        is_mode=member(option, "category") == "mode",
        current=member(option, "currentValue"),
        choices=choices,
        option_id=member(option, "id") or member(option, "configId"),
        is_model="model" in (member(option, "category"), member(option, "id")),
    )


def settings_of(state: Json) -> list[SessionSetting]:
    """The `modes`, if there are any, and then each of the `configOptions`."""
    settings = [_option(option) for option in items(member(state, "configOptions"))]
    if modes := items(member(state, "modes", "availableModes")):
        current = member(state, "modes", "currentModeId")
        settings.insert(
            0, SessionSetting("session/set_mode", True, current, _described(modes, "id"))
        )
    return settings


def mode_of(state: Json) -> SessionSetting | None:
    return next((setting for setting in settings_of(state) if setting.is_mode), None)
