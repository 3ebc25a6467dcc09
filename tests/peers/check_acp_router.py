"""The real ACPRouter of beeos-device-agent 0.3.8, judged by the envelope rules.

`nox -s peers` runs this, after `pip install --no-deps beeos-device-agent==0.3.8`.
"""

import sys

import pytest

from tests.harness import ROOT, Cli

DRIVER = [sys.executable, ROOT / "examples" / "beeos-router" / "driver.py"]
FAULTS = {
    "an-empty-array-is-an-invalid-request": ("error", "AttributeError"),
    "a-number-is-an-invalid-request": ("error", "AttributeError"),
    "null-is-an-invalid-request": ("error", "AttributeError"),
    "an-array-as-the-method-is-an-invalid-request": ("error", "TypeError"),
    "an-empty-object-is-an-invalid-request": ("fail", "gave no answer"),
    "a-missing-version-is-an-invalid-request": ("fail", "expected error -32600, got a result"),
    "version-1-is-an-invalid-request": ("fail", "expected error -32600, got a result"),
    "a-null-id-is-answered": ("fail", "gave no answer"),
    "nan-as-the-id-is-a-parse-error": ("fail", "the answer is not JSON: NaN"),
    "a-prompt-with-empty-params-is-invalid": ("warn", "expected error -32602, got error -32000"),
}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    finished = Cli(tmp_path_factory.mktemp("router"))("run", "--suite", "beeos", "--", *DRIVER)
    assert finished.status == 1, finished.output
    assert finished.report["target"]["version"] == "0.3.8"
    return finished


@pytest.mark.parametrize("name", FAULTS)
def test_a_known_fault_is_found(done, name):
    status, cause = FAULTS[name]
    result = done.results[f"beeos/responder/{name}"]
    assert result["status"] == status
    assert cause in result["findings"][0]["message"]


def test_what_the_router_does_right_passes(done):
    kept = {"beeos.envelope.notification", "beeos.envelope.unknown-method", "beeos.method.result"}
    assert kept <= done.requirements("pass") - done.requirements("fail", "error", "warn")
    assert "beeos/property/any-id-is-echoed" in done.ids("pass")
