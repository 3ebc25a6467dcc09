"""Says how a value misses a JSON Schema, and finds the keys that the schema does not name.

A stock validator does neither: ACP's schemas allow any key, and of a union it reports only that no
variant fits. fast_shapes.py puts jsonschema-rs in front of this for the messages that are sound.

A schema is first multiplied out: `$ref`, `allOf`, `anyOf` and `oneOf` become a flat list of
forms, of which a value must fit one. Each form then knows all the members of its object, which is
what shows a custom key, and a tag such as `sessionUpdate` picks the form in one look-up. `oneOf`
is read as `anyOf`, since ACP's variants exclude each other by their tags.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from wireproof.core.difference import pointer_step, same_json
from wireproof.core.jsonvalue import Json, show, type_name

_TYPES: dict[str, tuple[type, ...]] = {
    "null": (type(None),),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "string": (str,),
    "array": (list,),
    "object": (dict,),
}
_ANY_TYPE = frozenset(kind for kinds in _TYPES.values() for kind in kinds)
BOUNDS: dict[str, tuple[str, Callable[[Json, Json], object]]] = {
    "minimum": ("number", lambda value, limit: value >= limit),
    "maximum": ("number", lambda value, limit: value <= limit),
    "minLength": ("string", lambda value, limit: len(value) >= limit),
    "maxLength": ("string", lambda value, limit: len(value) <= limit),
    "minItems": ("array", lambda value, limit: len(value) >= limit),
    "maxItems": ("array", lambda value, limit: len(value) <= limit),
    "pattern": ("string", lambda value, pattern: re.search(pattern, value)),
}
# No release of ACP uses these. To skip one in silence would pass messages that it refuses.
_UNREAD = re.compile(
    "contains|prefixItems|(pattern|min|max)Properties|dependent.*|exclusive.*"
    r"|multipleOf|uniqueItems|unevaluatedItems|\$dynamicRef"
)
# The official schemas mark the members for which their readers fall back on a default.
DEFAULT_ON_NULL, DEFAULT_ON_ERROR = (
    "x-deserialize-default-on-null",
    "x-deserialize-default-on-error",
)
# ACP's widest union has a few dozen forms.
_MOST_FORMS = 2_000
_FLAWS_PER_VALUE = 10


class ShapeError(ValueError):
    """A schema that cannot be turned into shapes."""


@dataclass(frozen=True, slots=True)
class Flaw:
    """One way in which a value misses its shape. `kind` says how, without quoting the value.

    A `custom` key breaks no schema. `known` holds the names that would have been right here, and
    `optional` says that the flaw is within a member that could have been left out. `has_default`
    marks a null that the official readers take as the member's default.
    """

    kind: str
    got: Json = None
    path: tuple[str | int, ...] = ()
    custom: bool = False
    known: tuple[Json, ...] = ()
    optional: bool = False
    has_default: bool = False

    @property
    def is_mild(self) -> bool:
        """Whether the official readers take the value all the same."""
        return self.custom or self.has_default

    @property
    def pointer(self) -> str:
        return "".join(map(pointer_step, self.path))

    @property
    def place(self) -> str:
        """The pointer with `*` for each index."""
        return "".join("/*" if type(step) is int else pointer_step(step) for step in self.path)


MISSING = "is missing"
# v2/open_values.py puts this pattern on the variants that stand for custom values.
CUSTOM_PATTERN = "^_"
NOT_CUSTOM = f"breaks the pattern of {show(CUSTOM_PATTERN, 60)}"


@dataclass(frozen=True)
class _Form:
    """One alternative. A member, an item or another key's value must fit all of its schemas."""

    types: frozenset[type] = _ANY_TYPE
    values: tuple[Json, ...] | None = None
    members: Mapping[str, tuple[Json, ...]] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    items: tuple[Json, ...] = ()
    others: tuple[Json, ...] = ()
    excluded: tuple[Json, ...] = ()
    bounds: tuple[tuple[str, Json], ...] = ()

    def meet(self, other: "_Form") -> "_Form":
        values = other.values if self.values is None else self.values
        if self.values is not None and other.values is not None:
            values = tuple(value for value in self.values if _is_among(value, other.values))
        names = {**self.members, **other.members}
        return _Form(
            self.types & other.types,
            values,
            {name: (*self.members.get(name, ()), *other.members.get(name, ())) for name in names},
            tuple(dict.fromkeys(self.required + other.required)),
            self.items + other.items,
            self.others + other.others,
            self.excluded + other.excluded,
            self.bounds + other.bounds,
        )

    def takes_null_as_default(self, member: str) -> bool:
        marks = (
            [DEFAULT_ON_NULL] if member in self.required else [DEFAULT_ON_NULL, DEFAULT_ON_ERROR]
        )
        schemas = (each for each in self.members.get(member, ()) if type(each) is dict)
        return any(schema.get(mark) for schema in schemas for mark in marks)

    def constant(self, member: str) -> str | None:
        named = (each.get("const") for each in self.members.get(member, ()) if type(each) is dict)
        return next((value for value in named if type(value) is str), None)


