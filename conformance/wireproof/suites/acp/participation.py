"""Tells a conversation from a trace in which there was nothing to judge.

A side that never spoke breaks no rule if its peer hung up first, or if the recording merely stops.
Such a trace must not pass on the strength of the other side's few lines.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.trace import Side


@dataclass
class Participation:
    """How much each side took part in one trace, over all its connections."""

    name: str
    messages: Counter[Side] = field(default_factory=Counter)
    agent_gave_a_result: bool = False
    by_tester: bool = False
    limitations: set[Limitation] = field(default_factory=set)

    def shortfall(self, judged_sides: Sequence[Side]) -> str:
        """Why the trace cannot support a verdict, or nothing if it can."""
        silent = [side for side in Side if not self.messages[side]]
        if len(silent) == len(Side):
            return "neither side sent a message"
        starts_midway = Limitation.STARTS_MIDWAY in self.limitations
        if Limitation.ONE_SIDE_ONLY in self.limitations:
            # A log of one side is worth judging, unless it stops at the client's initialize.
            stops_at_once = self.messages == {Side.CLIENT: 1} and not starts_midway
            if silent and (stops_at_once or list(judged_sides) == silent):
                return f"the {silent[0]} never sent a message"
        elif silent:
            return f"the {silent[0]} never sent a message"
        elif not self.agent_gave_a_result and not starts_midway:
            return "the agent answered no request with a result, not even initialize"
        return ""


def empty_traces(traces: Sequence[Participation], judged_sides: Sequence[Side]) -> Iterator[str]:
    """A problem for each trace that cannot support a verdict."""
    # A test client may provoke the silence, in one of the several traces of its run.
    is_tested = any(each.by_tester and each.agent_gave_a_result for each in traces)
    for trace in traces:
        if (cause := trace.shortfall(judged_sides)) and not (trace.by_tester and is_tested):
            advice = "Check that both programs start, and that the recording holds both directions"
            yield f"{trace.name}: {cause}, so there is no conversation to judge. {advice}"
