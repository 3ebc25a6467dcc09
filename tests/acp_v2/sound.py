"""Traces that break nothing. Together they keep every rule; the near misses come close to one."""

from tests.acp_v2.faulty_messages import (
    BATCH,
    LONG,
    NOTICE,
    UNKNOWN_CAPABILITY,
    asked_of_client,
    client_is_alive,
    logged_in,
    login,
)
from tests.acp_v2.faulty_sessions import (
    EARLIER,
    ENTRY,
    KEY,
    LATER,
    SECOND_SESSION,
    cancelled,
    delete,
    late_result,
    listing,
    made,
    page,
    patched,
    reading,
    restarted,
    set_up,
)
from tests.acp_v2.script import *
from wireproof.jsonrpc.trace import Event

RENAME = "diff --git /work/a b /work/c\nrename from /work/a b\nrename to /work/c\n"
MOVE = {"operation": "move", "oldPath": "/work/a b", "path": "/work/c"}
QUOTED = (
    'diff --git "/work/\\303\\251" "/work/\\303\\251"\nnew file mode 100644\n@@ -0,0 +1 @@\n--- x\n'
)
EXTENDED = ALL_AGENT | {"_meta": {"x": True}}


def refusing(request, code=-32602, **more):
    return as_tester(session(request, deny(request.message["id"], code, **more), *ping()))


