"""No secret reaches a report, a trace or the terminal, whichever way it comes back."""

import json
import sys
from urllib.parse import quote, quote_plus

import pytest

from tests.reports import made_reports as made
from wireproof.core.secrets import Secrets

TOKEN = "t0k-9f8e7d6c5b4a39281706f5e4"
FORMATS = [f"--format={name}" for name in ("html", "markdown", "junit", "badge")]
LEAK = "import os, sys; sys.exit('cannot use ' + os.environ['DEPLOY_TOKEN'])"
NAMED_AFTER_ITS_KEY = """
import json, os, sys
info = {"name": "agent " + os.environ["DEPLOY_TOKEN"], "version": "1"}
for line in sys.stdin:
    result = {"protocolVersion": 1, "agentInfo": info}
    response = {"jsonrpc": "2.0", "id": json.loads(line).get("id"), "result": result}
    print(json.dumps(response), flush=True)
"""
PYTHON = json.dumps(sys.executable)
LEAKING = json.dumps([sys.executable, "-c", LEAK])
URLS = 'acp = "ws://127.0.0.1:${PORT}"\nservice = "http://127.0.0.1:${PORT}"'


def everything_written(cli, done):
    files = [path for path in (cli.folder / "wireproof-out").glob("*") if path.is_file()]
    return done.output + "".join(path.read_text() for path in files)


@pytest.mark.parametrize(
    ("words", "configuration"),
    [
        (["run", *FORMATS], f"[target]\ncommand = {LEAKING}"),
        (["doctor"], f"[target]\ncommand = {LEAKING}"),
        (
            ["gate", "--sha=HEAD", *FORMATS],
            "[target]\ncommand = 'true'\nbuild = 'echo $DEPLOY_TOKEN; exit 1'",
        ),
        (
            ["parity", *FORMATS],
            f"[parity]\n{URLS}\nbuiltin = true\nstart = {LEAKING}",
        ),
        (["agent", *FORMATS], f'[agent]\ncommand = [{PYTHON}, "agent.py"]'),
    ],
    ids=["driver", "doctor", "build", "parity-server", "agent-name"],
)
def test_an_inherited_token_is_in_no_output(cli, repository, words, configuration):
    cli.write("agent.py", NAMED_AFTER_ITS_KEY)
    cli.write("wireproof.toml", configuration)
    repository.commit()
    written = everything_written(cli, cli(*words, env={"DEPLOY_TOKEN": TOKEN}))
    assert "***" in written
    assert TOKEN[:8] not in written


def test_a_token_on_the_command_line_is_in_no_output(cli):
    done = cli("run", "--", sys.executable, "-c", "exit(1)", "--api-key", TOKEN)
    written = everything_written(cli, done)
    assert "--api-key ***" in written
    assert TOKEN[:8] not in written


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"a {TOKEN} b", "a *** b"),
        (f"a {TOKEN[:9]}... (900 characters)", "a ***... (900 characters)"),
        (f"{TOKEN[5:]} b", "*** b"),
        (f"near {TOKEN[3:22]!r} and {TOKEN[3:22]!r}", "near '***' and '***'"),
        (f"a {TOKEN[8:16]} b", f"a {TOKEN[8:16]} b"),
        ("key sk-" + "a1" * 20 + " refused", "key *** refused"),
        ("Authorization: Basic ZGVwbG95Onp=' sent", "Authorization: Basic ***' sent"),
        ('{"authorization": "Bearer a1.b2.c3.d4"}', '{"authorization": "Bearer ***"}'),
        ("no Authorization: Bearer header", "no Authorization: Bearer header"),
        ("task-" + "a1" * 20, "task-" + "a1" * 20),
    ],
)
def test_a_secret_that_was_cut_or_never_given_is_hidden(text, shown):
    secrets = Secrets()
    secrets.learn({"API_KEY": TOKEN})
    assert secrets.hide(text) == shown


@pytest.mark.parametrize(
    ("name", "value", "hidden"),
    [
        ("SECRET_KEY_BASE", TOKEN, TOKEN),
        ("GH_PAT", TOKEN, TOKEN),
        ("apiKey", TOKEN, TOKEN),
        ("DATABASE_URL", f"postgres://app:{TOKEN}@db/app", TOKEN),
        ("HOOK", f"https://example.invalid/?sig={TOKEN}", TOKEN),
        ("MYSQL_PWD", TOKEN, TOKEN),
        ("API_KEYS", "first-key-1, second-key-2", "second-key-2"),
        ("FROM_A_FILE_TOKEN", "short-key-1\n", "short-key-1"),
        ("CHAT_WEBHOOK_URL", f"https://example.invalid/hooks/{TOKEN}", TOKEN),
        ("SORT_KEYS", "alphabetical", None),
        ("OLDPWD", "/no/such/folder", None),
        ("TOKEN_URL", "https://example.invalid/token", None),
        ("MAX_TOKENS", "1000000000", None),
        ("GIT_AUTHOR_EMAIL", "someone@example.invalid", None),
    ],
)
def test_which_inherited_variables_are_secret(monkeypatch, name, value, hidden):
    monkeypatch.setenv(name, value)
    secrets = Secrets()
    secrets.learn_environment()
    assert secrets.hide(hidden or value) == ("***" if hidden else value)


@pytest.mark.parametrize(
    "spell", [repr, json.dumps, quote, quote_plus, lambda text: json.dumps(json.dumps(text))]
)
def test_a_secret_is_hidden_however_it_is_quoted(spell):
    password = "a b/'Zq7\"é\\Kd9"
    secrets = Secrets()
    secrets.learn({"DB_PASSWORD": password})
    assert secrets.hide(spell(password)).strip("'\"\\") == "***"


@pytest.mark.parametrize(
    ("method", "given"),
    [
        (Secrets.learn_command, ["driver", "--header", f"X-Api-Key: {TOKEN}"]),
        (Secrets.learn_command, f"driver -H 'Authorization: Bearer {TOKEN}'"),
        (Secrets.learn_command, ["driver", f"--header=Authorization: Bearer {TOKEN}"]),
        (Secrets.learn_configuration, {"target": {"env": f"API_KEY={TOKEN}"}}),
        (Secrets.learn_configuration, {"agent": {"headers": [f"X-Api-Key: {TOKEN}"]}}),
    ],
)
def test_a_header_among_arguments_and_a_mistyped_table_are_secret(method, given):
    secrets = Secrets()
    method(secrets, given)
    assert secrets.hide(TOKEN) == "***"


def test_a_secret_in_a_stored_report_does_not_spread_to_other_formats(cli):
    made.save(made.passing(problems=(f"the build printed {TOKEN}",)), cli.folder / "old")
    done = cli("report", "old", *FORMATS, "--out", "wireproof-out", env={"DEPLOY_TOKEN": TOKEN})
    written = everything_written(cli, done)
    assert "the build printed ***" in written and TOKEN[:8] not in written
