"""Traces that break rules 25 to 81. Each comes with exactly the rules that it breaks."""

from tests.acp_v2.script import *

SECOND_SESSION = (new(9), give(9, sessionId="s2"))
KEY = {"idempotencyKey": "k"}
LATER, EARLIER = "2026-02-01T00:00:00Z", "2026-01-01T00:00:00Z"
ENTRY = {"content": "a", "priority": "low", "status": "pending"}


def set_up(answer, agent=ALL_AGENT, **params):
    return [*shake(agent=agent), new(**params), answer, END]


def made(agent=ALL_AGENT, **params):
    return set_up(give(1, sessionId="s"), agent, **params)


def listing(*answer, **params):
    return session(ask(5, "session/list", **params), *answer)


def page(*times):
    sessions = [{"sessionId": time, "cwd": "/work", "updatedAt": time} for time in times]
    return give(5, sessions=sessions)


def delete(id=6):
    return on_session(id, "session/delete")


def reading(path):
    sent = probed(prompt(), relative="notes.txt", launch="/launch")
    shown = tool(status="failed", locations=[{"path": path}])
    return session(sent, *begin()[1:], shown, idle())


def restarted(*lines):
    return [*start(), *turn(**KEY), RESTART, *shake(), *lines, END]


def proven_cancel(*lines):
    """The agent answers a later request, and then goes on with the work."""
    return session(*begin(), cancel(), *ping(), says(), *lines)


def cancelled(*lines, before=()):
    return session(*begin(), *before, says(), cancel(), idle("cancelled"), *lines)


def late_result(milliseconds):
    lines = (prompt(), at(0, user()), running(), says(), idle(), at(milliseconds, accept()))
    return session(*lines)


def patched(operation, path, patch):
    return during(diff((operation, path), patch=patch))


