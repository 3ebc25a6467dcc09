"""A profile: the agent, model and policies that run a turn, and the payloads that carry one."""

from typing import Any

from wireproof_reference.kestrel.errors import UncodedFault
from wireproof_reference.kestrel.values import NAME, ORDINAL, SHA_256, whole_number
from wireproof_reference.shapes import (
    FLAG,
    OBJECT,
    TEXT,
    ListOf,
    MapOf,
    OneOf,
    Record,
    Shape,
    ShapeError,
    exactly_one,
)

INTERACTION_MODE = OneOf("chat", "plan", "build")
ACT_SUBMODE = OneOf("strict", "safe", "full_auto")
MODEL_PROVIDER = OneOf("openrouter", "openai", "anthropic", "ollama", "lmstudio")

_AUTO_OR_ASK = OneOf("auto", "ask")
_APP_POLICY = Record(
    {"environment project? subject?": OneOf("auto", "ask", "deny"), "minimum": _AUTO_OR_ASK}
)
_REASONING = Record(
    {
        "request": Record(
            {
                "mode": OneOf("off", "summary", "provider_visible"),
                "effort?": OneOf("low", "medium", "high"),
            }
        ),
        "retention": Record(
            {"mode": OneOf("live_only", "provider_visible"), "days": whole_number(1, 30)}
        ),
    }
)


def app_approval_mode(value: Any) -> Any:
    try:
        return _AUTO_OR_ASK(value)
    except ShapeError as fault:
        raise UncodedFault(fault.cause) from None


PROFILE = Record(
    {
        "id label agent sessionPrefix model?": NAME,
        "modelProvider?": MODEL_PROVIDER,
        "modeSystemV2Enabled? default?": FLAG,
        "defaultInteractionMode?": INTERACTION_MODE,
        "defaultActSubmode?": ACT_SUBMODE,
        "toolAllowlist?": ListOf(TEXT),
        "mcpServers?": ListOf(OBJECT),
        "toolQueue? guardrails? codeMode?": OBJECT,
        "reasoning?": _REASONING,
        "kestrelOneAppApprovalModes?": MapOf(NAME, app_approval_mode),
        "kestrelOneAppApprovalPolicies?": MapOf(NAME, _APP_POLICY),
    }
)
MAY_NAME_PROFILE = Record({"profile?": PROFILE, "profileId?": NAME})
NAMES_PROFILE = MAY_NAME_PROFILE.plus({}, exactly_one("profile", "profileId"))

_PRESET = OneOf(
    "cli_safe_local", "cli_dev_local", "desktop_safe_local", "desktop_dev_local", "workspace_hosted"
)

COMMANDS: dict[str, Shape] = {
    "profile.list": OBJECT,
    "profile.get": Record({"profileId": NAME}),
    "execution-profile.resolve": Record(
        {
            "environmentPresetId": _PRESET,
            "managedConfiguration?": OBJECT,
            "authoringProfileId?": NAME,
        }
    ),
    "mcp.status": NAMES_PROFILE,
    "mcp.refresh": NAMES_PROFILE,
}
EVENTS: dict[str, Shape] = {
    "profile.listed": Record({"profiles": ListOf(PROFILE)}),
    "profile.loaded": Record({"profile": PROFILE}),
    "execution-profile.resolved": Record(
        {
            "version": whole_number(1, 1),
            "profileId": NAME,
            "fingerprint": SHA_256,
            "policy": Record({"id": NAME, "version": ORDINAL}),
            "environmentPreset": Record({"id": _PRESET, "version": ORDINAL}),
            "resolvedProfile": PROFILE,
        }
    ),
    "mcp.status": Record({"status": OBJECT}),
    "mcp.refreshed": Record({"status": OBJECT}),
}
