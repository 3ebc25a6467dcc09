import json
import signal
import subprocess
import sys

import pytest

from tests.acp_live.runs import HELLO, REFERENCE, calls, entries, faulty, request, skipped
from tests.harness import WIREPROOF
from wireproof.core.errors import InputError
from wireproof.suites.acp.replay.golden_trace import read_golden_trace

ECHO = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()); sys.exit('a log')"
RECORD = [*WIREPROOF, "record", "--trace", "edit.jsonl", "--"]
ALLOW = {"outcome": {"outcome": "selected", "optionId": "allow-once"}}


def test_every_byte_and_the_exit_status_pass_through(tmp_path):
    data = b'{ "env": {"KEY": "secret"} }\r\nplain\n\xff\n' + b"x" * 10**7 + b"\nno end"
    (tmp_path / "edit.jsonl").write_text("an earlier trace")
    command = [*RECORD, sys.executable, "-c", ECHO]
    done = subprocess.run(command, cwd=tmp_path, input=data, capture_output=True)
    assert (done.stdout, done.returncode) == (data, 1)
    assert b"a log" in done.stderr
    assert (tmp_path / "edit.1.jsonl").read_text() == "an earlier trace"
    *lines, end = entries(tmp_path / "edit.jsonl")
    for side in ("client", "agent"):
        own = [line for line in lines if line["from"] == side]
        bodies = [line.get("message") or line.get("raw") or line["rawBase64"] for line in own]
        assert bodies == [{"env": {"KEY": "***"}}, "plain", "/w==", "x" * 10**7, "no end"]
    assert end == {"end": {"exit": 1, "by": "client"}}


def test_a_signal_from_the_editor_ends_the_agent_and_the_trace(tmp_path, talk_to):
    editor = talk_to(*WIREPROOF, "record", "--", *REFERENCE)
    editor.open_session(tmp_path)
    editor.process.send_signal(signal.SIGTERM)
    editor.process.wait(60)
    [trace] = (tmp_path / "wireproof-out").glob("trace-*.jsonl")
    assert [next(iter(entry)) for entry in entries(trace)] == ["from"] * 4 + ["end"]


def test_a_command_that_does_not_exist_is_named(cli):
    done = cli("record", "--", "./no-such-agent")
    assert done.status == 2
    assert "cannot start `./no-such-agent`" in done.stderr


@pytest.fixture
def recorded(tmp_path, talk_to):
    """A turn with a tool, two cancelled turns, a load and a logout, in edit.jsonl."""
    editor = talk_to(*RECORD, *faulty())
    session = editor.open_session(tmp_path, fs={"writeTextFile": True})
    editor.prompt(session, f"edit {tmp_path}/notes.txt")
    editor.answer_permission(ALLOW)
    assert editor.stop_reason() == "end_turn"
    editor.call("session/load", sessionId=session, cwd=str(tmp_path), mcpServers=[])
    cancel = {"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": session}}
    editor.prompt(session, "count")
    editor.until(lambda message: '"3 "' in json.dumps(message))
    editor.send(cancel)
    assert editor.stop_reason() == "cancelled"
    editor.prompt(session, "edit again")
    asked = editor.until(lambda message: "id" in message)
    editor.send(cancel)
    editor.send(
        {"jsonrpc": "2.0", "id": asked["id"], "result": {"outcome": {"outcome": "cancelled"}}}
    )
    assert editor.stop_reason() == "cancelled"
    editor.call("logout")
    assert editor.hang_up() == 0


def test_a_recording_is_judged_and_replayed(cli, recorded):
    assert cli("check", "edit.jsonl").status == 0
    same = cli("agent", "--replay=edit.jsonl", "--", *faulty("renamed", "splits_chunks"))
    assert (same.status, same.results["replay/edit"]["status"]) == (0, "pass"), same.output
    replayed = entries(cli.folder / "wireproof-out" / "replay-of-edit.jsonl")
    assert not calls([entry.get("message", {}) for entry in replayed], "logout")
    assert str(cli.folder) not in json.dumps(replayed)

    reworded = cli("agent", "--replay=edit.jsonl", "--", *faulty("rewords"))
    assert (reworded.status, reworded.ids("fail")) == (1, {"replay/edit"})
    [finding] = reworded.results["replay/edit"]["findings"]
    assert finding["place"].startswith("edit.jsonl:")
    assert "Something else" in finding["got"]

    loose = ["agent", "--replay=edit.jsonl", "--ignore-wording", "--"]
    assert cli(*loose, *faulty("rewords")).status == 0
    assert cli(*loose, *faulty("announces_no_tool")).ids("fail") == {"replay/edit"}
    assert "replay/edit" in cli(*loose, *faulty("dies_on_a_prompt")).ids("fail")
    assert cli("agent", "--max-prompts=1", *loose[1:], *faulty()).status == 2


def test_the_gate_replays_a_committed_trace(cli, repository, recorded):
    def gate(*faults):
        agent = f"command = {json.dumps(faulty(*faults))}\nskip = {json.dumps(skipped())}"
        cli.write("wireproof.toml", f'[agent]\n{agent}\nreplay = ["edit.jsonl"]')
        done = cli("gate", "--sha", repository.commit())
        return done.status, done.results["replay/edit"]["status"]

    assert gate("renamed") == (0, "pass")
    assert gate("renamed", "rewords") == (1, "fail")


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([], "holds no initialize request"),
        ([request(1, "initialize", **HELLO)], "ends before this request is answered"),
        ([request(1, "session/delete", sessionId="the-users")], "was not made in the trace"),
    ],
)
def test_a_trace_that_cannot_be_replayed_is_refused(cli, messages, cause):
    path = cli.write_lines("t.jsonl", [{"from": "client", "message": each} for each in messages])
    with pytest.raises(InputError, match=cause):
        read_golden_trace(path)
