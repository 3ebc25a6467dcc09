"""MCP servers: prepared first, then set. Callers name a stored credential, and never pass one."""

from wireproof_reference.beeos_runtime import ContractError
from wireproof_reference.beeos_runtime.forms import FLAG, Form, matching, one_of
from wireproof_reference.beeos_server.commands import SLUG, Conflict, Handler, Record
from wireproof_reference.beeos_server.state import State, found, make_room


def _never_echoed(wanted: str, pattern: str) -> Form:
    """What is refused here may well be a secret, so the refusal does not quote it."""
    fits = matching(wanted, pattern)

    def check(value: object, name: str) -> None:
        try:
            fits(value, name)
        except ContractError:
            raise ContractError(f"{name} must be {wanted}") from None

    return check


_URL = _never_echoed("an HTTP URL with no login or query", r"https?://[^\s/@?#]+(/[^\s?#]*)?")
_CREDENTIAL = _never_echoed("a reference such as credential:docs", "credential:[a-z0-9-]{1,64}")


def list_servers(state: State, params: Record) -> Record:
    servers = state.servers.values()
    return {"servers": [each for each in servers if params.get("status") in (None, each["status"])]}


def prepare(state: State, params: Record) -> Record:
    if state.servers.get(params["name"], {}).get("status", "prepared") != "prepared":
        raise Conflict(f"the server {params['name']} is set; unset it first")
    make_room(state.servers, "servers")
    state.servers[params["name"]] = {"credentialRef": None, **params, "status": "prepared"}
    return {"server": state.servers[params["name"]]}


def set_server(state: State, params: Record) -> Record:
    server = found(state.servers, params["name"], "prepared server")
    server["status"] = "active" if params["enabled"] else "disabled"
    if "credentialRef" in params:
        server["credentialRef"] = params["credentialRef"]
    return {"server": server}


def unset(state: State, params: Record) -> Record:
    found(state.servers, params["name"], "server")
    del state.servers[params["name"]]
    return {"name": params["name"], "removed": True}


_SERVER = {"name": SLUG, "credentialRef?": _CREDENTIAL}
HANDLERS = {
    "mcp/list": Handler(list_servers, {"status?": one_of(("prepared", "active", "disabled"))}),
    "mcp/prepare": Handler(
        prepare,
        {**_SERVER, "url": _URL, "transport?": one_of(("http", "sse"))},
        {"transport": "http"},
    ),
    "mcp/set": Handler(set_server, {**_SERVER, "enabled?": FLAG}, {"enabled": True}),
    "mcp/unset": Handler(unset, {"name": SLUG}),
}
