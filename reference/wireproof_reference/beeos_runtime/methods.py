"""The runtime methods, and which of them the public Service offers."""

CONTRACT_REVISION = "2026-07-14.3"
RPC_PROTOCOL_VERSION = 1

_SERVICE = {
    "agents.lifecycle": ("agent/create", "agent/update", "agent/delete", "agent/applyTemplate"),
    "skills": ("skills/list", "skills/install", "skills/update", "skills/uninstall"),
    "models": ("models/list",),
    "cron": (
        *("cron/list", "cron/status", "cron/add", "cron/update"),
        *("cron/remove", "cron/run", "cron/runs"),
    ),
    "mcp": ("mcp/list", "mcp/prepare", "mcp/set", "mcp/unset"),
    "conversation.control": (
        *("session/set_mode", "session/set_model", "session/clear", "session/cancel"),
    ),
}
_CANVAS = ("canvas/toggle", "canvas/clear", "canvas/reference", "canvas/dimensions")

CAPABILITIES = {**_SERVICE, "canvas": _CANVAS}
"""Capability to its methods. The names are the owner's; the pairing is assumed."""

CAPABILITY_OF = {method: name for name, methods in CAPABILITIES.items() for method in methods}
SERVICE_CAPABILITIES = tuple(_SERVICE)
SERVICE_METHODS = tuple(method for methods in _SERVICE.values() for method in methods)
RUNTIME_METHODS = (*SERVICE_METHODS, "session/prompt", *_CANVAS)
