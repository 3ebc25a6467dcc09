"""Whole runs: the real harness package, a JavaScript port, and the options."""

import os
import sys
from pathlib import Path

import pytest

from tests.harness import ROOT, Cli
from wireproof.suites.beeos_runtime import SUITE
from wireproof_reference.beeos_runtime.internal import CURRENT_MANIFEST_DIGEST

OTHER_DIGEST = "2746b3d10fd1aed3fa23f717c58dbf7175d04e74274aee8a5a56230f7ce18206"


def rules(done, *statuses):
    return {name.removeprefix("beeos-runtime.") for name in done.requirements(*statuses)}


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    config = ROOT / "examples/beeos-harness/wireproof.toml"
    return Cli(tmp_path_factory.mktemp("harness"))("run", "--config", config, env={"PATH": path})


def test_the_harness_package_breaks_these_rules_and_no_others(harness):
    assert harness.status == 1
    failed = {"hash.numbers", "client.instance", "client.journal", "client.result-form"}
    assert rules(harness, "fail") == failed
    assert rules(harness, "warn") == {"client.choices", "proof.strict", "proof.legacy"}
    assert not harness.ids("error")


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ("hash/the-published-registration-vector", "pass"),
        ("hash/the-published-request-vector", "pass"),
        ("proof/the-captured-request-is-signed-byte-for-byte", "pass"),
        ("http/the-path-is-signed-decoded", "pass"),
        ("property/a-client-gets-its-lease-after-any-conflicts", "pass"),
        ("client/a-store-conflict-stops-the-client", "pass"),
        ("hash/1.0-is-hashed-as-1", "fail"),
        ("hash/1e-7-has-no-padded-exponent", "fail"),
        ("client/409-in-the-text-of-another-error-is-no-conflict", "warn"),
    ],
)
def test_what_the_harness_package_does(harness, check, status):
    assert harness.results[f"beeos-runtime/{check}"]["status"] == status


@pytest.mark.parametrize("other", ["instance", "journal-store", "journal-generation"])
def test_the_real_client_takes_a_lease_that_is_not_its_own(harness, other):
    result = harness.results[f"beeos-runtime/client/a-lease-for-another-{other}-is-not-used"]
    assert result["status"] == "fail"
    assert result["findings"][0]["message"] == "holds a credential that it is not to use"


def test_a_javascript_port_with_other_choices_only_warns(cli, node):
    done = cli(
        "run", "--suite", SUITE.id, "--module", Path(__file__).with_name("other_choices.mjs")
    )
    assert done.status == 0, done.output
    assert {"lease.terms", "client.choices", "bindings.form", "codes"} <= rules(done, "warn")
    played = {"lease.history", "client.recovers", "gateway.history", "bindings.revision-table"}
    assert played | {"hash.published", "redemption.bound"} <= rules(done, "pass")


@pytest.mark.parametrize(("built_in", "status"), [(OTHER_DIGEST, 0), (CURRENT_MANIFEST_DIGEST, 1)])
def test_a_gateway_is_held_to_the_configured_digest(cli, built_in, status):
    cli.write(
        "port.py",
        f"""
        from wireproof_reference.beeos_runtime import internal as real
        def admit_registration(request, policy):
            real.admit_registration(request, policy | {{"expectedDigest": "{built_in}"}})
        def LeaseAuthority(options):
            return real.LeaseAuthority(options | {{"expectedDigest": "{built_in}"}})
        """,
    )
    cli.write(
        "wireproof.toml",
        f"""
        target = {{ module = "port.py", suites = ["beeos-runtime"] }}
        suite.beeos-runtime.expected_digest = "{OTHER_DIGEST}"
        """,
    )
    done = cli("run")
    assert done.status == status, done.output
    judged = {"admission.accepts", "admission.digest-expected", "lease.history"}
    assert judged <= rules(done, "fail" if status else "pass")


def test_the_reference_passes_strictly_under_a_configured_manifest(cli):
    manifest = SUITE.data / "artifacts/runtime-method-manifest.v1.json"
    cli.write(
        "wireproof.toml",
        f"""
        target = {{ module = "{SUITE.reference}", suites = ["beeos-runtime"] }}
        suite.beeos-runtime.manifest = '{manifest}'
        """,
    )
    done = cli("run", "--strict")
    assert done.status == 0, done.output
    assert done.ids("pass") == done.results.keys()
    assert "beeos-runtime/manifest/the-configured-manifest-has-its-digest" in done.results


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ('expected_digest = "abc"', "must be 64 hex digits"),
        ('manifest = "absent.json"', "absent.json: cannot be read"),
        ('manifest = "own.json"', "own.json: the manifest holds a manifestDigest"),
        (f'manifest = "plain.json"\nexpected_digest = "{OTHER_DIGEST}"', "not the digest of"),
    ],
)
def test_a_bad_option_is_explained(cli, options, words):
    cli.write("own.json", '{"manifestDigest": ""}')
    cli.write("plain.json", "{}")
    target = f'[target]\nmodule = "{SUITE.reference}"\nsuites = ["beeos-runtime"]\n'
    cli.write("wireproof.toml", f"{target}[suite.beeos-runtime]\n{options}")
    done = cli("run")
    assert done.status == 2 and words in done.output
