"""`--scripted-model` from the command line, and an agent whose own model is dead."""

import json
import socket
import sys

import pytest

from tests.acp_live.runs import calls, entries, faulty, findings, only, rules, sent, with_model
from wireproof.suites.acp import SUITE
from wireproof.suites.acp.catalogue import rule_names
from wireproof.suites.acp.client.model_trouble import provider_errors_in
from wireproof.suites.acp.scenarios.groups import V1_PLAN

SILENT_RETRIES = ("retries_for_ever", "retries_silently")
SPY = """
    import json, os, pathlib, sys
    seen = {"env": dict(os.environ), "words": sys.argv[2:], "cwd": os.getcwd()}
    seen["home"] = {path.name: path.read_text() for path in pathlib.Path.home().rglob("*.txt")}
    pathlib.Path(sys.argv[1]).write_text(json.dumps(seen))
    os.execv(sys.executable, COMMAND)
"""


def test_a_right_agent_keeps_every_rule_that_needs_the_model(cli):
    done = cli("agent", "--scripted-model", "--", *with_model())
    assert (done.status, rules(done, "fail", "warn")) == (0, {"43"}), done.output
    worded = {
        name.rpartition(".")[2]
        for name, rule in SUITE.requirements.items()
        if name.startswith("acp.agent.") and ("model" in rule.statement or "disk" in rule.statement)
    }
    assert worded | {"36", "39", "51", "70", "81", "unknown-outcome"} <= rules(done, "pass")

    notes = [done.results[name]["note"] for name in done.ids("untested")]
    assert notes and not any("--scripted-model" in note for note in notes)
    (finding,) = findings(done, 43)
    assert finding["scenario"] == "mcp-stdio"

    again = cli("check", "wireproof-out/agent-trace.jsonl", "--out", "again")
    assert again.ids("pass") == done.ids("pass")
    assert sorted(path.name for path in cli.folder.iterdir()) == ["again", "wireproof-out"]


def test_the_agent_gets_an_empty_home_and_none_of_the_users_keys(cli):
    cli.write("spy.py", SPY.replace("COMMAND", repr(with_model())))
    command = [sys.executable, "spy.py", str(cli.folder / "seen.json"), "${MODEL_URL}"]
    cli.write(
        "wireproof.toml",
        f"""
        [agent]
        command = {json.dumps(command)}
        scripted_model = true
        env = {{ MY_KEY = "${{MODEL_KEY}}" }}
        [agent.files]
        ".spy/config.txt" = "url=${{MODEL_URL}}/v1"
        """,
    )
    done = cli("agent", *only("first-turn"), env={"OPENAI_API_KEY": "real", "OTHER_KEY": "real"})
    assert done.status == 0, done.output
    seen = json.loads((cli.folder / "seen.json").read_text())
    env, (url,) = seen["env"], seen["words"]
    assert "real" not in env.values()
    assert (env["OPENAI_BASE_URL"], env["MY_KEY"]) == (f"{url}/v1", env["OPENAI_API_KEY"])
    assert seen["home"] == {"config.txt": f"url={url}/v1"}
    assert seen["cwd"] != str(cli.folder)


def test_an_agent_that_never_calls_the_model_is_told_what_to_set(cli):
    done = cli("agent", "--scripted-model", "--", *faulty())
    assert done.status == 2
    assert "never called the scripted model" in done.stderr
    assert "${MODEL_URL}" in done.stderr


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ((), "a plain prompt got"),
        (("tells_failures_as_text", "titles_sessions"), "Connection refused"),
        (("retries_for_ever",), "keeps trying its model"),
        (("blames_high_demand",), "We are experiencing high demand."),
        (SILENT_RETRIES, "its model gave no answer"),
        ((*SILENT_RETRIES, "ends_cancelled_turns_normally"), "its model gave no answer"),
    ],
)
def test_an_agent_whose_own_model_is_dead_is_not_judged(cli, faults, cause):
    with socket.socket() as never_listens:
        never_listens.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{never_listens.getsockname()[1]}/v1"
        patience = ["--turn-timeout=1"] if "retries_silently" in faults else []
        env = {"OWN_URL": url, "HOME": str(cli.folder)}
        done = cli("agent", *patience, "--", *with_model(*faults), env=env)
    assert (done.status, rules(done, "fail")) == (2, set()), done.output
    assert cause in done.stderr
    assert "--scripted-model" in done.stderr
    assert len(calls(sent(cli), "session/prompt")) <= 2


@pytest.mark.parametrize(
    ("text", "is_an_error"),
    [
        ("Service Unavailable", True),
        ("Something went wrong. Please try again later.", True),
        ("You have hit your usage limit.", True),
        ("stream disconnected before completion", True),
        ("I fixed the error in main.py, and the tests no longer fail.", False),
        ("Let me try again with another file.", False),
    ],
)
def test_a_providers_error_is_told_from_a_stubs_answer(text, is_an_error):
    assert bool(provider_errors_in(text)) == is_an_error


def test_only_holds_the_scenarios_that_its_checks_need(cli):
    done = cli(
        "agent", "--only=acp/agent/stop-reason-tells-why", "--scripted-model", "--", *with_model()
    )
    assert done.ids("pass") == {"acp/agent/stop-reason-tells-why"}
    trace = entries(cli.folder / "wireproof-out" / "agent-trace.jsonl")
    assert sum("end" in entry for entry in trace) <= 2
    assert len(calls(sent(cli), "session/prompt")) <= 5


def test_a_scenario_names_only_rules_and_earlier_scenarios():
    earlier = {"first-turn"}
    for name, scenario in V1_PLAN.scenarios.items():
        assert set(scenario.shows) <= rule_names(), name
        assert set(scenario.after) <= earlier, name
        earlier.add(name)
