"""Scenarios about sessions that only v2 has."""

from contextlib import suppress

from wireproof.suites.acp.client.progress import LiveSession, Skip
from wireproof.suites.acp.client.session_settings import settings_of
from wireproof.suites.acp.live_v2.client import ClientV2
from wireproof.suites.acp.scenarios import sessions as shared


def empty_replay(client: ClientV2) -> None:
    client.reopen_with_replay(client.new_session())


def bad_replay_start(client: ClientV2) -> None:
    client.need_prompt()
    session = client.new_session()
    # Many agents store a session only once something was said in it.
    client.turn(session)
    for start in ({"type": "_wireproof_no_such_start"}, "start"):
        client.call("session/resume", session.reopening(replayFrom=start))


def closed_session(client: ClientV2) -> None:
    """It takes no prompt, and can be closed again."""
    client.need_prompt()
    session = client.new_session()
    client.call("session/close", session.params())
    client.finish_turn(client.begin_turn(session, client.intents.reply()))
    client.call("session/close", session.params())


def missing_session(client: ClientV2) -> None:
    """It cannot be resumed, but to close or delete it succeeds."""
    session = LiveSession("wireproof-no-such-session", client.workspace.new_folder())
    client.call("session/resume", session.reopening(), {"noSuchSession": True})
    client.call("session/close", session.params())
    if client.offers_session("delete"):
        client.call("session/delete", session.params())


def unsupported_mcp(client: ClientV2) -> None:
    """The server has neither a command nor an address, so a careless agent has nothing to reach."""
    with suppress(Skip):
        client.new_session(mcpServers=[{"type": "_wireproof_no_such_type", "name": "wireproof"}])


def unusable_system_prompt(client: ClientV2) -> None:
    content = [{"type": "text", "text": "Be brief."}]
    with suppress(Skip):
        client.new_session(systemPrompt={"mode": "_wireproof_no_such_mode", "content": content})


def mcp_stdio(client: ClientV2) -> None:
    if client.offers("session", "mcp", "stdio"):
        shared.mcp_stdio(client, type="stdio")


def settings(client: ClientV2) -> None:
    shared.settings(client)
    session = client.new_session()
    for setting in settings_of(session.state)[:1]:
        params = client.setting_params(session, setting, setting.current)
        client.call(setting.method, params | {"type": "_wireproof_no_such_type"})


def methods_of_v1(client: ClientV2) -> None:
    session = client.new_session()
    client.call_briefly("session/load", session.reopening())
    client.call_briefly("session/set_mode", session.params(modeId="default"))
    if not client.offers_session("delete"):
        client.call_briefly("session/delete", session.params())
