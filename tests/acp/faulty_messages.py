"""Faulty traces, each with all that it breaks: framing, JSON-RPC, shapes and the handshake."""

import json

from tests.acp.script import *
from wireproof.jsonrpc.trace import Closer, End

BIG = 2**53 + 1
PRETTY = json.dumps(stop().message, indent=2).splitlines()


def spelt(event):
    return json.dumps(event.message, separators=(",", ":"))


def long_reply():
    return wire(CLIENT, spelt(give(60, CLIENT, content="x" * 70_000)))


def answered(request, *reply, before=None):
    return [*(start() if before is None else before), request, *reply, END]


FAULTS = {
    "latin-1 text": ("1", during(wire(AGENT, spelt(says("caf?")).encode().replace(b"?", b"\xe9")))),
    "log text on stdout": ("2", [hello(), wire(AGENT, "upgrading store..."), welcome(), END]),
    "a JSON log on stdout": ("2", during(wire(AGENT, '{"level":"info","method":"GET"}'))),
    "a number on stdout": ("2", during(wire(AGENT, "42"))),
    "a Python dict on stdout": ("2", during(wire(AGENT, "{'a': 1}"))),
    "an escape code before a message": ("2", [hello(), wire(AGENT, "\x1b[0m" + spelt(welcome()))]),
    "a byte order mark": ("2", [hello(), wire(AGENT, "\ufeff" + spelt(welcome())), END]),
    "NaN in a message": ("2", during(wire(AGENT, '{"jsonrpc":"2.0","method":"_a","params":NaN}'))),
    "a log cut short": ("2", [*start(), wire(AGENT, "bye", ended=False), END]),
    "a pretty-printed message": ("3", answered(prompt(), *(wire(AGENT, each) for each in PRETTY))),
    "a raw newline": ("3", answered(prompt(), Event(AGENT, raw="\n".join(PRETTY)))),
    "two messages on a line": ("3", answered(prompt(), wire(AGENT, spelt(says()) + spelt(stop())))),
    "no last newline": ("3", answered(prompt(), wire(AGENT, spelt(stop()), ended=False))),
    "half a line": ("3", [*start(), wire(AGENT, '{"jsonrpc":', ended=False), DIED]),
    "a batch": ("~4", answered(prompt(), Event(AGENT, [says().message, stop().message]))),
    "no jsonrpc": ("5", answered(new(5), Event(AGENT, {"id": 5, "result": {"sessionId": "b"}}))),
    "a text id made a number": ("6", answered(new("5"), give(5, sessionId="b"))),
    "a number id made text": ("6", answered(new(5), give("5", sessionId="b"))),
    "id 0 made null": ("6", answered(new(0), give(None, sessionId="b"))),
    "id 1 made true": ("6 7", answered(new(1), give(True, sessionId="b"))),
    "another id": ("6 7", answered(new(5), give(6, sessionId="b"))),
    "a huge id rounded": ("~6", answered(new(BIG), give(BIG - 1, sessionId="b"))),
    "no response": ("7", answered(new(5))),
    "no response in time": ("7", [*start(), prompt(), End(None, Closer.TIMEOUT)]),
    "two responses": ("7", answered(prompt(), stop(), stop())),
    "result and error": ("8", answered(prompt(), line(AGENT, **stop().message, error=None))),
    "neither result nor error": ("8", answered(new(5), line(AGENT, id=5))),
    "a code of text": ("9 ~s27", answered(ask(5, "_a"), deny(5, "x"))),
    "a reply to a cancel": ("10", answered(cancel(), give(None))),
    "snake_case keys": ("11 22 ~12", answered(new(5), give(5, session_id="b"))),
    "a camelCase variant": ("11 ~12", during(update("agentMessageChunk", content=text("a")))),
    "content as bare text": ("11", during(update("agent_message_chunk", content="a"))),
    "null for an object": ("~11", answered(reopen(3, "resume"), line(AGENT, id=3, result=None))),
    "an update with an id": ("11", during(line(AGENT, **says().message, id=7), give(7, CLIENT))),
    "a method of the agent": ("11", during(tell("session/cancel", AGENT, sessionId="s"))),
    "an unstable update": ("~11", during(update("prompt_suggestions_update", suggestions=[]))),
    "an unknown method served": ("~13 s24", answered(ask(5, "nope"), give(5))),
    "null for an unadvertised list": (
        "~14 c5",
        answered(ask(5, "session/list"), line(AGENT, id=5, result=None), before=shake(agent={})),
    ),
    "malformed params crash": ("~15 s11", answered(ask(5, "session/new"), deny(5, -32603))),
    "silence on broken JSON": ("~16 c1", answered(wire(CLIENT, "{oops"), *ping())),
    "the wrong code for 42": ("~16 c1", answered(wire(CLIENT, "42"), deny(None, -32700))),
    "death on 42": ("~16 c1", [*start(), wire(CLIENT, "42"), new(5), DIED]),
    "death on 42 hides no earlier silence": (
        "~16 c1 7",
        [*start(), new(4), *ping(), wire(CLIENT, "42"), new(5), DIED],
    ),
    "death long after 42": (
        "c1 7",
        [*start(), wire(CLIENT, "42"), deny(None, -32600), *ping(), new(5), DIED],
    ),
    "served before initialize": ("~17 c2", [new(), give(1, sessionId="s"), END]),
    "death before initialize": ("~17 c2", [new(), hello(), DIED]),
    "an unknown session served": ("~18 c4", answered(prompt(session="x"), stop())),
    "not found without the id": ("~18 c4", answered(prompt(session="x"), deny(2, -32002))),
    "a reserved code": ("~19 ~valid-requests", answered(prompt(), deny(2, -32050))),
    "a relative file": ("20", during(*reads("a"))),
    "a relative diff": (
        "20",
        during(tool(status="completed", content=[{"type": "diff", "path": "a", "newText": ""}])),
    ),
    "line 0": ("~21", during(*reads(line=0))),
    "a custom key": ("22", during(says(model="m"))),
    "a nested custom key": ("22", during(update("agent_message_chunk", content=text("") | INFO))),
    "an unstable key": (
        "~22",
        answered(prompt(), stop(usage={"totalTokens": 1, "inputTokens": 1, "outputTokens": 0})),
    ),
    "meta refused": ("~23", answered(prompt(_meta={"a": 1}), deny(2, -32602))),
    "a custom method without underscore": ("24", during(tell("my/thing", AGENT))),
    "an unstable method": ("~24", during(tell("auth/status_update", AGENT))),
    "a custom request ignored": ("25 ~s27", answered(ask(5, "_a"), *ping())),
    "an error for a notification": ("10 ~26 ~s27", answered(tell("_a"), deny(None, -32601))),
    "death on a notification": ("7 ~26 ~s27", [*start(), tell("_a"), new(5), DIED]),
    "a silent extension": ("~27", during(tell("_a", AGENT))),
    "no version": ("28", [hello(), give(0, agentInfo=INFO), END]),
    "initialize fails": ("28", [hello(), deny(0, -32603), END]),
    "an invented version": ("29", [hello(), welcome(0), END]),
    "any version echoed": ("30", [hello(999), welcome(999), END]),
    "another version refused": ("30", [hello(999), deny(0, -32602), END]),
    "no name": ("~31", [hello(), give(0, protocolVersion=1), END]),
    "a bare client refused": ("~33", answered(new(), deny(1, -32603), before=shake({}))),
    "a terminal login unasked": ("34", shake({}, authMethods=[TERMINAL_LOGIN])),
    "a login without effect": (
        "~35 ~c:offered-choices",
        answered(ask(5, "authenticate", methodId="a"), give(5), new(6), deny(6, -32000)),
    ),
    "a logout without effect": (
        "~36 ~c:offered-choices",
        [
            *(*shake(), new(), deny(1, -32000), ask(2, "authenticate", methodId="a"), give(2)),
            *(ask(3, "logout"), give(3), *ping()),
        ],
    ),
    "CR LF": ("~plain-lines", during(wire(AGENT, spelt(says()) + "\r\n"))),
    "a blank line": ("~plain-lines", during(wire(AGENT, ""))),
    "a repeated key": (
        "~plain-lines",
        answered(prompt(), wire(AGENT, spelt(stop()).replace('"id":2', '"id":2,"id":2'))),
    ),
    "death on a long line": ("~long-lines", [*start(), prompt(), read(), long_reply(), DIED]),
    "a long request dropped": (
        "~long-lines",
        answered(wire(CLIENT, spelt(prompt(2, "x" * 70_000))), deny(None, -32700), *ping()),
    ),
    "a long reply dropped": ("~long-lines", answered(prompt(), read(), long_reply(), *ping())),
    "a long line excuses no later turn": (
        "7",
        answered(prompt(), read(), long_reply(), stop(), prompt(4)),
    ),
    "a lingering agent": ("~clean-exit", [*start(), End(None, Closer.CLIENT, lingered=True)]),
    # The client.
    "client logs to stdin": ("c1", answered(wire(CLIENT, "hello"), deny(None, -32700))),
    "client does not wait for initialize": ("c2", [hello(), new(), welcome(), deny(1, -32600)]),
    "client has no name": ("~c3", [ask(0, "initialize", protocolVersion=1), welcome(), END]),
    "client goes on with a strange version": ("29 ~c3", [hello(), welcome(0), *ping(), END]),
    "client sends a date as the version": ("s11", [hello("2025-01-01"), deny(0, -32602), END]),
    "client sends latin-1": ("s1", answered(wire(CLIENT, b"\xe9"), deny(None, -32700))),
    "client joins lines": ("s3", answered(wire(CLIENT, spelt(cancel()) * 2))),
    "client batches": ("~s4", answered(Event(CLIENT, [new(5).message]), deny(None, -32600))),
    "client omits jsonrpc": (
        "s5",
        answered(Event(CLIENT, {"id": 5, "method": "logout"}), deny(None, -32600)),
    ),
    "client changes an id": ("s6", during(read(), give("60", CLIENT, content=""))),
    "client never answers": ("s7", during(read())),
    "client reuses an open id": ("~s7", answered(new(5), *ping(5), give(5, sessionId="b"))),
    "client answers with nothing": ("s8", during(read(), line(CLIENT, id=60))),
    "client sends an error of text": ("s9", during(read(), line(CLIENT, id=60, error="no"))),
    "client answers an update": ("s10", during(says(), give(None, CLIENT))),
    "client lists by a relative cwd": ("s20", answered(ask(5, "session/list", cwd="."), listed(5))),
    "client names a server on PATH": (
        "~s20",
        answered(new(5, mcpServers=[stdio_server(command="npx")]), give(5, sessionId="b")),
    ),
    "client adds a key": ("s22", answered(prompt(model="m"), stop())),
    "client refuses meta": ("~s23", during(read(_meta={"a": 1}), deny(60, -32602, CLIENT))),
    "client ignores a custom request": ("s25 ~27", during(ask(60, "_a", AGENT))),
    "client answers a custom notification": (
        "s10 ~s26 ~27",
        during(tell("_a", AGENT), deny(None, -32601, CLIENT)),
    ),
    "client ends lines in CR LF": (
        "~s:plain-lines",
        answered(wire(CLIENT, spelt(cancel()) + "\r")),
    ),
}
