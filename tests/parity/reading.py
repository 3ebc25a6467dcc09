"""Reading what a parity run reports."""

import json

from jsonschema import Draft202012Validator

from tests.harness import ROOT
from wireproof.parity.suite import BUILTIN

NOTES = {"notes/add", "notes/list", "notes/remove"}
FINGERPRINTS = ROOT / "tests" / "samples" / "parity.v1" / "fingerprints.json"


def entries(done):
    return {entry["method"]: entry for entry in done.report["parity"]}


def verified(done):
    return {method for method, entry in entries(done).items() if entry["status"] == "verified"}


def finding(done, check):
    return done.results[f"parity/{check}"]["findings"][0]


def schema(name):
    return json.loads((BUILTIN / "schemas" / f"{name}.schema.json").read_text())


def assert_fits(name, path):
    Draft202012Validator(schema(name)).validate(json.loads(path.read_text()))


def assert_released_fingerprints(done, fault):
    """A known gap stores these, so the same fault must give the same ones in every release."""
    found = {
        check: [each["fingerprint"] for each in done.results[check]["findings"]]
        for check in sorted(done.ids("fail", "error"))
    }
    assert found == json.loads(FINGERPRINTS.read_text())[fault]
