"""The choice of a version, and the comparison of v1 with v2."""

import json
import sys
from pathlib import Path

import pytest

from tests.acp_live.runs import REFERENCE, faulty
from tests.acp_live.v2.runs import only
from wireproof.suites.acp.versions import VersionRule
from wireproof.suites.acp.versions.outcomes import shown_text

TWO_VERSIONS = [sys.executable, str(Path(__file__).with_name("two_version_agent.py"))]
SHORT = only("first-turn", "no-capabilities", "future-version")
# Some v1 agents answer with whatever version they are asked for.
ECHO = """
import json, sys
request = json.loads(sys.stdin.readline())
result = {"protocolVersion": request["params"]["protocolVersion"], "agentCapabilities": {}}
print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def speaking(protocol):
    return ["--", *REFERENCE, f"--protocol={protocol}"]


def versions_in(done):
    ids = [name for name in done.results if name.startswith("acp/")]
    return {2 if name.startswith("acp/v2/") else 1 for name in ids}


def statuses(done, prefix):
    return {name: each["status"] for name, each in done.results.items() if name.startswith(prefix)}


def test_an_agent_with_both_versions_is_judged_in_v1_with_a_note(cli):
    both, old = cli("agent", *SHORT, *speaking("all")), cli("agent", *SHORT, *speaking(1))
    assert (both.status, versions_in(both)) == (0, {1})
    assert statuses(both, "acp/") == statuses(old, "acp/")
    assert "also offers ACP v2" in both.stdout
    assert "v2" not in old.stdout


def test_v2_is_noted_also_if_the_agent_refuses_versions_from_the_future(cli):
    options = ["--scripted-model", *only("first-turn", "future-version")]
    done = cli("agent", *options, "--", *TWO_VERSIONS, "knows_no_future")
    assert "also offers ACP v2" in done.stdout


def test_an_agent_with_only_v2_is_judged_in_v2(cli):
    done = cli("agent", *SHORT, *speaking(2))
    assert (done.status, versions_in(done)) == (0, {2}), done.output
    assert "Preview" in done.stdout
    assert cli("check", "wireproof-out/agent-trace.jsonl", "--out=again").status == 0


def test_all_judges_each_version_as_it_is_judged_alone(cli):
    cli.write("wireproof.toml", f'[agent]\ncommand = {json.dumps(REFERENCE)}\nprotocol = "ALL"\n')
    both = cli("agent", *SHORT)
    assert (both.status, versions_in(both)) == (0, {1, 2}), both.output
    assert statuses(both, "acp/v2/") == statuses(cli("agent", "--protocol=2", *SHORT), "acp/")
    assert set(statuses(both, "acp-versions/").values()) == {"untested"}
    assert "Try --scripted-model" in both.results[VersionRule.SAME_FILES.check_id]["note"]


@pytest.mark.parametrize(
    ("protocol", "agent", "cause"),
    [
        ("1", speaking(2), "It speaks only v2: try --protocol 2"),
        ("all", speaking(2), "It speaks only v2: try --protocol 2"),
        ("2", ["--", *faulty()], "does not speak ACP v2: it chose version 1"),
        ("all", ["--", *faulty()], "To judge it in v1 alone, try --protocol 1"),
        ("2", ["--", sys.executable, "-c", ECHO], "it answered version 2 with the result of v1"),
    ],
)
def test_a_version_that_the_agent_lacks_is_no_pass(cli, protocol, agent, cause):
    done = cli("agent", f"--protocol={protocol}", *agent)
    assert (done.status, done.report["results"]) == (2, [])
    assert cause in done.stderr


def test_an_unknown_version_in_the_configuration_is_named(cli):
    cli.write("wireproof.toml", '[agent]\ncommand = "agent"\nprotocol = 3\n')
    done = cli("agent")
    assert done.status == 2
    assert """wireproof.toml [agent]: 'protocol' must be 1, 2 or "all", got 3""" in done.stderr


def compared(cli, *faults):
    options = ["--protocol=all", "--scripted-model", "--only=acp-versions/*"]
    done = cli("agent", *options, "--", *TWO_VERSIONS, *faults)
    assert done.status == 0, done.output
    return done


def faults_found(done):
    return {
        (VersionRule(result["requirement"].partition(".")[2]), finding.get("scenario"))
        for result in done.results.values()
        for finding in result.get("findings", [])
    }


def test_versions_that_behave_alike_pass(cli):
    assert compared(cli).ids("pass") == {rule.check_id for rule in VersionRule}


def test_each_difference_warns_under_its_rule_and_scenario(cli):
    faults = ["drops_thoughts", "always_ends_normally", "strips_files", "runs_unasked"]
    done = compared(cli, *faults, "replays_nothing", "forgets_what_it_replayed")
    assert faults_found(done) == {
        (VersionRule.SAME_CONVERSATION, "same-answer"),
        (VersionRule.SAME_STOP_REASON, "same-out-of-tokens"),
        (VersionRule.SAME_STOP_REASON, "same-refusal"),
        (VersionRule.SAME_FILES, "same-granted-write"),
        (VersionRule.SAME_TOOL_OUTCOMES, "same-command"),
        (VersionRule.HISTORY_IS_KEPT, None),
    }
    losses = done.results[VersionRule.HISTORY_IS_KEPT.check_id]["findings"]
    assert [finding["message"].partition(", and ")[2] for finding in losses] == [
        "the replay lacks its earlier answer",
        "the model is not sent its earlier answer",
    ]


def test_an_agent_need_not_reopen_a_session_of_the_other_version(cli):
    done = compared(cli, "reopens_nothing")
    assert done.ids("unsupported") == {VersionRule.HISTORY_IS_KEPT.check_id}


def test_a_whole_message_replaces_the_chunks_before_it():
    def update(kind, message_id, content):
        return {"sessionUpdate": kind, "messageId": message_id, "content": content}

    updates = [
        update("agent_message_chunk", "a", {"text": "draft"}),
        update("agent_message", "b", [{"text": " two"}]),
        update("agent_message", "a", [{"text": "one"}]),
        update("agent_message_chunk", "b", {"text": " three"}),
    ]
    assert shown_text(updates, "agent_message") == "one two three"
