"""Faulty traces, each with all that it breaks: sessions, turns, tools and the client's services."""

from tests.acp.faulty_messages import answered
from tests.acp.script import *
from wireproof.jsonrpc.trace import End

ERRAND = probed(prompt(2, "Read note.txt"), relative="note.txt", content="token")
CANCELLED_AT_PERMISSION = [*start(), prompt(), tool(), may_i(), cancel(), choose(None)]
LONG = " ".join(f"word{number}" for number in range(100))
FLAG = {"id": "f", "name": "f", "type": "boolean", "currentValue": True}
OPENING = "The first line that the command printed.\n"


def loaded(*replay, history=None):
    return [*start(), *(history or turn()), reopen(), *replay, give(3), END]


def withdrawal(id=2):
    return tell("$/cancel_request", requestId=id)


FAULTS = {
    "no session/new": ("37", answered(new(5), deny(5, -32601))),
    "no session/prompt": ("37", answered(prompt(), deny(2, -32601))),
    "one id for all sessions": ("38", answered(new(5), give(5, sessionId="s"))),
    "paths from the launch folder": (
        "39 ~40",
        answered(probed(ERRAND, **ERRAND.probe, launch="/bin"), *reads("/bin/note.txt"), stop()),
    ),
    "a file outside": ("~40", during(*reads("/work/../etc/passwd"))),
    "a file in a folder of a like name": ("~40", during(*reads("/workshop/a"))),
    "one history for all": (
        "~41",
        loaded(
            *(quotes(), says(), quotes("Name a fish")),
            history=[*turn(), *second_session(), *turn(4, "Name a fish", "A cod", "s2")],
        ),
    ),
    "stdio servers refused": ("42", answered(new(5, mcpServers=[stdio_server()]), deny(5, -32602))),
    "a server fails": ("~42", answered(new(5, mcpServers=[stdio_server()]), deny(5, -32603))),
    "a server ignored": (
        "~43",
        [*shake(), new(mcpServers=[stdio_server()]), give(1, sessionId="s"), End(connected=())],
    ),
    "http servers refused": ("~44", answered(new(5, mcpServers=[HTTP_SERVER]), deny(5, -32602))),
    "roots refused": ("~45", answered(new(5, additionalDirectories=["/b"]), deny(5, -32602))),
    "roots restored": (
        "~45",
        answered(ask(5, "session/list"), listed(5, "s", additionalDirectories=["/b"])),
    ),
    "load replays nothing": ("46", loaded()),
    "load replays nothing, and the recording stops": ("46", loaded()[:-1]),
    "load replays nothing after a restart": (
        "46",
        [*start(), *turn(), End(0, restart=True), *shake(), reopen(), give(3), END],
    ),
    "load leaves out the user": ("46", loaded(says())),
    "load leaves out the agent": ("46", loaded(quotes())),
    "load replays other words": ("46", loaded(quotes(), says("A crow"))),
    "load replays backwards": ("46", loaded(says(), quotes())),
    "load replays the last turn only": (
        "46",
        loaded(
            quotes("Name a fish"), says("A cod"), history=turn() + turn(4, "Name a fish", "A cod")
        ),
    ),
    "load cuts a long answer": ("46", loaded(quotes(), says(LONG[:-9]), history=turn(answer=LONG))),
    "load of an older session has no user": ("~46", [*shake(), reopen(), says(), give(3), END]),
    "load advertised but absent": ("46", answered(reopen(), deny(3, -32601))),
    "load answers first": ("47", [*start(), *turn(), reopen(), give(3), quotes(), says(), END]),
    "load answers before the last entry": (
        "47",
        [*start(), *turn(), reopen(), quotes(), give(3), says(), END],
    ),
    "a loaded session is deaf": ("~48", [*shake(), reopen(), give(3), prompt(), deny(2, -32002)]),
    "resume replays": ("49", [*start(), *turn(), reopen(3, "resume"), says(), give(3), END]),
    "resume replays tools": (
        "49",
        [*during(tool(status="failed"))[:-1], reopen(3, "resume"), tool(), give(3), END],
    ),
    "a late answer in an older session": ("47", [*shake(), reopen(), quotes(), give(3), says()]),
    "a late tool in the replay": (
        "47",
        [*during(tool(status="failed"))[:-1], reopen(), quotes(), give(3), tool(), END],
    ),
    "a new tool after the load": ("~late-content", [*loaded(quotes(), says())[:-1], tool()]),
    "a greeting after the load": ("~late-content", [*loaded(quotes(), says())[:-1], says("Hi")]),
    "a custom key excuses no empty replay": (
        "46 s22",
        [*start(), *turn(), reopen(extra=1), give(3), END],
    ),
    "a custom key excuses a refusal": ("s22", answered(prompt(extra=1), deny(2, -32602))),
    "resume reports an unseen tool": ("~49", [*shake(), reopen(3, "resume"), tool(), give(3), END]),
    "a resumed session is deaf": (
        "~50",
        [*shake(), reopen(3, "resume"), give(3), prompt(), deny(2, -32603)],
    ),
    "close lets the turn run": ("51", during(on_session(5, "session/close"), give(5), says())),
    "close drops the turn": ("7 51", answered(prompt(), on_session(5, "session/close"), give(5))),
    "close fails": ("~52", answered(on_session(5, "session/close"), deny(5, -32603))),
    "close gives null": (
        "~11 ~52",
        answered(on_session(5, "session/close"), line(AGENT, id=5, result=None)),
    ),
    "list has no array": ("53", answered(ask(5, "session/list"), give(5))),
    "list needs params": ("53", answered(ask(5, "session/list"), deny(5, -32602))),
    "no match is null": ("54", answered(ask(5, "session/list", cwd="/b"), give(5, sessions=None))),
    "no match is an error": ("54", answered(ask(5, "session/list", cwd="/b"), deny(5, -32002))),
    "no match lists all": (
        "54 ~55",
        answered(probed(ask(5, "session/list", cwd="/b"), empty=True), listed(5, "s")),
    ),
    "the filter is ignored": ("~55", answered(ask(5, "session/list", cwd="/b"), listed(5, "s"))),
    "a cursor past the end": (
        "~56",
        answered(
            *(ask(5, "session/list"), listed(5, "s", next="c")),
            *(ask(6, "session/list", cursor="c"), listed(6)),
        ),
    ),
    "any cursor will do": ("~57 c13", answered(ask(5, "session/list", cursor="c"), listed(5))),
    "a Unix time": ("~58", during(update("session_info_update", updatedAt="1766000000"))),
    "a time in words": ("~58", answered(ask(5, "session/list"), listed(5, "s", updatedAt="now"))),
    "delete does nothing": (
        "~59",
        answered(on_session(5, "session/delete"), give(5), ask(6, "session/list"), listed(6, "s")),
    ),
    "a second delete fails": (
        "~60",
        answered(
            on_session(5, "session/delete"),
            give(5),
            on_session(6, "session/delete"),
            deny(6, -32002),
        ),
    ),
    "text refused": ("61", answered(prompt(), deny(2, -32602))),
    "the model is down": ("~valid-requests", answered(prompt(), deny(2, -32603))),
    "links refused": ("62", answered(prompt(2, "See", LINK), deny(2, -32602))),
    "a link may have met an outage": ("~62", answered(prompt(2, LINK), deny(2, -32603))),
    "links crash": ("62", [*start(), *turn(), probed(prompt(4, LINK)), deny(4, -32603)]),
    "images refused": ("~63", answered(prompt(2, "See", IMAGE), deny(2, -32602))),
    "an invented stop reason": ("64", answered(prompt(), stop(2, "error"))),
    "no stop reason": ("64", answered(prompt(), give(2))),
    "updates for an unknown session": ("~65", during(says(session="x"))),
    "updates for another session": ("~65", during(*second_session(), says(session="s2"))),
    "meta redirects the updates": (
        "~65",
        [
            *(*start(), *second_session(), prompt(), cancel(), stop(2, "cancelled")),
            *(prompt(4, session="s2", _meta={"session_id": "s"}), says(), stop(4)),
        ],
    ),
    "one message id for all": (
        "~66",
        [*start(), prompt(), says(messageId="m"), stop(), prompt(4), says(messageId="m"), stop(4)],
    ),
    "usage without a size": ("11 ~67", during(update("usage_update", used=1))),
    "one turn only": ("~68", [*start(), *turn(), prompt(4), deny(4, -32603)]),
    "a new tool after the cancel": (
        "~69",
        [*CANCELLED_AT_PERMISSION, tool("u"), stop(2, "cancelled")],
    ),
    "a slow cancel": ("~69", answered(prompt(), at(0, cancel()), at(10_001, stop(2, "cancelled")))),
    "cancel reported as a normal end": ("70", during(cancel(), *ping(), says())),
    "cancel ignored at a permission": ("70", [*CANCELLED_AT_PERMISSION, stop()]),
    "cancel ignored at a later read": ("70", during(cancel(), *reads())),
    "a cancelled turn hangs": ("7 70", [*CANCELLED_AT_PERMISSION, END]),
    "a cancel becomes an error": ("71", [*CANCELLED_AT_PERMISSION, deny(2, -32603)]),
    "an abort escapes": ("71", answered(prompt(), cancel(), deny(2, -32603, message="AbortError"))),
    "-32800 for a cancelled turn": ("71", answered(prompt(), cancel(), deny(2, -32800))),
    "text after a cancelled turn": (
        "72",
        answered(prompt(), cancel(), stop(2, "cancelled"), says()),
    ),
    "a tool ends after a cancelled turn": (
        "72",
        [*CANCELLED_AT_PERMISSION, stop(2, "cancelled"), status("failed")],
    ),
    "a withdrawn request dropped": ("7 73", answered(prompt(), withdrawal())),
    "a withdrawal becomes an internal error": (
        "73",
        answered(prompt(), withdrawal(), deny(2, -32603, message="Cancelled")),
    ),
    "a tool never announced": ("~75", during(may_i(), choose("no"), status("failed"))),
    "one tool id for all": ("~76", during(tool(status="completed"), tool(status="completed"))),
    "a cancelled status": ("77", during(tool(), status("cancelled"), status("failed"))),
    "no in_progress": ("~78", during(tool(), may_i(), choose("yes"), status("completed"))),
    "a tool left pending": ("~79", during(tool())),
    "an invented kind": (
        "80",
        during(tool(), may_i(options=[option("a", "allow")]), choose(None), status("failed")),
    ),
    "twin options": (
        "~81",
        during(tool(), may_i(50, [option("a", "reject_once")] * 2), choose("a")),
    ),
    "a rejected tool runs": ("~81", during(tool(), may_i(), choose("no"), status("completed"))),
    "a rejected tool starts and never ends": (
        "~81",
        during(tool(), may_i(), choose("no"), status("in_progress")),
    ),
    "a rejected write happens": (
        "~81",
        during(
            tool(locations=[{"path": "/work/a"}]), may_i(), choose("no"), write(), give(61, CLIENT)
        ),
    ),
    "a plan without status": (
        "82",
        during(update("plan", entries=[{"content": "a", "priority": "low"}])),
    ),
    "a mode that is not there": ("~83", start(modes=modes("x"), configOptions=settings())),
    "a mode refused": (
        "~83",
        [*configured(), on_session(5, "session/set_mode", modeId="code"), deny(5, -32601)],
    ),
    "an option without a value": ("84", start(configOptions=[select("a", None, ["x"])])),
    "a value that is no choice": ("~84", start(configOptions=[select("a", "y", ["x"])])),
    "only the changed option": (
        "85",
        [
            *configured(),
            set_option(5, "effort", "high"),
            give(5, configOptions=settings("ask", "high")[1:]),
        ],
    ),
    "the old value": (
        "85",
        [*configured(), set_option(5, "effort", "high"), give(5, configOptions=settings())],
    ),
    "no options returned": ("85", [*configured(), set_option(5, "effort", "high"), give(5)]),
    "an update of one option": (
        "~86",
        [*configured(), update("config_option_update", configOptions=settings()[1:])],
    ),
    "any mode will do": (
        "~87 ~c:offered-choices",
        [*configured(), on_session(5, "session/set_mode", modeId="x"), give(5)],
    ),
    "an unknown value crashes": (
        "~87 ~c:offered-choices",
        [*configured(), set_option(5, "effort", "x"), deny(5, -32603)],
    ),
    "a boolean option unasked": ("88 32", start({}, configOptions=[FLAG])),
    "modes alone": ("~89", start(modes=modes())),
    "modes out of step": (
        "~89",
        [
            *(*configured(), on_session(5, "session/set_mode", modeId="code"), give(5)),
            *(set_option(6, "effort", "high"), give(6, configOptions=settings("ask", "high"))),
        ],
    ),
    "a file call without the capability": ("90 32", during(*reads(), client={})),
    "a write where only reads are offered": (
        "90",
        during(
            write(), give(61, CLIENT), client={"fs": {"readTextFile": True, "writeTextFile": False}}
        ),
    ),
    "a terminal unasked": ("91", during(*terminal(), *release(), client={"terminal": False})),
    "a terminal leaks": ("92", during(*terminal())),
    "a killed terminal leaks": (
        "92",
        [*during(*terminal(), use(71, "kill"), give(71, CLIENT))[:-1], HUNG_UP],
    ),
    "a released terminal used": (
        "~93",
        during(*terminal(), *release(), use(71, "output"), deny(71, -32002, CLIENT)),
    ),
    "an invented terminal shown": (
        "~93",
        during(tool(status="completed", content=[{"type": "terminal", "terminalId": "y"}])),
    ),
    "an empty capability taken for forms": (
        "94 32",
        during(form(), deny(80, -32602, CLIENT), client={"elicitation": {}}),
    ),
    "death on a decline": (
        "7 95",
        [*start(), prompt(), form(), give(80, CLIENT, action="decline"), DIED],
    ),
    "twin elicitations": (
        "96",
        during(
            link(), link(82), give(81, CLIENT, action="cancel"), give(82, CLIENT, action="cancel")
        ),
    ),
    "another id completed": (
        "96",
        during(link(), give(81, CLIENT, action="accept"), complete("f")),
    ),
    "a notice unasked": ("97 32", during(update("notice", severity="info", title="a"), client={})),
    "a plan operation unasked": ("98 32", during(update("plan_removed", planId="p"), client={})),
    "a subagent unasked": ("99 32", during(update("subagent_update", sessionId="c"), client={})),
    "text after the response": ("~late-content", answered(prompt(), stop(), says())),
    "commands before the session": (
        "~early-updates",
        answered(
            new(5),
            update("available_commands_update", "b", availableCommands=[]),
            give(5, sessionId="b"),
        ),
    ),
    # The client.
    "client prompts a closed session": (
        "c4",
        answered(
            on_session(5, "session/close"),
            give(5),
            prompt(),
            deny(2, -32002, data={"sessionId": "s"}),
        ),
    ),
    "client loads unasked": ("c5", [*shake(agent={}), reopen(), deny(3, -32601)]),
    "client sends http unasked": (
        "c6",
        [*shake(agent={}), new(mcpServers=[HTTP_SERVER]), deny(1, -32602)],
    ),
    "client sends a relative cwd": ("c7", answered(new(5, cwd="."), deny(5, -32602))),
    "client sends an image unasked": ("c8", [*start(agent={}), prompt(2, IMAGE), deny(2, -32602)]),
    "client sends a terminal login": (
        "c9",
        [*shake(authMethods=[TERMINAL_LOGIN]), ask(1, "authenticate", methodId="tui"), give(1)],
    ),
    "client's permission reply lacks its wrapper": (
        "c10 s22",
        during(tool(), may_i(), give(50, CLIENT, optionId="yes"), status("failed")),
    ),
    "client invents an option": ("~c10", during(tool(), may_i(), choose("x"), status("failed"))),
    "client grants after cancelling": (
        "c11",
        answered(prompt(), may_i(), cancel(), choose("yes"), stop(2, "cancelled")),
    ),
    "client forgets the permission": (
        "c11 s7",
        answered(prompt(), may_i(), cancel(), stop(2, "cancelled")),
    ),
    "client forgets the permission, and quits later": (
        "c11",
        [*start(), prompt(), may_i(), cancel(), stop(2, "cancelled"), *turn(4), HUNG_UP],
    ),
    "client changes a cursor": (
        "c13",
        answered(
            *(ask(5, "session/list"), listed(5, "s", next="c=")),
            *(ask(6, "session/list", cursor="c"), deny(6, -32602)),
        ),
    ),
    "client does not create files": ("c16", during(write(), deny(61, -32002, CLIENT))),
    "client ignores the limit": ("~c16", during(*reads(content="a\nb\nc", limit=2))),
    "client passes on ENOENT": ("~c17", during(read(), deny(60, -32603, CLIENT, "ENOENT"))),
    "client frees a killed terminal": (
        "~c18",
        during(
            *(*terminal(), use(71, "kill"), give(71, CLIENT)),
            *(use(72, "output"), deny(72, -32002, CLIENT), *release()),
        ),
    ),
    "client keeps a released terminal": ("~c18 ~93", during(*terminal(), *release(), *output(""))),
    "client counts characters": (
        "c19",
        during(*terminal(outputByteLimit=3), *output("éé"), *release()),
    ),
    "client cuts a character": ("c19", during(*terminal(), *output("\ufffda"), *release())),
    "client cuts from the back": (
        "~c19",
        during(*terminal(), *output(OPENING, False), *output(OPENING + "a", id=72), *release()),
    ),
    "client takes any mode": (
        "94 32 ~c20",
        during(form(), give(80, CLIENT, action="cancel"), client={}),
    ),
    "client dies on a stray completion": ("96 c20 s7", during(complete(), read())),
    "client overlaps prompts": ("~c:one-prompt", during(prompt(4), deny(4, -32602))),
}