def _is_among(value: Json, values: Iterable[Json]) -> bool:
    return value in values if type(value) is str else any(same_json(value, v) for v in values)


class Library:
    """The types of one schema file. Each shape is built once, when a value first needs it."""

    def __init__(self, types: Mapping[str, Json]) -> None:
        self._types = types
        self._shapes: dict[tuple[int, ...], Shape] = {}

    def shape(self, *schemas: Json) -> "Shape":
        key = tuple(map(id, schemas))
        return self._shapes.get(key) or self._shapes.setdefault(key, Shape(self, schemas))

    def build_all(self) -> None:
        """Meet now whatever is wrong with the file, and not in the middle of a trace."""
        waiting, built = [self.shape(schema) for schema in self._types.values()], set()
        while waiting:
            if (shape := waiting.pop()) not in built:
                built.add(shape)
                waiting += [inner for variant in shape.variants for inner in variant.inner_shapes]

    def forms(self, schemas: Iterable[Json]) -> list[_Form]:
        forms = [_Form()]
        for choices in (choices for schema in schemas for choices in self._factors(schema)):
            if len(forms) * len(choices) > _MOST_FORMS:
                raise ShapeError(f"a type has more than {_MOST_FORMS:,} variants")
            forms = [form.meet(choice) for form in forms for choice in choices]
        return forms

    def _factors(self, schema: Json) -> Iterator[list[_Form]]:
        if isinstance(schema, bool):
            yield [_Form()] if schema else []
            return
        yield [_own_form(schema)]
        if target := schema.get("$ref"):
            if (name := target.removeprefix("#/$defs/")) not in self._types:
                raise ShapeError(f"{show(target, 80)} names no type of this file")
            yield self.forms([self._types[name]])
        yield self.forms(schema.get("allOf", ()))
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                yield [form for choice in schema[keyword] for form in self.forms([choice])]
        if "if" in schema:
            met = self.forms([{"not": {"not": schema["if"]}}, schema.get("then", True)])
            yield met + self.forms([{"not": schema["if"]}, schema.get("else", True)])


def _barred_names(schema: Mapping[str, Json]) -> list[str]:
    """ACP uses `propertyNames` only to rule out a few names."""
    match schema.get("propertyNames"):
        case None:
            return []
        case {"not": {"const": str(name)}}:
            return [name]
        case {"not": {"enum": list(names)}}:
            return [name for name in names if type(name) is str]
    raise ShapeError("the keyword 'propertyNames' is supported only to rule out names")