SESSION_FAULTS = {
    "list is not served": ("25 39a", listing(deny(5, -32601))),
    "resume is not served": ("25", session(resume(), deny(3, -32601))),
    "close is not served": ("25", session(close()[0], deny(8, -32601))),
    "one id for two sessions": ("26a", session(new(9), give(9, sessionId="s"))),
    "a file from the launch folder": ("26b", reading("/launch/notes.txt")),
    "a tool outside the roots": ("~26c", during(diff(("add", "/etc/a")))),
    "another session's prompt is replayed": (
        "~26d",
        session(
            *SECOND_SESSION, *turn(5, "A secret of s2", "s2"), *replay(user("z", "A secret of s2"))
        ),
    ),
    "extra roots are refused": ("~26e", set_up(deny(1, -32602), additionalDirectories=["/b"])),
    "a prompt without a session": (
        "c27a",
        [*shake(), prompt(), deny(2, -32002, data={"sessionId": "s"}), END],
    ),
    "a session without the capability": ("c27b", set_up(deny(1, -32601), {})),
    "an unadvertised stdio server is taken": (
        "28a c27c",
        made(BARE_AGENT, mcpServers=[STDIO_SERVER]),
    ),
    "an sse server is taken": ("28a c12", made(mcpServers=[HTTP_SERVER | {"type": "sse"}])),
    "two servers with one name": ("c27d", set_up(deny(1, -32602), mcpServers=[STDIO_SERVER] * 2)),
    "a relative cwd": ("c27e", set_up(deny(1, -32602), cwd="work")),
    "a stdio server is refused": ("~28b", set_up(deny(1, -32602), mcpServers=[STDIO_SERVER])),
    "an HTTP server is refused": ("~28c", set_up(deny(1, -32602), mcpServers=[HTTP_SERVER])),
    "a server is never started": (
        "~28d",
        [*made(mcpServers=[STDIO_SERVER])[:-1], End(0, connected=())],
    ),
    "an unadvertised override is taken": ("29 c27c", made(systemPrompt=system_prompt("override"))),
    "an unadvertised system prompt is taken": (
        "~29 c27c",
        made(BARE_AGENT, systemPrompt=system_prompt()),
    ),
    "an image in a system prompt": (
        "c27c",
        set_up(deny(1, -32602), systemPrompt={"mode": "append", "content": [IMAGE]}),
    ),
    "a busy new session says so too early": (
        "30",
        [*shake(), new(), running(), give(1, sessionId="s"), GAVE_UP],
    ),
    "a resume replays unasked": ("31a", reopened(resume(), user(), says(), idle(None), give(3))),
    "a resumed session refuses prompts": (
        "~31b",
        reopened(resume(), idle(None), give(3), prompt(4), deny(4, -32602)),
    ),
    "history after the result": ("32", reopened(*replay(), user())),
    "the whole replay after the result": (
        "32 33 34a",
        [*shake(), resume(replayFrom=START), give(3), user(), marker(), END],
    ),
    "a replay without its marker": (
        "33",
        reopened(resume(replayFrom=START), user(), idle(None), give(3)),
    ),
    "two markers": ("33", reopened(*replay(user(), marker()))),
    "a marker without replayFrom": ("33", reopened(resume(), marker(), idle(None), give(3))),
    "history after the marker": (
        "33",
        reopened(resume(replayFrom=START), marker(), user(), idle(None), give(3)),
    ),
    "a resume without a state": ("34a", reopened(resume(), give(3))),
    "the state ahead of the marker": (
        "34a 34b",
        reopened(resume(replayFrom=START), user(), idle(None), marker(), give(3)),
    ),
    "old states are replayed": (
        "34b",
        reopened(*replay(user(), running(), says_whole("a"), idle())),
    ),
    "a replay makes up new ids": ("35a", reopened(*replay(user("fresh")))),
    "a replay of bare chunks": ("35b", reopened(*replay(user(), says()))),
    "an unknown cursor is taken for the start": (
        "36",
        as_tester(
            reopened(resume(replayFrom={"type": "_wireproof"}), marker(), idle(None), give(3))
        ),
    ),
    "close is answered before the idle": (
        "37a 37c",
        session(*begin(), *close(), idle("cancelled")),
    ),
    "close lets the work finish": (
        "37a",
        session(*begin(), close()[0], *ping(), says(), idle(), give(8)),
    ),
    "close fails": ("~37b", session(close()[0], deny(8, -32603))),
    "an update after the close": ("37c", reopened(update("usage_update", used=1, size=2))),
    "a second delete fails": ("~38a", session(delete(), give(6), delete(7), deny(7, -32002))),
    "a second close fails": ("~38b", reopened(close(9)[0], deny(9, -32002))),
    "a list without sessions": ("39a", listing(give(5))),
    "no match is an error": ("39b", listing(deny(5, -32002), cwd="/none")),
    "the filter is ignored": ("~39c", listing(listed(5, "s"), cwd="/other")),
    "a cursor to nothing": (
        "~39d",
        listing(listed(5, "s", next="n"), ask(6, "session/list", cursor="n"), listed(6)),
    ),
    "an invented cursor is taken": ("~39e c40", listing(listed(5), cursor="x")),
    "a time in words": ("~39f", listing(page("yesterday"))),
    "the oldest session first": ("~39g", listing(page(EARLIER, LATER))),
    "a deleted session is listed": (
        "~41a",
        session(delete(), give(6), ask(5, "session/list"), listed(5, "s")),
    ),
    "a deleted session works on": ("~41b", during(delete(), give(6), says())),
}

