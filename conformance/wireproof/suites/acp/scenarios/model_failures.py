"""Scenarios in which the scripted model fails or stops short. The session must go on afterwards."""

from wireproof.model.script import Fail, ProviderFailure, ReadFile, Refuse, RunOutOfTokens, Step
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.client.workspace import NOTE_NAME


def _fail_and_go_on(client: Client, *scripts: tuple[Step, ...]) -> None:
    client.need_prompt()
    session = client.new_session()
    for steps in scripts:
        client.turn(session, client.intents.fail(*steps), grant=True)
        client.turn(session)


def model_stops(client: Client) -> None:
    sentence = client.intents.sentence
    _fail_and_go_on(client, (sentence(), RunOutOfTokens()), (sentence(), Refuse()))


def model_errors(client: Client) -> None:
    _fail_and_go_on(
        client,
        (Fail(ProviderFailure.SERVER_ERROR),),
        (Fail(ProviderFailure.RATE_LIMITED),),
        (ReadFile(NOTE_NAME), Fail(ProviderFailure.BAD_REQUEST)),
        (Fail(ProviderFailure.CONTEXT_TOO_LONG),),
    )


def model_breaks_off(client: Client) -> None:
    """The model has begun its answer, so the failure comes inside the stream."""
    failures = (
        ProviderFailure.BROKEN_STREAM,
        ProviderFailure.UNFINISHED_STREAM,
        ProviderFailure.OVERLOADED,
    )
    _fail_and_go_on(client, *((client.intents.sentence(), Fail(each)) for each in failures))


def model_refuses_key(client: Client) -> None:
    """No turn follows, since an agent may rightly stop using a key that was refused."""
    client.need_prompt()
    client.turn(client.new_session(), client.intents.fail(Fail(ProviderFailure.UNAUTHORIZED)))
