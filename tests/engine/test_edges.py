import json

import pytest

from wireproof.core.errors import InputError
from wireproof.engine.edges import JsonSchema, edges_of, example_of

NOTE = {
    "type": "object",
    "required": ["title"],
    "additionalProperties": False,
    "properties": {
        "title": {"type": "string", "minLength": 2, "maxLength": 40},
        "stars": {"type": "integer", "minimum": 1, "exclusiveMaximum": 6},
        "colour": {"enum": ["red", "green"]},
        "code": {"type": "string", "pattern": "^[A-Z]{3}-[0-9]+$"},
        "tags": {"type": "array", "items": {"type": "string"}, "maxItems": 3, "uniqueItems": True},
        "parent": {"$ref": "#"},
    },
}


def by_name(sample, schema=None, **limits):
    edges = list(edges_of(sample, schema, **limits))
    assert len({edge.name for edge in edges}) == len(edges)
    assert len({json.dumps(value) for value in [sample, *(e.value for e in edges)]}) > len(edges)
    return {edge.name: edge for edge in edges}


def test_a_sample_alone_has_edges_and_those_that_keep_their_type_are_valid():
    sample = {"title": "Milk", "count": 4, "tags": ["a", "b"]}
    edges = by_name(sample)
    assert sample == {"title": "Milk", "count": 4, "tags": ["a", "b"]}
    for name, member, value, valid in [
        ("title/trailing-space", "title", "Milk ", True),
        ("title/256-characters", "title", "Milk" + "k" * 252, True),
        ("title/null", "title", None, False),
        ("title/lone-surrogate", "title", "Milk\ud83d", False),
        ("count/past-int32", "count", 2**31, True),
        ("count/true", "count", True, False),
        ("count/plus-a-half", "count", 4.5, False),
        ("tags/reversed", "tags", ["b", "a"], True),
        ("tags/0/upper-case", "tags", ["A", "b"], True),
    ]:
        assert (edges[name].value, edges[name].valid) == (sample | {member: value}, valid), name
    assert len(set(edges["tags/300-items"].value["tags"])) == 300
    assert "title" not in edges["title/absent"].value
    assert edges["tags/0/upper-case"].path == ("tags", 0)
    assert not edges["count/past-safe-integers"].interoperable
    assert "title/256-characters" not in by_name(sample, longest_text=255)


def test_a_schema_adds_its_bounds_choices_and_optional_members_and_decides_what_is_valid():
    edges = by_name({"title": "Milk"}, JsonSchema(NOTE))
    valid = "title/longest title/shortest title/longest-with-emoji stars/at-minimum"
    valid += " stars/inside-maximum colour/is-green code/present tags/most-items parent/present"
    invalid = "title/too-long title/too-short title/absent stars/below-minimum stars/at-maximum"
    invalid += " colour/upper-case tags/too-many-items tags/repeated-item unknown-member"
    assert [name for name in valid.split() if not edges[name].valid] == []
    assert [name for name in invalid.split() if edges[name].valid] == []
    assert len(edges["title/too-long"].value["title"]) == 41
    assert edges["parent/title/too-long"].path == ("parent", "title")


def test_a_placeholder_that_breaks_the_schema_does_not_spoil_the_other_edges():
    edges = by_name({"title": "Milk", "code": "${code}"}, JsonSchema(NOTE))
    assert edges["title/emoji"].valid
    assert not edges["title/too-long"].valid
    assert not edges["code/emoji"].valid


def test_each_branch_of_a_union_is_walked_under_its_tag():
    def block(tag, member):
        properties = {"type": {"const": tag}, member: {"type": "string"}}
        return {"properties": properties, "required": ["type", member]}

    schema = JsonSchema({"oneOf": [block("text", "text"), block("link", "uri")]})
    edges = by_name({"type": "text", "text": "Hi"}, schema)
    assert edges["as-link"].valid
    assert edges["as-link/uri/emoji"].valid
    assert not edges["as-link/uri/absent"].valid


def test_openapi_and_old_drafts_are_read():
    size = {"type": "number", "minimum": 0, "exclusiveMinimum": True, "nullable": True}
    pair = {"items": [{"$ref": "#/components/schemas/Size"}, {"type": "boolean"}]}
    document = {"openapi": "3.0.3", "components": {"schemas": {"Size": size, "Pair": pair}}}
    schema = JsonSchema(document, "#/components/schemas/Pair")
    assert example_of(schema) == [3, True]
    edges = by_name([3, True], schema)
    assert edges["0/just-inside-minimum"].valid
    assert not edges["0/at-minimum"].valid
    assert [edge.valid for edge in edges.values() if edge.value == [None, True]] == [True]


def test_a_reference_is_followed_to_a_file_and_never_to_the_network(tmp_path):
    (tmp_path / "common.json").write_text(json.dumps({"$defs": {"note": NOTE}} | NOTE))
    main = tmp_path / "main.json"
    schema = JsonSchema({"items": {"$ref": "common.json#/$defs/note"}}, file=main)
    assert schema.accepts(example_of(schema))
    assert len(example_of(schema)) == 2
    for document, cause in [
        ({"$ref": "https://example.invalid/a.json"}, "not fetched"),
        ({"$ref": "gone.json"}, "cannot be read"),
        ({"$ref": "#/$defs/gone"}, "cannot follow"),
        ({"type": "text"}, "not a valid JSON Schema"),
        ([], "not a JSON Schema"),
    ]:
        with pytest.raises(InputError, match=f"main.json: .*{cause}"):
            JsonSchema(document, file=main)
