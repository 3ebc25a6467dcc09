"""Short spellings for the lines of a trace. Every trace here is model-written."""

from wireproof.core.results import Status
from wireproof.jsonrpc.trace import Closer, End, Event, Side, event_from_wire
from wireproof.suites.acp.judge import Judge

CLIENT, AGENT = Side.CLIENT, Side.AGENT
INFO = {"name": "n", "version": "1"}
ALL_CLIENT = {
    "fs": {"readTextFile": True, "writeTextFile": True},
    "terminal": True,
    "auth": {"terminal": True},
    "elicitation": {"form": {}, "url": {}},
    "session": {"notices": {}, "compaction": {}, "configOptions": {"boolean": {}}},
    "plan": {},
    "subagents": {},
}
ALL_AGENT = {
    "loadSession": True,
    "promptCapabilities": {"image": True, "audio": True, "embeddedContext": True},
    "mcpCapabilities": {"http": True, "sse": True},
    "sessionCapabilities": {
        name: {} for name in ("list", "delete", "resume", "close", "additionalDirectories")
    },
    "auth": {"logout": {}},
}
END = End(0)
DIED = End(1, Closer.AGENT)
HUNG_UP = End(0, Closer.CLIENT)


def line(side, **members):
    return Event(side, {"jsonrpc": "2.0", **members})


def wire(side, data, **more):
    return event_from_wire(side, data if isinstance(data, bytes) else data.encode(), **more)


def ask(id, method, side=CLIENT, **params):
    return line(side, id=id, method=method, params=params)


def tell(method, side=CLIENT, **params):
    return line(side, method=method, params=params)


def give(id, side=AGENT, **result):
    return line(side, id=id, result=result)


def deny(id, code, side=AGENT, message="no", **more):
    return line(side, id=id, error={"code": code, "message": message, **more})


def probed(event, **probe):
    return Event(event.side, event.message, probe=probe)


def at(t, event):
    return Event(event.side, event.message, t=t)


def hello(version=1, capabilities=ALL_CLIENT):
    return ask(
        0, "initialize", protocolVersion=version, clientCapabilities=capabilities, clientInfo=INFO
    )


def welcome(version=1, capabilities=ALL_AGENT, **more):
    return give(0, protocolVersion=version, agentCapabilities=capabilities, agentInfo=INFO, **more)


def shake(client=ALL_CLIENT, agent=ALL_AGENT, **more):
    return [hello(1, client), welcome(1, agent, **more)]


def new(id=1, **more):
    return ask(id, "session/new", **{"cwd": "/work", "mcpServers": [], **more})


def start(client=ALL_CLIENT, agent=ALL_AGENT, **result):
    """A handshake and the session "s"."""
    return [*shake(client, agent), new(), give(1, sessionId="s", **result)]


def second_session():
    return [new(9), give(9, sessionId="s2")]


def text(words):
    return {"type": "text", "text": words}


def prompt(id=2, *blocks, session="s", **more):
    blocks = [text(each) if isinstance(each, str) else each for each in blocks or ["Name a bird"]]
    return ask(id, "session/prompt", sessionId=session, prompt=blocks, **more)


def stop(id=2, reason="end_turn", **more):
    return give(id, stopReason=reason, **more)


def update(variant, session="s", **body):
    update = {"sessionUpdate": variant, **body}
    return tell("session/update", AGENT, sessionId=session, update=update)


def says(words="A wren", session="s", **more):
    return update("agent_message_chunk", session, content=text(words), **more)


def quotes(words="Name a bird", session="s"):
    return update("user_message_chunk", session, content=text(words))


def turn(id=2, question="Name a bird", answer="A wren", session="s"):
    return [prompt(id, question, session=session), says(answer, session), stop(id)]


def during(*lines, client=ALL_CLIENT):
    """A whole trace, with these lines inside its one turn."""
    return [*start(client), prompt(), *lines, stop(), END]


def reopen(id=3, how="load", **more):
    return ask(id, f"session/{how}", sessionId="s", cwd="/work", mcpServers=[], **more)


def on_session(id, method, side=CLIENT, **params):
    return ask(id, method, side, **{"sessionId": "s", **params})


def cancel():
    return tell("session/cancel", sessionId="s")