PROMPT_FAULTS = {
    "text is refused": ("42a", session(prompt(), deny(2, -32602))),
    "a link is refused": ("42b", session(prompt(2, "See", LINK), deny(2, -32602))),
    "an advertised image is refused": ("~42c", session(prompt(2, IMAGE), deny(2, -32602))),
    "an empty prompt": (
        "c43a",
        session(on_session(2, "session/prompt", prompt=[]), deny(2, -32602)),
    ),
    "unadvertised audio is taken": ("44 c43b", session(prompt(2, AUDIO), *turn()[1:])),
    "v1's result": (
        "11c 45a",
        session(prompt(), user(), running(), idle(), give(2, stopReason="end_turn")),
    ),
    "one id for two prompts": (
        "45a",
        session(*turn(), prompt(3), accept(3, "u2"), running(), idle()),
    ),
    "the result waits for the work": ("45b", late_result(11_000)),
    "the result seems to wait for the work": ("~45b", late_result(3_000)),
    "no user message": ("46", session(prompt(), accept(), running(), says(), idle())),
    "no user message, and the client hangs up": (
        "46",
        session(prompt(), accept(), running(), idle(), *ping(), end=HUNG_UP),
    ),
    "the user message has another id": (
        "46",
        session(prompt(), accept(), user("other"), running(), idle()),
    ),
    "the user message only in a replay": (
        "46",
        session(prompt(), accept(), running(), idle(), *close(), *replay(user())),
    ),
    "an inserted prompt gets an error": (
        "47 ~valid-requests",
        session(
            prompt(),
            user(),
            running(),
            idle("error", error={"code": 1, "message": ""}),
            deny(2, -32603),
        ),
    ),
    "a refused prompt is reported later": (
        "47",
        as_tester(session(prompt(2, "Name a bird", AUDIO), deny(2, -32602), user())),
    ),
    "a second prompt is refused as busy": (
        "48a",
        during(prompt(3, "And"), deny(3, -32000, message="Session is busy")),
    ),
    "a second prompt is invalid": ("48a", during(prompt(3, "And"), deny(3, -32600))),
    "held prompts are swapped": (
        "~48b",
        during(
            prompt(3, "B"), prompt(4, "C"), user("u4", "C"), accept(4), accept(3), user("u3", "B")
        ),
    ),
    "no state at all": ("49a", session(prompt(), accept(), user(), says(), end=GAVE_UP)),
    "idle without running": ("49a", session(prompt(), accept(), user(), says(), idle(), *turn(3))),
    "output ahead of running": (
        "~49a",
        session(prompt(), accept(), user(), says(), running(), idle()),
    ),
    "a held prompt starts no work": (
        "49a",
        session(*begin(), prompt(3, "B"), idle(), accept(3), user("u3", "B")),
    ),
    "work never ends": ("49b", session(*begin(), says(), end=GAVE_UP)),
    "idle without a stop reason": ("~50a", session(*begin(), idle(None))),
    "error without the error": ("~50b", session(*begin(), idle("error"))),
    "a question without requires_action": (
        "~51a",
        during(tool(), may_i(), choose("yes"), status("completed")),
    ),
    "a tool runs in requires_action": (
        "51b",
        asks("yes", status("in_progress"), status("completed")),
    ),
    "a tool's id is used again": (
        "52",
        session(
            *begin(),
            tool(status="failed"),
            idle(),
            *begin(3),
            tool(status="pending"),
            status("failed"),
            idle(),
        ),
    ),
    "a message's id is used again": ("~52", session(*turn(), *begin(3), says(), idle())),
    "a retry is inserted": ("53a", session(*turn(**KEY), *turn(3, **KEY))),
    "a retry of a held prompt is inserted": (
        "53a",
        during(
            prompt(3, "B", **KEY),
            prompt(4, "B", **KEY),
            accept(3),
            user("u3", "B"),
            accept(4),
            user("u4", "B"),
        ),
    ),
    "a retry keeps the id and inserts anyway": (
        "53a",
        session(*turn(**KEY), prompt(3, **KEY), accept(3, "u2"), user("u3")),
    ),
    "a retry is refused": ("53a", session(*turn(**KEY), prompt(3, **KEY), deny(3, -32602))),
    "keys are not supported": ("53a", session(prompt(**KEY), deny(2, -32602))),
    "a restart forgets the key": ("53b", restarted(*replay(user()), *turn(4, **KEY))),
    "a later replay shows the forgotten key's message": (
        "53b",
        restarted(
            resume(), idle(None), give(3), *turn(4, **KEY), *replay(user(), user("u4"), id=5)
        ),
    ),
    "an empty key is taken": ("54", as_tester(session(*turn(idempotencyKey="")))),
    "a long key is taken": ("54", as_tester(session(*turn(idempotencyKey="k" * 256)))),
    "a null key is refused": ("54", session(prompt(idempotencyKey=None), deny(2, -32602))),
    "one key for two prompts": (
        "c55",
        session(*turn(**KEY), prompt(3, "Other", **KEY), deny(3, -32602)),
    ),
    "background is left out": ("56a", during(running(background=[]))),
    "an unannounced background tool": ("56b", session(idle(None, **in_background("t")))),
    "a live tool leaves background": (
        "56c",
        session(tool(), idle(None, **in_background("t")), idle(None, background=[])),
    ),
    "an update for no session": ("~57a", during(says(session="z"))),
    "usage without a size": ("3a ~57b", during(update("usage_update", used=1))),
}

