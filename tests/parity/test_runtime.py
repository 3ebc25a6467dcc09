"""The reference runtime's own behaviour: operations, and the internal routes."""

import asyncio
import base64
import hashlib
import json
import secrets
import subprocess
import tomllib
import urllib.request
import uuid

import pytest
from aiohttp.test_utils import TestClient as Client
from aiohttp.test_utils import TestServer as Server
from jsonschema import Draft202012Validator

from tests.harness import WIREPROOF
from tests.parity.reading import schema
from wireproof.parity.suite import BUILTIN
from wireproof_reference import beeos, beeos_runtime
from wireproof_reference.beeos_runtime import internal
from wireproof_reference.beeos_runtime.forms import to_timestamp
from wireproof_reference.beeos_runtime.internal.admission import CURRENT_MANIFEST_DIGEST
from wireproof_reference.beeos_server import state
from wireproof_reference.beeos_server.app import MESSAGE_BYTES, make_app
from wireproof_reference.beeos_server.claims import CLAIM_MS, Dispatcher
from wireproof_reference.beeos_server.commands import Conflict
from wireproof_reference.beeos_server.core import Core, make_command
from wireproof_reference.beeos_server.internal_api import ROUTES, internal_api_schema
from wireproof_reference.beeos_server.service_routes import BASE

SEED, OTHER_SEED = "11" * 32, "22" * 32
PUBLISHED = schema("runtime-internal-api.v1")


