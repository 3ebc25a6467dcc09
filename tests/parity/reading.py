"""Reading what a parity run reports."""

import json

from jsonschema import Draft202012Validator

from wireproof.parity.manifest import BUILTIN

NOTES = {"notes/add", "notes/list", "notes/remove"}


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