CANCEL_FAULTS = {
    "a cancel is ignored": ("58a", proven_cancel(idle())),
    "a cancel ahead of running is ignored": (
        "58a",
        session(prompt(), cancel(), *begin()[1:], *ping(), says(), idle()),
    ),
    "a cancel during a question is ignored": (
        "58a",
        during(tool(), may_i(), blocked(), cancel(), choose(None), status("failed")),
    ),
    "cancelled work never ends": ("49b 58a", session(*begin(), cancel(), end=GAVE_UP)),
    "an abort is reported as an error": (
        "58b",
        session(*begin(), cancel(), idle("error", error={"code": -32603, "message": "AbortError"})),
    ),
    "a slow cancel": ("~58c", session(*begin(), at(0, cancel()), at(11_000, idle("cancelled")))),
    "a chunk after the cancelled idle": ("59a", cancelled(says())),
    "a tool is cancelled after the idle": ("59a", cancelled(status("cancelled"), before=[tool()])),
    "a cancel stops background work": (
        "59b",
        session(
            *begin(),
            tool(),
            running(**in_background("t")),
            cancel(),
            status("cancelled"),
            idle("cancelled", background=[]),
        ),
    ),
    "a held prompt survives the cancel": (
        "60",
        cancelled(*turn(3, "B")[1:], before=[prompt(3, "B")]),
    ),
    "a held prompt gets an abort": (
        "60",
        cancelled(deny(3, -32603, message="aborted"), before=[prompt(3, "B")]),
    ),
    "a held prompt is dropped in silence": ("2c 60", cancelled(before=[prompt(3, "B")])),
    "a question is not withdrawn": (
        "61",
        session(
            *begin(),
            tool(),
            may_i(),
            blocked(),
            cancel(),
            status("cancelled"),
            idle("cancelled"),
            *ping(),
            choose(None),
        ),
    ),
    "a form is not withdrawn": (
        "61",
        cancelled(*ping(), give(80, CLIENT, action="cancel"), before=[form(), blocked()]),
    ),
    "cancelled work waits for its answer": (
        "61",
        session(*begin(), tool(), may_i(), blocked(), cancel(), end=GAVE_UP),
    ),
    "a withdrawn question is granted": (
        "~c62",
        during(tool(), may_i(), blocked(), withdraw(), choose("yes"), status("failed")),
    ),
    "a withdrawn request gets an abort": (
        "63",
        [*shake(), resume(), withdraw(3, CLIENT), deny(3, -32603, message="aborted"), END],
    ),
    "a client drops a withdrawn request": ("c2c c63", session(form(), withdraw(80))),
    "a cancel of a tool that offers none": (
        "c64",
        during(tool(), cancel_tool(), deny(7, -32602), status("failed")),
    ),
    "a cancel long after the offer ended": (
        "c64",
        during(
            tool(capabilities=CANCELLABLE),
            status("failed", capabilities=None),
            form(),
            give(80, CLIENT, action="cancel"),
            cancel_tool(),
            deny(7, -32602),
        ),
    ),
    "a cancelled terminal never exits": (
        "~65a",
        during(
            terminal(capabilities=CANCELLABLE),
            on_session(7, "terminal/cancel", terminalId="x"),
            give(7),
        ),
    ),
    "an offered cancel is not served": (
        "~65a",
        during(tool(capabilities=CANCELLABLE), cancel_tool(), deny(7, -32601), status("failed")),
    ),
    "an unknown tool is cancelled": ("~65b c64", session(cancel_tool(), give(7))),
}

