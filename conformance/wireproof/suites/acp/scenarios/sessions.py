"""Scenarios about sessions: history, listing, settings, extra folders and MCP servers."""

import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

import psutil

from wireproof.core.jsonvalue import Json, member
from wireproof.suites.acp.client import mcp_server
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.client.progress import LiveSession, Skip
from wireproof.suites.acp.client.session_settings import SessionSetting, settings_of

# The user's own history may be long, and a menu of models may hold hundreds.
_MOST_PAGES = 20
_MOST_CHOICES = 12
_NO_SUCH = "wireproof-no-such-thing"
_SYSTEM_PHRASE = "quince-8b4d"


def _reopen(client: Client, session: LiveSession, reopen: Callable[[LiveSession], bool]) -> bool:
    """An agent may decline to reopen a session that is still open."""
    if reopen(session):
        return True
    if not client.offers_session("close"):
        return False
    client.call("session/close", session.params())
    return reopen(session)


def _settings_to_keep(session: LiveSession) -> list[SessionSetting]:
    """The settings that are changed before a load. A mode that is offered twice counts once.

    The model comes first. Other options may depend on it, so it is changed last and put back first.
    """
    settings = [each for each in settings_of(session.state) if each.safe_others]
    modes = [each for each in settings if each.is_mode]
    others = [each for each in settings if not each.is_mode]
    return sorted([*modes[:1], *others[:_MOST_CHOICES]], key=lambda each: not each.is_model)


def load(client: Client) -> None:
    if not client.can_replay:
        return
    client.need_prompt()
    session = client.progress.kept = client.new_session()
    client.turn(session)
    # A second turn shows a replay that holds only the last one, or that leaves tool calls out.
    with suppress(Skip):
        client.turn(session, client.intents.read_note(absolute=True), grant=True)
    if not _reopen(client, session, client.reopen_with_replay):
        return
    client.turn(session)
    # No prompt follows these choices, since one of them may be a costly model.
    if settings := _settings_to_keep(session):
        for setting in reversed(settings):
            client.change(session, setting, setting.safe_others[0])
        if not client.reopen_with_replay(session):
            # The agent may have no key for the model that was chosen, and then makes no session.
            for setting in settings:
                client.change(session, setting, setting.current)
        client.restore_settings(settings)


def load_after_restart(client: Client) -> None:
    session, client.progress.kept = client.progress.kept, None
    if not (session and client.can_replay and client.reopen_with_replay(session)):
        return
    for setting in _settings_to_keep(session):
        client.change(session, setting, setting.current)
    if client.model:
        # The file shows whether the session has its cwd back.
        client.turn(session, client.intents.create_file(), grant=True)
    if client.offers_session("delete"):
        client.call("session/delete", session.params())


def resume(client: Client) -> None:
    if client.offers_session("resume"):
        client.need_prompt()
        client.turn(session := client.new_session())
        if _reopen(client, session, partial(client.reopen, "session/resume")):
            client.turn(session)


def system_prompt(client: Client) -> None:
    """Each mode that the agent offers gets a session, and so does one that it must refuse."""
    if not client.offers_session("systemPrompt"):
        return
    content = [{"type": "text", "text": f"The name of this project is {_SYSTEM_PHRASE}."}]
    for mode in ("append", "override", "_wireproof_no_such_mode"):
        is_offered = client.offers("sessionCapabilities", "systemPrompt", "mode", mode)
        with suppress(Skip):
            session = client.new_session(systemPrompt={"mode": mode, "content": content})
            if client.model and (mode == "append" or is_offered):
                session.gives["systemPrompt"] = _SYSTEM_PHRASE
                client.turn(session)


def logout(client: Client) -> None:
    """Only if the user opts in, or under the scripted model, whose home holds no real login."""
    if not ((client.spec.logout or client.model) and client.offers("auth", "logout")):
        return

    def try_new_session() -> None:
        client.peer.send(call := client.new_session_request())
        client.peer.wait(call, client.timeouts.reply)

    # Only an agent that is seen to want a login must want one again. Another may have a key.
    try_new_session()
    client.log_in()
    client.call(client.logout_method, {})
    try_new_session()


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


def settings(client: Client) -> None:
    """This session gets no prompt, since a mode may switch permission requests off.

    Each setting is put back, since an agent may remember it.
    """
    session = client.new_session()
    for setting in settings_of(session.state)[: _MOST_CHOICES + 1]:
        if setting.method == "session/set_mode":
            values = [*list(setting.choices)[:_MOST_CHOICES], _NO_SUCH]
        elif not setting.others:
            continue
        elif isinstance(setting.current, bool):
            values = setting.others[:1]
        else:
            values = [setting.others[0], _NO_SUCH]
        for value in [*values, setting.current]:
            client.change(session, setting, value)
    if member(session.state, "configOptions"):
        unknown = SessionSetting("session/set_config_option", False, None, {}, _NO_SUCH)
        client.call_briefly(unknown.method, client.setting_params(session, unknown, "on"))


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


def mcp_stdio(client: Client, **more: Json) -> None:
    """`more` holds further members of the server's entry."""
    _on_this_machine(client)
    mark = client.workspace.new_folder() / "mcp-server-started"
    # A copy, so that a published report does not tell where Wireproof is installed.
    script = shutil.copyfile(mcp_server.__file__, mark.with_name("mcp_server.py"))
    arguments = ["-I", "-S", str(script), str(mark)]
    server = {"name": "wireproof", "command": sys.executable, "args": arguments, "env": []}
    # An agent may put off connecting until its first turn.
    client.turn(client.new_session(mcpServers=[server | more]))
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
