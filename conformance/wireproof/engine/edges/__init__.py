"""The inputs on which implementations tend to differ, enumerated around a sample.

    schema = JsonSchema(document, "#/components/schemas/Note")   # optional
    for edge in edges_of({"title": "Milk"}, schema):
        edge.name    # "title/trailing-space"
        edge.value   # {"title": "Milk "}
        edge.valid   # True

Each edge changes one place of the sample. Nothing is random, so a finding never depends on a seed.
With a schema and no sample, `example_of(schema)` makes one.
"""

from wireproof.engine.edges.examples import example_of
from wireproof.engine.edges.schema import JsonSchema
from wireproof.engine.edges.walk import Edge, edges_of

__all__ = ["Edge", "JsonSchema", "edges_of", "example_of"]
