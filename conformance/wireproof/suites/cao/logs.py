"""Reads a recorded log as transcripts that every right planner treats alike.

A long log is cut into parts, so that no message nears the limit on a line and memory does not grow
with the file. What the contract leaves open is taken out of the entries and counted.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from wireproof.core import limits
from wireproof.core.errors import InputError
from wireproof.core.files import read_lines
from wireproof.core.jsonvalue import dump_json
from wireproof_reference.cao import (
    CaoError,
    Entry,
    Node,
    PlanLimitError,
    create_transcript_plan,
    parse_transcript_line,
    read_time,
)
from wireproof_reference.cao.nodes import is_call, own_id, parent_id

# About 25,000 short entries. An answer to one split is some four times this size.
PART_BYTES = 4 * 2**20

# What is left of the engine's limit on nesting once an entry sits in the deepest plan.
ENTRY_NESTING = 40


@dataclass(frozen=True)
class Part:
    """`cyclic` is the part as recorded, if it has a cycle."""

    place: str
    entries: list[Entry]
    cyclic: list[Entry]


def _fits_a_message(entry: Entry) -> bool:
    level = list(entry.values())
    for _ in range(ENTRY_NESTING):
        if not level:
            break
        if any(value in (float("inf"), float("-inf")) for value in level):
            return False
        nested = (value for value in level if isinstance(value, dict | list))
        level = [
            item for each in nested for item in (each.values() if type(each) is dict else each)
        ]
    return not level


def parsed_lines(path: Path, remarks: Counter[str]) -> Iterator[tuple[int, str, Entry | None]]:
    for number, line in read_lines(path):
        with suppress(CaoError, RecursionError):
            entry = parse_transcript_line(line)
            # The reference gives up on JSON that is nested past Python's stack; JavaScript goes on.
            if _fits_a_message(entry) if entry else line.count("[") + line.count("{") < 500:
                yield number, line, entry
                continue
        remarks["lines left out, having no portable answer"] += 1


def _portable(entry: Entry, remarks: Counter[str]) -> Entry:
    timed = is_call(entry) or entry["kind"] == "tool_result"
    if timed and read_time(entry["ts"]) is None and any(map(str.isdigit, entry["ts"])):
        remarks["times blanked, which engines read differently"] += 1
        entry = entry | {"ts": ""}
    for key in ("toolUseId", "parentToolUseId"):
        if not isinstance(entry.get(key), str | None):
            remarks["ids turned into text"] += 1
            entry = entry | {key: dump_json(entry[key])}
    return entry


def _without_cycles(entries: list[Entry], remarks: Counter[str]) -> list[Entry]:
    parents: dict[str, set[str]] = defaultdict(set)
    for entry in filter(is_call, entries):
        if own_id(entry) and parent_id(entry):
            parents[own_id(entry)].add(parent_id(entry))
    sorter = TopologicalSorter(parents)
    with suppress(CycleError):
        sorter.prepare()
    knotted = set(parents)
    while ready := sorter.get_ready():
        sorter.done(*ready)
        knotted.difference_update(ready)

    def cut(entry: Entry) -> Entry:
        if is_call(entry) and {own_id(entry), parent_id(entry)} <= knotted:
            remarks["parents dropped to undo cycles"] += 1
            return {key: value for key, value in entry.items() if key != "parentToolUseId"}
        return entry

    return list(map(cut, entries)) if knotted else entries


def _weight(entries: list[Entry]) -> int:
    planner = create_transcript_plan()
    added = planner.append(entries).added
    known: dict[int, int] = {}

    def size(value: Entry | list[Node]) -> int:
        if id(value) not in known:
            if isinstance(value, dict):
                known[id(value)] = len(dump_json(value))
            else:
                inner = (v for node in value for v in node.values() if isinstance(v, dict | list))
                known[id(value)] = sum(map(size, inner)) + 40 * len(value)
        return known[id(value)]

    return 2 * size(added) + 2 * size(planner.plan())


def answer_bytes(part: Part) -> int:
    """About the size of an answer to one split, found without writing out a shared subtree."""
    try:
        weight = max(_weight(part.entries), _weight(part.cyclic))
    except PlanLimitError as error:
        raise InputError(part.place, f"cannot be planned: {error}") from None
    if weight > limits.LINE_BYTES:
        cause = f"its trees would not fit the limit of {limits.LINE_BYTES >> 20} MiB on a message"
        raise InputError(part.place, f"cannot be planned: {cause}")
    return weight


def _part(place: str, recorded: list[Entry], remarks: Counter[str]) -> Part:
    entries = _without_cycles(recorded, remarks)
    return Part(place, entries, [] if entries is recorded else recorded)


def read_parts(path: Path, remarks: Counter[str]) -> Iterator[Part]:
    entries: list[Entry] = []
    size = first = 0
    for number, line, entry in parsed_lines(path, remarks):
        if entry is None:
            continue
        if entries and size + len(line) > PART_BYTES:
            yield _part(f"{path}:{first}", entries, remarks)
            entries = []
        if not entries:
            size, first = 0, number
        entries.append(_portable(entry, remarks))
        size += len(line)
    if entries:
        yield _part(f"{path}:{first}", entries, remarks)
