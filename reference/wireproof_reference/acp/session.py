"""One conversation: its folders, its settings and all that was said in it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from uuid import uuid4

from wireproof_reference.acp.rpc import INVALID_PARAMS, Json, RpcError

# A category that no client knows is there to show that clients tolerate one.
_SELECTS = {
    "mode": ("mode", ("ask", "code")),
    "model": ("model", ("small", "large")),
    "tone": ("_wireproof_tone", ("plain", "warm")),
}
_BOOLEAN = "verbose"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _first_settings() -> dict[str, Json]:
    return {_BOOLEAN: False, **{name: values[0] for name, (_, values) in _SELECTS.items()}}


@dataclass
class Session:
    cwd: str
    extra_roots: list[str]
    id: str = field(default_factory=lambda: f"session-{uuid4().hex[:12]}")
    active: bool = True
    updated_at: str = field(default_factory=now)
    settings: dict[str, Json] = field(default_factory=_first_settings)
    history: list[Json] = field(default_factory=list)
    _issued: int = 0

    def fresh_id(self, kind: str) -> str:
        self._issued += 1
        return f"{kind}-{self._issued}"

    def set(self, name: str, value: Json, booleans: bool) -> None:
        if name in _SELECTS:
            allowed = value in _SELECTS[name][1]
        else:
            allowed = booleans and name == _BOOLEAN and isinstance(value, bool)
        if not allowed:
            raise RpcError(INVALID_PARAMS, f"{name} cannot be set to that")
        self.settings[name] = value

    def options(self, booleans: bool) -> list[Json]:
        def option(name: str, **more: Json) -> Json:
            return {"id": name, "name": name.title(), "currentValue": self.settings[name], **more}

        selects = [
            option(
                name,
                type="select",
                category=category,
                options=[{"value": value, "name": value.title()} for value in values],
            )
            for name, (category, values) in _SELECTS.items()
        ]
        return [*selects, option(_BOOLEAN, type="boolean")] if booleans else selects

    def state(self, booleans: bool) -> dict[str, Json]:
        modes = [{"id": mode, "name": mode.title()} for mode in _SELECTS["mode"][1]]
        return {
            "modes": {"currentModeId": self.settings["mode"], "availableModes": modes},
            "configOptions": self.options(booleans),
        }

    def listing(self) -> Json:
        return {
            "sessionId": self.id,
            "cwd": self.cwd,
            "additionalDirectories": self.extra_roots,
            "updatedAt": self.updated_at,
        }
