"""The pinned shapes say what the official schema says."""

import json
import random

import pytest
from jsonschema import Draft202012Validator

from chores.acp_shapes import SOURCES, pinned_text
from tests.acp.script import *
from wireproof.core.errors import InputError
from wireproof.jsonrpc.trace import Side, write_trace
from wireproof.suites.acp.schema import (
    STABLE_FILE,
    UNSTABLE_FILE,
    V2_FILE,
    pinned_schema,
    read_schema,
)

ODD_VALUES = [None, True, 0, -1, 1.0, 1.5, 70_000, "", "text", "boolean", [], [1], {}, {"a": 1}]
PLAIN = {"string": "a", "integer": 1, "number": 0.5, "boolean": False, "null": None}


@pytest.fixture(scope="module")
def sdk(node_peers):
    return node_peers / "node_modules/@agentclientprotocol/sdk"


@pytest.mark.parametrize("file", SOURCES, ids=lambda file: file.name)
def test_the_pinned_facts_are_those_of_the_release(sdk, file):
    assert file.read_text() == pinned_text(sdk, SOURCES[file])
    assert '"description": "' not in file.read_text()


def test_the_release_is_pinned_by_its_hash():
    source = json.loads(STABLE_FILE.read_text())["x-source"]
    assert source["package"] == "@agentclientprotocol/sdk 2.12.1"
    assert source["sha256"] == "d3ddaefbee593abf74beeda91bdf57b58ef99bf90219dc1cb4ae90be3ba18518"


def draw(schema, types, chance):
    """A value that mostly fits the schema."""
    if not isinstance(schema, dict) or chance.random() < 0.02:
        return chance.choice(ODD_VALUES)
    if "const" in schema or "enum" in schema:
        return schema["const"] if "const" in schema else chance.choice(schema["enum"])
    parts = [*schema.get("allOf", ())]
    parts += [types[schema["$ref"].rpartition("/")[2]]] if "$ref" in schema else []
    parts += [chance.choice(schema[key]) for key in ("anyOf", "oneOf") if key in schema]
    kinds = schema.get("type", [])
    kind = kinds if isinstance(kinds, str) else chance.choice([*kinds[:1], *kinds] or [None])
    value = PLAIN.get(kind)
    if kind == "array":
        value = [draw(schema.get("items"), types, chance) for _ in range(chance.randrange(3))]
    elif kind == "object":
        members = schema.get("properties") or {"k": schema.get("additionalProperties")}
        odds = {name: 0.97 if name in schema.get("required", ()) else 0.5 for name in members}
        value = {n: draw(s, types, chance) for n, s in members.items() if chance.random() < odds[n]}
    for part in (draw(part, types, chance) for part in parts):
        value = part | value if isinstance(part, dict) and isinstance(value, dict) else part
    return value


@pytest.mark.parametrize("file", [STABLE_FILE, UNSTABLE_FILE, V2_FILE], ids=lambda file: file.name)
def test_every_method_agrees_with_a_stock_validator_on_the_official_schema(sdk, file):
    types, chance = json.loads((sdk / SOURCES[file]).read_text())["$defs"], random.Random(1)
    pinned, verdicts = pinned_schema(file), []
    for name, schema in types.items():
        if "x-method" not in schema:
            continue
        caller = Side.AGENT if schema["x-side"] == "client" else Side.CLIENT
        role = next(r for r in ("Request", "Response", "Notification") if name.endswith(r))
        shape = getattr(pinned.method(caller, schema["x-method"]), role.lower())
        stock = Draft202012Validator({"$defs": types, "$ref": f"#/$defs/{name}"})
        for _ in range(400 if name.endswith("SessionNotification") else 30):
            value = draw(schema, types, chance)
            verdicts.append(all(flaw.custom for flaw in shape.flaws(value)))
            assert verdicts[-1] == stock.is_valid(value), (name, value)
    assert 0.1 < sum(verdicts) / len(verdicts) < 0.9


def test_a_flaw_names_its_place_and_what_is_wanted():
    content = [{"type": "content", "content": {"type": "text", "text": 1}}]
    (finding,) = judged(during(tool(status="failed", content=content)))["acp.agent.11"].findings
    assert (
        finding.message
        == "tool_call params at /update/content/*/content/text must be string; got 1"
    )


def test_custom_keys_do_not_hide_a_breach():
    many = {f"key{number}": 1 for number in range(50)}
    assert breaches(judged(during(update("plan", **many, entries=[1])))) == {"11", "22"}


def changed_schema(folder, change):
    document = json.loads(STABLE_FILE.read_text())
    change(document["$defs"])
    (path := folder / "schema.json").write_text(json.dumps(document))
    return path


def test_another_release_decides_both_ways(cli):
    def change(types):
        types["StopReason"]["oneOf"].append({"const": "error"})
        types["SessionUpdate"]["oneOf"] = types["SessionUpdate"]["oneOf"][:6]

    path = changed_schema(cli.folder, change)
    trace = [*start(), prompt(), update("usage_update", used=1, size=1), stop(2, "error")]
    write_trace(cli.folder / "t.jsonl", trace)
    assert cli("check", "t.jsonl").requirements("fail") == {"acp.agent.64"}
    assert cli("check", "t.jsonl", "--schema", path).requirements("fail") == {"acp.agent.11"}


def test_the_official_files_can_be_given(sdk):
    usage = {"totalTokens": 1, "inputTokens": 1, "outputTokens": 0}
    trace = [*start(), prompt(), stop(usage=usage)]
    assert breaches(judged(trace, schema=sdk / "schema/v1/schema.unstable.json")) == set()


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "text"}, "not a JSON Schema"),
        ({"$ref": "#/$defs/Nothing"}, "names no type"),
        ({"$ref": "#/$defs/Prompt"}, "defined by itself"),
        ({"properties": {"a": {"uniqueItems": True}}}, "'uniqueItems' is not supported"),
        ({"allOf": [{"anyOf": [{}, {}]}] * 11}, "more than 2,000 variants"),
        ({"x-method": "other"}, "not an ACP schema"),
    ],
)
def test_a_schema_that_cannot_be_used_is_refused(tmp_path, schema, cause):
    request = {"x-method": "session/prompt", "x-side": "agent", **schema}
    types = {"PromptRequest": request, "Prompt": {"$ref": "#/$defs/PromptRequest"}}
    (path := tmp_path / "schema.json").write_text(json.dumps({"$defs": types}))
    with pytest.raises(InputError, match=cause):
        read_schema(path)
