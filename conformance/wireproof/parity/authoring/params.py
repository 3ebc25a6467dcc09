"""Proposes the params of a method's first scenario, and how they reach its route."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from wireproof.core.jsonvalue import Json
from wireproof.engine.edges import JsonSchema, example_of
from wireproof.engine.edges.examples import another
from wireproof.parity.data.acp_methods import standard_methods
from wireproof.parity.data.mapping import Translation
from wireproof.parity.data.openapi import ApiParameter

# ACP's schema cannot say that a folder must be absolute, and its examples would start programs.
_ACP_SAMPLES: dict[str, Json] = {
    "cwd": "/tmp",
    "mcpServers": [],
    "prompt": [{"type": "text", "text": "Say hello twice."}],
}


@dataclass
class ProposedParams:
    """`mapping` holds members for the entry's mapping. `acp_only` have no place in the route."""

    params: dict[str, Json]
    mapping: dict[str, Json] = field(default_factory=dict)
    acp_only: list[str] = field(default_factory=list)


def _sample(name: str, schema: JsonSchema, is_an_update: bool) -> Json:
    """An update gets other values than a new thing has, so that it is seen to change it."""
    if name in _ACP_SAMPLES and schema.accepts(_ACP_SAMPLES[name]):
        return _ACP_SAMPLES[name]
    value, readable = example_of(schema), f"{'New' if is_an_update else 'Some'} {name}"
    if value == "Text" and schema.accepts(readable):
        return readable
    return another(value, 1, schema) if is_an_update else value


def _own_params(method: str, traced: Json) -> dict[str, Json] | None:
    """The params that ACP is known to need, from its schema or a trace; None if unknown."""
    if method not in standard_methods():
        return dict(traced) if isinstance(traced, dict) else None
    schema = standard_methods()[method].params_schema()
    names = schema.keywords.get("required", ())
    return {name: _sample(name, schema.member(name), False) for name in names}


def propose_params(
    method: str,
    parameters: Sequence[ApiParameter],
    ids: Mapping[str, str],
    translation: Translation,
    traced: Json,
) -> ProposedParams:
    """`ids` are the params that name things, which the route's path takes."""
    inputs = [each for each in parameters if each.location != "path"]
    needed = [each for each in inputs if each.required]
    needed = needed or [each for each in inputs if each.location == "body"]
    by_acp_name = {translation.acp_name(each.name): each for each in needed}
    samples = {name: _sample(name, each.schema, bool(ids)) for name, each in by_acp_name.items()}
    if (own := _own_params(method, traced)) is None:
        return ProposedParams({**ids, **samples})
    proposed = ProposedParams({**ids, **own, **ids})
    known = {*ids, *(translation.acp_name(each.name) for each in inputs)}
    spare = [name for name in by_acp_name if name not in own]
    for name in (each for each in own if each not in known):
        kind = str if name == "prompt" else type(own[name])
        other = next((each for each in spare if type(samples[each]) is kind), None)
        if other:
            spare.remove(other)
        else:
            proposed.acp_only.append(name)
        place = other and f"/{by_acp_name[other].name}"
        proposed.mapping.setdefault("params", {})[f"/{name}"] = place
    proposed.params |= {name: samples[name] for name in spare if by_acp_name[name].required}
    has_a_prompt = "prompt" in own and "prompt" not in proposed.acp_only
    if has_a_prompt and not isinstance(samples.get("prompt"), list):
        proposed.mapping["blocks"] = ["/params/prompt"]
    return proposed
