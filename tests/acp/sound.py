"""Traces that break nothing: one that keeps every rule, and near misses of the faulty ones."""

import json

from tests.acp import faulty_conduct
from tests.acp.faulty_messages import BIG, answered, long_reply, spelt
from tests.acp.faulty_sessions import CANCELLED_AT_PERMISSION, ERRAND, LONG, loaded, withdrawal
from tests.acp.script import *
from wireproof.jsonrpc.trace import Closer, End

META = {"_meta": {"example.com/x": True}}
ENTRY = {"content": "a", "priority": "low", "status": "pending"}
SERVERS = [stdio_server(), HTTP_SERVER]

# Both sides keep every rule that two correct peers can show.
TOUR = [
    *shake(ALL_CLIENT | META, ALL_AGENT | META, authMethods=[{"id": "a", "name": "A"}]),
    *(ask(20, "authenticate", methodId="a"), give(20)),
    new(mcpServers=SERVERS, additionalDirectories=["/more"]),
    give(1, sessionId="s", modes=modes(), configOptions=settings()),
    *(on_session(21, "session/set_mode", modeId="code"), give(21)),
    update("config_option_update", configOptions=settings("code")),
    *(set_option(22, "effort", "high"), give(22, configOptions=settings("code", "high"))),
    *(prompt(2, "Name a bird", LINK, IMAGE, **META), update("plan", entries=[ENTRY])),
    *(tool(locations=[{"path": "/work/a", "line": 1}]), may_i(), choose("yes")),
    *(status("in_progress"), *reads(limit=1, **META), write(), give(61, CLIENT)),
    *(read(), long_reply(), read("/more/b"), deny(60, -32002, CLIENT), status("completed")),
    *(*terminal(outputByteLimit=4), status("completed", content=faulty_conduct.SHOWN)),
    *(*output("éé"), *release(), update("subagent_update", sessionId="child")),
    *(form(), give(80, CLIENT, action="decline"), link(), give(81, CLIENT, action="accept")),
    *(complete(), complete(), tell("_x", AGENT), ask(62, "_x", AGENT), deny(62, -32601, CLIENT)),
    update("usage_update", used=1, size=2, cost={"amount": 1, "currency": "credits"}),
    *(says(messageId="m"), stop(), tell("_x"), ask(24, "_x"), deny(24, -32601)),
    *(*second_session(), *turn(4, "Name a fish", "A cod", "s2")),
    *(reopen(), quotes(), tool(status="completed"), says(), give(3), *turn(5)),
    *(reopen(6, "resume"), give(6, modes=modes("code"), configOptions=settings("code", "high"))),
    *(prompt(7), tool("u"), may_i(toolCallId="u"), cancel(), choose(None), stop(7, "cancelled")),
    *(prompt(8), withdrawal(8), deny(8, -32800)),
    *(prompt(10), on_session(11, "session/close"), stop(10, "cancelled"), give(11)),
    *(on_session(12, "session/delete"), give(12), on_session(13, "session/delete"), give(13)),
    *(ask(14, "session/list"), listed(14, "s2", next="c", updatedAt="2026-01-02T03:04:05.678Z")),
    *(ask(15, "session/list", cursor="c", cwd="/work/"), listed(15, "s3")),
    *(ask(16, "session/list", cwd="/none"), listed(16), ask(17, "logout"), give(17)),
    End(0, Closer.CLIENT, lingered=False, connected=("m",)),
]

# A test client breaks rules, and the agent answers each as it should.
PROVOCATIONS = [
    *(
        probed(new()),
        deny(1, -32600),
        hello(999, {}),
        welcome(1, {}),
        new(),
        give(1, sessionId="s"),
    ),
    *(ask(5, "nope"), deny(5, -32601), ask(6, "session/list"), deny(6, -32601)),
    *(ask(7, "session/new"), deny(7, -32602), wire(CLIENT, "{oops"), wire(CLIENT, "42")),
    *(deny(None, -32600), deny(None, -32700), Event(CLIENT, {"jsonrpc": "2.0", "id": 8})),
    *(deny(8, -32600), prompt(3, session="x"), deny(3, -32002, data={"sessionId": "x"})),
    *(ERRAND, says("It says token"), stop(), End(0, restart=True)),
    *(*shake(), ask(5, "session/list", cursor="x"), deny(5, -32602)),
    *(new(), give(1, sessionId="s", configOptions=settings()[1:])),
    *(set_option(6, "effort", "x"), deny(6, -32602), END),
]

