"""Ports with one realistic fault each, and ports that side with the owner's documentation."""

import copy
import json
import os
import posixpath
import re
import subprocess
from datetime import datetime
from types import SimpleNamespace

import pytest

from tests.harness import ROOT
from tests.in_process import all_cases, breaches
from wireproof.drivers.module import Module, module_launch
from wireproof.drivers.protocol import read_reply, request_line
from wireproof.engine.judging import judge
from wireproof.suites.cao import SUITE
from wireproof_reference import cao


def rules(found, status):
    return {b.case.requirement.removeprefix("cao.") for _, b in found if b.status == status}


def face(**exports):
    return breaches(SUITE, SimpleNamespace(**exports))


def walk(nodes):
    for node in nodes:
        yield node
        yield from walk(node.get("children", ()))


def stripping_parser(line):
    return cao.parse_transcript_line(line.strip())


def python_truthiness(line):
    entry = cao.parse_transcript_line(line)
    if entry and entry["kind"] == "result" and "kind" not in (old := json.loads(line)):
        entry["isError"] = bool(old.get("isError"))
    return entry


def dollar_segment(name):
    if not re.match(r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", name) or ".." in name:
        raise ValueError(name)
    return name


def dollar_paths(root):
    paths = cao.create_run_paths(root)
    members = {name: getattr(paths, name) for name in dir(paths) if name[0] != "_"}
    return members | {"run_dir": lambda run: f"{paths.runs_dir}/{dollar_segment(run)}"}


def normalising_paths(root):
    return cao.RunPaths(posixpath.normpath(cao.create_run_paths(root).root))


def splitlines_summary(entry):
    if entry["kind"] != "user":
        return cao.transcript_line(entry)
    return "> " + next(filter(None, map(str.strip, entry["text"].splitlines())), "")


def zero_is_no_time(entries):
    plan = cao.plan_transcript(entries)
    for node in walk(plan):
        if node.get("elapsedMs") == 0:
            del node["elapsedMs"]
    return plan


def ignoring_offsets(entries):
    def local(ts):
        return re.sub(r"[+-]\d\d:\d\d$", "Z", ts)

    moved = [entry | {"ts": local(entry["ts"])} for entry in entries]
    plan = cao.plan_transcript(entries)
    for node, other in zip(walk(plan), walk(cao.plan_transcript(moved)), strict=True):
        node.update({key: other[key] for key in other.keys() & {"elapsedMs"}})
    return plan


def planner(base):
    return lambda show_thinking=True: base(show_thinking)


class Copying(cao.TranscriptPlan):
    def plan(self):
        return list(super().plan())


class Replanning(cao.TranscriptPlan):
    """Right in value, but every node is new whenever anything moves."""

    source = None

    def plan(self):
        if (plan := super().plan()) is not self.source:
            self.source, self.copy = plan, copy.deepcopy(plan)
        return self.copy


class NoAncestors(cao.TranscriptPlan):
    def append(self, batch):
        delta = super().append(batch)
        inner = {id(node) for node in delta.changed}
        lowest = [n for n in delta.changed if not inner & set(map(id, n.get("children", ())))]
        return cao.Delta(delta.added, lowest)


class EndSurvivesReset(cao.TranscriptPlan):
    def reset(self):
        ended = getattr(self, "_ended", False)
        super().reset()
        self._ended = ended


class ChangedReversed(cao.TranscriptPlan):
    def append(self, batch):
        delta = super().append(batch)
        return cao.Delta(delta.added, delta.changed[::-1])


def fresh_at_sixty(presence, machine, now):
    age = datetime.fromisoformat(now) - datetime.fromisoformat(presence["heartbeatAt"])
    return presence["machine"] == machine and age.total_seconds() <= 60


def coercing_reader(kind, document):
    document = cao.read_document(kind, document)
    return document | {"outcome": "failed"} if "outcome" in document else document


PORTS = {
    "trims the line": (
        "parse_transcript_line",
        stripping_parser,
        "parse.any-line parse.unknown-kinds parse.unreadable",
    ),
    "has Python's truthiness": ("parse_transcript_line", python_truthiness, "parse.legacy-types"),
    "ends its pattern with $": ("create_run_paths", dollar_paths, "paths.safe-segments"),
    "normalises paths": ("create_run_paths", normalising_paths, "paths.root"),
    "uses splitlines": ("transcript_line", splitlines_summary, "summary.first-line"),
    "drops a time of zero": (
        "plan_transcript",
        zero_is_no_time,
        "incremental.split-points plan.any-transcript plan.elapsed",
    ),
    "ignores offsets": (
        "plan_transcript",
        ignoring_offsets,
        "incremental.split-points plan.any-transcript plan.elapsed",
    ),
    "copies its list": (
        "create_transcript_plan",
        planner(Copying),
        "identity.list identity.renewal",
    ),
    "replans": ("create_transcript_plan", planner(Replanning), "identity.nodes identity.sharing"),
    "omits ancestors": (
        "create_transcript_plan",
        planner(NoAncestors),
        "incremental.changed incremental.every-step",
    ),
    "keeps the end mark": (
        "create_transcript_plan",
        planner(EndSurvivesReset),
        "incremental.every-step incremental.reset-state",
    ),
    "orders changed its own way": ("create_transcript_plan", planner(ChangedReversed), ""),
    "stamps last": (
        "stamp",
        lambda value: value | {"protocol": 1},
        "version.first-key version.stamp",
    ),
    "sorts keys": ("stamp", lambda value: cao.stamp(dict(sorted(value.items()))), "version.stamp"),
    "shows thinking": (
        "filter_entries",
        lambda e, name, show=True: cao.filter_entries(e, name, show),
        "filter.thinking",
    ),
    "coerces an outcome": ("read_document", coercing_reader, "enums.open"),
    "reads any major": ("read_document", lambda _, document: document, "version.higher-major"),
    "is fresh at sixty": ("presence_counts", fresh_at_sixty, "registry.presence"),
}


@pytest.mark.parametrize("name", PORTS)
def test_a_faulty_port_trips_its_own_rules(name):
    export, function, expected = PORTS[name]
    assert rules(face(**{export: function}), "fail") == set(expected.split())


def test_a_later_result_may_be_shown_anywhere_and_only_warns():
    def at_the_bottom(entries):
        plan = cao.plan_transcript(entries)
        shown = {id(e) for node in walk(plan) for e in (node["entry"], node.get("result"))}
        lost = [e for e in entries if e["kind"] == "tool_result" and id(e) not in shown]
        return plan + [{"entry": entry} for entry in lost]

    found = face(plan_transcript=at_the_bottom)
    assert rules(found, "fail") == set()
    assert {"plan.absorbed-results", "plan.any-transcript"} <= rules(found, "warn")


def test_a_disputed_input_does_not_excuse_another_fault():
    def last_result_wins(entries):
        plan = cao.plan_transcript(entries)
        last = {e.get("toolUseId"): e for e in entries if e["kind"] == "tool_result"}
        for node in walk(plan):
            if "result" in node:
                node["result"] = last[node["entry"]["toolUseId"]]
        return plan

    assert "plan.absorbed-results" in rules(face(plan_transcript=last_result_wins), "fail")


def test_a_planner_that_overflows_its_stack_on_a_cycle_only_warns():
    def overflowing(entries):
        plan = cao.plan_transcript(entries)
        for node in walk(plan):
            below = (each["entry"] for each in walk(node.get("children", ())))
            name = node["entry"].get("toolUseId")
            if any(e.get("toolUseId") == name and "tool" in e for e in below):
                raise RecursionError
        return plan

    found = face(plan_transcript=overflowing)
    assert {breach.status for _, breach in found} == {"warn"}
    assert rules(found, "warn") == {"cycles.end"}


def test_a_port_that_follows_the_documentation_only_warns(node):
    launch = module_launch(Module("./examples/cao/port.mjs"), ROOT, list(SUITE.ops), [SUITE.code])
    ops = ("parseTranscriptLine", "planTranscript", "createTranscriptPlan", "observePlanIdentity")
    asked = [(name, case) for name, case in all_cases(SUITE) if case.op.removeprefix("cao.") in ops]
    done = subprocess.run(
        launch.command,
        cwd=ROOT,
        env=os.environ | {"FOLLOW": "docs"},
        input="".join(request_line(1, case.op, case.args) for _, case in asked).encode(),
        capture_output=True,
        check=True,
    )
    replies = (read_reply(line)[1] for line in done.stdout.split(b"\n") if line)
    found = [
        (name, breach)
        for (name, case), reply in zip(asked, replies, strict=True)
        if (breach := judge(case, reply, SUITE.comparisons))
    ]
    assert {breach.status for _, breach in found} == {"warn"}
    warned = {name for name, _ in found}
    assert {name for name, case in asked if case.id and case.tolerated} <= warned
    generated = (
        "line-parses",
        "transcript-is-planned",
        "script-gives-exact-deltas",
        "script-keeps-its-list",
    )
    assert {f"cao/property/any-{name}" for name in generated} <= warned
