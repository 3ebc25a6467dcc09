"""Traces with what a test client saw at its model and on disk, or the tour saw of a client."""

from tests.acp.scripted_turns import answers, model, sent
from tests.acp_v2.script import *
from wireproof.jsonrpc.trace import Observation, Source


def scripted(*lines, id=2, marker="m1", reason="end_turn", **probe):
    ending = {"error": {"code": 1, "message": "overloaded"}} if reason == "error" else {}
    first, *rest = begin(id)
    return [probed(first, script=marker, **probe), *rest, *lines, idle(reason, **ending)]


def spoken(*shown):
    return session(*scripted(sent(), *answers("The first part, ", "and the rest."), *shown))


def two_turns(**second_request):
    first = scripted(sent(), *answers("A wren"), says())
    return session(*first, *scripted(sent("m2", **second_request), id=3, marker="m2"))


def reading(**found):
    lines = (sent(), model("tool_call", action="read"), tool(status="completed"), sent(found=found))
    return session(*scripted(*lines, content="ours"))


def applying(*places):
    work = scripted(sent(found={"brief": list(places)}), gives={"systemPrompt": "brief"})
    return [*shake(), new(systemPrompt=system_prompt()), give(1, sessionId="s"), *work, END]


def failing(reason):
    return session(*scripted(sent(), model("failure", failure="overloaded"), reason=reason))


def stopping_short(reason):
    return session(
        *scripted(
            sent(), *answers("A", reason="max_tokens"), says("A"), reason=reason, modelFails=True
        )
    )


def writing(*lines, changed_in):
    call = model("tool_call", action="write", path="a", file="/work/a", content="new\n")
    disk = Observation(Source.DISK, {"sessionId": "s", "file": "a", "changedIn": changed_in})
    return session(*scripted(sent(), call, *lines, writes="a"), disk)


def refused(answer, changed_in):
    return writing(tool(), may_i(), blocked(), answer, status("failed"), changed_in=changed_in)


def toured(*lines):
    return session(*lines, end=HUNG_UP, agent=ALL_AGENT | {"_meta": {"x": True}})


def delivered(how):
    return probed(ask(60, "_x/y", AGENT), delivery=how, patience=1)


def news(**probe):
    return probed(tell("_x/news", AGENT), **probe)


UNDECIDED = give(50, CLIENT, outcome={"outcome": "_later"})
WHOLE = "The first part, and the rest."

FAULTS = {
    "work without the model": ("~prompt-to-model", session(*scripted(says()))),
    "the history is dropped": ("~history-to-model", two_turns()),
    "a tool's result is dropped": ("~tool-result-to-model", reading()),
    "a system prompt is dropped": ("system-prompt", applying()),
    "the answer's end is lost": ("~answer-to-user", spoken(says("The first part, "))),
    "the answer is replaced by nothing": ("~answer-to-user", spoken(says(WHOLE), says_whole())),
    "a failure of the model is hidden": ("~model-failure ~50b", failing("end_turn")),
    "running out of tokens is a normal end": ("~stopped-short", stopping_short("end_turn")),
    "a write that never happens": (
        "~true-writes",
        writing(tool(status="completed"), changed_in=[]),
    ),
    "a rejected write happens": ("70", refused(choose("no"), ["cwd"])),
    "an unknown outcome is a grant": ("70b", refused(UNDECIDED, ["cwd"])),
    "a cut line is dropped": ("~c:any-cut", toured(delivered("cut"))),
    "a long line is dropped": ("~c:long-lines", toured(delivered("long"))),
    "stderr fills up": ("~c:stderr", toured(news(stderrWasRead=False))),
    "the agent is left running": ("~c:agent-ended", toured(news(leftRunning=True))),
}

SOUND = {
    "the answer is streamed, and then sent whole": spoken(says(WHOLE), says_whole(WHOLE)),
    "the history is passed on": two_turns(earlier_markers=["m1"], earlier_answers=1),
    "a tool's result is passed on": reading(ours=["tool_result"]),
    "a system prompt is applied": applying("system"),
    "a failure of the model is told": failing("error"),
    "a refusal is no failure": session(
        *scripted(sent(), *answers(reason="refusal"), reason="refusal", modelFails=True)
    ),
    "a failure is followed by a success": session(
        *scripted(
            sent(),
            model("failure", failure="overloaded"),
            sent(),
            *answers("A wren"),
            says(),
            modelFails=True,
        )
    ),
    "running out of tokens is told": stopping_short("max_tokens"),
    "a write happens": writing(tool(status="completed"), changed_in=["cwd"]),
    "an unknown outcome is no grant": refused(UNDECIDED, []),
    "a second prompt steers the model": spoken(prompt(3, "Stop"), accept(3), user("u3", "Stop")),
    "the tour is taken": toured(
        *(delivered("cut"), deny(60, -32601, CLIENT), delivered("long"), deny(60, -32601, CLIENT)),
        news(stderrWasRead=True),
    ),
}
