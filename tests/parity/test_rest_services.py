"""Two REST services, sound and with planted faults. `nox -s parity` plants each fault alone."""

import difflib
import json
import shutil

import pytest

from chores.parity_faults import CHAT, FAULTS, TASKS, copy_service, gaps_in
from tests.parity.project import Project
from tests.parity.reading import assert_fits, entries, finding, verified

MANIFEST = "parity/manifest.json"


@pytest.fixture
def service(cli, repository):
    def copy(sample, *faults):
        copy_service(sample, cli.folder, faults)
        return Project(cli, repository)

    return copy


def edit_entry(project, method, change):
    project.edit(MANIFEST, lambda m: change(next(e for e in m["entries"] if e["method"] == method)))


def pasted(done, method):
    return json.loads(finding(done, f"{method}/semantic-parity")["paste"])


def test_init_and_a_few_edits_give_the_example_that_is_verified(service):
    chat = service(CHAT)
    shutil.rmtree(chat.folder / "parity")
    started = chat.cli("parity", "init")
    assert "To review: session/new differs in the param /mcpServers" in started.stdout
    edited = []
    for kind, name in [("manifest", MANIFEST), ("scenarios", "parity/scenarios/starter.json")]:
        assert_fits(kind, chat.folder / name)
        texts = [(each / name).read_text().splitlines() for each in (chat.folder, CHAT.folder)]
        edited += [line for line in difflib.ndiff(*texts) if line[0] in "+-"]
    assert 0 < len(edited) <= 40
    unreviewed = chat.judge("--only", "parity/session/new/semantic-parity")
    assert "a guessed difference has not been reviewed" in unreviewed.stdout

    shutil.copytree(CHAT.folder / "parity", chat.folder / "parity", dirs_exist_ok=True)
    done = chat.judge("--release", "--strict")
    assert (done.status, len(verified(done))) == (0, 6), done.output
    assert_fits("computed-manifest", chat.folder / "wireproof-out" / "parity.json")
    assert (
        "this agent starts no MCP server"
        in entries(done)["session/new"]["differences"][0]["reason"]
    )


def test_faults_in_the_example_are_found_and_shrunk(service):
    faults = ["updated-at-not-bumped", "chunk-dropped", "trailing-slash-dropped"]
    faults += ["list-stops-at-20", "seconds-for-minutes"]
    done = service(CHAT, *faults).judge()
    assert gaps_in(done.report) == {FAULTS[name].methods[0] for name in faults}
    assert pasted(done, "session/new")["params"]["cwd"] == "/tmp/"
    assert sum(each.get("times", 1) for each in pasted(done, "session/list")["given"]) == 21
    sent, answered = finding(done, "_session/remind/semantic-parity")["trace"][-2:]
    assert sent.startswith("sent PUT http://") and sent.endswith('/reminder {"minutes": 4}')
    assert answered.startswith('answered 200 {"remind_at"')
    assert "one side only" in finding(done, "_session/rename/semantic-parity")["message"]


def test_faults_in_a_second_service_are_found_and_each_paste_repeats_its_fault(service):
    faults = ["points-wrap-at-32-bits", "markup-escaped-on-reading", "item-lost-between-pages"]
    faults += ["maximum-excluded", "streamed-lines-split", "count-stops-at-100"]
    tasks = service(TASKS, *faults)
    done = tasks.judge()
    methods = {FAULTS[name].methods[0] for name in faults}
    assert gaps_in(done.report) == methods
    scenarios = [pasted(done, method) for method in methods]
    file = tasks.cli.write(
        "parity/scenarios/found.json", json.dumps({"format": 1, "scenarios": scenarios})
    )
    assert_fits("scenarios", file)
    again = tasks.judge(*(f"--only=parity/{method}/semantic-parity" for method in methods))
    for each in scenarios:
        place = finding(again, f"{each['method']}/semantic-parity")["place"]
        assert place == f"scenario: {each['name']}"