NEAR_MISSES = {
    "odd ids": [*start(), *ping(0), *ping(""), *ping("é"), *ping(-1), *ping(BIG), END],
    "an id spelt as a float": answered(new(5), give(5.0, sessionId="b")),
    "both sides use one id at once": during(*reads(id=2)),
    "a raw line separator": during(
        wire(AGENT, json.dumps(says("a\u2028b").message, ensure_ascii=False))
    ),
    "the recording stops while all is owed": [*start(), prompt(), *terminal(), tool(), may_i()],
    "the editor quits in a turn": [*start(), prompt(), *terminal(), may_i(), HUNG_UP],
    "the agent is killed within a line": [*start(), wire(AGENT, '{"js', ended=False), HUNG_UP],
    "a long line survived": [*start(), prompt(), read(), long_reply(), stop(), END],
    "a login wall": [*shake(), new(), deny(1, -32000), END],
    "a login lapses": answered(prompt(), deny(2, -32000)),
    "a session that was never stored": [*shake(), reopen(), deny(3, -32602), END],
    "a cancel crosses the end of the turn": during(says(), cancel()),
    "updates in flight after a cancel": during(cancel(), says(), says()),
    "a later answer just before the end": during(cancel(), says(), *ping()),
    "an earlier request answered after the cancel": during(new(5), cancel(), ping(5)[1], says()),
    "a release answered after the cancel": during(*terminal(), cancel(), *release()),
    "a cancel for another session": during(
        *second_session(), tell("session/cancel", sessionId="s2"), *ping(), says()
    ),
    "a cancel before the turn": [*start(), cancel(), prompt(), *ping(), says(), stop(), END],
    "an outage crosses a cancel": answered(prompt(), cancel(), deny(2, -32603)),
    "a close crosses the end of the turn": during(on_session(5, "session/close"), give(5)),
    "a permission asked after the cancel": answered(
        prompt(), cancel(), may_i(), choose("no"), stop(2, "cancelled")
    ),
    "a tool fails before the cancelled response": [
        *(*CANCELLED_AT_PERMISSION, status("failed"), stop(2, "cancelled")),
        *(update("usage_update", used=1, size=2), END),
    ],
    "a withdrawal that is not honoured": during(withdrawal(), says()),
    "a replay cut otherwise": loaded(
        quotes("Name"), quotes(" a bi"), quotes("rd\n"), says("A wren.")
    ),
    "a long replay a letter at a time": loaded(
        quotes(), *map(says, LONG), history=turn(answer=LONG)
    ),
    "a replay without the cancelled turn": loaded(
        quotes(),
        says(),
        history=[*turn(), prompt(4, "Go"), says("On"), cancel(), stop(4, "cancelled")],
    ),
    "a replay without the slash command": loaded(history=turn(question="/help")),
    "a replay with its tools": loaded(
        *(quotes(), tool(status="completed"), says()),
        history=[prompt(), tool(status="completed"), says(), stop()],
    ),
    "an empty replay of an unseen session": [*shake(), reopen(), give(3), END],
    "a greeting on resume": [*start(), *turn(), reopen(3, "resume"), says("Hello again"), give(3)],
    "ids start over after a restart": [*start(), *turn(), End(0, restart=True), *start(), END],
    "a subagent's own updates": during(update("subagent_update", sessionId="c"), says(session="c")),
    "Windows paths": [
        *(*shake(), new(cwd="C:\\Work"), give(1, sessionId="s"), prompt()),
        *(*reads("c:/work/sub/a"), stop(), END),
    ],
    "a file outside with permission": during(
        tool(status="in_progress"),
        may_i(),
        choose("yes"),
        *reads("/etc/hosts"),
        status("completed"),
    ),
    "a tool's start crosses its rejection": during(
        tool(), may_i(), choose("no"), status("in_progress"), status("failed")
    ),
    "a wrong guess at the errand": answered(
        *(ERRAND, tool(status="failed", locations=[{"path": "/note.txt"}])),
        *(*reads("/work/note.txt"), stop()),
    ),
    "a default variant that spells its tag": [
        *shake(authMethods=[{"type": "agent", "id": "a", "name": "A"}]),
        *(new(mcpServers=[stdio_server(type="stdio")]), give(1, sessionId="s")),
    ],
    "free keys in raw input and meta": during(tool(status="failed", rawInput={"a_b": 1}, **META)),
    "content on a decline": during(form(), give(80, CLIENT, action="decline", content=None)),
    "params left out": answered(line(CLIENT, id=5, method="session/list"), listed(5)),
    "a client of v2 falls back": [
        ask(0, "initialize", protocolVersion=2, info=INFO, capabilities={}),
        *(welcome(), *ping(), END),
    ],
    "a test client hears of v2": [probed(hello(999)), give(0, protocolVersion=2, info=INFO), END],
    "a message that is raw but sound": answered(prompt(), Event(AGENT, raw=spelt(stop()))),
    **faulty_conduct.NEAR_MISSES,
}
