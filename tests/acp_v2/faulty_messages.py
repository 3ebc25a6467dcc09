"""Traces that break rules 1 to 24. Each comes with exactly the rules that it breaks."""

import json

from tests.acp_v2.script import *
from wireproof.jsonrpc.trace import Event


def spelt(event):
    return json.dumps(event.message)


def without_version(event):
    return Event(event.side, {k: v for k, v in event.message.items() if k != "jsonrpc"})


def asked_of_client(*answer, method="_x/y", **params):
    capabilities = ALL_AGENT | {"_meta": {"x": True}}
    return session(ask(60, method, AGENT, **params), *answer, agent=capabilities)


def answered(*reply):
    return as_tester(session(ask(5, "session/list"), *reply))


def logged_in(*lines):
    return [*shake(authMethods=[LOGIN, TERMINAL_LOGIN]), *lines, END]


def login(id=1, name="guest"):
    return ask(id, "auth/login", methodId=name)


def client_is_alive():
    return [form(81), give(81, CLIENT, action="cancel")]


NOTICE = update("notice", severity="info", title="Hi")
BATCH = Event(CLIENT, [ask(5, "session/list").message])
LONG = wire(CLIENT, spelt(ask(5, "session/list", _meta={"x": "x" * 70_000})))
UNKNOWN_CAPABILITY = {"telepathy": {}}