KEEPERS = {
    "a plain turn": session(*turn(), *turn(3), end=End(0, lingered=False)),
    "a bare client": session(*turn(), client={}),
    "a batch is refused": as_tester(session(BATCH, deny(None, -32600))),
    "a broken line is refused": as_tester(session(wire(CLIENT, "{"), deny(None, -32700), *ping())),
    "a long line is read": session(LONG, listed(5)),
    "an unknown method": refusing(ask(5, "_wireproof/x"), -32601),
    "an unadvertised method": refusing(ask(5, "auth/logout"), -32601),
    "malformed params": refusing(ask(5, "session/new")),
    "an unknown session": refusing(prompt(session="z"), -32002, data={"sessionId": "z"}),
    "an extension of the client": session(tell("_x/y"), ask(5, "_x/y"), give(5), agent=EXTENDED),
    "an extension of the agent": session(tell("_x/y", AGENT), *client_is_alive(), agent=EXTENDED),
    "an unknown method for the client": asked_of_client(deny(60, -32601, CLIENT)),
    "_meta": session(
        *turn(_meta={"a": 1}), form(_meta={"a": 1}), give(80, CLIENT, action="cancel")
    ),
    "a request ahead of initialize": again(ask(5, "session/list"), deny(5, -32600)),
    "a late initialize": refusing(hello(id=5), -32600),
    "a later version": again(hello(99, []), welcome()),
    "only v2": [hello(1), too_old(), END],
    "a version as text": again(hello("2"), deny(0, -32602)),
    "a repeated initialize": [*shake({}), *during(*client_is_alive())],
    "an unknown capability": again(hello(2, UNKNOWN_CAPABILITY), welcome()),
    "a login": logged_in(
        login(), give(1), new(2), give(2, sessionId="s"), ask(3, "auth/logout"), give(3)
    ),
    "a file in the cwd": reading("/work/notes.txt"),
    "a location": during(tool(status="completed", locations=[{"path": "/work/a", "line": 1}])),
    "every extra": [
        *made(additionalDirectories=["/b"], mcpServers=[STDIO_SERVER, HTTP_SERVER])[:-1],
        End(0, connected=("m",)),
    ],
    "an unknown transport": refusing(new(5, mcpServers=[{"type": "_wireproof"}])),
    "an unknown mode": refusing(new(5, systemPrompt=system_prompt("_wireproof"))),
    "a busy new session": [
        *shake(),
        new(),
        running(),
        give(1, sessionId="s"),
        running(),
        idle(),
        END,
    ],
    "a resume": reopened(*ping(), resume(), idle(None), give(3), *turn(4)),
    "a replay": session(
        *SECOND_SESSION,
        *turn(5, "Of the other", "s2"),
        *turn(),
        *replay(user(), says_whole(), says()),
    ),
    "an unknown cursor": refusing(resume(replayFrom={"type": "_wireproof"})),
    "a close during work": session(*begin(), close()[0], idle("cancelled"), give(8), *close(9)),
    "a delete during work": session(
        *begin(), delete(), idle("cancelled"), give(6), delete(7), give(7), *ping()
    ),
    "two pages": listing(
        listed(5, "s", next=""), ask(6, "session/list", cursor=""), listed(6, "z"), cwd="/work"
    ),
    "an invented cursor": refusing(ask(5, "session/list", cursor="x")),
    "the latest session first": listing(page(LATER, EARLIER)),
    "rich content": session(prompt(2, LINK, IMAGE), *turn()[1:]),
    "unadvertised content": refusing(prompt(2, AUDIO)),
    "held prompts": during(
        prompt(3, "B"), prompt(4, "C"), user("u3", "B"), user("u4", "C"), accept(4), accept(3)
    ),
    "a failure": session(*begin(), idle("error", error={"code": -32603, "message": "down"})),
    "a granted tool": asks("yes", running(), status("in_progress"), status("completed")),
    "a rejected tool": asks("no", status("failed")),
    "a tool's start crosses its rejection": asks("no", status("in_progress"), status("failed")),
    "a retry": session(*turn(**KEY), prompt(3, **KEY), accept(3, "u2")),
    "a retry after a restart": restarted(
        resume(), idle(None), give(3), prompt(4, **KEY), accept(4, "u2")
    ),
    "a key that is no text": refusing(prompt(idempotencyKey=5)),
    "background work": session(
        *(*begin(), tool(), running(**in_background("t")), cancel()),
        *(idle("cancelled", **in_background("t")), status("completed"), idle(None, background=[])),
    ),
    "usage and commands": during(update("usage_update", used=1, size=2), commands("a", "b")),
    "a held prompt is cancelled": cancelled(deny(3, -32800), before=[prompt(3, "B")]),
    "a held prompt is withdrawn": during(prompt(3, "B"), withdraw(3, CLIENT), deny(3, -32800)),
    "a question is withdrawn": cancelled(
        withdraw(), choose(None), before=[tool(), may_i(), blocked(), status("cancelled")]
    ),
    "a tool is cancelled": during(
        tool(capabilities=CANCELLABLE), cancel_tool(), give(7), status("cancelled")
    ),
    "an unknown tool": refusing(cancel_tool()),
    "a new file with a quoted name": patched("add", "/work/é", QUOTED),
    "a move of a name with a space": during(
        tool(
            status="failed",
            content=[
                {
                    "type": "diff",
                    "changes": [MOVE],
                    "patch": {"format": "git_patch", "text": RENAME},
                }
            ],
        )
    ),
    "a terminal": during(terminal(cwd="/work"), output(), terminal(exitStatus={"exitCode": 0})),
    "a plan": during(plan(planId="p", entries=[ENTRY])),
    "options": configured(
        *(set_option("effort", "high"), give(5, configOptions=settings("high"))),
        *(set_option("effort", "max", 6), deny(6, -32602)),
        update("config_option_update", configOptions=settings()),
    ),
    "a page to visit": session(link(), give(81, CLIENT, action="accept"), complete()),
    "a child": as_tester(
        during(child(), says(session="c"), prompt(3, session="c"), deny(3, -32602), *ping())
    ),
}

# These keep a rule of the client, which arises only when the agent breaks one of its own.
PROVOCATIONS = {
    "a batch": session(Event(AGENT, [NOTICE.message]), deny(None, -32600, CLIENT)),
    "a broken line": session(wire(AGENT, "hi"), deny(None, -32700, CLIENT)),
    "malformed params": asked_of_client(
        deny(60, -32602, CLIENT), method="session/request_permission"
    ),
    "an unadvertised mode": during(form(), deny(80, -32602, CLIENT), client={}),
}

