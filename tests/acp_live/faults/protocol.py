"""Breaches of the protocol, and harmless changes between releases."""

import os

from tests.acp_live.faults.hooks import (
    answers,
    chunk,
    error,
    hears,
    is_open,
    kind,
    says,
    session_of,
    state,
    write,
)
from wireproof_reference.acp.rpc import dig


@says
def renamed(message):
    if answers(message, "initialize"):
        message["result"]["agentInfo"] = {"name": "an-agent", "version": "2.0"}
    yield message


@says
def logs_to_stdout(message):
    if answers(message, "initialize"):
        yield b"upgrading store...\n"
    yield message


@says
def ends_normally_when_cancelled(message):
    """It holds the answer back until it has answered a later request, and goes on first."""
    if dig(message, "result", "stopReason") == "cancelled":
        state["held"] = [chunk(session_of(message), "more"), message]
        message["result"]["stopReason"] = "end_turn"
        return
    yield message
    if "error" in message:
        yield from state.pop("held", [])


@says
def errs_when_cancelled(message):
    cancelled = dig(message, "result", "stopReason") == "cancelled"
    yield error(message, -32603) if cancelled else message


@hears
def takes_cancel_for_refusal(message):
    """With a permission request open, it ignores the cancel and carries on without the tool."""
    if dig(message, "result", "outcome", "outcome") == "cancelled":
        message["result"]["outcome"] = {"outcome": "selected", "optionId": "reject-once"}
    if dig(message, "method") != "session/cancel" or state["last"] != "session/request_permission":
        yield message


@says
def replays_nothing(message):
    if not (kind(message) and is_open("session/load")):
        yield message


@says
def replays_only_itself(message):
    if kind(message) != "user_message_chunk":
        yield message


@hears
def forgets_on_restart(message):
    if dig(message, "method") == "session/load" and not state.get("made"):
        write({"jsonrpc": "2.0", "id": message["id"], "result": {}})
        return
    state["made"] = state.get("made") or dig(message, "method") == "session/new"
    yield message


@says
def invents_a_stop_reason(message):
    if dig(message, "result", "stopReason") == "end_turn":
        message["result"]["stopReason"] = "error"
    yield message


@hears
def assumes_files(message):
    if dig(message, "method") == "initialize":
        offered = message["params"].setdefault("clientCapabilities", {})
        offered.setdefault("fs", {})["readTextFile"] = True
    yield message


@says
def announces_no_tool(message):
    if kind(message) != "tool_call":
        yield message


@says
def talks_after_the_turn(message):
    yield message
    if dig(message, "result", "stopReason") == "end_turn":
        yield chunk(session_of(message), "one more thing")


@hears
def dies_on_a_long_line(message):
    if len(str(message)) > 2**16:
        os._exit(1)
    yield message


@hears
def dies_on_a_number(message):
    if message == 42:
        os._exit(1)
    yield message


@hears
def ignores_broken_json(message):
    if not isinstance(message, bytes):
        yield message


@hears
def takes_id_zero_for_none(message):
    if not (dig(message, "method") and message.get("id") == 0):
        yield message


@hears
def ignores_custom_requests(message):
    if not str(dig(message, "method")).startswith("_"):
        yield message


@says
def keeps_terminals(message):
    if message.get("method") == "terminal/release":
        message |= {"method": "terminal/output"}
    yield message


@says
def calls_a_cancel_a_normal_end(message):
    """It answers at once, so only an open permission request can prove that it knew."""
    if dig(message, "result", "stopReason") == "cancelled":
        message["result"]["stopReason"] = "end_turn"
    yield message


@says
def pretends_to_list(message):
    if answers(message, "initialize"):
        offered = message["result"]["agentCapabilities"]["sessionCapabilities"]
        offered.pop("list", None)
    if answers(message, "session/list"):
        message["result"] = {}
    yield message


@says
def writes_escape_codes(message):
    if answers(message, "initialize"):
        message["result"]["agentInfo"]["name"] = "an\x1b[2Jagent"
        yield b"\x1b]0;title\x07\n"
    yield message


@says
def splits_chunks(message):
    text = dig(message, "params", "update", "content", "text")
    if kind(message) == "agent_message_chunk":
        yield from (chunk(message["params"]["sessionId"], letter) for letter in text)
    else:
        yield message


@says
def rewords(message):
    if kind(message) == "agent_message_chunk":
        message["params"]["update"]["content"] = {"type": "text", "text": "Something else"}
    yield message
