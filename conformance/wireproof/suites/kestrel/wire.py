"""The smallest valid messages, for generated cases to build on."""

from wireproof.core.jsonvalue import Json

INSTANT = "2026-01-01T00:00:00.000Z"
TURN = {"sessionId": "s", "message": "hi"}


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


def result(text: Json = "done", status: str = "COMPLETED", **output: Json) -> dict[str, Json]:
    output = {"status": status, "sessionId": "s", "runId": "r", "errors": [], **output}
    return {"assistantText": text, "output": output}


def page(*positions: tuple[str, str]) -> dict[str, Json]:
    """A page with a message for each completedAt and turnId."""
    same = {"messageId": "terminal:r", "threadId": "t", "sessionId": "s", "runId": "r"}
    messages = [
        {**same, "completedAt": time, "turnId": turn, "result": result()}
        for time, turn in positions
    ]
    return event("conversation.messages", {"threadId": "t", "hasMore": False, "messages": messages})