def _own_form(schema: Mapping[str, Json]) -> _Form:
    if keyword := next(filter(_UNREAD.fullmatch, schema), None):
        raise ShapeError(f"the keyword {keyword!r} is not supported")

    def given(*keywords: str) -> tuple[Json, ...]:
        return tuple(schema[keyword] for keyword in keywords if keyword in schema)

    names = schema.get("type", list(_TYPES))
    members = {**schema.get("properties", {}), **dict.fromkeys(_barred_names(schema), False)}
    return _Form(
        frozenset(t for name in ([names] if type(names) is str else names) for t in _TYPES[name]),
        given("const") or (tuple(schema["enum"]) if "enum" in schema else None),
        {name: (member,) for name, member in members.items()},
        tuple(schema.get("required", ())),
        given("items"),
        given("additionalProperties", "unevaluatedProperties"),
        given("not"),
        tuple((keyword, schema[keyword]) for keyword in BOUNDS if keyword in schema),
    )


class Variant:
    """A form, ready to judge values."""

    def __init__(self, library: Library, form: _Form, tag: str | None) -> None:
        self.form, self.tag = form, tag
        self.members = {name: library.shape(*each) for name, each in form.members.items()}
        self.items = library.shape(*form.items) if form.items else None
        self.others = library.shape(*form.others) if form.others else None
        self._excluded = [library.shape(each) for each in form.excluded]
        self.is_narrowed = form.values is not None or bool(form.bounds or form.excluded)
        is_record = form.types == {dict} and not self.is_narrowed
        self.flaws = self._member_flaws if is_record else self._any_flaws

    @property
    def inner_shapes(self) -> Iterator["Shape"]:
        return filter(None, [*self.members.values(), self.items, self.others, *self._excluded])

    def takes_any(self, kind: type) -> bool:
        form = self.form
        looks_inside: dict[type, object] = {
            dict: form.members or form.required or form.others,
            list: form.items,
        }
        return kind in form.types and not self.is_narrowed and not looks_inside.get(kind)

    def _any_flaws(self, value: Json) -> Sequence[Flaw]:
        if self.is_narrowed and (flaw := self._narrowing_flaw(value)):
            return [flaw]
        if type(value) is dict:
            return self._member_flaws(value)
        if type(value) is list and self.items:
            inner = enumerate(map(self.items.flaws, value))
            return _gravest(_under(at, flaw) for at, flaws in inner for flaw in flaws)
        return ()

    def _narrowing_flaw(self, value: Json) -> Flaw | None:
        if self.form.values is not None and not _is_among(value, self.form.values):
            return _not_among(value, self.form.values)
        for keyword, limit in self.form.bounds:
            kind, holds = BOUNDS[keyword]
            if type_name(value) == kind and not holds(value, limit):
                return Flaw(f"breaks the {keyword} of {show(limit, 60)}", value)
        if any(all(flaw.custom for flaw in shape.flaws(value)) for shape in self._excluded):
            return Flaw("has a form that is ruled out", value)
        return None

    def _member_flaws(self, value: dict[str, Json]) -> Sequence[Flaw]:
        found, members, required = [], self.members, self.form.required
        for key in required:
            if key not in value:
                found.append(Flaw(MISSING, path=(key,)))
        for key, member in value.items():
            shape = members.get(key) or self.others
            if shape is None:
                # A variant that is the default, such as a stdio server, may still spell its tag.
                if members and key not in ("_meta", self.tag):
                    found.append(Flaw("is a custom key", key, (key,), True, tuple(members)))
            elif (kind := type(member)) in shape.free_types:
                continue
            elif kind is not str or member not in shape.listed_texts:
                for flaw in shape.flaws(member):
                    found.append(_under(key, flaw, key not in required))
                    if member is None and self.form.takes_null_as_default(key):
                        found[-1] = replace(found[-1], has_default=True)
        return _gravest(found) if len(found) > _FLAWS_PER_VALUE else found


def _gravest(flaws: Iterable[Flaw]) -> list[Flaw]:
    """The first few, but never so that mild flaws crowd out a breach."""
    rest = iter(flaws)
    first = list(islice(rest, _FLAWS_PER_VALUE))
    if first and all(flaw.is_mild for flaw in first):
        first += islice((flaw for flaw in rest if not flaw.is_mild), 1)
    return first


