"""Traces on the edge of proof: each fault with all that it breaks, and the near misses."""

from tests.acp.faulty_messages import answered
from tests.acp.faulty_sessions import ERRAND, LONG, loaded
from tests.acp.script import *
from wireproof.jsonrpc.trace import Closer, End

RESTART = End(0, Closer.CLIENT, restart=True)
TIMED_OUT = End(None, Closer.TIMEOUT)
SHOWN = [{"type": "terminal", "terminalId": "x"}]
SYSTEM_PROMPTS = {"loadSession": True, "sessionCapabilities": {"systemPrompt": {}}}
PROVIDERS = [select("provider", "a", ["a", "b"]), select("region", "eu", ["eu", "us"])]
NOTICE = says("Warning: low quota\n")
# A first turn that leaves the tool "t" running, and the start of a second.
BACKGROUND = [*start(), prompt(), tool(status="in_progress"), stop(2, "max_tokens"), prompt(4)]
TWO_TURNS = [
    *start(),
    new(9, cwd="/other"),
    give(9, sessionId="s2"),
    prompt(),
    prompt(4, session="s2"),
]


def with_agent_text(*chunks):
    return [prompt(), *chunks, stop()]


def errand(*lines, **probe):
    return answered(probed(ERRAND, **ERRAND.probe, **probe), *lines, stop())


def failed_read(path, **more):
    return tool(status="failed", locations=[{"path": path}], **more)


def instructed(mode="append", *content, request=None, agent=SYSTEM_PROMPTS):
    given = {"mode": mode, "content": list(content)}
    return [*shake(agent=agent), (request or new)(1, systemPrompt=given), HUNG_UP]


def provider(id, value):
    return [
        set_option(id, "provider", value),
        give(id, configOptions=[PROVIDERS[0] | {"currentValue": value}]),
    ]


def child(name="kid", parent="s"):
    return update("subagent_update", parent, sessionId=name)


def command(words, **more):
    create = on_session(70, "terminal/create", AGENT, command=words, **more)
    return during(create, give(70, CLIENT, terminalId="x"), *release())


def in_session(session, event):
    return line(
        event.side, **event.message | {"params": event.message["params"] | {"sessionId": session}}
    )


def after_choosing(*choice, how="load", **result):
    return [*configured(), *choice, RESTART, *shake(), reopen(3, how), give(3, **result), END]


HIGH_EFFORT = [set_option(5, "effort", "high"), give(5, configOptions=settings("ask", "high"))]
CODE_MODE = [on_session(5, "session/set_mode", modeId="code"), give(5)]
DEFAULTS = {"modes": modes(), "configOptions": settings()}

