"""`wireproof attest` and `wireproof verify`."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
from importlib.resources import files

import pytest
from jsonschema import validate

from tests.harness import ROOT, unavailable
from tests.reports import made_reports as made
from wireproof.attestation.envelope import seal
from wireproof.attestation.keys import load_public_key, load_signer, write_key_pair
from wireproof.attestation.statement import SavedReport, make_statement
from wireproof.attestation.verification import Demand, refusals
from wireproof.core.errors import InputError
from wireproof.core.report import Selection, Subject, Target

SAMPLES = ROOT / "tests" / "samples"
VERIFY = ("verify", "--key", "key.pub.pem", "--sha")


class Signed:
    """A report in wireproof-out, and a key pair to sign it with."""

    def __init__(self, folder):
        self.key, self.public = folder / "key.pem", folder / "key.pub.pem"
        self.report = folder / "wireproof-out" / "report.json"
        self.attestation = self.report.with_name("attestation.json")

    def sign(self, report, change=lambda statement: None):
        statement = make_statement(SavedReport.read(made.save(report, self.report.parent)))
        change(statement)
        self.attestation.write_text(seal(statement, load_signer(self.key)))
        return statement

    def refusals(self, **demands):
        demand = Demand([load_public_key(self.public)], made.SHA, **demands)
        return list(refusals(SavedReport.read(self.report), self.attestation, demand))


@pytest.fixture
def signed(tmp_path):
    write_key_pair(tmp_path / "key.pem")
    signed = Signed(tmp_path)
    signed.sign(made.passing())
    return signed


@pytest.fixture
def openssl(tmp_path):
    program = shutil.which("openssl") or unavailable("openssl is not installed")
    return lambda words: subprocess.run(
        [program, *words.split()], cwd=tmp_path, check=True, capture_output=True
    )


def test_a_real_run_is_proven_for_its_commit_alone(cli, repository):
    cli.write(".gitignore", "key.pem\n")
    assert cli("attest", "--new-key", "key.pem").status == 0
    cli.write_lines(
        "cases.jsonl", [{"id": "a", "op": "jcs.canonicalize", "args": ["1.0"], "value": "1"}]
    )
    cli.write("wireproof.toml", "[target]\nmodule = 'jcs'\ncases = ['cases.jsonl']")
    sha = repository.commit()
    assert cli("run").status == 0
    secret = {"WIREPROOF_SIGNING_KEY": (cli.folder / "key.pem").read_text()}
    assert cli("attest", env=secret).status == 0
    public = {"WIREPROOF_PUBLIC_KEY": (cli.folder / "key.pub.pem").read_text()}
    done = cli("verify", "--sha", "HEAD", env=public)
    assert done.status == 0 and sha in done.stdout and "VERIFIED" in done.stdout

    later = repository.commit()
    done = cli(*VERIFY, "HEAD")
    assert done.status == 1 and f"is for commit {sha}, not {later}" in done.stdout

    done = cli("run", "--module", "wireproof_reference.jcs")
    assert done.report["subject"] == {"sha": later, "dirty": False}
    assert "will refuse it" in cli("attest", "--key", "key.pem").stdout
    done = cli(*VERIFY, "HEAD")
    assert done.status == 1 and done.stdout.count("REFUSED") == 1 and "own reference" in done.stdout


def test_a_changed_report_is_refused(cli, signed):
    signed.report.write_text(signed.report.read_text().replace("1.2.0", "1.2.1"))
    done = cli(*VERIFY, made.SHA)
    assert done.status == 1 and "is not the report that was signed" in done.stdout


def test_a_wrong_key_is_refused_and_any_of_several_will_do(cli, signed):
    write_key_pair(cli.folder / "other.pem")
    done = cli("verify", "--key", "other.pub.pem", "--sha", made.SHA)
    assert done.status == 1 and "the signature does not hold" in done.stdout
    assert cli(*VERIFY, made.SHA.upper(), "--key", "other.pub.pem").status == 0


def test_a_short_sha_needs_the_repository(cli, signed):
    done = cli(*VERIFY, made.SHA[:7])
    assert done.status == 2 and "give the whole SHA" in done.stderr


def test_a_suite_digest_and_the_gate_can_be_demanded(cli, signed):
    assert signed.refusals(suite_digests=["ab", made.DIGEST], gated=True) == []
    signed.sign(made.passing(command="run"))
    done = cli(*VERIFY, made.SHA, "--suite-digest", "AB", "--gated")
    assert done.status == 1 and f"the suite digest is {made.DIGEST}, not ab" in done.stdout
    assert "not from the gate" in done.stdout


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        (made.every_status(), "the verdict is fail"),
        (made.passing(problems=("interrupted",)), "the verdict is inconclusive"),
        (made.report(), "the verdict is inconclusive"),
        (made.passing(targets=(Target("module"), Target("url", reference=True))), "reference"),
        (made.passing(subject=Subject(made.SHA, dirty=True)), "uncommitted changes"),
        (made.passing(selection=Selection(shard=(1, 3))), "only shard 1 of 3"),
        (made.passing(selection=Selection(only=("mail",))), "--only mail"),
        (made.passing(selection=Selection(narrowed=("--skip load",))), "by --skip load"),
        (made.passing(command="run", terms={"target": True, "agent": True}), "[agent]"),
    ],
)
def test_a_report_that_proves_nothing_is_refused_and_signed_as_failed(signed, report, cause):
    assert signed.sign(report)["predicate"]["result"] == "FAILED"
    (reason,) = signed.refusals()
    assert cause in reason


def test_known_gaps_are_signed_as_warnings(signed):
    predicate = signed.sign(made.report(made.result("mail/sorts", "gap")))["predicate"]
    assert (predicate["result"], predicate["warnedTests"]) == ("WARNED", ["mail/sorts"])
    assert signed.refusals() == []


def test_a_run_outside_a_repository_cannot_be_signed(signed):
    with pytest.raises(InputError, match="no commit to attest"):
        signed.sign(made.passing(subject=Subject()))


def test_an_edited_or_unsigned_envelope_is_refused(signed):
    envelope = json.loads(signed.attestation.read_text())
    edited = base64.b64encode(base64.b64decode(envelope["payload"]) + b" ").decode()
    for change in ({"payload": edited}, {"signatures": []}):
        signed.attestation.write_text(json.dumps(envelope | change))
        assert "the signature does not hold" in signed.refusals()[0]


def test_a_statement_must_agree_with_its_report(signed):
    def claim_our_commit(statement):
        statement["subject"][0]["digest"]["gitCommit"] = made.SHA

    signed.sign(made.passing(subject=Subject(made.OTHER_SHA)), claim_our_commit)
    assert signed.refusals() == ["the signed statement contradicts its report"]
    signed.sign(made.passing(), lambda statement: statement.update(predicateType="other"))
    with pytest.raises(InputError, match="not one that `wireproof attest` makes"):
        signed.refusals()


@pytest.mark.parametrize(
    "change",
    [
        {"payload": 1},
        {"payload": "é!"},
        {"payloadType": "x"},
        {"signatures": [{}]},
        {"signatures": 1},
    ],
)
def test_a_broken_envelope_is_named(signed, change):
    signed.attestation.write_text(json.dumps(json.loads(signed.attestation.read_text()) | change))
    with pytest.raises(InputError, match=r"attestation\.json"):
        signed.refusals()


def test_files_saved_on_windows_still_verify(signed):
    for path in (signed.report, signed.attestation, signed.public):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert signed.refusals() == []


@pytest.mark.parametrize(
    "making",
    [
        "genpkey -algorithm ed25519",
        "genpkey -algorithm ed25519 -aes256 -pass pass:open-up",
        "ecparam -name prime256v1 -genkey",
        "genrsa -traditional",
    ],
)
def test_keys_as_openssl_makes_them(signed, openssl, monkeypatch, making):
    monkeypatch.setenv("WIREPROOF_KEY_PASSPHRASE", "open-up")
    openssl(f"{making} -out key.pem")
    openssl("pkey -in key.pem -passin pass:open-up -pubout -out key.pub.pem")
    signed.sign(made.passing())
    assert signed.refusals() == []


def test_openssl_alone_can_check_the_envelope(signed, openssl, tmp_path):
    envelope = json.loads(signed.attestation.read_text())
    kind, payload = envelope["payloadType"].encode(), base64.b64decode(envelope["payload"])
    (tmp_path / "pae").write_bytes(b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload))
    (tmp_path / "sig").write_bytes(base64.b64decode(envelope["signatures"][0]["sig"]))
    openssl("pkeyutl -verify -pubin -inkey key.pub.pem -rawin -in pae -sigfile sig")
    digests = [
        item["digest"]["sha256"] for item in json.loads(payload)["predicate"]["configuration"]
    ]
    assert digests == [made.DIGEST, hashlib.sha256(signed.report.read_bytes()).hexdigest()]


def test_a_key_that_will_not_do_is_named_but_never_shown(signed, openssl, tmp_path, monkeypatch):
    for variable in ("WIREPROOF_SIGNING_KEY", "WIREPROOF_KEY_PASSPHRASE"):
        monkeypatch.delenv(variable, raising=False)
    openssl("genpkey -algorithm ed25519 -aes256 -pass pass:open-up -out locked.pem")
    openssl("genpkey -algorithm x25519 -out exchange.pem")
    secret = signed.key.read_text()
    for load, path, cause in [
        (load_signer, None, "put the key itself in WIREPROOF_SIGNING_KEY"),
        (load_signer, type(tmp_path)(secret), "takes the name of a file"),
        (load_signer, signed.public, "this is a public key"),
        (load_signer, tmp_path / "locked.pem", "WIREPROOF_KEY_PASSPHRASE does not open it"),
        (load_signer, tmp_path / "exchange.pem", "not a private key in PEM form"),
        (load_public_key, signed.key, "this is a private key"),
        (load_public_key, signed.report, "not a public key in PEM form"),
    ]:
        with pytest.raises(InputError, match=cause) as raised:
            load(path)
        assert secret.splitlines()[1][:30] not in str(raised.value)


def test_a_new_key_is_private_and_replaces_nothing(signed):
    before = signed.key.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        write_key_pair(signed.key)
    assert signed.key.read_bytes() == before
    assert os.name == "nt" or signed.key.stat().st_mode & 0o077 == 0


def test_the_sample_still_verifies_and_fits_its_schema(cli):
    schema = json.loads((files("wireproof") / "schemas" / "attestation.schema.json").read_text())
    envelope = json.loads((SAMPLES / "attestation.json").read_text())
    validate(envelope, schema)
    statement = json.loads(base64.b64decode(envelope["payload"]))
    validate(statement, {"$defs": schema["$defs"], "$ref": "#/$defs/statement"})
    done = cli("verify", SAMPLES, "--key", SAMPLES / "attestation.pub.pem", "--sha", made.SHA)
    assert done.status == 0, done.output


def test_a_key_id_is_only_a_hint(signed):
    envelope = json.loads(signed.attestation.read_text())
    sig = envelope["signatures"][0]["sig"]
    url_safe = base64.urlsafe_b64encode(base64.b64decode(sig)).decode()
    for signatures in (
        [{"sig": sig}],
        [{"sig": sig, "keyid": ""}],
        [{"sig": url_safe, "keyid": "our name for it"}],
        [{"sig": "AAAA"}, {"sig": sig, "keyid": None}],
    ):
        signed.attestation.write_text(json.dumps(envelope | {"signatures": signatures}))
        assert signed.refusals() == []
    signed.attestation.write_text(json.dumps(envelope | {"signatures": [{"sig": "AAAA"}]}))
    assert "the signature does not hold" in signed.refusals()[0]
