"""`init` finds out which job a repository has, or asks."""

import json
import shutil
import tomllib
from contextlib import chdir

import click
import pytest
from click.testing import CliRunner

from tests.harness import ROOT
from wireproof.cli import init as init_command
from wireproof.core.errors import InputError

AGENT = 'import { AgentSideConnection } from "@agentclientprotocol/sdk";'


@pytest.fixture
def init(tmp_path, monkeypatch):
    """Runs `init` in this process, and gives the configuration. `answers` are typed in."""

    def run(*words, answers=None):
        monkeypatch.setattr(init_command, "_can_ask", lambda: answers is not None)
        with chdir(tmp_path):
            CliRunner().invoke(
                init_command.command, words, answers, catch_exceptions=False, standalone_mode=False
            )
        return tomllib.loads((tmp_path / "wireproof.toml").read_text())

    return run


@pytest.mark.parametrize(
    ("example", "table", "command"),
    [
        ("agent.py", "agent", ["python3", "agent.py"]),
        ("agent.mjs", "agent", ["node", "agent.mjs"]),
        ("client.py", "client", ["python3", "client.py", "${AGENT}"]),
        ("client.mjs", "client", ["node", "client.mjs", "${AGENT}"]),
    ],
)
def test_an_agent_or_client_is_known_by_its_code(init, tmp_path, example, table, command):
    shutil.copy(ROOT / "examples/acp" / example, tmp_path)
    [(name, settings)] = init().items()
    assert (name, settings["command"]) == (table, command)


def test_a_package_gives_its_program_and_build_and_its_tests_are_no_clue(init, cli):
    package = {"bin": {"x": "dist/x.js"}, "scripts": {"build": "tsc"}, "dependencies": {"a": "1"}}
    cli.write("package.json", json.dumps(package))
    cli.write("package-lock.json", "{}")
    cli.write("src/main.ts", AGENT)
    cli.write("src/main.test.ts", AGENT.replace("AgentSide", "ClientSide"))
    agent = init()["agent"]
    assert (agent["command"], agent["build"]) == (["node", "dist/x.js"], "npm ci && npm run build")


def test_a_port_is_known_by_its_ops_and_can_be_judged_at_once(init, cli, node):
    cli.write("src/index.mjs", (ROOT / "examples/cao/port.mjs").read_text())
    assert init() == {"target": {"module": "src/index.mjs", "suites": ["cao"]}}
    assert cli("doctor").status == 0


def test_of_two_jobs_one_must_be_chosen(init, cli):
    cli.write("server.js", AGENT)
    cli.write("api/openapi.json", "{}")
    with pytest.raises(click.UsageError, match=r"parity .*\(api/openapi.json describes"):
        init()
    parity = init(answers="Parity\nnpm start\n")["parity"]
    assert (parity["start"], parity["openapi"]) == (["npm", "start"], "api/openapi.json")


def test_an_agent_with_no_clue_needs_its_command(init):
    with pytest.raises(click.UsageError, match="Give the command that starts your agent"):
        init("--job", "agent")
    assert init("--job", "agent", "--", "my-agent", "--acp")["agent"]["command"][1] == "--acp"


def test_other_tables_and_comments_are_kept(init, cli):
    text = '[agent]\ncommand = [\n"x"]\n[agent.env]\nA = "1"\n# Mine\n[run]\nseed = 1'
    file = cli.write("wireproof.toml", "\ufeff" + text.replace("\n", "\r\n"))
    with pytest.raises(InputError, match=r"\[agent\] already exists"):
        init("--job", "agent", "--", "new")
    assert "env" not in init("--job", "agent", "--force", "--", "new")["agent"]
    config = init("--language", "go")
    assert config.keys() == {"agent", "run", "target"} and "# Mine" in file.read_text()
    assert config["run"] == {"seed": 1, "startup_timeout": 600}


def test_a_configuration_that_cannot_be_edited_is_left_alone(init, cli):
    file = cli.write("wireproof.toml", "run = {seed = 1}\n")
    with pytest.raises(InputError, match="add this:\n\\[target\\]"):
        init("--language", "rust")
    assert file.read_text() == "run = {seed = 1}\n"
    assert not (cli.folder / "wireproof-driver").exists()


def test_a_suite_folder_is_found_and_listed(init, cli):
    shutil.copytree(ROOT / "examples/own-protocol/slug_suite/contract", cli.folder / "spec")
    cli.write("wireproof.toml", "[run]\nsuite_folders = []\n")
    config = init()
    assert (config["run"]["suite_folders"], config["target"]["suites"]) == (["spec"], ["slug"])


def test_a_reference_gets_a_suite_with_its_functions_as_ops(init, cli):
    cli.write("reference.py", "LIMIT = 3\ndef count(members): return len(members)\n")
    config = init("--job", "freeze", "--module", "reference.py")
    suite = tomllib.loads((cli.folder / "contract/suite.toml").read_text())
    assert [op["name"] for op in suite["op"]] == [f"{config['target']['suites'][0]}.count"]


def test_a_suite_with_only_samples_is_yet_to_be_frozen_and_then_judges_a_port(init, cli):
    shutil.copytree(ROOT / "examples/freeze/contract", cli.folder / "contract")
    with pytest.raises(click.UsageError, match="Name the reference"):
        init()
    config = init("--suite-folder", "contract", "--module", "port.py")
    assert config["target"] == {"module": "port.py", "suites": ["orders"]}
