"""Scenarios that stop a turn: in each way, and at each point of a session's life."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wireproof.model.script import Fail, KeepTalking, ProviderFailure, ReadFile, StaySilent
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.client.progress import LiveSession, LiveTurn
from wireproof.suites.acp.client.session_client import BRIEF_SECONDS
from wireproof.suites.acp.client.workspace import NOTE_NAME
from wireproof.suites.acp.scenarios.tools import session_that_asks

# A real model's first word comes within this, as a rule.
_FIRST_WORD_SECONDS = 10.0
# Idle time for what an agent may rightly put off until a running turn is over.
_PUT_OFF_SECONDS = 2.0
# Long enough to be running still when a busy machine gets round to looking. We end it then.
_COMMAND_SECONDS = 47


def busy_turn(
    client: Client, session: LiveSession | None = None, seconds: float = BRIEF_SECONDS
) -> LiveTurn:
    client.need_prompt()
    session = session or client.new_session()
    turn = client.turn_under_way(session, client.intents.keep_working(), seconds)
    if client.model:
        client.process.listen_patiently(lambda: client.shows_work(turn), BRIEF_SECONDS)
    return turn


def _waiting_turn(client: Client) -> LiveTurn:
    """A turn that cannot end by itself if the agent asks permission, or else a long one."""
    if client.progress.asking and client.may_be_asked:
        turn = client.turn_asking(session_that_asks(client), client.progress.asking[0]())
        if not turn.done:
            return turn
        client.release(cancelled=True)
        client.finish_turn(turn)
        client.may_be_asked = False
    return busy_turn(client)


def _cancel(client: Client, turn: LiveTurn, eager: bool = False) -> bool:
    return client.interrupt(turn, partial(client.cancel, turn.session), eager=eager)


def cancel(client: Client) -> None:
    """A turn that is cancelled before its first word is followed by one cancelled in mid-flow."""
    if client.model:
        client.need_prompt()
        silent = client.intents.keep_working(silently=True)
        _cancel(client, client.turn_under_way(client.new_session(), silent, BRIEF_SECONDS))
    for seconds in (BRIEF_SECONDS, _FIRST_WORD_SECONDS):
        turn = busy_turn(client, seconds=seconds)
        was_at_work = client.shows_work(turn)
        if _cancel(client, turn):
            turn = busy_turn(client, seconds=seconds)
            _cancel(client, turn, eager=True)
        if was_at_work:
            break
    client.progress.cancelled = turn.session


def prompt_after_cancel(client: Client) -> None:
    """It comes late, so that updates which trail a cancelled turn have had time to show."""
    if (session := client.progress.cancelled) and client.made(session):
        client.turn(session)


def _stop_waiting_turn(client: Client, stop: Callable[[LiveSession], None]) -> None:
    for eager in (False, True):
        turn = _waiting_turn(client)
        if not client.interrupt(turn, partial(stop, turn.session), eager=eager):
            return


def cancel_while_asking(client: Client) -> None:
    if client.progress.asking:
        _stop_waiting_turn(client, client.cancel)


def cancel_request(client: Client) -> None:
    """An agent is free to ignore `$/cancel_request`, so an ordinary cancel follows it."""
    turn = _waiting_turn(client)
    withdraw = partial(client.peer.notify, "$/cancel_request", {"requestId": turn.request.id})
    client.interrupt(turn, withdraw, partial(client.cancel, turn.session))


def close(client: Client) -> None:
    if not client.offers_session("close"):
        return
    client.call("session/close", client.new_session().params())
    _stop_waiting_turn(client, client.close)
    if client.model and client.may_be_asked and client.progress.asking:
        turn = busy_turn(client)
        client.interrupt(turn, partial(client.close, turn.session))


def cancel_while_idle(client: Client) -> None:
    """A cancel that finds no turn must not be kept for the next one."""
    client.need_prompt()
    session = client.shared_session()
    client.cancel(session)
    client.sync()
    client.turn(session)


def cancel_at_once(client: Client) -> None:
    """The cancel comes in one write with the prompt, before the model can have been called."""
    client.need_prompt()
    session = client.shared_session()
    intent = replace(client.intents.keep_working(), probe={"cancelledAtOnce": True})
    with client.peer.one_write():
        turn = client.begin_turn(session, intent)
        client.cancel(session)
    client.interrupt(turn, lambda: None)
    client.turn(session)


def cancel_later_call(client: Client) -> None:
    """A turn calls the model again after a tool or a failure, and that call must stop too."""
    client.need_prompt()
    session, intents = client.shared_session(), client.intents
    for intent in (
        intents.scripted(ReadFile(NOTE_NAME), KeepTalking()),
        intents.fail(Fail(ProviderFailure.RATE_LIMITED, times=1), KeepTalking()),
    ):
        turn = client.begin_turn(session, intent, grant=True)
        client.await_holding(turn)
        _cancel(client, turn)


def cancel_during_tool(client: Client) -> None:
    client.need_prompt()
    intent = client.intents.run_slow_command(_COMMAND_SECONDS)
    turn = client.begin_turn(client.shared_session(), intent, grant=True)
    # A simulated terminal ends at once, unless the wait for it is left open.
    client.peer.hold(lambda request: request["method"] == "terminal/wait_for_exit")

    def is_running() -> bool:
        has_begun = bool(client.peer.held or (turn.file and turn.file.changed_in()))
        return has_begun or turn.done or turn.script.is_holding

    client.await_model_call(turn)
    client.process.listen_patiently(is_running, _PUT_OFF_SECONDS)
    _cancel(client, turn)


def cancel_around_load(client: Client) -> None:
    """A load or a resume may replace the agent's record of a session, which a cancel needs."""
    if not client.can_replay and not client.offers_session("resume"):
        return
    client.need_prompt()
    session = client.new_session()
    # Many agents store a session only once something was said in it.
    client.turn(session)
    if (
        client.model
        and client.offers_session("resume")
        and client.reopen("session/resume", session)
    ):
        _cancel(client, busy_turn(client, session))
    if not client.can_replay:
        return
    if client.model and client.reopen_with_replay(session):
        _cancel(client, busy_turn(client, session))
    turn = busy_turn(client, session)
    load = client.start_replay(session)
    client.process.listen_patiently(lambda: load.done, _PUT_OFF_SECONDS)
    _cancel(client, turn)
    client.peer.wait(load, client.timeouts.reply)


