"""Scenarios about tools and permission: a grant, a rejection and an answer that is neither."""

from collections.abc import Callable
from dataclasses import replace

from wireproof.model.events import why_no_tool
from wireproof.model.script import Delegate, ReadFile
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.client.intents import Intent
from wireproof.suites.acp.client.progress import LiveSession, Skip
from wireproof.suites.acp.client.session_settings import mode_of

# Each costs a prompt.
_MOST_MODES_TRIED = 2


def _grant(client: Client, session: LiveSession, make_intent: Callable[[], Intent]) -> None:
    """A turn in which permission is granted. It is remembered if the agent asks."""
    asked_before = client.editor.permissions_asked
    client.turn(session, make_intent(), grant=True)
    if client.editor.permissions_asked > asked_before and make_intent not in client.progress.asking:
        client.progress.asking.append(make_intent)


def _writing_intents(client: Client) -> list[Callable[[], Intent]]:
    intents = client.intents
    if client.model:
        return [intents.create_file, intents.change_file, intents.run_command]
    return [intents.create_file, intents.run_command]


def use_tools(client: Client) -> None:
    client.need_prompt()
    session = client.new_session()
    for make_intent in [*_writing_intents(client), client.intents.read_note]:
        _grant(client, session, make_intent)


def tools(client: Client) -> None:
    """If the agent never asks permission, other modes are tried, unless the user chose one."""
    use_tools(client)
    if client.model:
        for action in ("read", "write", "run"):
            if why := why_no_tool(client.model.events.all(), action):
                client.agent.note(why)
                client.progress.why_never_asked = why
    if not client.progress.asking:
        _find_asking_mode(client)


def _find_asking_mode(client: Client) -> None:
    progress = client.progress
    session = client.new_session()
    mode = mode_of(session.state)
    if mode is None:
        advice = "Set the agent up to ask, or try --permission-prompt."
        progress.why_never_asked += f" The agent never asked permission, and has no modes. {advice}"
        return
    candidates = [] if client.spec.mode else mode.likely_to_ask[:_MOST_MODES_TRIED]
    for mode_id in candidates:
        client.choose_mode(session, mode_id)
        for make_intent in (
            _writing_intents(client) if client.model else [client.intents.create_file]
        ):
            _grant(client, session, make_intent)
        if progress.asking:
            progress.asking_mode = mode_id
            client.agent.note(
                f"The agent asked no permission in its starting mode `{mode.current}`, "
                f"so the permission scenarios ran in `{mode_id}`."
            )
            return
        session = client.new_session()
    tried = [client.spec.mode or mode.current, *candidates]
    untried = [each for each in [*mode.likely_to_ask, *mode.choices] if each not in tried]
    advice = f"try `--mode {untried[0]}`" if untried else "no other mode made it ask"
    how = "was put" if client.spec.mode else "started"
    progress.why_never_asked += (
        f" The agent never asked permission. It {how} in the mode `{tried[0]}`; {advice}."
    )


def session_that_asks(client: Client) -> LiveSession:
    if not client.progress.asking:
        raise Skip
    client.need_prompt()
    session = client.new_session()
    if client.progress.asking_mode:
        client.choose_mode(session, client.progress.asking_mode)
    return session


def writing(client: Client) -> None:
    client.need_prompt()
    session = session_that_asks(client) if client.progress.asking else client.new_session()
    _grant(client, session, client.intents.create_file)
    client.may_be_asked = client.editor.permissions_asked > 0


def refusal(client: Client) -> None:
    """Prompts to the scripted model cost nothing, so there each tool that asks is rejected."""
    session, asking = session_that_asks(client), client.progress.asking
    for make_intent in asking if client.model else asking[:1]:
        client.turn(session, make_intent())


def unknown_outcome(client: Client) -> None:
    """A later version may add outcomes. The agent may fail the turn, but must not go ahead."""
    session = session_that_asks(client)
    intent = replace(client.progress.asking[0](), probe={"unknownOutcome": True})
    turn = client.begin_turn(session, intent)
    client.editor.undecided = True
    client.finish_turn(turn)


def failing_tool(client: Client) -> None:
    """The tool fails, and must still get a final status."""
    client.need_prompt()
    intent = client.intents.scripted(ReadFile("no-such-file.txt"), client.intents.sentence())
    client.turn(client.shared_session(), intent, grant=True)


def subagent(client: Client) -> None:
    """The model hands a task to a subagent, if the agent has a tool for that."""
    client.need_prompt()
    intent = client.intents.scripted(Delegate(), client.intents.sentence())
    client.turn(client.shared_session(), intent, grant=True)
