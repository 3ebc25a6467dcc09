"""Sessions, their turns and their canvas. The agent echoes what it is told.

A prompt that starts with `/watch` leaves work running after its turn, for `session/cancel` to stop.
"""

from collections.abc import Callable

from wireproof_reference.beeos import make_agent_message_chunk
from wireproof_reference.beeos_runtime.forms import ANYTHING, FLAG, TEXT, one_of, whole
from wireproof_reference.beeos_server.commands import ID, WORDS, Conflict, Handler, Record
from wireproof_reference.beeos_server.state import (
    DEFAULT_MODEL,
    MODELS,
    State,
    found,
    make_room,
    new_id,
    now_ms,
)

_PIXELS = whole("a whole number from 1 to 16384", lambda number: 1 <= number <= 16384)


def _session(state: State, params: Record) -> Record:
    return found(state.sessions, params["sessionId"], "session")


def _announce(state: State, session: Record, update: Record) -> None:
    state.updates.append({"sessionId": session["sessionId"], "update": update})


def _set_busy(state: State, session: Record, busy: bool) -> None:
    session["busy"], status = busy, "running" if busy else "idle"
    _announce(state, session, {"sessionUpdate": "agent_status", "status": status})


def new(state: State, params: Record) -> Record:
    """With no `agentId`, the session is the instance's own."""
    agent = found(state.agents, params["agentId"], "agent") if "agentId" in params else {}
    make_room(state.sessions, "sessions")
    name = new_id()
    state.sessions[name] = {
        "sessionId": name,
        "agentId": agent.get("agentId"),
        "title": "New session",
        "mode": "agent",
        "model": agent.get("model", DEFAULT_MODEL),
        "busy": False,
        "history": [],
        "canvas": {"visible": False, "references": [], "width": 800, "height": 600},
        "updatedAt": now_ms(),
    }
    return {"sessionId": name}


def load(state: State, params: Record) -> Record:
    return {"sessionId": params["sessionId"], "history": _session(state, params)["history"]}


def list_sessions(state: State, params: Record) -> Record:
    keys = ("sessionId", "title", "updatedAt")
    return {"sessions": [{key: each[key] for key in keys} for each in state.sessions.values()]}


def prompt(state: State, params: Record) -> Record:
    session, said = _session(state, params), params["prompt"]
    if session["busy"]:
        raise Conflict("the session is busy; cancel its work first")
    make_room(session["history"], "messages in a session")
    text = (
        said if isinstance(said, str) else "".join(b["text"] for b in said if b["type"] == "text")
    )
    _set_busy(state, session, True)
    _announce(state, session, make_agent_message_chunk(answer := f"You said: {text}"))
    session["updatedAt"] = now_ms()
    session["history"] += [
        {"role": role, "content": content, "type": "text", "createdAt": session["updatedAt"]}
        for role, content in (("user", text), ("assistant", answer))
    ]
    if not text.startswith("/watch"):
        _set_busy(state, session, False)
    return {"stopReason": "end_turn"}


def cancel(state: State, params: Record) -> Record:
    if was_busy := (session := _session(state, params))["busy"]:
        _set_busy(state, session, False)
    return {"cancelled": was_busy}


def clear(state: State, params: Record) -> Record:
    had_history = bool((session := _session(state, params))["history"])
    session["history"] = []
    return {"cleared": had_history}


def delete(state: State, params: Record) -> Record:
    return {"deleted": state.sessions.pop(params["sessionId"], None) is not None}


def assign(state: State, params: Record) -> Record:
    session = _session(state, params)
    if "model" in params:
        found(MODELS, params["model"], "model")
    session.update(params, updatedAt=now_ms())
    return params


def _on_canvas(changes: Callable[[Record, Record], Record]) -> Callable[[State, Record], Record]:
    def carry_out(state: State, params: Record) -> Record:
        canvas = _session(state, params)["canvas"]
        canvas.update(changes(canvas, params))
        return {"canvas": canvas}

    return carry_out


def _toggled(canvas: Record, params: Record) -> Record:
    return {"visible": params.get("visible", not canvas["visible"])}


def _referring(canvas: Record, params: Record) -> Record:
    make_room(canvas["references"], "references on a canvas")
    return {"references": [*canvas["references"], params["reference"]]}


def _resized(canvas: Record, params: Record) -> Record:
    return {"width": params["width"], "height": params["height"]}


_IN = {"sessionId": ID}
_MODE = one_of(("agent", "plan", "ask"))
# Members that editors send as a matter of course, and that this runtime has no use for.
_EDITOR = {"cwd?": ANYTHING, "mcpServers?": ANYTHING}
HANDLERS = {
    "session/new": Handler(new, {"agentId?": ID, **_EDITOR}),
    "session/load": Handler(load, {**_IN, **_EDITOR}),
    "session/list": Handler(list_sessions, _EDITOR),
    "session/prompt": Handler(prompt, {**_IN, "prompt": ANYTHING}),
    "session/rename": Handler(assign, {**_IN, "title": WORDS}),
    "session/delete": Handler(delete, _IN),
    "session/clear": Handler(clear, _IN),
    "session/cancel": Handler(cancel, _IN),
    "session/set_mode": Handler(assign, {**_IN, "mode?": _MODE}, {"mode": "agent"}),
    "session/set_model": Handler(assign, {**_IN, "model": TEXT}),
    "canvas/toggle": Handler(_on_canvas(_toggled), {**_IN, "visible?": FLAG}),
    "canvas/clear": Handler(_on_canvas(lambda *_: {"references": []}), _IN),
    "canvas/reference": Handler(_on_canvas(_referring), {**_IN, "reference": WORDS}),
    "canvas/dimensions": Handler(
        _on_canvas(_resized), {**_IN, "width": _PIXELS, "height": _PIXELS}
    ),
}