def two_sessions(client: Client) -> None:
    """While a newer session is in mid-turn, one uses a tool, is cancelled, fails and is closed."""
    asking = client.progress.asking
    client.need_prompt()
    first = session_that_asks(client) if asking else client.new_session()
    second = client.new_session()
    plain = client.intents.create_file if client.model else client.intents.reply
    intent = asking[0]() if asking else plain()
    # The script holds the tool back until the other session's prompt is the latest.
    intent = replace(intent, steps=(StaySilent(), *intent.steps))
    using = client.begin_turn(first, intent, grant=True)
    try:
        client.await_holding(using)
        working = client.begin_turn(second, client.intents.keep_working(), grant=True)
        client.await_holding(working, _PUT_OFF_SECONDS)
    finally:
        client.release_script(using)
    if client.model is None:
        client.finish_turn(using)
        _cancel(client, working)
        return
    # An agent may run one turn at a time. Then the first goes on only once the second is over.
    if client.process.listen_patiently(lambda: using.done, _PUT_OFF_SECONDS):
        client.finish_turn(using)
        using = client.begin_turn(first, client.intents.keep_working())
        client.await_holding(using, _PUT_OFF_SECONDS)
        if using.script.is_holding:
            _cancel(client, using)
            client.turn(first, client.intents.fail(Fail(ProviderFailure.BAD_REQUEST)))
            if client.offers_session("close"):
                client.call("session/close", first.params())
    for turn in (working, using):
        client.release_script(turn)
    for turn in (working, using):
        client.finish_turn(turn)