def test_a_difference_must_be_declared_and_must_stay_true(service):
    tasks = service(TASKS)
    tasks.replace("server.py", "json_response(shown)", "json_response(shown | {'etag': 1})")
    etag = {"at": "/result/task/etag", "reason": "for HTTP caches"}
    stale = [
        etag,
        {"stream": True, "reason": "b"},
        {"param": "/state", "when": "null", "reason": "c"},
    ]
    stale.append({"outcomes": {"acp": "invalid", "service": "missing"}, "reason": "d"})
    edit_entry(tasks, "_tasks/get", lambda entry: entry.update(differences=[etag]))
    edit_entry(tasks, "_tasks/move", lambda entry: entry.update(differences=stale))
    edit_entry(tasks, "_tasks/summarise", lambda entry: entry.pop("stream"))
    done = tasks.judge(*(f"--only=parity/_tasks/{each}" for each in ("get", "move", "summarise")))
    assert (done.status, verified(done)) == (1, {"_tasks/get"})
    assert "/result/task/etag (for HTTP caches)" in done.stdout
    findings = done.results["parity/_tasks/move/semantic-parity"]["findings"]
    assert [each["expected"] for each in findings] == [each["reason"] for each in stale]
    uncompared = entries(done)["_tasks/summarise"]
    assert "what it streams over ACP is not compared" in uncompared["reason"]
    assert uncompared["next"][0].startswith('add "stream"') and uncompared["next"][0] in done.stdout


def test_a_race_only_warns(service):
    tasks = service(TASKS)
    racy = (
        "task = tasks.get(named)\n    await __import__('asyncio').sleep(0.5)\n"
        "    tasks.save(task)\n    return web.json_response(tasks.remove(named))"
    )
    tasks.replace("server.py", "return web.json_response(tasks.remove(named))", racy)
    done = tasks.judge("--only", "parity/_tasks/remove/concurrent-writes")
    assert (done.status, done.ids("warn")) == (0, {"parity/_tasks/remove/concurrent-writes"})
    assert "over Service, two calls" in finding(done, "_tasks/remove/concurrent-writes")["message"]


def test_standard_methods_traced_methods_and_operations_need_entries(service):
    tasks = service(TASKS)
    tasks.replace("agent.py", "METHODS = {", 'METHODS = {"session/close": dict, "_x/y": dict,')
    tasks.replace("openapi.yaml", "components:", "  /v1/health:\n    get: {}\ncomponents:")
    messages = [("client", {"id": 1, "method": "_x/y"}), ("agent", {"id": 1, "result": {}})]
    tasks.cli.write_lines("seen.jsonl", [{"from": side, "message": m} for side, m in messages])
    tasks.configure('traces = ["seen.jsonl"]')
    done = tasks.judge("--only", "parity/manifest")
    unlisted = done.results["parity/manifest/complete"]["findings"]
    assert [each["message"].split()[0] for each in unlisted] == ["_x/y", "session/close"]
    assert finding(done, "manifest/openapi-covered")["message"].startswith("GET /health")
    tasks.edit(
        MANIFEST, lambda manifest: manifest.update(serviceOnly={"GET /health": "for probes"})
    )
    assert tasks.judge("--only", "parity/manifest/openapi-covered").ids("pass")


def test_the_acp_side_may_be_http(service):
    chat = service(CHAT)
    chat.replace("wireproof.toml", "ws://", "http://")
    closing = "    async def close_session(self, session_id, **_): ...\n\n    async def ext_method"
    chat.replace("agent.py", "    async def ext_method", closing)
    assert chat.cli("parity", "record", "session/delete", "--yes").status == 0
    done = chat.judge("--only", "parity/session/delete", "--only", "parity/manifest")
    assert verified(done) == {"session/delete"}, done.output
    unlisted = done.results["parity/manifest/complete"]["findings"]
    assert [each["message"].split()[0] for each in unlisted] == ["session/close"]
