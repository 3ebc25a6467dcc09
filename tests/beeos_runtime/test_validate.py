import json

import pytest

from tests.engine.test_any_input import variations
from wireproof.core.errors import InputError
from wireproof.core.results import Status
from wireproof.engine.suite import Context
from wireproof.engine.tally import Tally
from wireproof.suites.beeos_runtime import SUITE, scripts
from wireproof.suites.beeos_runtime.validation import FILE_KINDS
from wireproof_reference.beeos_runtime import internal

ARTIFACTS = SUITE.data / "artifacts"
VECTORS = json.loads((ARTIFACTS / "runtime-registration-vectors.v4.json").read_bytes())
SIGNER = {
    "seedHex": VECTORS["ed25519SeedHex"],
    "targetInstanceId": "inst_1",
    "signedAt": "2026-07-14T00:00:00.000Z",
    "nonce": "A" * 24,
}
PAYLOAD = scripts.registration(internal.CURRENT_MANIFEST_DIGEST)


def signed(**changes):
    return internal.sign_registration(PAYLOAD | changes, SIGNER)


def keyed(request):
    return {"publicKeyBase64": VECTORS["publicKeyBase64"], "request": request}


def without(request, name):
    return {key: value for key, value in request.items() if key != name}


def places(done, status):
    return {
        (finding["place"], done.results[name]["requirement"].removeprefix("beeos-runtime."))
        for name in done.ids(status)
        for finding in done.results[name]["findings"]
    }


def test_the_captured_request_is_valid(cli, shared):
    done = cli("validate", "--strict", shared / "beeos/registration-request.captured.json")
    assert done.status == 0, done.output
    assert "beeos-runtime.proof.verifies" in done.requirements("pass")


def test_each_fault_of_a_log_is_found_at_its_line(cli):
    faults = [
        (signed(journalGeneration=1), {"admission.form"}),
        (without(signed(), "manifestDigest"), {"admission.digest-present", "proof.payload-hash"}),
        (signed() | {"manifestDigest": "A"}, {"admission.digest-canonical", "proof.payload-hash"}),
        (signed(manifestDigest="0" * 64), {"admission.digest-expected"}),
        (signed() | {"nonce": "short"}, {"proof.form"}),
        (signed() | {"nonce": "B" * 24}, {"proof.verifies"}),
        (internal.sign_heartbeat(PAYLOAD, SIGNER), {"proof.verifies"}),
    ]
    lines = [json.dumps(keyed(request)) for request, _ in faults] + ["[]", '{"cut']
    done = cli("validate", cli.write("log.jsonl", "\n".join(lines)).name)
    expected = [rules for _, rules in faults] + [{"admission.form"}] * 2
    assert done.status == 1
    assert places(done, "fail") == {
        (f"log.jsonl:{line}", rule) for line, rules in enumerate(expected, 1) for rule in rules
    }


def test_what_is_assumed_or_unverified_only_warns(cli):
    legacy = internal.sign_registration(PAYLOAD, without(SIGNER, "targetInstanceId"))
    records = [
        keyed(signed(journalGeneration="01")),
        keyed(signed(runtimeMethods=["skills/lsit"])),
        keyed(legacy | {"nonce": "B" * 24}),
        signed(),
    ]
    done = cli("validate", cli.write_lines("log.jsonl", records).name)
    rules = ["admission.strict", "methods.listed", "proof.legacy", "proof.verifies"]
    assert done.status == 0
    assert places(done, "warn") == {(f"log.jsonl:{n}", rule) for n, rule in enumerate(rules, 1)}


def test_a_fault_in_a_saved_document_is_found_at_its_member(cli):
    lines = ["", *json.dumps(keyed(signed(journalGeneration=1)), indent=2).split("\n")]
    (cli.folder / "request.json").write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    line = lines.index('    "journalGeneration": 1,') + 1
    done = cli("validate", "request.json")
    assert places(done, "fail") == {(f"request.json:{line}", "admission.form")}


def test_the_configured_key_outranks_the_one_in_the_file(cli):
    cli.write("wireproof.toml", f'suite.beeos-runtime.public_key = "{"B" * 42}A="')
    done = cli("validate", cli.write_lines("request.json", [keyed(signed())]).name)
    assert places(done, "fail") == {("request.json:1", "proof.verifies")}


def test_the_stand_ins_are_valid_only_under_their_own_manifest(cli):
    manifest = ARTIFACTS / "runtime-method-manifest.v1.json"
    files = [manifest, ARTIFACTS / "runtime-registration-request.v4.json"]
    done = cli("validate", *files)
    assert len(done.ids("fail")) == 2
    assert done.requirements("fail") == {"beeos-runtime.admission.digest-expected"}
    cli.write("wireproof.toml", f"suite.beeos-runtime.manifest = '{manifest}'")
    assert cli("validate", "--strict", *files).status == 0


def test_a_manifest_that_holds_its_digest_is_found(cli):
    cli.write("m.json", '{\n"methods": [],\n"manifestDigest": ""\n}')
    done = cli("validate", "--kind", "beeos-manifest", "m.json")
    assert ("m.json:3", "manifest.no-own-digest") in places(done, "fail")


@pytest.mark.parametrize("kind", FILE_KINDS, ids=lambda kind: kind.name)
def test_no_change_to_a_request_goes_unseen_or_crashes(tmp_path, kind):
    path = tmp_path / "request.json"
    for changed in variations(signed()):
        path.write_text(json.dumps(keyed(changed)))
        tally = Tally(SUITE.id, SUITE.requirements)
        try:
            kind.judge(path, Context(), tally)
        except InputError as error:
            assert "request.json" in str(error)
        else:
            assert {result.status for result in tally.results(str)} - {Status.PASS}, changed
