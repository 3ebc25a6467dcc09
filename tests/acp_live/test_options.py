import json
import sys

import pytest

from tests.acp_live.runs import REFERENCE, calls, faulty, only, rules, sent
from wireproof.core.errors import InputError
from wireproof.engine.config import load_config
from wireproof.engine.settings import make_settings
from wireproof.suites.acp.client.agent_spec import AgentSpec, choose_agent, timeouts_for


def scripted(cli, text):
    return [*REFERENCE, "--script", cli.write("script.toml", text)]


def permission_answers(cli):
    outcomes = [message.get("result", {}).get("outcome") for message in sent(cli)]
    return {outcome.get("optionId", "cancelled") for outcome in outcomes if outcome}


def test_a_login_wall_gives_advice_and_auth_gets_past_it(cli):
    agent = scripted(cli, "login = true")
    walled = cli("agent", "--", *agent)
    assert walled.status == 2
    assert "wants a login for session/new" in walled.stderr
    assert "--auth with one of: guest" in walled.stderr
    assert "did you mean 'guest'" in cli("agent", "--auth=gest", "--", *agent).stderr
    done = cli("agent", "--auth=guest", *only("first-turn", "read-only"), "--", *agent)
    assert done.status == 0
    assert "35" in rules(done, "pass")
    assert len(calls(sent(cli), "authenticate")) == 2


def test_prompts_can_be_chosen_and_capped(cli):
    prompting = ["--max-prompts=2", "--plain-prompt=say a", "--long-prompt=count b"]
    done = cli("agent", *prompting, *only("first-turn", "cancel", "tools"))
    prompts = [each["params"]["prompt"] for each in calls(sent(cli), "session/prompt")]
    assert [blocks[0]["text"] for blocks in prompts if isinstance(blocks, list)] == [
        "say a",
        "count b",
    ]
    assert done.status == 0
    assert "The cap of 2 prompts" in done.stdout
    assert "must rules unproven" in done.stdout


def test_permission_is_granted_refused_or_cancelled_unless_always_refused(cli):
    scenarios = only("tools", "refusal", "cancel-while-asking")
    cli("agent", *scenarios)
    assert permission_answers(cli) == {"allow-once", "reject-once", "cancelled"}
    cli("agent", "--refuse-permission", *scenarios)
    assert permission_answers(cli) == {"reject-once", "cancelled"}


def test_a_terminal_runs_nothing_unless_allowed(cli):
    ran = cli.folder / "ran"
    program = [sys.executable, "-c", f"open({str(ran)!r}, 'w'); print('\\u20ac' * 50)"]
    agent = scripted(
        cli, f'[[turn]]\nwhen = "^my tool$"\nsteps = [{{run = {json.dumps(program)}}}]'
    )
    words = [*only("tools"), "--tool-prompt=my tool", "--permission-prompt=say no", "--", *agent]
    assert cli("agent", *words).status == 0
    assert calls(sent(cli, "agent"), "terminal/create")
    assert not ran.exists()
    assert cli("agent", "--run-terminals", *words).status == 0
    assert ran.exists()
    outputs = [m["result"] for m in sent(cli) if "output" in m.get("result", {})]
    assert outputs[0] == {
        "output": "\u20ac" * 33 + "\n",
        "truncated": True,
        "exitStatus": {"exitCode": 0},
    }
    assert outputs[-1]["exitStatus"] == {"signal": "SIGKILL"}


def test_no_file_outside_the_temporary_folder_is_served(cli):
    private = cli.write("private.txt", "my diary")
    cli("agent", *only("first-turn"), "--", *faulty("asks_for_the_users_file"))
    answers = [message for message in sent(cli) if str(message.get("id")).startswith("reach")]
    assert [answer["error"]["code"] for answer in answers] == [-32602] * 6
    assert private.read_text() == "my diary"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('comand = "x"', "did you mean 'command'"),
        ('command = "x"\nurl = "ws://localhost"', "not both"),
        ('url = "ftp://localhost"', "give a WebSocket URL"),
        ('command = "x"\nmax_prompts = -1', "a whole number from 0 up"),
        ('auth = "guest"', "no agent"),
    ],
)
def test_a_bad_configuration_names_its_cause(cli, text, message):
    with pytest.raises(InputError, match=message):
        choose_agent(load_config(cli.write("wireproof.toml", f"[agent]\n{text}")))


def test_a_misspelt_scenario_is_refused(cli):
    done = cli("agent", "--skip=cancle")
    assert done.status == 2
    assert "did you mean 'cancel'" in done.stderr


def test_a_turn_gets_minutes_unless_the_user_names_a_time(cli):
    config = cli.write("wireproof.toml", "")
    assert timeouts_for(AgentSpec(), make_settings(config=config)).turn == 120
    assert timeouts_for(AgentSpec(), make_settings(config=config, timeout=3)).turn == 3
    waits = timeouts_for(AgentSpec(turn_timeout=9), make_settings(config=config, timeout=3))
    assert (waits.reply, waits.turn) == (3, 9)
