"""The example agents on the official SDKs: v2 on each transport, and v1 over HTTP."""

import sys

import pytest

from tests.acp_live.v2.runs import only
from wireproof.suites.acp.catalogue import rule_name

# The TypeScript SDK rounds a large id.
ROUNDED_ID = "responses-repeat-the-id"
ARISE_EVERYWHERE = {
    "cancelled-work-ends-cancelled",
    "cancel-withdraws-open-requests",
    "held-prompts-are-cancelled",
    "key-lasts-as-long-as-its-message",
    "overlapping-prompt-is-accepted",
    "rejection-is-respected",
}


def names(done, *statuses):
    return set(map(rule_name, done.ids(*statuses)))


@pytest.mark.parametrize("transport", ["stdio", "ws", "http"])
def test_the_typescript_v2_agent_passes(cli, node, examples, serve, transport):
    if transport == "stdio":
        done = cli("agent", "--", node, "agent-v2.mjs", env={"SESSIONS": "sessions.json"})
    else:
        done = cli("agent", serve(node, "serve.mjs", "agent-v2.mjs").replace("http", transport))
    assert (done.status, names(done, "warn")) == (0, {ROUNDED_ID}), done.output
    assert names(done, "pass") >= ARISE_EVERYWHERE
    replay_order = done.results["acp/v2/agent/replay-precedes-the-result"]
    if transport == "http":
        assert "several streams" in replay_order["note"]
        assert "acp-http/server/messages-take-their-stream" in done.ids("pass")
    else:
        assert replay_order["status"] == "pass"


def test_a_key_that_is_lost_in_a_restart_fails(cli, node, examples):
    agent = cli.folder / "agent-v2.mjs"
    agent.write_text(
        agent.read_text().replace(
            "{ sessionId, client });", "{ sessionId, client, messageIdsByKey: [] });"
        )
    )
    scenarios = only("first-turn", "key-before-restart", "key-after-restart")
    done = cli("agent", *scenarios, "--", node, agent, env={"SESSIONS": "sessions.json"})
    assert names(done, "fail") == {"key-lasts-as-long-as-its-message"}


@pytest.mark.parametrize("sdk", ["typescript", "python"])
def test_the_v1_agents_pass_over_http(cli, node, examples, serve, sdk):
    server = (
        [node, "serve.mjs", "agent.mjs"] if sdk == "typescript" else [sys.executable, "serve.py"]
    )
    done = cli("agent", serve(*server))
    assert done.status == 0, done.output
    # The Python SDK sends a replay on the connection's stream, and not on the session's.
    expected = [] if sdk == "typescript" else ["acp-http/server/messages-take-their-stream"]
    assert [name for name in done.ids("warn") if name.startswith("acp-http/")] == expected
    assert {"cancelled-turn-answers-cancelled", "posts-are-accepted"} <= names(done, "pass")
    assert "session/load with HTTP 404" not in done.stdout
    assert "load-answers-after-the-replay" in names(done, "untested")


def test_a_closed_websocket_is_quoted(cli, node, examples, serve):
    url = serve(node, "serve.mjs", "agent.mjs").replace("http", "ws")
    done = cli("agent", *only("first-turn", "before-initialize"), url)
    assert 'code 1002 and the reason "First message must be initialize"' in done.stdout
    assert "fell silent" not in done.stdout


def test_the_older_v2_of_the_python_sdk_fails_where_it_is_older(cli, examples):
    scenarios = only("first-turn", "repeated-key", "old-versions")
    done = cli("agent", "--protocol=2", *scenarios, "--", sys.executable, "agent_v2.py")
    assert names(done, "fail") == {
        "key-lasts-as-long-as-its-message",
        "missing-version-is-refused",
        "repeated-key-inserts-nothing",
        "replay-ends-with-one-marker",
    }