FAULTS = {
    # Shapes.
    "params are a number": ("11 ~27", during(line(AGENT, method="_a", params=7))),
    "params are text for an unstable method": (
        "11 ~24",
        during(line(AGENT, method="auth/status_update", params="a")),
    ),
    "client's params are a flag": ("s11 ~s27", answered(line(CLIENT, method="_a", params=True))),
    "a retired member": ("~22", start(models={"currentModelId": "m"})),
    "a retired member excuses no other": ("22", start(models={}, mine=1)),
    "a retired member in the wrong message": ("22", answered(prompt(), stop(models={}))),
    "a retired method": ("~s24", answered(ask(5, "session/set_model"), deny(5, -32601))),
    "null for a list with a default": ("~11", during(*terminal(args=None, env=None), *release())),
    "null for an optional member": ("~11", during(tool(status="failed", locations=None))),
    "null for a list that is needed": ("82", during(update("plan", entries=None))),
    "nulls do not hide a breach": (
        "s11",
        answered(new(5, mcpServers=[stdio_server(args=None)] * 12 + [{}]), deny(5, -32602)),
    ),
    "client's null for an empty result": (
        "~s11",
        during(write(), line(CLIENT, id=61, result=None)),
    ),
    "null for a result that has members": ("s11", during(read(), line(CLIENT, id=60, result=None))),
    "a custom key on an error": ("~22", answered(prompt(), deny(2, -32000, stack="..."))),
    "a custom key beside the method": (
        "~s22",
        answered(line(CLIENT, **cancel().message, type="A")),
    ),
    # Refusals that may have another cause.
    "a missing cwd with a server": (
        "~valid-requests",
        answered(
            new(5, cwd="/no", mcpServers=[stdio_server()]), deny(5, -32602, message="No such cwd")
        ),
    ),
    "an untried cwd with a server": (
        "~42",
        [*shake(), new(mcpServers=[stdio_server()]), deny(1, -32602), END],
    ),
    "servers refused by name": (
        "42",
        [*shake(), new(mcpServers=[stdio_server()]), deny(1, -32602, message="no MCP here"), END],
    ),
    "a link to a missing file": (
        "~valid-requests",
        answered(prompt(2, LINK), deny(2, -32602, message="/work/a does not exist")),
    ),
    "a prompt that is too long": (
        "~valid-requests",
        answered(prompt(), deny(2, -32602, message="Prompt is too long")),
    ),
    "an unknown slash command": ("~valid-requests", answered(prompt(2, "/x"), deny(2, -32602))),
    "the client's error passed on": (
        "~valid-requests",
        answered(prompt(), read(), deny(60, -32601, CLIENT), deny(2, -32601)),
    ),
    "a link while the model never spoke": (
        "~62",
        [*start(), prompt(), stop(), probed(prompt(4, LINK)), deny(4, -32603), END],
    ),
    "a link as the model goes down": (
        "~62",
        [*start(), *turn(), probed(prompt(4, LINK)), deny(4, -32603), prompt(5), stop(5), END],
    ),
    "a link crashes between two answers": (
        "62",
        [*start(), *turn(), probed(prompt(4, LINK)), deny(4, -32603), *turn(5), END],
    ),
    "a deleted session's id again": (
        "~38",
        answered(on_session(5, "session/delete"), give(5), new(6), give(6, sessionId="s")),
    ),
    # Relative paths.
    "a stray path that the model may have chosen": ("~39", errand(failed_read("/x/note.txt"))),
    "a stray path under the scripted model": (
        "39",
        errand(failed_read("/x/note.txt"), scripted=True),
    ),
    "a stray path in the launch folder": ("39", errand(failed_read("/x/note.txt"), launch="/x")),
    "a stray path made of a relative one": (
        "39",
        errand(failed_read("/x/note.txt", rawInput={"file": "./note.txt"})),
    ),
    # Replays.
    "a notice is not replayed": (
        "~46",
        loaded(quotes(), says(), history=with_agent_text(NOTICE, says())),
    ),
    "a closing notice is not replayed": (
        "~46",
        loaded(quotes(), says(), history=with_agent_text(says(), says("Context is 90% full"))),
    ),
    "a turn of only a notice is not replayed": (
        "~46",
        loaded(
            *(quotes(), says(), quotes("Go on")),
            history=[*with_agent_text(says(messageId="m")), prompt(4, "Go on"), NOTICE, stop(4)],
        ),
    ),
    "the notice is replayed and the answer lost": (
        "46",
        loaded(quotes(), NOTICE, history=with_agent_text(NOTICE, says(messageId="m"))),
    ),
    "only the first chunk is replayed": (
        "46",
        loaded(quotes(), says("A small"), history=with_agent_text(says("A small"), says(" wren"))),
    ),
    "a long part of the answer is lost": (
        "46",
        loaded(quotes(), says("Well."), history=with_agent_text(says("Well.\n"), says(LONG * 2))),
    ),
    "live chunks twice, the replay once": (
        "~text-once",
        loaded(quotes(), says(), history=with_agent_text(says(), says())),
    ),
    "each chunk twice": ("~text-once", during(*[says(word) for word in "aabbcc"])),
    "the answer again whole": (
        "~text-once",
        during(says("A small "), says("wren"), says("A small wren")),
    ),
    "load drops the tools": (
        "~replayed-tools",
        loaded(quotes(), says(), history=with_agent_text(tool(status="completed"), says())),
    ),
    "load adds a preamble": (
        "~replayed-user-text",
        loaded(quotes("<context>You are an agent.</context>"), quotes(), says()),
    ),
    "load forgets an option": ("~kept-settings", after_choosing(*HIGH_EFFORT, **DEFAULTS)),
    "resume forgets the mode": (
        "~kept-settings",
        after_choosing(*CODE_MODE, how="resume", **DEFAULTS),
    ),
    "the agent's own session is not found": (
        "~own-session",
        [*start(), *turn(), RESTART, *shake(), reopen(), deny(3, -32602), END],
    ),
    "text on the resume of an unseen session": (
        "~49",
        [*shake(), reopen(3, "resume"), says(), give(3)],
    ),
    "a notice comes again on resume": (
        "~49",
        [*start(), *with_agent_text(NOTICE, says()), reopen(3, "resume"), NOTICE, give(3), END],
    ),
    # Cancels.
    "cancelled with no cancel": ("~unasked-cancel", answered(prompt(), stop(2, "cancelled"))),
    "a stale cancel ends the next turn": (
        "~unasked-cancel",
        answered(cancel(), prompt(), stop(2, "cancelled")),
    ),
    "one session's cancel ends another's turn": (
        "~unasked-cancel",
        [*TWO_TURNS, cancel(), stop(2, "cancelled"), stop(4, "cancelled"), END],
    ),
    "a cancel after a load is lost": ("70", during(reopen(), give(3), cancel(), *ping(), says())),
    "close ends the turn in an error": (
        "~51",
        answered(prompt(), on_session(5, "session/close"), deny(2, -32603), give(5)),
    ),
    "an error just after the cancel was read": (
        "~71",
        answered(prompt(), cancel(), *ping(), deny(2, -32603)),
    ),
    "an earlier tool ends after a cancelled turn": (
        "~late-content",
        [*BACKGROUND, cancel(), stop(4, "cancelled"), status("completed"), END],
    ),
    "the client leaves the turn waiting": ("s7", answered(prompt(), read())),
    "the agent dies while it waits": ("7", [*start(), prompt(), read(), DIED]),
    # Options.
    "a dependent option goes": ("~85", [*start(configOptions=PROVIDERS), *provider(5, "b")]),
    "the other option does not come back": (
        "85",
        [*start(configOptions=PROVIDERS), *provider(5, "b"), *provider(6, "a")],
    ),
    # Two sessions, and subagents.
    "a permission request names an idle session": (
        "~request-session",
        during(*second_session(), in_session("s2", may_i()), choose("yes")),
    ),
    "a permission request names the other busy session": (
        "~request-session",
        [*TWO_TURNS, tool(), in_session("s2", may_i()), choose("no"), HUNG_UP],
    ),
    "a file call names the other busy session": (
        "~request-session ~40",
        [*TWO_TURNS, in_session("s2", read()), HUNG_UP],
    ),
    "a subagent speaks before it is announced": (
        "subagents-announced ~65",
        during(says(session="kid"), child()),
    ),
    "a subagent asks before it is announced": (
        "subagents-announced ~request-session",
        during(in_session("kid", may_i()), choose("yes"), child()),
    ),
    "a message names a subagent before it is announced": (
        "subagents-announced",
        during(update("session_message", messageId="m", recipientSessionId="kid"), child()),
    ),
    "a subagent changes its parent": (
        "~subagents-announced",
        during(child(), child("other"), child("kid", "other")),
    ),
    # Terminals, and values that cannot be used.
    "a terminal is embedded after its release": (
        "terminal-shown",
        during(*terminal(), *release(), tool(status="completed", content=SHOWN)),
    ),
    "a terminal still in use at the hang-up": (
        "~92",
        [*during(*terminal(), use(71, "wait_for_exit"))[:-1], HUNG_UP],
    ),
    "a command line for a command": ("~usable-values", command("echo hi")),
    "a path and a flag for a command": ("~usable-values", command("/bin/ls -l a/b")),
    "lines in a location": ("~usable-values", during(failed_read("/work/a.txt:1-50"))),
    "a fragment in a file call": ("~usable-values", during(*reads("/work/a#L3"))),
    "a command with its slash": (
        "~usable-values",
        during(
            update(
                "available_commands_update", availableCommands=[{"name": "/a", "description": ""}]
            )
        ),
    ),
    # The client.
    "client sends a system prompt unasked": (
        "c:system-prompt",
        instructed("append", text("a"), agent={}),
    ),
    "client loads with an override unasked": (
        "c:system-prompt",
        instructed("override", text("a"), request=reopen),
    ),
    "client's system prompt is empty": ("c:system-prompt", instructed()),
    "client's system prompt has an image": ("c:system-prompt", instructed("append", IMAGE)),
    "client sets a mode that was not offered": (
        "~c:offered-choices",
        [*configured(), on_session(5, "session/set_mode", modeId="x"), deny(5, -32602)],
    ),
    "client sets an option that was not offered": (
        "~c:offered-choices",
        [*configured(), set_option(5, "x", "y"), deny(5, -32602)],
    ),
}

