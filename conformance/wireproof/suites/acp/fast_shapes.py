"""Has jsonschema-rs confirm that a message has no flaw, about six times faster than shapes.py can.

The official schemas allow any extra key, so they cannot confirm that. Each shape is therefore
written out again as a closed schema, which takes only values that have no flaw at all. A rare
variant that the two validators might read differently is left out of it. Whatever the closed schema
does not take goes to shapes.py, which alone names flaws, so the verdict is the same either way.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from wireproof.core.jsonvalue import Json, type_name
from wireproof.suites.acp.shapes import Flaw, Shape, Variant

# To write out and compile a large shape takes as long as to judge some thousand messages by it.
USES_BEFORE_COMPILING = 500


class _ClosedSchema:
    def __init__(self, root: Shape) -> None:
        self._names: dict[Shape, str] = {}
        self._types: dict[str, Json] = {}
        self.document = self._reference(root) | {"$defs": self._types}

    def _reference(self, shape: Shape) -> dict[str, Json]:
        if shape not in self._names:
            name = self._names[shape] = str(len(self._names))
            choices = [self._closed(each) for each in shape.variants if _is_read_alike(each)]
            self._types[name] = {"anyOf": choices} if choices else False
        return {"$ref": f"#/$defs/{self._names[shape]}"}

    def _closed(self, variant: Variant) -> Json:
        form, members = variant.form, variant.members
        types = {"integer" if kind is int else type_name(kind()) for kind in form.types}
        properties = {name: self._reference(shape) for name, shape in members.items()}
        schema: dict[str, Json] = {"type": sorted(types), **dict(form.bounds)}
        if form.values is not None:
            schema["enum"] = list(form.values)
        if variant.items:
            schema["items"] = self._reference(variant.items)
        if variant.others:
            schema["additionalProperties"] = self._reference(variant.others)
        elif members:
            schema["additionalProperties"] = False
            properties.setdefault("_meta", {})
        required = set(form.required)
        if variant.tag and form.constant(variant.tag):
            required.add(variant.tag)
        return schema | {"properties": properties, "required": sorted(required)}


def _is_read_alike(variant: Variant) -> bool:
    """Patterns have dialects, and `not` would have to be read against an open schema."""
    form = variant.form
    keywords = [keyword for keyword, _ in form.bounds]
    has_plain_bounds = "pattern" not in keywords and len(set(keywords)) == len(keywords)
    return bool(form.types) and form.values != () and not form.excluded and has_plain_bounds


def compiled(shape: Shape) -> Callable[[Json], bool]:
    """A test that is true only of values with no flaw, and of nearly all of them."""
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(_ClosedSchema(shape).document).is_valid


_uses: Counter[Shape] = Counter()
_tests: dict[Shape, Callable[[Json], bool]] = {}


def flaws_of(shape: Shape, value: Json) -> Sequence[Flaw]:
    """What `shape.flaws` gives, and sooner once the shape is in frequent use."""
    if is_flawless := _tests.get(shape):
        try:
            if is_flawless(value):
                return ()
        except ValueError:
            pass  # Rust has no text with a lone surrogate.
    else:
        _uses[shape] += 1
        if _uses[shape] >= USES_BEFORE_COMPILING:
            _tests[shape] = compiled(shape)
    return shape.flaws(value)
