"""Short spellings for the lines of a v2 trace. Every trace here is model-written."""

from tests.acp.script import (  # noqa: F401
    AGENT,
    CLIENT,
    DIED,
    END,
    HUNG_UP,
    IMAGE,
    INFO,
    LINK,
    ask,
    at,
    cancel,
    choose,
    complete,
    deny,
    give,
    judged,
    line,
    link,
    listed,
    on_session,
    option,
    probed,
    prompt,
    tell,
    text,
    update,
    wire,
)
from wireproof.core.results import Status
from wireproof.jsonrpc.trace import Closer, End

ALL_CLIENT = {"auth": {"terminal": {}}, "elicitation": {"form": {}, "url": {}}}
ALL_AGENT = {
    "session": {
        "prompt": {"image": {}, "embeddedContext": {}},
        "mcp": {"stdio": {}, "http": {}},
        "delete": {},
        "additionalDirectories": {},
        "systemPrompt": {},
    }
}
BARE_AGENT = {"session": {}}
GAVE_UP = End(0, Closer.TIMEOUT)
RESTART = End(0, Closer.CLIENT, restart=True)
START = {"type": "start"}
AUDIO = {"type": "audio", "data": "", "mimeType": "audio/wav"}
LOGIN = {"type": "agent", "methodId": "guest", "name": "Guest"}
TERMINAL_LOGIN = {"type": "terminal", "methodId": "tui", "name": "TUI"}
STDIO_SERVER = {"type": "stdio", "name": "m", "command": "/bin/m"}
HTTP_SERVER = {"type": "http", "name": "h", "url": "http://127.0.0.1/"}
CANCELLABLE = {"cancel": {}}


def hello(version=2, capabilities=ALL_CLIENT, id=0):
    return ask(id, "initialize", protocolVersion=version, capabilities=capabilities, info=INFO)


def welcome(version=2, capabilities=ALL_AGENT, id=0, **more):
    return give(id, protocolVersion=version, capabilities=capabilities, info=INFO, **more)


def too_old(requested=1, supported=(2,)):
    return deny(0, -32022, data={"requested": requested, "supported": list(supported)})


def shake(client=ALL_CLIENT, agent=ALL_AGENT, **more):
    return [hello(2, client), welcome(2, agent, **more)]


def new(id=1, **more):
    return ask(id, "session/new", **{"cwd": "/work", **more})


def start(client=ALL_CLIENT, agent=ALL_AGENT, **result):
    """A handshake and the session "s"."""
    return [*shake(client, agent), new(), give(1, sessionId="s", **result)]


def session(*lines, end=END, **options):
    """A whole trace, with these lines after the start."""
    return [*start(**options), *lines, end]


def as_tester(trace):
    return [probed(trace[0]), *trace[1:]]


def again(*lines):
    """A test client's trace that goes on, after a plain handshake, with another connection."""
    return as_tester([*shake(), RESTART, *lines, HUNG_UP])


def accept(id=2, message=None):
    return give(id, messageId=message or f"u{id}")


def user(name="u2", words="Name a bird", session="s"):
    return update("user_message", session, messageId=name, content=[text(words)])


def state(name, session="s", **more):
    return update("state_update", session, state=name, **more)


def running(**more):
    return state("running", **more)


def blocked():
    return state("requires_action")


def idle(reason="end_turn", **more):
    return state("idle", **({"stopReason": reason} if reason else {}), **more)


def says(words="A wren", name="a2", session="s"):
    return update("agent_message_chunk", session, messageId=name, content=text(words))


def says_whole(*words, name="a2"):
    return update("agent_message", messageId=name, content=[text(each) for each in words])


def begin(id=2, words="Name a bird", session="s", **more):
    """A prompt, up to the start of its work."""
    sent = prompt(id, words, session=session, **more)
    return [sent, accept(id), user(f"u{id}", words, session), running(session=session)]


def turn(id=2, words="Name a bird", session="s", **more):
    answer = says(name=f"a{id}", session=session)
    return [*begin(id, words, session, **more), answer, idle(session=session)]


