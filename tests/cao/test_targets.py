"""Whole runs of the command line: the recorded data, a JavaScript port, and a planted fault."""

import json
import sys

from tests.harness import ROOT

PORT = ROOT / "examples" / "cao" / "port.mjs"
OWNERS_OPS = [
    *("parseTranscriptLine", "planTranscript", "createTranscriptPlan", "createRunPaths"),
    *("transcriptLine", "filterEntries", "stamp", "isFutureProtocol"),
]

# Pairs a result with its call only within one batch, or if the result came first.
FORGETFUL = """
from wireproof_reference import cao
from wireproof_reference.cao import plan_transcript

class Planner(cao.TranscriptPlan):
    def append(self, batch):
        self.earlier = {name for name, thread in self._threads.items() if thread.calls}
        return super().append(batch)

    def _admit_result(self, entry, thread):
        if entry["toolUseId"] in self.earlier:
            thread = type(thread)()
        return super()._admit_result(entry, thread)

def create_transcript_plan(options):
    return Planner(options.get("showThinking", True))
"""


def test_the_reference_agrees_with_every_observed_answer(cli, shared):
    cases = shared / "observed" / "cao.jsonl"
    run = cli("run", "--cases", cases)
    assert run.status == 0
    assert len(run.ids("pass")) == len(run.results) == len(cases.read_text().splitlines())


def test_the_recorded_logs_pass_at_every_split_point(cli, shared):
    logs = shared / "cao-transcripts"
    run = cli("run", "--suite", "cao", "--corpus", logs)
    assert run.status == 0
    assert run.ids("pass") == set(run.results)
    files = sorted(logs.glob("*.jsonl"))
    assert len(files) == 7
    for file in files:
        points = sum(line.endswith("}") for line in file.read_text().splitlines()) + 1
        note = run.results[f"cao/corpus/{file.name}/splits"]["note"]
        assert note == f"{points} cases; all {points} split points"


def test_a_fault_at_a_batch_boundary_is_caught_shrunk_and_replayed(cli):
    cli.write("forgetful.py", FORGETFUL)
    chosen = ["--only", "cao/splits", "--only", "cao/property/any-split-gives-one-plan"]
    run = cli("run", "--suite", "cao", *chosen, "--module", "forgetful.py")
    assert run.status == 1
    assert run.ids("fail") == set(run.results)

    saved = cli.folder / "wireproof-out" / "failures.jsonl"
    cases = [json.loads(line) for line in saved.read_text().splitlines()]
    by_id = {case["id"]: case for case in cases}
    for check in run.results:
        before, after = by_id[f"{check}/1"]["args"][1]
        assert len(before) + len(after) <= 3
        assert before[0]["toolUseId"] == after[0]["toolUseId"]

    replay = cli("run", "--cases", saved, "--out", "again", "--module", "forgetful.py")
    assert replay.ids("fail", "warn") == set(by_id)
    assert replay.ids("fail") >= {f"{check}/1" for check in run.results}
    assert cli("run", "--cases", saved, "--out", "right").status == 0


def test_a_port_that_follows_the_owners_code_passes_through_the_javascript_glue(cli, node):
    run = cli("run", "--suite", "cao", "--module", PORT)
    assert run.status == 0
    assert run.requirements("fail", "error") == set()
    # Like the owner's code, the port throws a TypeError there.
    assert run.requirements("warn") == {"cao.parse.unconvertible"}
    assert {"cao.identity.list", "cao.identity.nodes", "cao.paths.layout"} <= run.requirements(
        "pass"
    )


def test_a_driver_with_only_the_owners_ops_gets_no_false_red_under_the_gate(cli, repository):
    cli.write(
        "driver.py",
        f"""
        import json, sys
        from wireproof.suites.cao import SUITE

        host = SUITE.reference_host()
        host.ops = {{"cao." + name: host.ops["cao." + name] for name in {OWNERS_OPS}}}
        hello = {{"driverProtocol": 1, "name": "plain", "version": "1", "ops": list(host.ops)}}
        host.ops["driver.hello"] = lambda _: hello
        for line in sys.stdin:
            print(host.answer(line), flush=True)
        """,
    )
    command = json.dumps([sys.executable, "driver.py"])
    cli.write("wireproof.toml", f'[target]\ncommand = {command}\nsuites = ["cao"]\n')
    run = cli("gate", "--sha", repository.commit())
    assert run.status == 0, run.output
    assert run.ids("pass", "unsupported") == set(run.results)
    assert "cao.identity.nodes" in run.requirements("unsupported")
