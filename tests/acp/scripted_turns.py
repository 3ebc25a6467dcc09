"""Traces with what a test client saw at its model and on disk. tests/acp_live has live agents."""

from tests.acp.script import *
from wireproof.jsonrpc.trace import Observation, Source

WITH_SYSTEM_PROMPT = {"sessionCapabilities": {"systemPrompt": {}}}


def model(event, marker="m1", **facts):
    return Observation(Source.MODEL, {"event": event, "purpose": "turn", "marker": marker, **facts})


def sent(marker="m1", **facts):
    return model("request", marker, attempt=1, **facts)


def answers(*chunks, marker="m1", reason="stop"):
    texts = [model("text", marker, text=chunk) for chunk in chunks]
    return [*texts, model("finish", marker, reason=reason)]


def scripted(*lines, id=2, marker="m1", ending=None, **probe):
    return [probed(prompt(id), script=marker, **probe), *lines, ending or stop(id)]


def session(*lines):
    return [*start(), *lines, END]


def spoken(*shown):
    said = answers("The first part, ", "and the rest.\n")
    return session(*scripted(sent(), *said, *map(says, shown)))


def two_turns(**second_request):
    first = scripted(sent(), *answers("A wren"), says("A wren"))
    return session(*first, *scripted(sent("m2", **second_request), id=3, marker="m2"))


def failing(*lines, ending=None):
    return session(
        *scripted(
            sent(), model("failure", failure="overloaded"), *lines, ending=ending, modelFails=True
        )
    )


def stopping_short(stop_reason):
    ran_out = answers("A", reason="max_tokens")
    return session(*scripted(sent(), *ran_out, says("A"), ending=stop(2, stop_reason)))


def writing(*lines, changed_in, **on_disk):
    call = model("tool_call", action="write", path="a", file="/work/a", content="new\n")
    disk = Observation(
        Source.DISK, {"sessionId": "s", "file": "a", "changedIn": changed_in, **on_disk}
    )
    return session(*scripted(sent(), call, *lines, writes="a"), disk)


def reading(**found):
    call = model("tool_call", action="read")
    lines = (sent(), call, tool(), status("completed"), sent(found=found))
    return session(*scripted(*lines, content="ours", decoy="decoy"))


def with_system_prompt(mode, answer, *lines):
    setup = new(systemPrompt={"mode": mode, "content": [text("Be brief")]})
    return [*shake(agent=WITH_SYSTEM_PROMPT), probed(setup), answer, *lines, END]


def applying(*places):
    turn = scripted(sent(found={"brief": list(places)}), gives={"systemPrompt": "brief"})
    return with_system_prompt("append", give(1, sessionId="s"), *turn)


def cancelled(*left_over):
    return session(*scripted(sent(), cancel(), ending=stop(2, "cancelled")), *left_over)


DONE = (tool(), status("completed"))
UNDECIDED = (tool(), may_i(), give(50, CLIENT, outcome={"outcome": "_later"}), status("failed"))
DIFF = [{"type": "diff", "path": "/work/a", "newText": "other"}]

FAULTS = {
    "a turn without the model": ("~prompt-to-model", session(*scripted(says()))),
    "an image is dropped": ("~prompt-to-model", session(*scripted(sent(), gives={"image": "0a"}))),
    "the history is dropped": ("~history-to-model", two_turns()),
    "only the user's history is kept": ("~history-to-model", two_turns(earlier_markers=["m1"])),
    "a tool's result is dropped": ("~tool-result-to-model", reading()),
    "a read from the launch folder": ("39", reading(decoy=["tool_result"])),
    "a system prompt is dropped": ("system-prompt", applying()),
    "an unadvertised system prompt mode is taken": (
        "system-prompt-mode",
        with_system_prompt("override", give(1, sessionId="s")),
    ),
    "the model's answer is lost": ("~answer-to-user", spoken()),
    "the answer's end is lost": ("~answer-to-user", spoken("The first part, ")),
    "the answer's chunks are swapped": (
        "~answer-to-user",
        spoken("and the rest.\n", "The first part, "),
    ),
    "the answer's chunks are trimmed": (
        "~answer-to-user",
        spoken("The first part,", "and the rest."),
    ),
    "a failure of the model is hidden": ("~model-failure", failing()),
    "running out of tokens is a normal end": ("~stopped-short", stopping_short("end_turn")),
    "the model's stream is left open": ("~69", cancelled(model("still_open"))),
    "a cancelled turn is left unanswered": (
        "~69",
        cancelled(Observation(Source.PROCESS, {"event": "still_unanswered", "marker": "m1"})),
    ),
    "a write does not happen": ("~true-writes", writing(*DONE, changed_in=[])),
    "a failed write happens": (
        "~true-writes",
        writing(tool(), status("failed"), changed_in=["cwd"]),
    ),
    "a diff differs from the disk": (
        "~true-writes",
        writing(tool(content=DIFF), status("completed"), changed_in=["cwd"], text="new\n"),
    ),
    "a rejected command is run": (
        "~81",
        writing(tool(), may_i(), choose("no"), *terminal(), *release(), changed_in=[]),
    ),
    "a command is run in another folder": (
        "39",
        writing(*DONE, *terminal(cwd="/launch"), *release(), changed_in=[]),
    ),
    "a write is not shown": ("~75", writing(changed_in=["cwd"])),
    "a write to the launch folder": ("39", writing(*DONE, changed_in=["launch"])),
    "a write after an unknown outcome": (
        "~unknown-outcome",
        writing(*UNDECIDED, changed_in=["cwd"]),
    ),
}

NEAR_MISSES = {
    "an answer that is cut anew and trimmed": spoken("The first", " part, and the rest."),
    "a notice inside the answer": spoken("The first part, ", "[slow network]", "and the rest.\n"),
    "a converted image": session(
        *scripted(sent(media=[{"media_type": "image/jpeg", "sha256": "ff"}]), gives={"image": "0a"})
    ),
    "the history is passed on": two_turns(earlier_markers=["m1"], earlier_answers=1),
    "a tool's result is passed on": reading(ours=["tool_result"]),
    "a system prompt as the user's text": applying("user"),
    "an unadvertised system prompt mode is refused": with_system_prompt("_x", deny(1, -32602)),
    "a failure told as text": failing(says("The model is overloaded.")),
    "a failure told as an error": failing(ending=deny(2, -32603)),
    "a failure and a retry": failing(sent(), *answers("A wren"), says("A wren")),
    "running out of tokens is told": stopping_short("max_tokens"),
    "a write with other line ends": writing(*DONE, changed_in=["cwd"], text="new\r\n"),
    "a command that the client only simulated": writing(
        tool(), *terminal(), *release(), status("completed"), changed_in=[]
    ),
    "no write after an unknown outcome": writing(*UNDECIDED, changed_in=[]),
}
