"""Both sides of each limit on what a live agent may say or ask."""

import pytest

from tests.acp_live.runs import faulty, only, request
from wireproof.jsonrpc.peer import MAX_LINES, Peer, PeerFlooded
from wireproof.jsonrpc.trace import event_from_wire
from wireproof.suites.acp.client.editor import Editor
from wireproof.suites.acp.client.terminals import Terminals
from wireproof.suites.acp.client.workspace import Workspace
from wireproof.transport.stdio import STDIO_TRAITS

MIB = 2**20


@pytest.fixture
def editor(tmp_path):
    workspace = Workspace(tmp_path.resolve())
    editor = Editor(workspace, Terminals(workspace, 60), may_grant=False)
    editor.capabilities = {"fs": {"readTextFile": True}, "terminal": True}
    yield editor
    editor.terminals.close()


def ask(editor, method, **params):
    return editor.answer(request(1, method, sessionId="s", **params))


@pytest.mark.parametrize(("extra", "member"), [(0, "result"), (1, "error")])
def test_a_file_that_is_read(editor, tmp_path, extra, member):
    (path := tmp_path / "large.txt").write_bytes(b"x" * (8 * MIB + extra))
    assert list(ask(editor, "fs/read_text_file", path=str(path))) == [member]


def test_open_terminals(editor):
    *fitting, last = [ask(editor, "terminal/create", command="true") for _ in range(17)]
    assert all("result" in answer for answer in fitting)
    assert "more than 16 terminals" in last["error"]["message"]


@pytest.mark.parametrize("extra", [0, 1])
def test_the_output_of_a_terminal(editor, tmp_path, extra):
    (tmp_path / "large.txt").write_bytes(b"a" * extra + b"x" * MIB)
    terminal = ask(editor, "terminal/create", command="cat", args=["large.txt"])["result"]
    while not (output := ask(editor, "terminal/output", **terminal)["result"])["exitStatus"]:
        pass
    assert (output["output"], output["truncated"]) == ("x" * MIB, bool(extra))


class Talker:
    """Both the transport and the recorder: an agent with one answer, after so much was recorded."""

    lines = size = 0
    traits = STDIO_TRAITS

    def send(self, data):
        pass

    def receive(self, deadline):
        return [b'{"jsonrpc":"2.0","id":1,"result":{}}']

    def add(self, side, line, ended=True, probe=None):
        return event_from_wire(side, line, 0)


@pytest.mark.parametrize(
    ("before", "counter", "most", "limit"),
    [
        (0, "lines", MAX_LINES - 1, "100,000 lines"),
        (0, "size", 128 * MIB, "128 MiB"),
        (1023 * MIB, "size", 1024 * MIB, "1 GiB"),
    ],
)
def test_a_flood(editor, before, counter, most, limit):
    def answered(amount):
        talker = Talker()
        talker.size = before
        call = (line := Peer(talker, talker, editor)).start("initialize", {})
        setattr(talker, counter, amount)
        return line.wait(call, 60).done

    assert answered(most)
    with pytest.raises(PeerFlooded, match=limit):
        answered(most + 1)


@pytest.mark.parametrize("count", [3, 4])
def test_time_outs(cli, count):
    scenarios = ["first-turn", "cancel", "load", "tools"][:count]
    words = ["--timeout=0.2", *only(*scenarios), "--", *faulty("opens_no_session")]
    assert ("given up on after 3 time-outs" in cli("agent", *words).output) == (count > 3)
