"""The agent's scripts for a client that is being judged: the plain tour, with the cue in it."""

from dataclasses import replace

from wireproof.suites.acp.reference_server import ServedAgent
from wireproof.suites.acp.tour.channel import UNKNOWN_METHOD
from wireproof_reference.acp.script import Step

CUE = "_wireproof/tour"
# The tour repeats this request, so it comes ahead of the cue.
_UNKNOWN: Step = ("request", {"method": UNKNOWN_METHOD})
_CUE: Step = ("request", {"method": CUE})
# In v2 this only shows a terminal, which the client may cancel while it lasts. Its permission
# request follows the unknown method, and so proves that a client passed that one over.
_CANCELLABLE_TOOL: Step = ("run", ["sleep", "1"])


def with_full_tour(agent: ServedAgent) -> ServedAgent:
    """The cue takes the place of the plain steps in a terminal."""
    script = agent.script
    steps = [step for step in script.tour if step[0] not in ("run", "kill", "request")]
    after_write = [name for name, _ in steps].index("write") + 1
    before, after = steps[:after_write], steps[after_write:]
    return replace(
        agent,
        script=replace(script, tour=(*before, _UNKNOWN, _CUE, *after)),
        v2_script=replace(script, tour=(*before, _UNKNOWN, _CANCELLABLE_TOOL, _CUE, *after)),
    )
