"""The reference, the fixtures and the stand-ins, held to what was published and captured."""

import base64
import hashlib
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from chores.runtime_vectors import FOLDER, artifacts
from wireproof.suites.beeos_runtime import SUITE
from wireproof_reference import beeos_runtime as runtime


@pytest.fixture(scope="module")
def fixtures():
    return {case.id.removeprefix("beeos-runtime/"): case for case in SUITE.fixtures()}


def read(path):
    return json.loads(path.read_bytes())


def test_the_published_hashes_are_the_frozen_ones(shared, fixtures):
    vectors = read(shared / "beeos/hash-vectors.json")["vectors"]
    for name, vector in zip(("registration", "request"), vectors, strict=True):
        domain, payload = vector["domain"], vector["payload"]
        assert runtime.runtime_hash_preimage(domain, payload) == f"{domain}\n{vector['canonical']}"
        case = fixtures[f"hash/the-published-{name}-vector"]
        assert (case.args[0], json.loads(case.args[1])) == (domain, payload)
        assert case.allowed[0].value == vector["sha256"]


def test_the_captured_request_is_the_frozen_one(shared, fixtures):
    capture = read(shared / "beeos/registration-request.captured.json")
    case = fixtures["proof/the-captured-request-is-signed-byte-for-byte"]
    assert case.args[1]["seedHex"] == capture["ed25519SeedHex"]
    assert case.allowed[0].value == capture["request"]
    assert runtime.internal.sign_registration(*case.args) == capture["request"]


def test_the_stand_ins_have_not_drifted_from_their_generator():
    stored = {path: read(path) for path in FOLDER.iterdir()}
    assert stored == artifacts(), "run python -m chores.runtime_vectors"
    assert len(stored) == 3
    assert all("not the BeeOS file" in content["standIn"] for content in stored.values())


def test_the_stand_in_vectors_hold_without_the_reference():
    file = read(FOLDER / "runtime-registration-vectors.v4.json")
    manifest = read(FOLDER / "runtime-method-manifest.v1.json")
    # With only ASCII and integers in it, this is the canonical form.
    text = json.dumps(manifest, sort_keys=True, separators=(",", ":"))
    assert hashlib.sha256(text.encode()).hexdigest() == file["manifestDigest"]
    key = Ed25519PublicKey.from_public_bytes(base64.b64decode(file["publicKeyBase64"]))
    assert [vector["name"] for vector in file["vectors"]] == ["registration", "heartbeat"]
    for vector in file["vectors"]:
        assert hashlib.sha256(vector["hashPreimage"].encode()).hexdigest() == vector["sha256"]
        assert vector["signaturePreimage"].endswith(f"\n{vector['sha256']}")
        signature = base64.urlsafe_b64decode(vector["request"]["signature"] + "==")
        key.verify(signature, vector["signaturePreimage"].encode())


def test_the_public_namespace_holds_nothing_internal():
    assert not set(runtime.internal.__all__) & set(vars(runtime))