NEAR_MISSES = {
    "a load with its settings": after_choosing(
        *HIGH_EFFORT, configOptions=settings("ask", "high"), modes=modes()
    ),
    "params are an array": [
        *shake(agent={"_meta": {"a": 1}}),
        line(AGENT, method="_a", params=[1]),
    ],
    "a second close": answered(*[on_session(5, "session/close"), give(5)] * 2),
    "the model names a wrong path": errand(
        failed_read("/x/note.txt", rawInput={"path": "/x/note.txt"})
    ),
    "a model that repeats itself": loaded(
        quotes(), says("hahaha"), history=with_agent_text(*[says("ha")] * 3)
    ),
    "a link replayed as words": loaded(
        quotes("See"),
        quotes("[@a](file:///work/a)"),
        says(),
        history=[prompt(2, "See", LINK), says(), stop()],
    ),
    "a load in another folder": [
        *(*start(), *turn(), RESTART, *shake()),
        *(on_session(3, "session/load", cwd="/b", mcpServers=[]), give(3), END),
    ],
    "a choice that the agent itself undid": after_choosing(
        *CODE_MODE, update("current_mode_update", currentModeId="ask"), **DEFAULTS
    ),
    "an earlier tool's news is no proof of a lost cancel": [
        *(*BACKGROUND, cancel(), *ping(), status("completed"), stop(4), END)
    ],
    "an earlier terminal's output is no proof of a lost cancel": [
        *(*start(), prompt(), *terminal(), stop(), prompt(4), cancel()),
        *(*output("a", False), *release(), stop(4), END),
    ],
    "a replay is no proof of a lost cancel": during(
        cancel(), *ping(), reopen(), quotes(), says(), give(3)
    ),
    "a rejection ends the turn": answered(prompt(), may_i(), choose("no"), stop(2, "cancelled")),
    "an aborted connection is no cancel": answered(
        prompt(), cancel(), deny(2, -32603, message="ECONNABORTED")
    ),
    "a withdrawn prompt ends as cancelled": answered(
        prompt(), tell("$/cancel_request", requestId=2), stop(2, "cancelled")
    ),
    "the client gives up with its own answer owed": [*start(), prompt(), may_i(), TIMED_OUT],
    "a subagent's own request": during(child(), in_session("kid", may_i()), choose("yes")),
    "a terminal is shown again after its release": during(
        *terminal(), tool(content=SHOWN), *release(), status("completed", content=SHOWN)
    ),
    "a program in a folder with a space": command("/opt/My Tools/run", args=["a b"]),
    "a file named by a time": during(*reads("/work/backup-12:30")),
    "an advertised system prompt": instructed("append", text("Be brief")),
}
