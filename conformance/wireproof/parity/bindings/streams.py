"""Takes a Service's streamed answer apart into its updates and its result.

A stream is server-sent events, JSON lines, or a list inside one JSON answer. An event is an update
if it has a member that the entry's `stream` names. The last other event that is an object is the
result, unless it is named `error`.
"""

from dataclasses import replace

from wireproof.core.jsonvalue import Json, member
from wireproof.parity.bindings.http import error_of, json_or_text, strict_json
from wireproof.parity.data.manifest import ManifestEntry
from wireproof.parity.data.mapping import Translation
from wireproof.parity.data.pointers import ABSENT, find, without
from wireproof.parity.data.recording import CallAnswer
from wireproof.parity.data.routes import StreamMapping
from wireproof.transport.http import HttpResponse
from wireproof.transport.server_sent_events import EventStreamReader

ACCEPT_A_STREAM = {"Accept": "text/event-stream, application/x-ndjson, application/json, */*"}
_JSON_LINES = ("ndjson", "jsonl", "json-lines", "json-seq", "stream+json")
# OpenAI's streams end with this, and many others copy them.
_END_MARK = b"[DONE]"


def _events(response: HttpResponse, stream: StreamMapping | None) -> list[tuple[str, Json]] | None:
    """Each event's name and data, or None if the body is no stream."""
    media_type = response.headers.get("Content-Type", "").lower()
    if "text/event-stream" in media_type:
        sent = [e for e in EventStreamReader().feed(response.body) if e.data != _END_MARK]
        events = [(event.name, json_or_text(event.data)) for event in sent]
        if stream and stream.members[0][1] == ():
            # The data is the update itself. Unless all of it is JSON text, `12` is text too.
            chosen = [at for at, event in enumerate(sent) if _is_named(event.name, stream)]
            if not all(sent[at].data.startswith((b'"', b"{")) for at in chosen):
                for at in chosen:
                    events[at] = sent[at].name, sent[at].data.decode(errors="replace")
        return events
    expects_lines = stream is not None and stream.in_answer is None
    if expects_lines or any(name in media_type for name in _JSON_LINES):
        if "application/json" in media_type and not isinstance(json_or_text(response.body), str):
            return None
        lines = [line.strip(b"\x1e \t\r") for line in response.body.split(b"\n")]
        return [("", strict_json(line, "a line of the stream")) for line in lines if line]
    return None


def _is_named(name: str, stream: StreamMapping) -> bool:
    return not stream.event or not name or name == stream.event


def _is_update(name: str, data: Json, stream: StreamMapping | None) -> bool:
    if stream is None or not _is_named(name, stream):
        return False
    for _, pointer in stream.members:
        # With no name to go by, an object among plain texts is the result.
        is_the_result = not pointer and not stream.event and isinstance(data, dict)
        if find(data, pointer) is not ABSENT and not is_the_result:
            return True
    return False


def streamed_answer(response: HttpResponse, stream: StreamMapping | None) -> CallAnswer | None:
    """The answer in a 2xx response that is a stream; None if it is not one."""
    if (events := _events(response, stream)) is None:
        return None
    updates: list[Json] = []
    result = {}
    for name, data in events:
        if name == "error" or (member(data, "error") and not _is_update(name, data, stream)):
            return CallAnswer(True, error_of(response.status, data), tuple(updates))
        if _is_update(name, data, stream):
            updates.append(data)
        elif isinstance(data, dict) and data:
            result = data
    return CallAnswer(False, result, tuple(updates))


def in_acp_terms(answer: CallAnswer, entry: ManifestEntry, translation: Translation) -> CallAnswer:
    """A Service's answer with any list of updates taken out of its result, and the rest mapped."""
    if answer.failed:
        return answer
    result, updates = answer.value, answer.updates
    if entry.stream and (pointer := entry.stream.in_answer) is not None:
        listed = find(result, pointer)
        if isinstance(listed, list):
            result, updates = without(result, pointer) if pointer else {}, tuple(listed)
    value = translation.acp_result(result)
    return replace(answer, value=value, updates=updates, as_sent=answer.value)