def during(*lines, **options):
    """A whole trace, with these lines inside its one stretch of work."""
    return session(*begin(), *lines, idle(), **options)


def ping(id=90):
    """A later request and its answer."""
    return [ask(id, "session/list"), give(id, sessions=[])]


def resume(id=3, **more):
    return on_session(id, "session/resume", cwd="/work", **more)


def marker():
    return update("replay_complete")


def close(id=8):
    return [on_session(id, "session/close"), give(id)]


def replay(*history, id=3):
    return [resume(id, replayFrom=START), *history, marker(), idle(None), give(id)]


def reopened(*lines):
    """A whole trace: a turn, a close, and these lines."""
    return session(*turn(), *close(), *lines)


def tool(name="t", **more):
    return update("tool_call_update", toolCallId=name, title="Edit", **more)


def status(word, name="t", **more):
    return update("tool_call_update", toolCallId=name, status=word, **more)


def terminal(**more):
    return update("terminal_update", terminalId="x", **more)


def output(data="aGk="):
    return update("terminal_output_chunk", terminalId="x", data=data)


def in_background(*tools):
    return {"background": [{"type": "tool_call", "toolCallId": name} for name in tools]}


def may_i(id=50, options=None, name="t"):
    if options is None:
        options = [option("yes", "allow_once"), option("no", "reject_once")]
    subject = {"type": "tool_call", "toolCall": {"toolCallId": name}}
    method = "session/request_permission"
    return on_session(id, method, AGENT, title="Edit?", subject=subject, options=options)


def asks(answer, *lines):
    """A whole trace: a tool asks permission, and goes on with these lines."""
    return during(tool(), may_i(), blocked(), choose(answer), *lines)


def withdraw(id=50, side=AGENT):
    return tell("$/cancel_request", side, requestId=id)


def cancel_tool(id=7, name="t"):
    return on_session(id, "tool_call/cancel", toolCallId=name)


def form(id=80, **more):
    schema = {"type": "object", "properties": {}}
    more = {"mode": "form", "message": "?", "requestedSchema": schema, **more}
    return on_session(id, "elicitation/create", AGENT, **more)


def child():
    return update("subagent_update", sessionId="c")


def diff(*changes, patch=None):
    listed_changes = [{"operation": operation, "path": path} for operation, path in changes]
    more = {"patch": {"format": "git_patch", "text": patch}} if patch is not None else {}
    return tool(status="completed", content=[{"type": "diff", "changes": listed_changes, **more}])


def plan(**members):
    return update("plan_update", plan={"type": "items", **members})


def select(name, value, choices):
    options = [{"value": each, "name": each} for each in choices]
    more = {"type": "select", "currentValue": value, "options": options}
    return {"configId": name, "name": name, **more}


def settings(effort="low"):
    return [select("mode", "ask", ["ask", "code"]), select("effort", effort, ["low", "high"])]


def configured(*lines):
    return session(*lines, configOptions=settings())


def set_option(name, value, id=5, type="id"):
    return on_session(id, "session/set_config_option", configId=name, type=type, value=value)


def commands(*names):
    each = [{"type": "command", "name": name, "description": ""} for name in names]
    return update("available_commands_update", availableCommands=each)


def system_prompt(mode="append"):
    return {"mode": mode, "content": [text("Be brief")]}


def short_name(requirement):
    """`46` is the agent's rule, and `c55` or `c:stderr` the client's."""
    side, _, end = requirement.removeprefix("acp.v2.").partition(".")
    assert side in ("agent", "client"), requirement
    return end if side == "agent" else f"c{end}" if end[0].isdigit() else f"c:{end}"


def having(results, status):
    return {short_name(name) for name, result in results.items() if result.status is status}


def breaches(results):
    """As the tables spell them: `~` marks one that only warns."""
    return having(results, Status.FAIL) | {f"~{name}" for name in having(results, Status.WARN)}
