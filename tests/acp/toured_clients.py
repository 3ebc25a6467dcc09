"""Traces with the probes of the reference agent's tour. tests/acp_clients runs the tour itself."""

from tests.acp.script import *

UNKNOWN = "_wireproof/unknown"
META = {"_meta": {"wireproof": {}}}


def toured(*lines):
    return [*start(agent=ALL_AGENT | META), prompt(), *lines, stop(), HUNG_UP]


def delivered(how, id=60):
    return probed(ask(id, UNKNOWN, AGENT), patience=3, delivery=how)


def news(**facts):
    return probed(tell("_wireproof/news", AGENT), **facts)


def program(exit_code, **probe):
    create, created = terminal()
    waited = [use(72, "wait_for_exit"), give(72, CLIENT, exitCode=exit_code)]
    return [probed(create, patience=3, **probe), created, *waited, *release()]


FAULTS = {
    "a cut line is dropped": ("~c:any-cut", toured(delivered("cut"))),
    "a long line is dropped": ("~c:long-lines", toured(delivered("long"))),
    "stderr fills up": ("~c:stderr", toured(news(stderrWasRead=False))),
    "the agent is left running": ("~c:agent-ended", toured(news(leftRunning=True))),
    "an exit code is made up": ("~c:terminal-results", toured(*program(0, exits=3))),
    "a kill comes too late": ("~c:side-by-side", toured(*program(7, exitsUnlessKilled=7))),
    "cancelled in place of a rejection": (
        "~c:cancelled-outcome",
        during(tool(), may_i(), choose(None), status("failed")),
    ),
    "a written file is not there": (
        "c16",
        during(write(), give(61, CLIENT), read(), deny(60, -32002, CLIENT)),
    ),
}

RIGHT_CLIENT = toured(
    delivered("cut"),
    deny(60, -32601, CLIENT),
    delivered("long"),
    deny(60, -32601, CLIENT),
    *program(1, exits=1, exitsUnlessKilled=7),
    news(stderrWasRead=True),
)
