"""How `check` and `validate` grow with the length of a file."""

import json
import sys
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from benchmarks.timing import WIREPROOF, Row, best_of, cost_of


def _trace(chunks_per_turn: int = 6) -> Iterator[Any]:
    """One session of endless turns, each with text and a tool call."""

    def said(side: str, **message: Any) -> Any:
        return {"from": side, "message": {"jsonrpc": "2.0", **message}}

    def update(kind: str, **members: Any) -> Any:
        params = {"sessionId": "s", "update": {"sessionUpdate": kind, **members}}
        return said("agent", method="session/update", params=params)

    info = {"name": "bench", "version": "1"}
    yield said(
        "client", id=0, method="initialize", params={"protocolVersion": 1, "clientInfo": info}
    )
    yield said(
        "agent", id=0, result={"protocolVersion": 1, "agentCapabilities": {}, "agentInfo": info}
    )
    yield said("client", id=1, method="session/new", params={"cwd": "/project", "mcpServers": []})
    yield said("agent", id=1, result={"sessionId": "s"})
    for turn in count(2):
        text = {"type": "text", "text": f"Turn {turn}"}
        yield said(
            "client", id=turn, method="session/prompt", params={"sessionId": "s", "prompt": [text]}
        )
        yield update("tool_call", toolCallId=f"t{turn}", title="Read", status="in_progress")
        yield update("tool_call_update", toolCallId=f"t{turn}", status="completed")
        for word in range(chunks_per_turn):
            yield update("agent_message_chunk", content={"type": "text", "text": f"word{word} "})
        yield said("agent", id=turn, result={"stopReason": "end_turn"})


def _envelopes() -> Iterator[Any]:
    route = {"from": "a", "to": "b", "type": "event", "domain": "agent", "pri": 5, "ttl": 0}
    for n in count():
        stamp = {"id": f"019b7000-0000-7000-8000-{n:012x}", "ts": "2026-01-02T03:04:05.678Z"}
        yield stamp | route | {"trace": f"t{n}", "payload": {"n": n}}


def _write_log(folder: Path, records: Iterator[Any], length: int) -> None:
    with (folder / "log.jsonl").open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in islice(records, length))


def _growth(folder: Path, name: str, records: Callable[[], Iterator[Any]]) -> Row:
    costs = []
    for length in (100_000, 1_000_000):
        _write_log(folder, records(), length)
        costs.append(cost_of([WIREPROOF, name, "log.jsonl"], folder))
    short, long = costs
    growth = long.seconds / short.seconds
    measured = (
        f"{short.seconds:.1f} s to {long.seconds:.1f} s: {growth:.1f} times;"
        f" {short.megabytes:.0f} MB to {long.megabytes:.0f} MB"
    )
    met = growth <= 12 and long.megabytes < 200
    return Row(f"`{name}`, 100,000 to 1,000,000 lines", measured, "12 or less; under 200 MB", met)


def long_files(folder: Path) -> Iterator[Row]:
    yield _growth(folder, "check", _trace)
    yield _growth(folder, "validate", _envelopes)


def against_bare_parsing(folder: Path) -> Iterator[Row]:
    """The rate depends on the mix: streamed text is cheap, and the rest of a turn is not."""
    baseline = [sys.executable, str(Path(__file__).with_name("baselines") / "bare_parse.py")]
    for chunks in (200, 6):
        _write_log(folder, _trace(chunks), 300_000)
        ours, bare = best_of(3, folder, [WIREPROOF, "check", "log.jsonl"], [*baseline, "log.jsonl"])
        measured = f"{ours:.1f} s against {bare:.1f} s: {bare / ours:.2f} of the rate"
        work = f"`check` on 300,000 lines, {chunks} chunks a turn, against a loop of `json.loads`"
        yield Row(work, measured, "0.4 or more", bare / ours >= 0.4)
