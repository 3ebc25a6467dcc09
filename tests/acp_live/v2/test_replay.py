"""A v2 conversation is recorded, judged and replayed."""

import json
import sys

import pytest

from tests.acp_live.runs import REFERENCE, entries, request
from tests.harness import WIREPROOF

ALLOW = {"outcome": {"outcome": "selected", "optionId": "allow-once"}}
SCRIPT = """
    [[turn]]
    when = "^write"
    steps = [{ write = { path = "a.txt", text = "a" } }, { say = "Written." }]
"""
# Passes the agent's output on, but keeps each prompt's result back until the next state.
LATE_RESULTS = """
import subprocess, sys
agent, kept = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE), []
for line in agent.stdout:
    is_result = b'"result":{"messageId"' in line
    kept.append(line)
    if not is_result and b"user_message" not in line:
        sys.stdout.buffer.write(b"".join(kept[1:] + kept[:1]))
        sys.stdout.flush()
        kept = []
"""


def update_of(message):
    return message.get("params", {}).get("update", {})


def stop_reason(editor):
    return update_of(editor.until(lambda each: "stopReason" in update_of(each)))["stopReason"]


def agent(script="script.toml"):
    return [*REFERENCE, "--script", script]


@pytest.fixture
def recorded(cli, talk_to):
    """A turn with a tool, a cancelled turn, a cancelled tool and a replay, in edit.jsonl."""
    cli.write("script.toml", SCRIPT)
    editor = talk_to(*WIREPROOF, "record", "--trace", "edit.jsonl", "--", *agent())
    editor.call("initialize", protocolVersion=2, info={"name": "a-client", "version": "1"})
    named = {"sessionId": editor.call("session/new", cwd=str(cli.folder))["sessionId"]}
    editor.prompt(named["sessionId"], "write")
    editor.answer_permission(ALLOW)
    assert stop_reason(editor) == "end_turn"
    editor.prompt(named["sessionId"], "count")
    editor.until(lambda message: '"3 "' in json.dumps(message))
    editor.send({"jsonrpc": "2.0", "method": "session/cancel", "params": named})
    assert stop_reason(editor) == "cancelled"
    editor.prompt(named["sessionId"], "Run the command `sleep 5`")
    editor.answer_permission(ALLOW)
    offer = editor.until(lambda each: {"toolCallId", "capabilities"} <= update_of(each).keys())
    editor.send(request(7, "tool_call/cancel", toolCallId=update_of(offer)["toolCallId"], **named))
    assert stop_reason(editor) == "end_turn"
    editor.call("session/resume", cwd=str(cli.folder), replayFrom={"type": "start"}, **named)
    assert editor.hang_up() == 0


def test_a_recording_is_judged_and_replayed_in_v2(cli, recorded):
    checked = cli("check", "edit.jsonl")
    assert checked.status == 0, checked.output
    assert "acp/v2/agent/item-cancel-is-confirmed" in checked.ids("pass")

    same = cli("agent", "--replay=edit.jsonl", "--", sys.executable, "-c", LATE_RESULTS, *agent())
    assert (same.status, same.results["replay/edit"]["status"]) == (0, "pass"), same.output
    replayed = entries(cli.folder / "wireproof-out" / "replay-of-edit.jsonl")
    assert "cancelled" in [update_of(each.get("message", {})).get("status") for each in replayed]

    cli.write("other.toml", SCRIPT.replace("Written.", "Done."))
    other = cli("agent", "--replay=edit.jsonl", "--", *agent("other.toml"))
    assert (other.status, other.ids("fail")) == (1, {"replay/edit"})
    assert "Done." in other.stdout