def ping(id=90):
    """A later request and its answer."""
    return [new(id), give(id, sessionId=f"ping-{id}")]


def tool(name="t", **more):
    return update("tool_call", toolCallId=name, title="Edit", **more)


def status(word, name="t", **more):
    return update("tool_call_update", toolCallId=name, status=word, **more)


def option(name, kind):
    return {"optionId": name, "name": name, "kind": kind}


def may_i(id=50, options=None, **call):
    options = options or [option("yes", "allow_once"), option("no", "reject_once")]
    call = {"toolCallId": "t", **call}
    return on_session(id, "session/request_permission", AGENT, toolCall=call, options=options)


def choose(name, id=50):
    outcome = {"outcome": "selected", "optionId": name} if name else {"outcome": "cancelled"}
    return give(id, CLIENT, outcome=outcome)


def read(path="/work/a", id=60, **more):
    return on_session(id, "fs/read_text_file", AGENT, path=path, **more)


def reads(path="/work/a", content="x", id=60, **more):
    return [read(path, id, **more), give(id, CLIENT, content=content)]


def write(path="/work/a", id=61):
    return on_session(id, "fs/write_text_file", AGENT, path=path, content="x")


def terminal(id=70, **more):
    create = on_session(id, "terminal/create", AGENT, command="ls", **more)
    return [create, give(id, CLIENT, terminalId="x")]


def use(id, what):
    return on_session(id, f"terminal/{what}", AGENT, terminalId="x")


def release(id=79):
    return [use(id, "release"), give(id, CLIENT)]


def output(words, truncated=True, id=71):
    return [use(id, "output"), give(id, CLIENT, output=words, truncated=truncated)]


def form(id=80):
    more = {"mode": "form", "message": "?", "requestedSchema": {}}
    return on_session(id, "elicitation/create", AGENT, **more)


def link(id=81):
    more = {"mode": "url", "message": "?", "elicitationId": "e", "url": "https://example.com"}
    return on_session(id, "elicitation/create", AGENT, **more)


def complete(name="e"):
    return tell("elicitation/complete", AGENT, elicitationId=name)


def listed(id, *names, next=None, cwd="/work", **more):
    sessions = [{"sessionId": name, "cwd": cwd, **more} for name in names]
    return give(id, sessions=sessions, nextCursor=next)


def modes(current="ask"):
    return {
        "currentModeId": current,
        "availableModes": [{"id": name, "name": name} for name in ("ask", "code")],
    }


def select(name, value, choices, **more):
    options = [{"value": each, "name": each} for each in choices]
    more = {"currentValue": value, **more} if value else more
    return {"id": name, "name": name, "type": "select", "options": options, **more}


def settings(mode="ask", effort="low"):
    return [
        select("mode", mode, ["ask", "code"], category="mode"),
        select("effort", effort, ["low", "high"]),
    ]


def configured():
    return start(modes=modes(), configOptions=settings())


def set_option(id, name, value):
    return on_session(id, "session/set_config_option", configId=name, value=value)


def stdio_server(**more):
    return {"name": "m", "command": "/bin/m", "args": [], "env": [], **more}


HTTP_SERVER = {"type": "http", "name": "h", "url": "http://127.0.0.1/", "headers": []}
IMAGE = {"type": "image", "data": "", "mimeType": "image/png"}
LINK = {"type": "resource_link", "name": "a", "uri": "file:///work/a"}
TERMINAL_LOGIN = {"type": "terminal", "id": "tui", "name": "TUI"}


def judged(*traces, **options):
    """The result of each requirement."""
    judge = Judge(**options)
    for trace in traces:
        judge.judge("trace", trace)
    assert not judge.problems
    return {result.requirement: result for result in judge.results()}


def breaches(results):
    """As the tables spell them: `46` fails for the agent, `c10` for the client, `~` only warns."""
    marks = {Status.FAIL: "", Status.WARN: "~"}
    return {
        marks[result.status] + short_name(name)
        for name, result in results.items()
        if result.status in marks
    }


def short_name(requirement):
    for family, letter in [("acp.agent.", ""), ("acp.client.shared.", "s"), ("acp.client.", "c")]:
        if requirement.startswith(family):
            end = requirement.removeprefix(family)
            return letter + (end if end.isdigit() or not letter else f":{end}")
    return requirement
