"""What the model was sent and what it said, as plain JSON that is the same for every provider.

Every event has `event`, its kind. All but `other_request` also have `call`, the number of the
request that they belong to; `purpose`, which is "turn", "side" or "unscripted" (see `playbook`);
and `marker`, which may be null. An event is logged before its bytes are sent, so it always comes
before anything that the agent does about it.

request        `api`, `model`, `streamed`; `reply`, the index of the script's reply, and `attempt`,
               above 1 for a retry; `tools`, their names; `system`; `earlier_markers`, in order, and
               `earlier_answers`, the number of the model's messages in the history. Of what came
               after the model's last message: `user_text`, `media` (each with `media_type`, and
               `sha256` or `url`) and `tool_results` (each with `id`, `text` and `is_error`).
               Long texts lose their middle, so they cannot prove that something is absent. `found`
               can: it maps each phrase that the script watches to the places that hold it, out of
               "system", "user", "tool_result" and "history".
text, thought  `text`, one chunk.
tool_call      `id`, `tool`, `arguments`, and `action`: "read", "write", "run", "plan", or "answer"
               in a side call. For a file, `path` as it was given and `file` as it was meant; a file
               tool adds `tool_mentions_absolute`. A write adds `content`, a shell `command`, and
               a plan `entries`.
no_tool        `action` and `tools`: none was recognised, so the script goes on without the step.
holding        the reply now stays open until the agent hangs up or the caller releases it.
failure        `failure`, `message`, and `status`, which is null once a stream has begun.
finish         `reason`: "stop", "tool_call", "max_tokens" or "refusal".
end            the last event of every call. `how` is "finished" (after `finish` or `failure`),
               "hung_up" (by the agent) or "stopped" (the model was closed first).
other_request  `method`, `path` and `status` of a token count, a list of models, an unknown path or
               a request that could not be read. The last has `problem` too.
"""

import threading
from collections.abc import Callable, Sequence
from typing import TypeAlias

from wireproof.core import limits
from wireproof.core.jsonvalue import Json, clip
from wireproof.model.playbook import MARKER, PlannedReply
from wireproof.model.request import Attachment, ChatMessage, ModelRequest

ModelEvent: TypeAlias = dict[str, Json]

# An agent's system prompt is tens of kilobytes, and is sent with every request.
_SYSTEM_CHARACTERS = 1_000
_NAME_CHARACTERS = 200
_MOST_ITEMS = 200


class ModelEventLog:
    """The events in order. One thread adds them while others read."""

    def __init__(self, listener: Callable[[ModelEvent], None] | None = None) -> None:
        self._events: list[ModelEvent] = []
        self._taken = 0
        self._changed = threading.Condition()
        self._listener = listener

    def add(self, event: ModelEvent) -> None:
        with self._changed:
            self._events.append(event)
            self._changed.notify_all()
        if self._listener:
            self._listener(event)

    def all(self) -> list[ModelEvent]:
        with self._changed:
            return list(self._events)

    def take(self) -> list[ModelEvent]:
        """The events that no earlier call has given. It never waits."""
        with self._changed:
            new = self._events[self._taken :]
            self._taken = len(self._events)
        return new

    def wait_for(self, seconds: float, **members: Json) -> ModelEvent | None:
        """The first event, past or to come, that has these members; None if time runs out."""

        def first_match() -> ModelEvent | None:
            return next((each for each in self._events if members.items() <= each.items()), None)

        with self._changed:
            return self._changed.wait_for(first_match, seconds)


