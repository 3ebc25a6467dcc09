"""What a planner answers if it follows the owner's documentation where the owner's code does not.

There are three such places, and a target may go either way at each. The reference follows the
code, so the other answers are got by disguise: an entry that the documentation treats as an
ordinary row is swapped for a stand-in that is one, and swapped back in the answer.
"""

from collections.abc import Iterator
from enum import Flag, auto
from typing import TypeAlias

from wireproof.core.jsonvalue import Json
from wireproof_reference.cao import Entry, Node, create_transcript_plan
from wireproof_reference.cao.javascript import truthy
from wireproof_reference.cao.nodes import answered_id, parent_id

PlannerStep: TypeAlias = list[Entry] | str

# No parsed entry has either kind: the parser would have wrapped it as `unknown`.
_STAND_IN = "stand-in"
_CLOCK_ONLY = "clock only"


class Reading(Flag):
    CODE = 0
    KEEPS_LATER_RESULTS = auto()
    INTERMEDIATE_IS_NOT_THE_END = auto()
    REPORTS_ONLY_REAL_CHANGES = auto()


_DISGUISING = Reading.KEEPS_LATER_RESULTS | Reading.INTERMEDIATE_IS_NOT_THE_END


def _stand_in(entry: Entry) -> Entry:
    return {"kind": _STAND_IN, "parentToolUseId": parent_id(entry), "for": entry}


def _disguised(steps: list[PlannerStep], reading: Reading) -> Iterator[PlannerStep]:
    answered: set[str] = set()

    def disguise(entry: Entry) -> list[Entry]:
        name = answered_id(entry)
        if name in answered and Reading.KEEPS_LATER_RESULTS in reading:
            # The later result still times its call if the first has no readable time.
            clock = {"kind": "tool_result", "toolUseId": name, "ts": entry.get("ts")}
            return [clock | {_CLOCK_ONLY: _CLOCK_ONLY}, _stand_in(entry)]
        if name:
            answered.add(name)
        paused = entry["kind"] == "result" and truthy(entry.get("intermediate"))
        return [
            _stand_in(entry) if paused and Reading.INTERMEDIATE_IS_NOT_THE_END in reading else entry
        ]

    for step in steps:
        if step == "reset":
            answered.clear()
        yield step if isinstance(step, str) else [new for old in step for new in disguise(old)]


def _restored(nodes: list[Node]) -> list[Node]:
    restored = []
    for node in nodes:
        if node["entry"]["kind"] == _STAND_IN:
            restored.append(Node(entry=node["entry"]["for"]))
        elif "children" in node:
            restored.append({**node, "children": _restored(node["children"])})
        elif _CLOCK_ONLY not in node["entry"]:
            restored.append(node)
    return restored


def play(options: Json, steps: list[PlannerStep], reading: Reading = Reading.CODE) -> list[Json]:
    """The answer to `cao.createTranscriptPlan` under this reading."""
    planner = create_transcript_plan(show_thinking=options.get("showThinking", True))
    latest: dict[int, Node] = {}
    answers = []
    for step in list(_disguised(steps, reading)) if reading & _DISGUISING else steps:
        answer: dict[str, list[Node]] = {}
        if step == "reset":
            planner.reset()
        else:
            delta = planner.end() if isinstance(step, str) else planner.append(step)
            answer = {"added": delta.added, "changed": delta.changed}
            if Reading.REPORTS_ONLY_REAL_CHANGES in reading:
                answer["changed"] = [n for n in delta.changed if n != latest[id(n["entry"])]]
                latest |= {id(node["entry"]): node for node in delta.added + delta.changed}
        answer["plan"] = planner.plan()
        if reading & _DISGUISING:
            answer = {name: _restored(nodes) for name, nodes in answer.items()}
        answers.append(answer)
    return answers


def readings_in_play(steps: list[PlannerStep]) -> list[Reading]:
    """Each mix of documented readings that could change the answer to these steps."""
    mixes = [Reading.CODE]
    for reading in Reading:
        if reading in _DISGUISING:
            matters = list(_disguised(steps, reading)) != steps
        else:
            # Only a result that is a row for a moment can change a node and change it back.
            later = (entry for step in steps[1:] if isinstance(step, list) for entry in step)
            matters = any(answered_id(entry) and parent_id(entry) for entry in later)
        if matters:
            mixes += [mix | reading for mix in mixes]
    return mixes[1:]
