import json
import shutil
import signal
import subprocess
import tomllib

import jsonschema
import pytest

from tests.acp_live.runs import EXAMPLES, HELLO, REFERENCE, findings, request
from tests.harness import ROOT, Finished
from wireproof.suites.acp import SUITE
from wireproof_reference.acp import Agent, Script, ScriptError

SAMPLE = ROOT / "tests" / "samples" / "agent-script.toml"
SCHEMA = json.loads((SUITE.data / "schemas" / "agent-script.schema.json").read_text())
JUDGING = [*REFERENCE, "--out", "out"]


def outcome(folder, status):
    return Finished(status, "", "", json.loads((folder / "out" / "report.json").read_text()))


def test_a_client_on_the_typescript_sdk_is_judged(tmp_path, node, node_modules):
    shutil.copy(EXAMPLES / "client.mjs", tmp_path)
    ran = subprocess.run([node, "client.mjs", *JUDGING], cwd=tmp_path, capture_output=True)
    done = outcome(tmp_path, ran.returncode)
    assert (done.status, done.ids("fail", "warn")) == (0, set()), ran.stderr
    assert done.report["target"]["name"] == "example-typescript-client"
    assert {f"acp.client.{rule}" for rule in (2, 10, 16, 17)} <= done.requirements("pass")


def test_a_permission_reply_without_its_wrapper_fails(tmp_path, talk_to):
    client = talk_to(*JUDGING)
    client.prompt(client.open_session(tmp_path), "hello")
    client.answer_permission({"optionId": "allow-once"})
    client.stop_reason()
    client.process.send_signal(signal.SIGTERM)
    done = outcome(tmp_path, client.process.wait(60))
    assert (done.status, done.requirements("fail")) == (
        1,
        {"acp.client.10", "acp.client.shared.22"},
    )
    asked, answered = findings(done, "client.10")[0]["trace"]
    assert "session/request_permission" in asked
    assert '"result":{"optionId":"allow-once"}' in answered


def test_a_date_as_the_version_fails(cli):
    hello = request(0, "initialize", **HELLO | {"protocolVersion": "2025-01-01"})
    done = cli("reference-agent", "--out", "out", stdin=json.dumps(hello) + "\n")
    assert done.status == 1
    assert done.ids("fail") == {"acp/client/messages-fit-their-shape"}
    [[line]] = [finding["trace"] for finding in findings(done, "shared.11")]
    assert '"protocolVersion":"2025-01-01"' in line
    assert json.loads(done.stdout)["error"]["code"] == -32602


def test_a_prompt_of_ten_megabytes_is_echoed(tmp_path, talk_to):
    client = talk_to(*REFERENCE)
    client.prompt(client.open_session(tmp_path), text := "say " + "x" * 10**7)
    said = []
    client.until(lambda message: said.append(message) or "result" in message)
    chunks = [message["params"]["update"]["content"]["text"] for message in said[:-1]]
    assert "".join(chunks) == f"You said: {text}"


def test_a_client_that_says_nothing_has_not_passed(cli):
    assert cli("reference-agent", "--out", "out").status == 2


def test_the_sample_script_fits_its_schema_and_is_followed(tmp_path):
    data = tomllib.loads(SAMPLE.read_text())
    jsonschema.validate(data, SCHEMA)
    said = []
    agent = Agent(said.append, Script.from_data(data))

    def tell(message):
        agent.receive(json.dumps(message).encode())
        return said[-1]

    tell(request(1, "initialize", **HELLO))
    session = tell(request(2, "session/new", cwd=str(tmp_path), mcpServers=[]))["result"]
    blocks = [{"type": "text", "text": "Deploy it"}]
    asked = tell(request(3, "session/prompt", sessionId=session["sessionId"], prompt=blocks))
    assert asked["method"] == "session/request_permission"
    refusal = {"outcome": {"outcome": "selected", "optionId": "reject-once"}}
    assert tell({"id": asked["id"], "result": refusal})["result"] == {"stopReason": "refusal"}
    assert "I will not Deploy it" in json.dumps(said)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format = 2", "'format' must be 1"),
        ("logn = true", "did you mean 'login'"),
        ("turn = [{}]", "turn 1: 'steps' must be a list"),
        ("turn = [{steps = [{sya = 'x'}]}]", "turn 1, step 1: unknown key 'sya'"),
        ("turn = [{steps = [{say = 'x', wait = 1}]}]", "exactly one key"),
        ("turn = [{steps = [{wait = -1}]}]", "'wait' must be a number of seconds"),
        ("turn = [{steps = [{stop = 'error'}]}]", "'stop' must be one of"),
        ("turn = [{steps = [{request = {method = 'x', params = 1}}]}]", "'request' must be"),
    ],
)
def test_the_reader_and_the_schema_refuse_a_bad_script(text, cause):
    with pytest.raises(ScriptError, match=cause):
        Script.from_data(tomllib.loads(text))
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(tomllib.loads(text))


def test_a_bad_script_is_named(cli):
    cli.write("s.toml", "turn = [{when = '(', steps = []}]")
    done = cli("reference-agent", "--script=s.toml")
    assert done.status == 2
    assert "s.toml: turn 1: 'when' is no regular expression" in done.stderr
