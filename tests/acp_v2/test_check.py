"""`wireproof check` judges each connection in the version that its handshake chose."""

import json

import pytest

from tests.acp import script as v1
from tests.acp_v2.script import *
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.trace import write_trace
from wireproof.suites.acp.judge import Judge
from wireproof.suites.acp.schema import V2_FILE

V1_TRACE = v1.during(v1.says())
NO_USER_MESSAGE = session(prompt(), accept(), running(), idle())


@pytest.fixture
def check(cli):
    def run(trace, *options):
        write_trace(cli.folder / "t.jsonl", trace)
        return cli("check", "t.jsonl", *options)

    return run


def test_a_report_on_v2_names_the_preview_and_the_schema(check):
    done = check(NO_USER_MESSAGE)
    assert (done.status, done.ids("fail")) == (1, {"acp/v2/agent/user-message-is-reported"})
    assert "ACP v2 is a Preview" in done.stdout
    assert done.report["notes"] == [
        "ACP v2 is a Preview: its rules may still change. The pinned schema is "
        "schema/v2/schema.json of @agentclientprotocol/sdk 2.12.1 (SHA-256 86dae71cce55)."
    ]
    assert all(each["id"].startswith("acp.v2.") for each in done.report["requirements"])


def test_a_report_on_v1_holds_nothing_of_v2(check):
    done = check(V1_TRACE, "--require", "acp.*.45")
    assert done.requirements("fail") == {"acp.agent.45"}
    assert "v2" not in json.dumps([done.report["requirements"], done.report.get("notes")])


def test_a_set_demands_the_rules_of_the_version_that_is_judged(check):
    done = check(session(*turn()), "--require", "permission")
    assert done.requirements("fail") == {"acp.v2.agent.69", "acp.v2.agent.70"}


def test_a_log_of_bare_v2_messages_is_judged_in_v2(cli):
    lines = [json.dumps(entry.message) for entry in session(*begin(), idle("done"))[:-1]]
    cli.write("agent.log", "\n".join(lines))
    assert cli("check", "agent.log").requirements("fail") == {"acp.v2.agent.12"}


def test_the_schema_of_a_later_release_decides(check, cli):
    document = json.loads(V2_FILE.read_text())
    document["$defs"]["ToolKind"]["anyOf"].insert(0, {"type": "string", "const": "browse"})
    cli.write("schema.json", json.dumps(document))
    done = check(during(tool(kind="browse", status="failed")), "--schema", "schema.json")
    assert (done.status, done.ids("fail", "warn")) == (0, set())
    assert "pinned" not in done.stdout


def test_a_schema_of_the_other_version_is_a_problem(check, cli):
    methods = {"PromptRequest": "session/prompt", "LoginRequest": "auth/login"}
    types = {name: {"x-method": method, "x-side": "agent"} for name, method in methods.items()}
    cli.write("schema.json", json.dumps({"$defs": types}))
    done = check(V1_TRACE, "--schema", "schema.json")
    assert done.status == 2
    assert "a schema of ACP v2, and nothing was judged in it" in done.stderr


def versions_of(trace, limitations=()):
    judge = Judge()
    judge.judge("trace", trace, limitations)
    assert not judge.problems
    assert [each.message for result in judge.results() for each in result.findings] == []
    return judge.versions


@pytest.mark.parametrize(
    ("trace", "versions"),
    [
        ([hello(), v1.welcome(), *V1_TRACE[2:]], {1}),
        ([hello(), v1.welcome(), *V1_TRACE], {1}),
        ([*shake(), *V1_TRACE], {1}),
        ([*v1.shake(), *session(*turn())], {2}),
        ([v1.hello(), too_old(), END], {2}),
        ([hello(), HUNG_UP], {2}),
        ([*V1_TRACE[:-1], RESTART, *session(*turn())], {1, 2}),
        (as_tester([*v1.shake(), RESTART, hello(99), welcome(), HUNG_UP]), {1}),
    ],
    ids=[
        "v2 is asked for and v1 chosen",
        "and v1 is asked for again",
        "the last success counts",
        "the last success counts, in v2",
        "v1 is refused",
        "no answer",
        "two connections",
        "a test client of v1 asks for a later version",
    ],
)
def test_the_handshake_chooses_the_version(trace, versions):
    assert versions_of(trace) == versions


def test_a_log_without_a_handshake_is_known_by_its_messages():
    assert versions_of([says(), idle(), *turn(3)], [Limitation.STARTS_MIDWAY]) == {2}


def test_an_agent_without_v2_passes_nothing_in_it():
    judge = Judge([AGENT])
    trace = judge.trace("trace", version=2)
    for entry in [probed(hello()), v1.welcome(), HUNG_UP]:
        trace.feed(entry)
    assert judge.problems == [
        "trace:2: the agent answers with version 1, and is being judged in v2"
    ]