def _under(step: str | int, flaw: Flaw, optional: bool = False) -> Flaw:
    return replace(flaw, path=(step, *flaw.path), optional=flaw.optional or optional)


def _not_among(value: Json, values: Sequence[Json]) -> Flaw:
    names = ", ".join(show(each) for each in values)
    wanted = f"one of {names}" if len(values) > 1 else names
    return Flaw(f"must be {wanted}", value, known=tuple(values))


def _distance(flaws: Sequence[Flaw]) -> tuple[bool, int, int]:
    """How far a value is from a variant. The variant for custom values is the last resort."""
    is_for_custom_values = any(flaw.kind == NOT_CUSTOM and len(flaw.path) < 2 for flaw in flaws)
    return is_for_custom_values, sum(not flaw.custom for flaw in flaws), len(flaws)


class Shape:
    def __init__(self, library: Library, schemas: Sequence[Json]) -> None:
        self._library, self._schemas = library, schemas

    @cached_property
    def _forms(self) -> list[_Form]:
        """Alternatives that each allow a few values are joined, so that a flaw lists them all."""
        forms = self._library.forms(self._schemas)
        listed = [f for f in forms if f.values is not None and f == _Form(f.types, f.values)]
        if len({form.types for form in listed}) != 1:
            return forms
        values = tuple(value for form in listed for value in form.values or ())
        return [_Form(listed[0].types, values), *(form for form in forms if form not in listed)]

    @cached_property
    def _tag(self) -> str | None:
        forms = self._forms
        keys = Counter(key for form in forms for key in form.members if form.constant(key))
        return keys.most_common(1)[0][0] if keys and len(forms) > 1 else None

    @cached_property
    def variants(self) -> list[Variant]:
        return [Variant(self._library, form, self._tag) for form in self._forms]

    @cached_property
    def free_types(self) -> frozenset[type]:
        """The types of which any value will do."""
        return frozenset(t for t in _ANY_TYPE if any(v.takes_any(t) for v in self.variants))

    @cached_property
    def listed_texts(self) -> frozenset[str]:
        listed = (value for form in self._forms for value in form.values or ())
        return frozenset(text for text in listed if type(text) is str and not self.flaws(text))

    @cached_property
    def _by_type(self) -> dict[type, list[Variant]]:
        return {t: [v for v in self.variants if t in v.form.types] for t in _ANY_TYPE}

    @cached_property
    def _by_tag(self) -> dict[str | None, list[Variant]]:
        """For each value of the tag, its own variants and then those that have no tag."""
        groups: dict[str | None, list[Variant]] = {None: []}
        for variant in self._by_type[dict]:
            groups.setdefault(variant.form.constant(self._tag or ""), []).append(variant)
        return {name: group + groups[None] if name else group for name, group in groups.items()}

    def flaws(self, value: Json) -> Sequence[Flaw]:
        """Nothing if the value fits; otherwise how it misses the variant that it is nearest to."""
        kind = type(value)
        if kind is dict and self._tag:
            name = value.get(self._tag)
            variants = self._by_tag.get(name if type(name) is str else None) or self._by_tag[None]
            if not variants:
                names = [each for each in self._by_tag if each]
                flaw = _not_among(name, names) if self._tag in value else Flaw(MISSING)
                return [_under(self._tag, flaw)]
        else:
            variants = self._by_type[int if kind is float and value.is_integer() else kind]
        if len(variants) == 1:
            return variants[0].flaws(value)
        if not variants:
            return [Flaw(f"must be {self._type_names()}", value)]
        misses = []
        for variant in variants:
            if not (flaws := variant.flaws(value)):
                return ()
            misses.append(flaws)
        return min(misses, key=_distance)

    def _type_names(self) -> str:
        names = [name for name, kinds in _TYPES.items() if all(map(self._by_type.get, kinds))]
        shown = [name for name in names if name != "integer" or "number" not in names]
        return " or ".join(reversed(shown)) or "left out"