NEAR_MISSES = {
    "the result after the closing idle": session(
        prompt(), user(), running(), says(), idle(), accept()
    ),
    "the result a moment after the closing idle": late_result(500),
    "the result after the next prompt's work": session(
        prompt(), user(), running(), idle(), *turn(3), accept()
    ),
    "running ahead of the user message": session(prompt(), running(), user(), accept(), idle()),
    "a user message in chunks, with other words": session(
        prompt(),
        *[update("user_message_chunk", messageId="u2", content=text(each)) for each in "ab"],
        *(accept(), running(), idle()),
    ),
    "repeated states": session(idle(None), *begin(), running(), idle(), idle(), idle(None)),
    "an old stop reason is repeated ahead of running": session(
        *turn(), *begin(3)[:3], idle(), running(), idle()
    ),
    "work without a prompt": session(running(), says(), idle()),
    "work that starts blocked": session(*begin()[:3], blocked(), idle()),
    "updates while idle": session(*turn(), tool(), status("completed"), says(name="late"), NOTICE),
    "updates ahead of the new session's id": [
        *shake(),
        new(),
        commands("a"),
        idle(None),
        give(1, sessionId="s"),
        END,
    ],
    "one id for three types": during(says(name="u2"), tool("u2", status="failed")),
    "a prompt steers the running work": during(prompt(3, "B"), accept(3), user("u3", "B")),
    "a hook refuses a prompt": session(prompt(), running(), deny(2, -32000), idle("refusal")),
    "a refused prompt is sent again": session(prompt(**KEY), deny(2, -32000), *turn(3, **KEY)),
    "two prompts with the same words, one refused": during(
        prompt(3, "B"),
        prompt(4, "B"),
        withdraw(4, CLIENT),
        user("u3", "B"),
        deny(4, -32800),
        accept(3),
    ),
    "the same key in another session": session(
        *SECOND_SESSION, *turn(**KEY), *turn(3, session="s2", **KEY)
    ),
    "a key is forgotten with its message": restarted(*replay(), *turn(4, **KEY)),
    "a retry from before the trace": [
        *shake(),
        resume(),
        idle(None),
        give(3),
        prompt(**KEY),
        accept(),
        END,
    ],
    "a retry is answered ahead of the first attempt": session(
        prompt(**KEY), user(), running(), prompt(3, **KEY), idle(), accept(3, "u2"), accept()
    ),
    "an earlier cancel ends the work": session(
        *(*begin(), prompt(3, "B"), cancel(), prompt(4, "C"), idle(), *begin(3, "B")[1:]),
        *(cancel(), idle("cancelled"), *turn(4, "C")[1:]),
    ),
    "a repeated state crosses a resume": session(*turn(), *replay(idle(), user())),
    "unprompted work crosses a resume": session(
        *(*turn(), resume(replayFrom=START), running(), says(name="b"), user(), marker()),
        *(running(), give(3), idle()),
    ),
    "a key of 255 emoji": session(*turn(idempotencyKey="\U0001f426" * 255)),
    "an empty prompt is taken": as_tester(
        session(on_session(2, "session/prompt", prompt=[]), *turn()[1:])
    ),
    "nothing is retained": reopened(*replay()),
    "a replay renames the agent's messages": reopened(
        *replay(user(), says_whole("a", name="other"))
    ),
    "a replay goes through a tool's statuses": session(
        *(*begin(), tool(status="completed"), idle(), *close()),
        *replay(tool(status="pending"), status("completed")),
    ),
    "live updates cross a resume": session(
        *(prompt(), accept(), resume(replayFrom=START), user(), running(), says()),
        *(marker(), running(), give(3), says(), idle()),
    ),
    "a resume of work that goes on": [
        *shake(),
        resume(),
        says(),
        running(),
        give(3),
        says(),
        idle(),
        END,
    ],
    "a snapshot with an old stop reason": cancelled(*close(), resume(), idle("cancelled"), give(3)),
    "a cancel crosses the end of the work": during(cancel(), says()),
    "a cancel while idle": session(*turn(), cancel(), *ping(), *turn(3)),
    "a cancel while idle, then unprompted work": session(
        cancel(), running(), *ping(), says(), idle()
    ),
    "a prompt right behind a cancel": session(
        *turn(), cancel(), *begin(3), *ping(), says(name="a3"), idle()
    ),
    "a prompt's result is no proof of a cancel": during(
        cancel(), prompt(3, "B"), accept(3), user("u3", "B"), says()
    ),
    "an outage crosses a cancel": session(
        *begin(), cancel(), idle("error", error={"code": 1, "message": "down"})
    ),
    "a prompt is inserted just before the cancel": session(
        *begin(), prompt(3, "B"), cancel(), user("u3", "B"), idle("cancelled"), accept(3)
    ),
    "a prompt is cancelled before its work starts": session(prompt(), cancel(), accept(), user()),
    "a prompt after the cancel is inserted": session(
        *begin(), cancel(), prompt(3, "B"), idle("cancelled"), *turn(3, "B")[1:]
    ),
    "a prompt is answered after the close": session(
        *begin(), prompt(3), close()[0], idle("cancelled"), give(8), deny(3, -32800)
    ),
    "a prompt crosses a close": session(close()[0], prompt(), give(8), deny(2, -32002)),
    "the client answers ahead of the withdrawal": session(
        *begin(),
        tool(),
        may_i(),
        blocked(),
        cancel(),
        choose(None),
        status("cancelled"),
        idle("cancelled"),
    ),
    "a background question outlasts a cancel": session(
        *(*begin(), tool(), running(**in_background("t")), may_i(), cancel()),
        *(idle("cancelled", **in_background("t")), *ping(), choose("yes"), status("completed")),
    ),
    "the answer ahead of requires_action": during(
        tool(), may_i(), choose("yes"), blocked(), running(), status("completed")
    ),
    "in_progress just ahead of running": asks(
        "yes", status("in_progress"), running(), status("completed")
    ),
    "other work goes on during a question": during(
        tool(), may_i(), says(), choose("yes"), status("completed")
    ),
    "a tool is granted at the second asking": asks(
        "no", may_i(51), choose("yes", 51), running(), status("completed")
    ),
    "a running tool is refused one step": during(
        tool(status="in_progress"), may_i(), blocked(), choose("no"), running(), status("completed")
    ),
    "a tool ends after its work, unlisted": session(*begin(), tool(), idle(), status("completed")),
    "a tool shows a listed terminal": session(
        *(*begin(), terminal(), tool(content=[{"type": "terminal", "terminalId": "x"}])),
        idle(background=[{"type": "terminal", "terminalId": "x"}]),
    ),
    "a tool's cancel crosses its end": during(
        tool(capabilities=CANCELLABLE), cancel_tool(), deny(7, -32602), status("completed")
    ),
    "a tool's cancel crosses the end of the offer": during(
        tool(capabilities=CANCELLABLE),
        status("completed", capabilities=None),
        cancel_tool(),
        deny(7, -32602),
    ),
    "item cancels are not implemented": refusing(cancel_tool(), -32601),
    "the state is lost": session(*begin(), tool(), state("unknown")),
    "the client hangs up during work": session(prompt(), accept(), end=HUNG_UP),
    "the client never answers": session(*begin(), tool(), may_i(), blocked(), end=GAVE_UP),
    "custom values": during(
        state("_thinking", depth=1), update("_x", y=1), tool(kind="_browse", status="failed")
    ),
    "an agreed custom transport": made(mcpServers=[{"type": "_pipe"}]),
    "a format of JSON Schema": session(
        form(
            requestedSchema={
                "type": "object",
                "properties": {"a": {"type": "string", "format": "ipv4"}},
            }
        ),
        give(80, CLIENT, action="cancel"),
    ),
    "an option of a custom type": session(
        configOptions=[{"configId": "a", "name": "A", "type": "_dial", "currentValue": "3"}]
    ),
    "a system prompt is refused with any code": as_tester(
        set_up(deny(1, -32603), systemPrompt=system_prompt("override"))
    ),
    "a notification ahead of initialize": [cancel(), *shake(), END],
    "v1 is refused, and then v2 is chosen": [hello(1), too_old(), *session(*turn())],
    "an agent with both versions is asked for v1": again(hello(1), give(0, protocolVersion=1)),
}