class Runtime:
    """A client of the runtime, whose clock moves only when a test moves it."""

    def __init__(self, runner, **options):
        self.now, self._runner = 1_800_000_000_000, runner
        self._client = runner.run(self._start(options))

    async def _start(self, options):
        app = make_app(dispatcher=Dispatcher(lambda: self.now), **options)
        await (client := Client(Server(app, host="127.0.0.1"))).start_server()
        return client

    def close(self):
        self._runner.run(self._client.close())

    def http(self, verb, path, **options):
        async def ask():
            async with self._client.request(verb, path, **options) as response:
                is_json = response.content_type == "application/json"
                return response.status, await (response.json() if is_json else response.text())

        return self._runner.run(ask())

    def post(self, method, params, key=None):
        body = {"jsonrpc": "2.0", "id": "1", "method": method, "params": params}
        headers = {} if key is None else {"Idempotency-Key": key}
        status, answer = self.http("POST", f"{BASE}/methods", json=body, headers=headers)
        if status == 202:
            return answer["result"]["operationId"]
        assert status == 200
        beeos_runtime.validate_business_error(answer["error"])
        return answer["error"]["message"]

    def snapshot(self, operation):
        snapshot = self.http("GET", f"{BASE}/operations/{operation}")[1]
        beeos_runtime.validate_operation_snapshot(snapshot)
        return snapshot

    def events(self, operation, after="0"):
        path = f"{BASE}/operations/{operation}/events"
        text = self.http("GET", path, headers={"Last-Event-ID": after})[1]
        events = [json.loads(line[5:]) for line in text.splitlines() if line.startswith("data:")]
        for event in events:
            beeos_runtime.validate_operation_event(event)
        return [event["event"]["type"].removeprefix("runtime_") for event in events]

    def _internal(self, name, path, text, headers):
        status, answer = self.http("POST", path, data=text, headers=headers)
        if status != 204:
            kind = f"{name}Response" if status == 200 else "error"
            Draft202012Validator(PUBLISHED["$defs"][kind]).validate(answer)
        return answer if status == 200 else status

    def signed(self, name, body, seed=SEED, **ids):
        Draft202012Validator(PUBLISHED["$defs"][f"{name}Request"]).validate(body)
        request = {
            "method": "POST",
            "path": ROUTES[name].path.format(**ids),
            "body": json.dumps(body),
        }
        signer = {"seedHex": seed, "timestamp": self.now // 1000, "nonce": str(uuid.uuid4())}
        headers = internal.sign_http_request(request, signer)
        return self._internal(name, request["path"], request["body"], headers)

    def signer(self, seed=SEED):
        moment = {"signedAt": to_timestamp(self.now), "nonce": secrets.token_urlsafe(18)}
        return {"seedHex": seed, "targetInstanceId": "reference", **moment}

    def registration(self, generation=1, seed=SEED):
        payload = {
            "registrationId": f"registration-{generation}",
            "handlerIdentity": "runtime:test",
            "contractRevision": beeos_runtime.CONTRACT_REVISION,
            "manifestDigest": CURRENT_MANIFEST_DIGEST,
            "runtimeRpcProtocolVersion": 1,
            "runtimeMethods": ["skills/install", "skills/list"],
            "capabilities": ["skills"],
            "journalStoreId": "journal",
            "journalGeneration": str(generation),
        }
        return internal.sign_registration(payload, self.signer(seed))

    def leased(self, name, lease, operation="", **members):
        headers = {"Authorization": f"Bearer {lease['runtimeLeaseCredential']}"}
        path = ROUTES[name].path.format(operationId=operation)
        return self._internal(name, path, json.dumps({"schemaVersion": 1, **members}), headers)


@pytest.fixture
def runtime(request):
    with asyncio.Runner() as runner:
        yield (client := Runtime(runner, **getattr(request, "param", {})))
        client.close()


def test_serve_prints_endpoints_that_answer():
    with subprocess.Popen([*WIREPROOF, "serve", "--port", "0"], stdout=-1, text=True) as server:
        try:
            urls = tomllib.loads("".join(server.stdout.readline() for _ in range(5)))
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(urls["service"] + "/runtime-capabilities") as response:
                assert json.load(response)["serviceMethods"] == list(beeos_runtime.SERVICE_METHODS)
        finally:
            server.terminate()


def test_recorded_replies_keep_to_the_acp_contract():
    checked = set()
    for path in (BUILTIN / "fixtures").iterdir():
        fixture = json.loads(path.read_text().replace('"${time:ms}"', "1"))
        for message in (m["message"] for each in fixture["exchanges"] for m in each["messages"]):
            beeos.validate_message(message)
            if "result" in message:
                beeos.validate_result(fixture["method"], message["result"])
                checked.add(fixture["method"])
            elif message.get("method") == "session/update":
                beeos.validate_session_update(message["params"]["update"], "server")
    assert checked == beeos.METHODS.keys() - {"session/update"}


def test_an_operation_streams_its_events_and_resumes(runtime):
    operation = runtime.post("agent/create", {"name": "Ada"})
    assert runtime.events(operation) == ["operation_started", "effect_committed", "rpc_response"]
    assert runtime.events(operation, after="2") == ["rpc_response"]
    ahead = runtime.http(
        "GET", f"{BASE}/operations/{operation}/events", headers={"Last-Event-ID": "4"}
    )
    assert (ahead[0], ahead[1]["error"]["code"]) == (409, "OPERATION_CURSOR_AHEAD")
    agent = runtime.snapshot(operation)["result"]["agent"]["platformAgentId"]
    failed = runtime.post("skills/install", {"platformAgentId": agent, "slug": "juggling"})
    assert runtime.events(failed) == ["operation_started", "rpc_response"]
    assert runtime.snapshot(failed)["target"] == {"scope": "agent", "platformAgentId": agent}
    cancel = f"{BASE}/operations/{operation}/cancel"
    assert runtime.http("POST", cancel, headers={"Idempotency-Key": "k"})[0] == 409
    assert runtime.http("GET", f"{BASE}/operations/none")[0] == 404


def test_an_idempotency_key_stands_for_one_call(runtime):
    first = runtime.post("agent/create", {"name": "Ada"}, "k" * 128)
    assert runtime.post("agent/create", {"name": "Ada"}, "k" * 128) == first
    assert runtime.post("agent/create", {"name": "Bo"}, "k" * 128) == "IDEMPOTENCY_CONFLICT"
    assert runtime.post("agent/create", {"name": "Bo"}, "k" * 129) == "INVALID_INVOCATION"
    assert len(runtime.http("GET", "/control/inspect")[1]["commands"]) == 1


@pytest.mark.parametrize("runtime", [{"delay_seconds": 3600}], indirect=True)
def test_queued_operations_are_paged_and_cancelled(runtime):
    queued = [runtime.post("agent/create", {"name": name}) for name in "abc"]
    page = runtime.http("GET", f"{BASE}/operations?status=active&limit=2")[1]
    rest = runtime.http("GET", f"{BASE}/operations?cursor={page['nextCursor']}&limit=200")[1]
    assert [each["id"] for each in page["operations"] + rest["operations"]] == queued
    assert runtime.http("GET", f"{BASE}/operations?limit=201")[0] == 400
    cancel = f"{BASE}/operations/{queued[0]}/cancel"
    assert runtime.http("POST", cancel)[0] == 400
    status, answer = runtime.http("POST", cancel, headers={"Idempotency-Key": "k"})
    assert (status, answer["status"]) == (202, "cancel_requested")
    assert runtime.snapshot(queued[0])["status"] == "cancelled"
    assert runtime.events(queued[0]) == ["operation_cancel_requested", "rpc_response"]


def test_the_service_takes_platform_names_and_no_secrets(runtime):
    server = {"name": "docs", "url": "https://docs.example.com/mcp"}
    for params in [{"token": "t"}, {"credentialRef": "sk-1"}, {"url": "https://me:pw@example.com"}]:
        assert runtime.post("mcp/prepare", server | params) == "INVALID_INVOCATION"
    assert runtime.post("agent/delete", {"agentId": str(uuid.uuid4())}) == "INVALID_INVOCATION"
    assert runtime.post("session/prompt", {}) == "METHOD_NOT_SUPPORTED"


def test_bad_requests_are_refused_at_the_door(runtime):
    def status(size):
        return runtime.http("POST", f"{BASE}/methods", data=b"{}".ljust(size))[0]

    assert (status(MESSAGE_BYTES), status(MESSAGE_BYTES + 1)) == (200, 413)
    assert runtime.http("POST", f"{BASE}/methods", data=b'{"id": NaN}')[0] == 400
    assert runtime.http("POST", "/control/reset", headers={"Origin": "null"})[0] == 403


def test_the_state_holds_things_up_to_its_limit(monkeypatch):
    monkeypatch.setattr(state, "MOST_THINGS", 2)
    core = Core()
    for _ in range(2):
        core.execute(make_command("session/new", {}, ""))
    with pytest.raises(Conflict, match="limit of 2 sessions"):
        core.execute(make_command("session/new", {}, ""))


def test_the_published_schema_is_the_generated_one():
    Draft202012Validator.check_schema(PUBLISHED)
    assert internal_api_schema() == PUBLISHED, "run python -m chores.runtime_schema"


def test_a_lease_is_granted_to_one_key_and_kept_by_heartbeats(runtime):
    lease = runtime.signed("register", request := runtime.registration())
    assert lease["status"] == "active"
    assert runtime.signed("register", request) == 401
    assert runtime.signed("register", runtime.registration(2)) == 409
    assert runtime.signed("register", runtime.registration(2, OTHER_SEED), OTHER_SEED) == 401
    assert runtime.http("POST", ROUTES["register"].path, json=runtime.registration())[0] == 401

    def beat():
        fence = {key: lease[key] for key in ("leaseId", "runtimeEpoch")}
        body = internal.sign_heartbeat(
            fence | {"handlerIdentity": "runtime:test"}, runtime.signer()
        )
        return runtime.signed("heartbeat", body, registrationId="registration-1")["status"]

    assert beat() == "renewed"
    runtime.now += 60_000
    assert beat() == "expired"


def test_a_registered_runtime_claims_redeems_and_answers(runtime):
    lease = runtime.signed("register", runtime.registration())
    assert runtime.leased("claimNext", lease) == {"status": "empty"}
    params = {"platformAgentId": str(uuid.uuid4()), "slug": "calendar"}
    operation = runtime.post("skills/install", params)
    assert runtime.snapshot(operation)["status"] == "queued"
    payload = runtime.leased("claimNext", lease)["message"]["payload"]
    internal.validate_resource_bindings(payload)
    assert payload["command"]["name"] == "skills.install"
    assert runtime.leased("claim", lease, operation) == {"status": "already_claimed"}

    [binding] = payload["resourceBindings"]
    ids = {key: binding[key] for key in ("operationId", "kind", "resourceRef")}
    content = base64.b64decode(runtime.signed("redeem", {}, **ids)["contentBase64"])
    assert (hashlib.sha256(content).hexdigest(), len(content)) == (
        binding["digest"],
        binding["size"],
    )
    assert runtime.signed("redeem", {}, **ids | {"resourceRef": "another"}) == 401

    answer = {
        "type": "runtime_rpc_response",
        "payload": {"outcome": "succeeded", "result": {"ok": 1}},
    }
    assert runtime.leased("respond", lease, operation, type="other") == 400
    assert runtime.leased("respond", lease, operation, **answer) == 204
    assert runtime.leased("respond", lease, operation, **answer) == 409
    assert runtime.snapshot(operation)["result"] == {"ok": 1}
    assert runtime.leased("renewClaim", lease, operation) == {"status": "terminal"}


def test_a_claim_lapses_and_a_later_lease_must_ask_for_handoff(runtime):
    first = runtime.signed("register", runtime.registration())
    operation = runtime.post("skills/list", {})

    def status(name, lease, **members):
        return runtime.leased(name, lease, operation, **members)["status"]

    assert [status("claim", first), status("renewClaim", first)] == ["claimed", "renewed"]
    assert runtime.leased("releaseClaim", first, operation) == 204
    assert status("claimNext", first) == "claimed"
    runtime.now += CLAIM_MS
    assert status("renewClaim", first) == "expired"
    runtime.now += 60_000
    second = runtime.signed("register", runtime.registration(2))
    assert [status("claim", first), status("claimNext", second)] == ["fenced", "empty"]
    assert status("claim", second) == "epoch_handoff_required"
    assert status("claim", second, handoff=True) == "claimed"
