"""A whole run on a released agent under the scripted model, against the agent's own start-ups."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import WIREPROOF, Row, cost_of
from chores.released_agents import AGENTS, isolated
from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.trace import Event, Side, read_trace

_AGENT = AGENTS["gemini-cli"]
_GOAL_SECONDS = 90


def _start_ups(trace: Path) -> list[float]:
    """For each `initialize` of the trace, the seconds until the agent next wrote a line."""
    seconds, asked_at = [], None
    for _, entry in read_trace(trace):
        if not isinstance(entry, Event) or entry.t is None:
            continue
        if member(entry.message, "method") == "initialize":
            asked_at = entry.t
        elif entry.side is Side.AGENT and asked_at is not None:
            seconds.append((entry.t - asked_at) / 1000)
            asked_at = None
    return seconds


def released_agent(folder: Path) -> Iterator[Row]:
    _AGENT.install()
    command = [WIREPROOF, "agent", "--recipe", _AGENT.name, "--", *_AGENT.command]
    # The agent has true faults, so a verdict of either kind shows that the run was whole.
    whole = cost_of(isolated(command), folder, statuses=(0, 1)).seconds
    start_ups = _start_ups(folder / "wireproof-out" / "agent-trace.jsonl")
    measured = (
        f"{whole:.0f} s against {sum(start_ups):.0f} s for {len(start_ups)} start-ups:"
        f" {whole / sum(start_ups):.1f} times"
    )
    work = f"{_AGENT.name} {_AGENT.version} under the scripted model, against its start-ups"
    yield Row(work, measured, f"under {_GOAL_SECONDS} s", whole < _GOAL_SECONDS)
