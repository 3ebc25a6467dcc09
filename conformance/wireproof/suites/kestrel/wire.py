"""The smallest valid messages, for generated cases to build on."""

from collections.abc import Iterator
from itertools import product

from wireproof.core.jsonvalue import Json

Calls = Iterator[tuple[str, list[Json]]]
"""The arguments of each call, after the words that sort its failure into a kind."""

INSTANT = "2026-01-01T00:00:00.000Z"
TURN = {"sessionId": "s", "message": "hi"}
THREAD = {"sessionId": "s", "threadId": "t"}
PROFILE = {"id": "i", "label": "l", "agent": "a", "sessionPrefix": "s"}


def mixes(**members: list[Json]) -> Iterator[dict[str, Json]]:
    """Every object in which each member is absent or has one of its values."""
    options = [[{}, *({name: value} for value in values)] for name, values in members.items()]
    for parts in product(*options):
        yield {name: value for part in parts for name, value in part.items()}


def command(name: str, payload: Json) -> dict[str, Json]:
    return {"id": "c", "type": name, "payload": payload}


def event(name: str, payload: Json) -> dict[str, Json]:
    return {"id": "e", "type": name, "ts": INSTANT, "payload": payload}


def start(**turn: Json) -> dict[str, Json]:
    turn = {**TURN, "eventType": "user.message", **turn}
    return command("run.start", {"profileId": "p", "turn": turn})


def submit(**turn: Json) -> dict[str, Json]:
    payload = {"profileId": "p", "threadId": "t", "messageId": "m", "turn": TURN | turn}
    return command("conversation.message.submit", payload)


def job(**turn: Json) -> dict[str, Json]:
    job_input = {"version": "job_input_v1", "turn": TURN | turn}
    return command("job.run", {"profileId": "p", "input": job_input})


def result(text: Json = "done", status: str = "COMPLETED", **output: Json) -> dict[str, Json]:
    output = {"status": status, "sessionId": "s", "runId": "r", "errors": [], **output}
    return {"assistantText": text, "output": output}


def results_of_every_status() -> Iterator[tuple[str, dict[str, Json]]]:
    """Each spelling of a status, and a result that has it, with every text and every wait."""
    asking = {"version": "v1", "requestId": "q", "kind": "user_input", "prompt": " Go on? "}
    waits = [{"eventType": "e"}, {"eventType": "e", "interaction": asking | {"eventType": "e"}}]
    statuses = ["COMPLETED", "Completed", "COMPLETED ", "WAITING", "waiting", " WAITING", "FAILED"]
    for status, text, wait in product(statuses, ["Go on?\n", "go on?", None], mixes(waitFor=waits)):
        yield status, result(text, status, **wait)


def job_ending(name: str, **output: Json) -> dict[str, Json]:
    """The event job.completed or job.failed."""
    run = {**THREAD, "runId": "r"}
    commands = {"replay": "r", "doctor": "d", "bundle": "b"}
    replay = {"version": "job_replay_pointer_v1", **run, "replayQuery": run, "commands": commands}
    outcome = {"version": "job_run_result_v1", **run, "status": "s", "result": result(), **output}
    payload = {"output": {**outcome, "replay": replay}, "replay": replay}
    if name == "job.failed":
        payload["error"] = {"code": "E", "message": "m"}
    return event(name, payload)


def page(*positions: tuple[str, str]) -> dict[str, Json]:
    """A page with a message for each completedAt and turnId."""
    same = {"messageId": "terminal:r", "threadId": "t", "sessionId": "s", "runId": "r"}
    messages = [
        {**same, "completedAt": time, "turnId": turn, "result": result()}
        for time, turn in positions
    ]
    return event("conversation.messages", {"threadId": "t", "hasMore": False, "messages": messages})
