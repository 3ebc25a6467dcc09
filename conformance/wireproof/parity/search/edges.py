"""The calls that differ from a written success in one param. Nothing here is random."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from wireproof.core.jsonvalue import Json, dump_json, type_name
from wireproof.engine.edges import Edge, JsonSchema, edges_of, example_of
from wireproof.parity.data.manifest import ParityManifest
from wireproof.parity.data.openapi import ApiParameter, OpenApiDocument
from wireproof.parity.data.outcomes import SERVICE
from wireproof.parity.data.pointers import ABSENT, Pointer, covers, find, placed, places
from wireproof.parity.data.scripts import MethodCall

# Whether a member that nobody defined is refused is a framework's habit, and a URL cannot say in
# what order an object's members come. A written scenario can still ask for either.
_SKIPPED_TRAPS = {"unknown-member", "inherited-member", "name-in-other-case", "members-reversed"}
# All that is tried where the text stands for an id, which is not known until the run.
_TRAPS_FOR_AN_ID = {
    "absent",
    "null",
    "zero",
    "empty-text",
    "a-text",
    "trailing-space",
    "empty-array",
}
# All that is tried on a param which only ACP is sent. It may name a program that the agent starts.
_TRAPS_FOR_ACP_ALONE = {"absent", "null", "zero", "empty-array", "empty-object"}
# Defaults differ most often, so these come first, in this order.
BLANKS = ("absent", "null")
_FALSY = ("empty-text", "zero", "false", "empty-array", "empty-object")
_ONLY_FOR_FREE_TEXT = "accents"
_PAGE_SIZES = {"limit", "size", "pagesize", "perpage", "maxresults", "count"}


def pointer_of(edge: Edge) -> Pointer:
    return tuple(map(str, edge.path))


def _is_template(value: Json) -> bool:
    return isinstance(value, str) and "${" in value


def _types_in(value: Json) -> set[str]:
    return {type_name(each) for _, each in places(value)}


def _is_worth_trying(edge: Edge, sample: Json, dropped: tuple[Pointer, ...]) -> bool:
    pointer = pointer_of(edge)
    if not pointer or edge.trap in _SKIPPED_TRAPS:
        return False
    if edge.trap == "lone-surrogate":
        # No UTF-8 text can hold one, so what a server does with it is an accident.
        return False
    if any(covers(each, pointer) for each in dropped):
        return pointer in dropped and edge.trap in _TRAPS_FOR_ACP_ALONE
    return edge.trap in _TRAPS_FOR_AN_ID or not _is_template(find(sample, pointer))


def _rank(edge: Edge) -> int:
    if edge.trap in BLANKS:
        return BLANKS.index(edge.trap)
    return len(BLANKS) if edge.trap in _FALSY and edge.valid else len(BLANKS) + 1


class EdgeMaker:
    """Gives the edges of calls. The OpenAPI document adds bounds, enums and optional params."""

    def __init__(self, manifest: ParityManifest, openapi: OpenApiDocument | None) -> None:
        self._manifest, self._openapi = manifest, openapi
        self._known: dict[str, list[Edge]] = {}

    def _parameters(self, method: str) -> list[ApiParameter]:
        entry = self._manifest.entry(method)
        if not self._openapi or not entry.route:
            return []
        if not (operation := self._openapi.operations.get(entry.route.key)):
            return []
        set_by_route = dict(entry.route.query)
        found = [
            each
            for each in self._openapi.parameters(operation)
            if each.location != "path" and each.name not in set_by_route
        ]
        if paging := entry.pages.get(SERVICE):
            own = _PAGE_SIZES | {paging.param.lower().replace("_", "")}
            return [each for each in found if each.name.lower().replace("_", "") not in own]
        return found

    def _from_schema(self, call: MethodCall, parameter: ApiParameter) -> Iterator[Edge]:
        translation = self._manifest.translation_of(call.method)
        pointer = translation.acp_place_of(parameter.name)
        steps = [int(step) if step.isdecimal() else step for step in pointer]
        schema: JsonSchema = parameter.schema
        sample = find(call.params, pointer)
        edges = []
        if sample is ABSENT:
            sample = example_of(schema)
            edges.append(Edge("present", "present", (), sample, valid=True))
        else:
            sample = translation.under_service_names(sample)
        for edge in [*edges, *edges_of(sample, schema)]:
            # Inside a sample that holds a thing, only the plain edges know which texts are ids.
            if _is_template(find(sample, pointer_of(edge))):
                continue
            # In a URL, false and "false" are the same. Only the schema says which of them is meant.
            if parameter.location == "query" and _types_in(edge.value) != _types_in(sample):
                continue
            params = placed(call.params, pointer, translation.under_acp_names(edge.value))
            name = "/".join([*pointer, edge.name])
            yield replace(edge, name=name, path=(*steps, *edge.path), value=params)

    def edges(self, call: MethodCall) -> list[Edge]:
        """Each edge's `value` is the call's whole params. No two are the same."""
        if (key := dump_json([call.method, call.params])) not in self._known:
            self._known[key] = self._make_edges(call)
        return self._known[key]

    def _make_edges(self, call: MethodCall) -> list[Edge]:
        sample = dict(call.params)
        dropped = self._manifest.translation_of(call.method).dropped
        found = [e for each in self._parameters(call.method) for e in self._from_schema(call, each)]
        unique: dict[str, Edge] = {}
        for edge in [*found, *edges_of(sample)]:
            if _is_worth_trying(edge, sample, dropped):
                unique.setdefault(dump_json(edge.value), edge)
        return sorted(unique.values(), key=_rank)

    def searches_for(self, call: MethodCall, texts: Iterable[str]) -> list[MethodCall]:
        """The call with each of these texts, and near misses of it, in each param of free text.

        A filter shows how it matches only on a value that is in the state, or nearly so.
        """
        free_texts = [edge for edge in self.edges(call) if edge.trap == _ONLY_FOR_FREE_TEXT]
        forms = [
            form
            for text in texts
            for form in (text, text.upper(), text.lower(), f"{text} ", text[:-1], f"{text[:-1]}_")
        ]
        return [
            replace(call, params=placed(edge.value, pointer_of(edge), form))
            for edge in free_texts
            for form in dict.fromkeys(forms)
        ]

    def call_at(self, call: MethodCall, edge: Edge) -> MethodCall:
        """A route may find an id malformed where ACP finds only that no such thing exists."""
        is_an_id = _is_template(find(call.params, pointer_of(edge)))
        any_refusal = is_an_id and self._manifest.entry(call.method).route is not None
        return replace(call, params=edge.value, any_refusal=any_refusal)