def describe_request(request: ModelRequest, reply: PlannedReply) -> ModelEvent:
    """The members of a `request` event that come from the request's body."""
    history = request.messages[: request.first_new_message]
    new = request.messages[request.first_new_message :]
    results = [message for message in new if message.role == "tool"]
    places = {
        "system": request.text_of("system"),
        "user": "\n".join(message.text for message in new if message.role == "user"),
        "tool_result": "\n".join(message.text for message in results),
        "history": "\n".join(message.text for message in history if message.role != "system"),
    }
    watched = reply.script.watched if reply.script else ()
    markers = dict.fromkeys(MARKER.findall(request.text_of("user")))
    attachments = [each for message in new for each in message.attachments]
    return {
        "model": clip(request.model, _NAME_CHARACTERS),
        "streamed": request.streamed,
        "reply": reply.index,
        "attempt": reply.attempt,
        "tools": tool_names(request),
        "system": _without_middle(places["system"], _SYSTEM_CHARACTERS),
        "earlier_markers": [each for each in markers if each != reply.marker][-_MOST_ITEMS:],
        "earlier_answers": sum(message.role == "assistant" for message in history),
        "user_text": _without_middle(places["user"], limits.SHOWN_CHARACTERS),
        "media": [_describe_attachment(each) for each in attachments[:_MOST_ITEMS]],
        "tool_results": [_describe_result(message) for message in results[:_MOST_ITEMS]],
        "found": {
            phrase: [place for place, text in places.items() if phrase in text]
            for phrase in watched
        },
    }


def tool_names(request: ModelRequest) -> list[str]:
    return [clip(tool.name, _NAME_CHARACTERS) for tool in request.tools[:_MOST_ITEMS]]


def _describe_attachment(attachment: Attachment) -> Json:
    media_type = clip(attachment.media_type, _NAME_CHARACTERS)
    if attachment.sha256:
        return {"media_type": media_type, "sha256": attachment.sha256}
    return {"media_type": media_type, "url": clip(attachment.url, _NAME_CHARACTERS)}


def _describe_result(message: ChatMessage) -> Json:
    return {
        "id": clip(message.tool_call_id, _NAME_CHARACTERS),
        "text": _without_middle(message.text, limits.SHOWN_CHARACTERS),
        "is_error": message.is_error,
    }


def _without_middle(text: str, limit: int) -> str:
    """Agents put their own notes before and after what the user gave, so both ends are kept."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}[... {len(text) - 2 * half:,} characters left out ...]{text[-half:]}"


def why_no_turn(events: Sequence[ModelEvent]) -> str | None:
    """Why the model played no script, and what to set; None if it did play one."""
    requests = [event for event in events if event["event"] == "request"]
    if any(event["purpose"] == "turn" for event in requests):
        return None
    if any(event["marker"] for event in requests):
        return (
            "The agent called the scripted model with the prompt, but only in side calls: "
            "requests that ask for a title, a summary or JSON."
        )
    if requests:
        return "The agent called the scripted model, but never passed on the text of the prompt."
    refused = [event for event in events if event["status"] >= 400]
    if refused:
        last = refused[-1]
        problem = last.get("problem", "is not a path that the model serves")
        return (
            f"The agent reached the scripted model, but {last['method']} {last['path']} {problem}. "
            "The model speaks OpenAI chat completions, OpenAI responses, Anthropic messages and "
            "Gemini; choose one of them in [agent.env] or [agent.files]."
        )
    return (
        "The agent never called the scripted model. It was given OPENAI_BASE_URL, "
        "ANTHROPIC_BASE_URL and GOOGLE_GEMINI_BASE_URL. If it takes its model's address from "
        "somewhere else, put ${MODEL_URL} there in [agent.env] or [agent.files], or set 'recipe'."
    )


def why_no_tool(events: Sequence[ModelEvent], action: str) -> str | None:
    """Why the model never called a tool for `action`; None if it did, or never had to."""
    of_action = [event for event in events if event.get("action") == action]
    if not of_action or any(event["event"] == "tool_call" for event in of_action):
        return None
    offered = ", ".join(of_action[-1]["tools"]) or "none"
    return (
        f"The scripted model recognised no tool to {action} with. The agent offered: {offered}. "
        "If it has such a tool in another mode, set 'mode'; if one must be switched on, do so in "
        "its command, [agent.env] or [agent.files]."
    )
