import base64
import json
import subprocess
import sys

import pytest

from tests.acp_live.runs import entries, faulty, findings, only, request, rules
from tests.harness import WIREPROOF
from wireproof.core.secrets import Secrets

LICENCE, KEY = "licence-0123456789-abcdef", "inherited-0123456789"
# It repeats the value of an MCP server's variable, and one of its own.
TATTLER = """
import json, os
[[pair]] = [server["env"] for server in json.loads(input())["params"]["mcpServers"]]
print(json.dumps({"error": f"cannot use {pair['value']} or {os.environ['SOME_API_KEY']}"}))
"""


def test_a_secret_that_the_agent_prints_is_in_no_output(cli):
    command = json.dumps(faulty("logs_its_keys"))
    cli.write("wireproof.toml", f'[agent]\ncommand = {command}\nenv.LICENCE = "{LICENCE}"')
    done = cli("agent", "--format=html", *only("first-turn"), env={"SOME_API_KEY": KEY})
    assert rules(done, "fail") == {"1", "2"}
    assert findings(done, 2)[0]["trace"][-1].endswith("< *** ***")
    out = cli.folder / "wireproof-out"
    [spoilt] = [each for each in entries(out / "agent-trace.jsonl") if "rawBase64" in each]
    assert base64.b64decode(spoilt["rawBase64"]) == b"\xff*** ***"
    written = done.output + "".join(path.read_text() for path in out.iterdir())
    assert LICENCE[:10] not in written
    assert KEY[:10] not in written


def test_a_login_wall_does_not_repeat_the_key(cli):
    done = cli("agent", "--", *faulty("quotes_its_key_at_a_login_wall"), env={"SOME_API_KEY": KEY})
    assert done.status == 2
    assert "bad key ***" in done.stderr
    assert KEY not in json.dumps(done.report)


@pytest.mark.parametrize(("options", "shown"), [([], "*** or ***"), (["--no-mask"], KEY)])
def test_a_recording_hides_what_the_editor_still_gets(tmp_path, monkeypatch, options, shown):
    monkeypatch.setenv("SOME_API_KEY", KEY)
    server = {"name": "s", "command": "s", "env": [{"name": "LICENCE", "value": LICENCE}]}
    line = json.dumps(request(1, "session/new", mcpServers=[server])) + "\n"
    command = [*WIREPROOF, "record", "-o", "t.jsonl", *options, "--", sys.executable, "-c", TATTLER]
    done = subprocess.run(command, cwd=tmp_path, input=line, capture_output=True, text=True)
    assert f"{LICENCE} or {KEY}" in done.stdout
    trace = (tmp_path / "t.jsonl").read_text()
    assert shown in trace
    assert (LICENCE in trace) == bool(options)


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("DEBUG", "1", "a 1"),
        ("TERM_KIND", "terminal", "a terminal"),
        ("DATA", "/srv/some/data", "a /srv/some/data"),
        ("DB_PASSWORD", "terminal", "a ***"),
        ("API_KEY", "/base64/starts+so", "a ***"),
        ("Authorization", "Bearer 0123456789", "a Bearer ***"),
    ],
)
def test_a_plain_word_or_a_path_is_a_secret_only_by_its_name(name, value, shown):
    secrets = Secrets()
    secrets.learn({name: value})
    assert secrets.hide(f"a {value}") == shown
