"""Makes the plainest value that fits a JSON Schema: the first choice, false, the least number.

Agents' schemas are small and tame, and the same schema must always give the same value, so nothing
is drawn at random. Patterns and formats are not followed. Gemini's dialect, which spells types in
capitals and has `nullable`, is read too.
"""

import math

from wireproof.core.jsonvalue import Json

FILLER_TEXT = "Wireproof check"

# From this depth on only required members are made, so that a recursive schema comes to an end.
_OPTIONAL_DEPTH = 3
# These two stop a schema that requires itself, or a huge value.
_GREATEST_DEPTH = 12
_MOST_VALUES = 10_000


class SchemaReader:
    """Reads the parts of one schema, whose references start at `root`."""

    def __init__(self, root: Json) -> None:
        self._root = root
        self._values_left = _MOST_VALUES

    def resolved(self, schema: Json, depth: int = 0) -> dict[str, Json]:
        """The schema with its reference followed, `allOf` merged, and one alternative chosen."""
        if not isinstance(schema, dict) or depth > _GREATEST_DEPTH:
            return {}
        parts = list(schema.get("allOf", []))
        if "$ref" in schema:
            parts.append(self._referred_to(schema["$ref"]))
        alternatives = schema.get("anyOf") or schema.get("oneOf") or []
        parts += [each for each in alternatives if _types(each) != ["null"]][:1]
        merged: dict[str, Json] = {}
        for part in [*(self.resolved(each, depth + 1) for each in parts), schema]:
            properties = merged.get("properties", {}) | (part.get("properties") or {})
            required = merged.get("required", []) + (part.get("required") or [])
            merged |= part | {"properties": properties, "required": required}
        return merged

    def _referred_to(self, reference: str) -> Json:
        target = self._root
        for name in reference.split("/")[1:]:
            if not isinstance(target, dict):
                return {}
            target = target.get(name)
        return target

    def members(self, schema: Json) -> dict[str, dict[str, Json]]:
        properties = self.resolved(schema).get("properties", {})
        return {name: self.resolved(member) for name, member in properties.items()}

    def value(self, schema: Json, depth: int = 0) -> Json:
        self._values_left -= 1
        if depth > _GREATEST_DEPTH or self._values_left < 0:
            return None
        schema = self.resolved(schema)
        if "const" in schema:
            return schema["const"]
        if schema.get("enum"):
            return schema["enum"][0]
        match type_of(schema):
            case "object":
                names = schema["required"]
                if depth < _OPTIONAL_DEPTH:
                    names = [*schema["properties"], *names]
                members = schema["properties"]
                return {name: self.value(members.get(name), depth + 1) for name in names}
            case "array":
                length = min(int(schema.get("minItems", 0)), self._values_left)
                return [self.value(schema.get("items"), depth + 1) for _ in range(length)]
            case "integer" | "number":
                return nearest_number(schema, 0)
            case "boolean":
                return False
            case "null":
                return None
        text = FILLER_TEXT.ljust(min(int(schema.get("minLength", 0)), _MOST_VALUES), ".")
        return text[: int(schema.get("maxLength", len(text)))]


def _types(schema: Json) -> list[str]:
    declared = schema.get("type", []) if isinstance(schema, dict) else []
    names = declared if isinstance(declared, list) else [declared]
    return [str(name).lower() for name in names]


def type_of(schema: dict[str, Json]) -> str:
    """The first type that a resolved schema allows. It is "null" only where no other is."""
    types = _types(schema)
    for name in types:
        if name != "null":
            return name
    if types:
        return "null"
    return "object" if schema.get("properties") else "string"


def allows_null(schema: dict[str, Json]) -> bool:
    alternatives = schema.get("anyOf") or schema.get("oneOf") or []
    if schema.get("nullable"):
        return True
    return any("null" in _types(each) for each in [schema, *alternatives])


def nearest_number(schema: dict[str, Json], wanted: int) -> float:
    """The whole number nearest to `wanted` within the bounds, or their middle if there is none."""
    low = schema.get("minimum", schema.get("exclusiveMinimum"))
    high = schema.get("maximum", schema.get("exclusiveMaximum"))
    number = wanted
    if high is not None:
        number = min(number, math.floor(high) if "maximum" in schema else math.ceil(high) - 1)
    if low is not None:
        least = math.ceil(low) if "minimum" in schema else math.floor(low) + 1
        if number < least and high is not None and least >= high and type_of(schema) == "number":
            return float(low + high) / 2
        number = max(number, least)
    return number


def fitting_value(schema: Json) -> Json:
    return SchemaReader(schema).value(schema)
