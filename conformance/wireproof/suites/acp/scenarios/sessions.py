"""Scenarios about sessions: history, listing, settings, extra folders and MCP servers."""

import shutil
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import psutil

from wireproof.core.jsonvalue import Json, member
from wireproof.suites.acp.client import mcp_server
from wireproof.suites.acp.client.client import Client, LiveSession, Skip, items

# The user's own history may be long, and a menu of models may hold hundreds.
_MOST_PAGES = 20
_MOST_CHOICES = 12
_NO_SUCH = "wireproof-no-such-thing"


def _reopen(client: Client, method: str, session: LiveSession) -> bool:
    """An agent may decline to reopen a session that is still open."""
    if client.reopen(method, session):
        return True
    if not client.offers_session("close"):
        return False
    client.call("session/close", session.params())
    return client.reopen(method, session)


def load(client: Client) -> None:
    if not client.offers("loadSession"):
        return
    client.need_prompt()
    session = client.progress.kept = client.new_session()
    client.turn(session)
    # A second turn shows a replay that holds only the last one.
    with suppress(Skip):
        client.turn(session)
    if _reopen(client, "session/load", session):
        client.turn(session)


def load_after_restart(client: Client) -> None:
    session, client.progress.kept = client.progress.kept, None
    loaded = session and client.offers("loadSession") and client.reopen("session/load", session)
    if session and loaded and client.offers_session("delete"):
        client.call("session/delete", session.params())


def resume(client: Client) -> None:
    if client.offers_session("resume"):
        client.need_prompt()
        client.turn(session := client.new_session())
        if _reopen(client, "session/resume", session):
            client.turn(session)


def _list_all(client: Client, **params: Json) -> None:
    for _ in range(_MOST_PAGES):
        params["cursor"] = member(client.call("session/list", dict(params)).result, "nextCursor")
        if not isinstance(params["cursor"], str):
            return


def listing(client: Client) -> None:
    if client.offers_session("list"):
        session = client.progress.kept or client.new_session()
        _list_all(client)
        _list_all(client, cwd=str(session.folder))
        client.call("session/list", {"cwd": str(client.workspace.new_folder())}, {"empty": True})
        client.call_briefly("session/list", {"cursor": _NO_SUCH})


def delete(client: Client) -> None:
    if client.offers_session("delete"):
        session = client.new_session()
        client.call("session/delete", session.params())
        if client.offers_session("list"):
            _list_all(client, cwd=str(session.folder))
        client.call("session/delete", session.params())


def _values(option: Json) -> list[Json]:
    if member(option, "type") == "boolean":
        return [False, True]
    choices = items(member(option, "options"))
    grouped = [choice for group in choices for choice in items(member(group, "options"))]
    values = [member(choice, "value") for choice in choices + grouped]
    return [value for value in values if isinstance(value, str)]


def settings(client: Client) -> None:
    """This session gets no prompt, since a mode may switch permission requests off.

    Each setting is put back, since an agent may remember it.
    """
    session = client.new_session()
    if modes := items(member(session.state, "modes", "availableModes")):
        names = [member(mode, "id") for mode in modes[:_MOST_CHOICES]]
        for mode in [*names, _NO_SUCH, member(session.state, "modes", "currentModeId")]:
            client.call("session/set_mode", session.params(modeId=mode))
            client.sync()
    options = items(member(session.state, "configOptions"))[:_MOST_CHOICES]
    for option in options:
        current, is_flag = member(option, "currentValue"), member(option, "type") == "boolean"
        others = [value for value in _values(option) if value != current]
        if not others:
            continue
        params = session.params(configId=member(option, "id"))
        if is_flag:
            params["type"] = "boolean"
        for value in [others[0], current] if is_flag else [others[0], _NO_SUCH, current]:
            client.call("session/set_config_option", params | {"value": value})
            client.sync()
    if options:
        client.call_briefly(
            "session/set_config_option", session.params(configId=_NO_SUCH, value="on")
        )


def extra_folders(client: Client) -> None:
    if client.offers_session("additionalDirectories"):
        roots = {"additionalDirectories": [str(client.workspace.new_folder())]}
        session = client.new_session(**roots)
        if client.offers("loadSession") or client.offers_session("resume"):
            # Many agents store a session only once something was said in it.
            client.turn(session)
        if client.offers("loadSession"):
            client.reopen("session/load", session, **roots)
        if client.offers_session("resume"):
            client.reopen("session/resume", session, **roots)
            client.reopen("session/resume", session)
        if client.offers_session("list"):
            _list_all(client, cwd=str(session.folder))


def _on_this_machine(client: Client) -> None:
    if urlsplit(client.spec.url).hostname not in (None, "localhost", "127.0.0.1", "::1"):
        raise Skip


def mcp_stdio(client: Client) -> None:
    _on_this_machine(client)
    mark = client.workspace.new_folder() / "mcp-server-started"
    # A copy, so that a published report does not tell where Wireproof is installed.
    script = shutil.copyfile(mcp_server.__file__, mark.with_name("mcp_server.py"))
    arguments = ["-I", "-S", str(script), str(mark)]
    server = {"name": "wireproof", "command": sys.executable, "args": arguments, "env": []}
    # An agent may put off connecting until its first turn.
    client.turn(client.new_session(mcpServers=[server]))
    client.process.mcp_marks["wireproof"] = mark
    # On a busy machine the server may be launched, and yet not run before we hang up.
    launched = (each.info["cmdline"] or () for each in psutil.process_iter(["cmdline"]))
    if not mark.exists() and any(str(mark) in words for words in launched):
        mark.touch()


def mcp_remote(client: Client) -> None:
    _on_this_machine(client)
    paths = {"http": "/mcp", "sse": "/sse"}
    if kinds := [kind for kind in paths if client.offers("mcpCapabilities", kind)]:
        from wireproof.suites.acp.client.mcp_http import mcp_over_http

        address = client.process.cleanup.enter_context(mcp_over_http())
        for kind in kinds:
            server = {"type": kind, "name": f"wireproof-{kind}", "url": address + paths[kind]}
            with suppress(Skip):
                client.new_session(mcpServers=[server | {"headers": []}])
