"""What every judging command offers, on a live agent."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.acp_live.runs import faulty, findings, only, rules, skipped
from tests.harness import WIREPROOF
from wireproof.writers.formats import FORMATS

LOAD = "acp/agent/load-replays-the-conversation"


def configure(cli, *faults, more=""):
    command, skip = json.dumps(faulty("renamed", *faults)), json.dumps(skipped("load"))
    cli.write("wireproof.toml", f"[agent]\ncommand = {command}\nskip = {skip}\n{more}")


def statuses(done):
    return {name: result["status"] for name, result in done.results.items()}


def test_known_gaps_let_the_gate_pass_until_they_are_mended(cli, repository):
    configure(cli, "replays_nothing", "logs_to_stdout", more='build = "echo built"')
    failed = cli("gate", "--sha", repository.commit())
    assert (failed.status, rules(failed, "fail")) == (1, {"2", "46"})
    assert findings(failed, 2)[0]["place"].startswith("wireproof-out/agent-trace.jsonl:")
    assert cli("gaps", "--reason", "known").status == 0
    gated = cli("gate", "--sha", sha := repository.commit())
    assert (gated.status, rules(gated, "gap")) == (0, {"2", "46"}), gated.output
    assert gated.report["subject"] == {"sha": sha, "dirty": False}

    configure(cli, "logs_to_stdout")
    mended = cli("agent")
    assert (mended.status, mended.ids("fail"), rules(mended, "gap")) == (1, {LOAD}, {"2"})


def test_a_replay_is_not_held_to_what_only_the_scenarios_show(cli, talk_to):
    editor = talk_to(*WIREPROOF, "record", "--trace", "short.jsonl", "--", *faulty())
    editor.open_session(cli.folder)
    editor.hang_up()
    configure(cli, "replays_nothing", more='require = ["acp.agent.48"]')
    assert cli("agent").ids("fail") == {LOAD}
    assert cli("gaps", "--reason", "known").status == 0
    done = cli("agent", "--replay=short.jsonl")
    assert (done.status, done.results[LOAD]["status"]) == (0, "untested"), done.output
    assert "which were not run" in done.stdout


def test_every_format_shows_the_failure(cli):
    configure(cli, "logs_to_stdout")
    done = cli("agent", *(f"--format={name}" for name in FORMATS))
    assert done.status == 1
    for name, file in FORMATS.items():
        text = (cli.folder / "wireproof-out" / file).read_text()
        assert ("fail" if "badge" in file else "upgrading store") in text, name


def test_the_printed_command_repeats_just_that_failure(cli):
    done = cli("agent", *only("load"), "--", *faulty("replays_nothing", "logs_to_stdout"))
    repeat = done.results[LOAD]["repeat"]
    assert repeat in done.stdout
    again = cli(*shlex.split(repeat)[1:])
    assert (again.status, statuses(again)) == (1, {LOAD: "fail"})


@pytest.mark.parametrize("option", ["--only=acp/agent/nothing", "--require=acp.agent.999"])
def test_a_name_that_matches_nothing_starts_no_agent(cli, option):
    done = cli("agent", option, "--", *faulty("leaves_children"))
    assert option.partition("=")[2] in done.stderr
    assert done.status == 2
    assert not (cli.folder / "children.txt").exists()


def test_a_required_rule_may_not_go_untested(cli):
    configure(cli, more='require = ["acp.agent.46", "acp.agent.70"]')
    done = cli("agent")
    assert (done.status, rules(done, "fail")) == (1, {"70"})
    assert "required, but untested" in done.stdout


def test_runs_are_alike_and_so_are_merged_shards(cli):
    configure(cli, "logs_to_stdout")
    whole, again = cli("agent"), cli("agent")
    times = dict.fromkeys(["startedAt", "seconds"])
    assert whole.report | times == again.report | times
    parts = [cli("agent", f"--shard={n}/2", "--out", f"part-{n}") for n in (1, 2)]
    assert all(0 < len(part.results) < len(whole.results) for part in parts)
    merged = cli("merge", "part-1", "part-2")
    assert (merged.status, statuses(merged)) == (1, statuses(whole))


def test_a_shard_with_no_check_names_the_agent_and_pays_for_no_prompt(cli):
    configure(cli)
    prompted = {}
    for part in "12":
        done = cli("agent", "--only", LOAD, f"--shard={part}/2", "--out", part)
        prompted[len(done.results)] = "session/prompt" in (
            cli.folder / part / "agent-trace.jsonl"
        ).read_text("utf-8")
    assert prompted == {0: False, 1: True}
    merged = cli("merge", "1", "2")
    assert (merged.status, statuses(merged)) == (0, {LOAD: "pass"})


@pytest.mark.parametrize(("faults", "said"), [([], "1 passed"), (["replays_nothing"], LOAD)])
def test_the_pytest_plugin_judges_the_agent(cli, faults, said):
    configure(cli, *faults)
    plugin = ["--disable-plugin-autoload", "-p", "wireproof.pytest_plugin", "--wireproof"]
    command = [sys.executable, "-m", "pytest", "-q", *plugin]
    done = subprocess.run(command, cwd=cli.folder, capture_output=True, text=True)
    assert done.returncode == len(faults), done.stdout
    assert said in done.stdout