TOOL_FAULTS = {
    "a tool without a title": ("~66", during(status("failed"))),
    "back to pending": (
        "~67",
        during(tool(status="in_progress"), status("pending"), status("failed")),
    ),
    "a final status is changed": ("~67", during(tool(status="failed"), status("completed"))),
    "a tool is left pending": ("~68", during(tool())),
    "an unlisted tool is left pending": (
        "~68",
        session(*begin(), tool(), idle(background=[]), status("failed")),
    ),
    "a question without options": (
        "69",
        during(tool(), may_i(options=[]), blocked(), deny(50, -32602, CLIENT), status("failed")),
    ),
    "two options with one id": (
        "69",
        during(
            tool(),
            may_i(options=[option("a", "allow_once"), option("a", "reject_once")]),
            blocked(),
            choose(None),
            status("failed"),
        ),
    ),
    "a rejected tool completes": ("70", asks("no", running(), status("completed"))),
    "a rejected tool starts and never ends": (
        "~68 ~70",
        asks("no", running(), status("in_progress")),
    ),
    "a dismissed tool completes": ("70", asks(None, running(), status("completed"))),
    "an unknown option is a grant": ("70 ~c71", asks("maybe", running(), status("completed"))),
    "a flat outcome": (
        "c71",
        during(tool(), may_i(), blocked(), give(50, CLIENT, outcome="cancelled"), status("failed")),
    ),
    "a diff without changes": ("72a", during(diff())),
    "Git's default prefixes": (
        "72b",
        patched("modify", "/work/a", "diff --git a/work/a b/work/a\n"),
    ),
    "a patch of another file": (
        "72b",
        patched("modify", "/work/a", "diff --git /work/b /work/b\n"),
    ),
    "a patch that deletes an added file": (
        "72b",
        patched("add", "/work/a", "diff --git /work/a /work/a\n--- /work/a\n+++ /dev/null\n"),
    ),
    "a patch without a header": ("72b", patched("modify", "/work/a", "@@ -1 +1 @@\n-a\n+b\n")),
    "base64 that is cut in two": ("~73a", during(output("aG"), output("k="))),
    "output after the exit": ("~73b", during(terminal(exitStatus={}), output())),
    "a plan without an id": ("74", during(plan(entries=[ENTRY]))),
    "a plan without entries": ("74", during(plan(planId="p"))),
    "two options with one configId": ("75a", session(configOptions=settings() * 2)),
    "one value twice": ("75a", session(configOptions=[select("a", "x", "xx")])),
    "a value that is not offered": ("75b", session(configOptions=[select("a", "z", "xy")])),
    "only the option that was set": (
        "76a",
        configured(set_option("effort", "low"), give(5, configOptions=settings()[1:])),
    ),
    "an update with one option": (
        "~76b",
        configured(update("config_option_update", configOptions=settings()[1:])),
    ),
    "an unknown option is taken": (
        "77",
        configured(set_option("x", "y"), give(5, configOptions=settings())),
    ),
    "an unknown type of value is taken": (
        "77",
        as_tester(
            configured(
                set_option("effort", "low", type="_wireproof"), give(5, configOptions=settings())
            )
        ),
    ),
    "a refused value takes effect": (
        "75b 77",
        configured(
            set_option("effort", "max"),
            deny(5, -32602),
            update("config_option_update", configOptions=settings("max")),
        ),
    ),
    "two commands with one name": ("78", session(commands("a", "a"))),
    "a command with a space": ("78", session(commands("a b"))),
    "a refused form hangs the work": (
        "49b 79b",
        session(*begin(), form(), blocked(), give(80, CLIENT, action="decline"), end=GAVE_UP),
    ),
    "a completion of nothing": ("79c", session(complete())),
    "an elicitation with two scopes": (
        "79d",
        session(form(requestId=1), give(80, CLIENT, action="cancel")),
    ),
    "a stray completion stalls the client": ("79c c2c c79", session(complete(), form())),
    "a child speaks before it is announced": ("80 ~57a", during(says(session="c"), child())),
    "a child is shown before it is announced": (
        "80",
        during(tool(status="failed", content=[{"type": "session", "sessionId": "c"}]), child()),
    ),
    "a child is unknown to a prompt": (
        "~81a c27a",
        during(child(), prompt(3, session="c"), deny(3, -32002)),
    ),
    "a child is listed": ("~81b", during(child(), ask(5, "session/list"), listed(5, "c"))),
}

FAULTS = SESSION_FAULTS | PROMPT_FAULTS | CANCEL_FAULTS | TOOL_FAULTS