FAULTS = {
    "agent bytes that are no UTF-8": ("1a", session(wire(AGENT, b"\xff"), *ping())),
    "client bytes that are no UTF-8": ("c1a", session(wire(CLIENT, b"\xff"), deny(None, -32700))),
    "a banner before the handshake": ("1b", [wire(AGENT, "Starting"), *start(), HUNG_UP]),
    "a client that logs to stdin": ("c1b", session(wire(CLIENT, "hi"), deny(None, -32700))),
    "two updates on a line": ("1c", session(wire(AGENT, spelt(NOTICE) * 2))),
    "two cancels on a line": ("c1c", session(wire(CLIENT, spelt(cancel()) * 2))),
    "an update without jsonrpc": ("2a", session(without_version(NOTICE))),
    "a cancel without jsonrpc": ("c2a", session(without_version(cancel()))),
    "an id that becomes text": ("2b", answered(give("5", sessions=[]))),
    "a client's id that becomes text": ("c2b", asked_of_client(give("60", CLIENT))),
    "a request without a response": ("2c", answered()),
    "a client that answers twice": ("c2c", asked_of_client(give(60, CLIENT), give(60, CLIENT))),
    "a result and an error": (
        "2d",
        answered(line(AGENT, id=5, result={"sessions": []}, error=None)),
    ),
    "a client's result and error": (
        "c2d",
        asked_of_client(line(CLIENT, id=60, result=1, error=None)),
    ),
    "an error without a message": (
        "2e",
        as_tester(session(ask(5, "nothing"), line(AGENT, id=5, error={"code": -32601}))),
    ),
    "a client's error as text": ("c2e", asked_of_client(line(CLIENT, id=60, error="no"))),
    "a reply to a cancel": ("2f", session(cancel(), give(None))),
    "a reply to an update": ("c2f", session(NOTICE, give(None, CLIENT))),
    "a chunk without its messageId": (
        "3a",
        during(update("agent_message_chunk", content=text("a"))),
    ),
    "a known state with two broken members": (
        "3a",
        during(state("running", background=1, _meta=1)),
    ),
    "a server without its type": (
        "c3a",
        [*shake(), new(mcpServers=[{"name": "m", "command": "/m"}]), deny(1, -32602), END],
    ),
    "a boolean as a capability": ("3a", [hello(), welcome(2, {"session": {"delete": True}}), END]),
    "a key in snake case": ("11c ~3b", during(tool(status="failed", raw_input=1))),
    "a null id": ("c4", session(ask(None, "session/list"), deny(None, -32600))),
    "an id that is still open": (
        "4",
        during(form(), form(), *[give(80, CLIENT, action="cancel")] * 2),
    ),
    "a batch of updates": ("5", session(Event(AGENT, [NOTICE.message]))),
    "a client's batch": ("c5", session(BATCH, deny(None, -32600))),
    "a batch is passed over": ("~6", as_tester(session(BATCH, *ping()))),
    "a batch gets a parse error": ("~6", as_tester(session(BATCH, deny(None, -32700)))),
    "a client passes over a batch": (
        "5 ~c6",
        session(Event(AGENT, [NOTICE.message]), *client_is_alive()),
    ),
    "session/load is served": ("7a", as_tester(session(on_session(5, "session/load"), give(5)))),
    "a made-up extension is served": ("7a", as_tester(session(ask(5, "_wireproof/x"), give(5)))),
    "a client serves a file call": (
        "11e c7a",
        asked_of_client(give(60, CLIENT, content=""), method="fs/read_text_file"),
    ),
    "an unadvertised delete is served": (
        "7b c27b",
        session(on_session(5, "session/delete"), give(5), agent=BARE_AGENT),
    ),
    "a session without a cwd": (
        "~8a",
        as_tester([*shake(), ask(1, "session/new"), deny(1, -32603), END]),
    ),
    "a client crashes on bad params": (
        "3a ~c8a",
        asked_of_client(
            deny(60, -32603, CLIENT),
            method="session/request_permission",
            options=[option("a", "allow_once")],
        ),
    ),
    "broken JSON is passed over": ("~8b", as_tester(session(wire(CLIENT, "{"), *ping()))),
    "a client passes over a stray line": (
        "1b ~c8b",
        session(wire(AGENT, "hi"), *client_is_alive()),
    ),
    "a prompt for no session gets -32603": (
        "9",
        as_tester(session(prompt(session="z"), deny(2, -32603))),
    ),
    "-32002 without the id": ("9", as_tester(session(prompt(session="z"), deny(2, -32002)))),
    "a closed session takes an option": (
        "9",
        configured(*close(), set_option("effort", "high"), give(5, configOptions=settings("high"))),
    ),
    "a deleted session is resumed": (
        "9",
        session(on_session(5, "session/delete"), give(5), resume(), idle(None), give(3)),
    ),
    "a made-up session is resumed": (
        "9",
        [
            probed(hello()),
            welcome(),
            probed(resume(), noSuchSession=True),
            idle(None),
            give(3),
            END,
        ],
    ),
    "a reserved code": ("~10", [*shake(), resume(), deny(3, -32050), END]),
    "a client's reserved code": ("~c10", asked_of_client(deny(60, -32050, CLIENT))),
    "a relative path in a diff": ("11a", during(diff(("add", "a.txt")))),
    "a relative cwd of a terminal": ("11a", during(terminal(cwd="work"))),
    "an MCP command on PATH": (
        "c11a",
        [*shake(), new(mcpServers=[STDIO_SERVER | {"command": "m"}]), deny(1, -32602), END],
    ),
    "line 0": (
        "3a ~11b",
        during(tool(status="failed", locations=[{"path": "/work/a", "line": 0}])),
    ),
    "a custom key in an update": ("11c", during(running(mood="good"))),
    "a custom key in a prompt": ("c11c", session(*turn(mood="good"))),
    "_meta is refused": ("~11d", [*shake(), new(_meta={"a": 1}), deny(1, -32602), END]),
    "a client refuses _meta": ("~c11d", session(form(_meta={"a": 1}), deny(80, -32602, CLIENT))),
    "a client's custom method": ("c11e", session(ask(5, "ping"), deny(5, -32601))),
    "a custom request is dropped": ("11f", as_tester(session(ask(5, "_x/y"), *ping()))),
    "a client drops a custom request": ("c11f", asked_of_client()),
    "an unknown notification is fatal": ("~11g", as_tester(session(tell("_x/y"), end=DIED))),
    "a client answers an unknown notification": (
        "c2f ~c11g ~11h",
        session(tell("_x/y", AGENT), deny(None, -32601, CLIENT)),
    ),
    "a client's unannounced extension": ("~c11h", session(tell("_x/y"))),
    "an invented tool kind": ("12", during(tool(kind="browse", status="failed"))),
    "an invented stop reason": ("12", session(*begin(), idle("done"))),
    "an invented state": ("12", during(state("thinking", depth=1))),
    "v1's tool_call": ("12", during(update("tool_call", toolCallId="t", title="Edit"))),
    "an invented outcome": (
        "c12",
        during(
            tool(),
            may_i(),
            blocked(),
            give(50, CLIENT, outcome={"outcome": "later"}),
            status("failed"),
        ),
    ),
    "the agent lingers": ("~13", session(end=End(0, Closer.CLIENT, lingered=True))),
    "an agent's CR LF": ("~plain-lines", session(wire(AGENT, spelt(NOTICE) + "\r"))),
    "a client's CR LF": ("~c:plain-lines", session(wire(CLIENT, spelt(cancel()) + "\r"))),
    "a long line is fatal": ("~long-lines", session(LONG, end=DIED)),
    "a session cannot be made": ("~valid-requests", [*shake(), new(), deny(1, -32603), END]),
    "a request ahead of initialize is served": ("14a c15a", [*ping(), *shake(), END]),
    "initialize is served late": ("14b c15b", session(hello(id=5), welcome(id=5))),
    "a notice ahead of the result": ("15 ~57a", [hello(), NOTICE, welcome(), END]),
    "an agent without info": ("16", [hello(), give(0, protocolVersion=2), END]),
    "a client without info": (
        "c16",
        [ask(0, "initialize", protocolVersion=2), deny(0, -32602), *shake(), END],
    ),
    "version 2 for a request of 1": ("17a 18", [hello(1), welcome(), END]),
    "version 99 is echoed": ("17a", again(hello(99), welcome(99))),
    "version 1 for a request of 99": ("17a", again(hello(99), give(0, protocolVersion=1))),
    "a supported version is refused": ("17a", [hello(1), too_old(1, [1, 2]), END]),
    "newer params are refused": ("17b", again(hello(3, []), deny(0, -32602))),
    "version 1 gets -32602": ("18", again(hello(1), deny(0, -32602))),
    "-32022 without data": ("18", [hello(1), deny(0, -32022), END]),
    "-32022 for another version": ("18", [hello(1), too_old(0), END]),
    "a version as text is taken": ("19 ~8a", again(hello("2"), welcome())),
    "a version out of range gets -32022": ("19 ~8a", again(hello(70_000), deny(0, -32022))),
    "initialize cannot be repeated": ("~20", [*shake(), hello(id=1), deny(1, -32600), END]),
    "a form for a bare client": ("21a 79a", during(form(), deny(80, -32602, CLIENT), client={})),
    "a capability of the earlier initialize": (
        "21a 79a",
        [*shake(), *during(form(), deny(80, -32602, CLIENT), client={})],
    ),
    "an unknown capability is refused": (
        "21b",
        again(hello(2, UNKNOWN_CAPABILITY), deny(0, -32602)),
    ),
    "a bare client is refused": ("~21c", [*shake({}), new(), deny(1, -32602), END]),
    "logout is not served": ("22a ~22c", logged_in(ask(1, "auth/logout"), deny(1, -32601))),
    "a login opens nothing": ("~22b", logged_in(login(), give(1), new(2), deny(2, -32000))),
    "a login without authMethods": ("c23a", [*shake(), login(), deny(1, -32601), END]),
    "a terminal login is sent": ("c23b", logged_in(login(name="tui"), deny(1, -32602))),
    "a terminal login for a bare client": ("24", [*shake({}, authMethods=[TERMINAL_LOGIN]), END]),
}
