import json
import shutil
import sys

from tests.acp_live.runs import EXAMPLES, REFERENCE, calls, findings, only, rules, sent


def test_the_reference_agent_leaves_no_must_rule_unproven(cli):
    done = cli("agent", "--strict", "--require", "must", "--auth", "guest")
    assert done.status == 0, done.output
    assert done.report["target"]["kind"] == "reference"
    assert "Wireproof's own reference" in done.stdout
    # It has no model, logging out is not tried, and it leaves no method unadvertised.
    untested = [done.results[name] for name in done.ids("untested")]
    assert all("--scripted-model" in result["note"] for result in untested)
    assert rules(done, "unsupported") == {
        "14",
        "system-prompt",
        "system-prompt-mode",
        "subagents-announced",
    }

    ours, theirs = sent(cli), sent(cli, "agent")
    assert not calls(ours, "logout")
    made = {message.get("result", {}).get("sessionId") for message in theirs}
    assert {each["params"]["sessionId"] for each in calls(ours, "session/delete")} <= made
    assert len(calls(ours, "session/prompt")) <= 36
    reached = [m["result"]["_meta"] for m in theirs if "_meta" in m.get("result", {})]
    assert [each["wireproof"]["mcpServers"] for each in reached] == [
        ["wireproof"],
        ["wireproof-http"],
        ["wireproof-sse"],
    ]

    again = cli("check", "wireproof-out/agent-trace.jsonl", "--out", "again")
    assert again.ids("pass") == done.ids("pass")


def test_the_reference_is_known_however_it_is_started(cli):
    done = cli("agent", *only("first-turn"), "--", *REFERENCE)
    assert done.report["target"]["kind"] == "command"
    assert "Wireproof's own reference" in done.stdout


def test_an_agent_on_the_typescript_sdk_gets_only_true_warnings(cli, node, node_modules):
    shutil.copy(EXAMPLES / "agent.mjs", cli.folder)
    # The SDK sends U+2028 back unescaped, which is legal and ends no line.
    done = cli("agent", "--plain-prompt=one\u2028two", "--", node, "agent.mjs")
    assert done.status == 0, done.output
    assert "You said: one\\u2028two" in json.dumps(sent(cli, "agent"))
    # The SDK rounds a large id, and the example starts no MCP server.
    assert rules(done, "warn") == {"6", "43", "own-session"}
    assert "9007199254740992" in findings(done, 6)[0]["message"]
    assert {"16", "17", "39", "46", "70", "73", "90"} <= rules(done, "pass")
    assert "own reference" not in done.stdout
    # A report is for publishing, so it does not tell where Wireproof is installed.
    offer = findings(done, 43)[0]["trace"][0]
    assert '"command":"<python>","args":["-I","-S","<temp>/' in offer


def test_an_agent_on_the_python_sdk_gets_only_true_warnings(cli):
    done = cli("agent", "--", sys.executable, EXAMPLES / "agent.py")
    assert done.status == 0, done.output
    # The SDK serves unadvertised and early requests, and takes a key of _meta for a parameter.
    assert rules(done, "warn") == {"14", "17", "65", "43", "own-session"}
    assert '"result":null' in findings(done, 14)[0]["trace"][-1]
    assert "ahead of initialize got a result" in findings(done, 17)[0]["message"]
    prompt, update = (json.loads(line.split(" ", 2)[2]) for line in findings(done, 65)[0]["trace"])
    assert update["params"]["sessionId"] == prompt["params"]["_meta"]["session_id"]
    assert {"6", "16", "39", "46", "70", "73", "90"} <= rules(done, "pass")
