"""Proposes entries and scenarios for the methods that OpenAPI operations seem to stand for.

Methods are taken from the shortest route to the longest, so that a thing can be made before a route
that names it is tried. Reads come last, on a state that every write has been tried on, so that
their results show as many members as they can.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from wireproof.core import fresh_values
from wireproof.core.jsonvalue import Json, show
from wireproof.core.progress import announce
from wireproof.parity.authoring.answers import AnswerMapper, guessed_difference
from wireproof.parity.authoring.pairing import subject_of
from wireproof.parity.authoring.params import propose_params
from wireproof.parity.authoring.trials import ManifestDraft
from wireproof.parity.data.acp_methods import standard_methods
from wireproof.parity.data.manifest import Covers
from wireproof.parity.data.mapping import MemberCase
from wireproof.parity.data.openapi import ApiOperation, OpenApiDocument
from wireproof.parity.data.outcomes import INVALID, SUCCESS
from wireproof.parity.data.pointers import places, pointer_text
from wireproof.parity.data.routes import PLACEHOLDER, RestRoute
from wireproof.parity.data.scripts import MethodCall
from wireproof.parity.data.templates import references

_UNUSED_UUID = "00000000-0000-4000-8000-000000000000"


@dataclass(frozen=True)
class _Thing:
    """`param` is the name under which ACP most likely takes its id."""

    name: str
    param: str
    sample_id: Json

    @property
    def unused_id(self) -> Json:
        if isinstance(self.sample_id, int):
            return 999_999
        if re.fullmatch(fresh_values.UUID, self.sample_id):
            return _UNUSED_UUID
        return "999999" if self.sample_id.isdecimal() else f"no-such-{self.name}"


def _collection_key(path: str) -> str:
    return RestRoute("POST", path).key


def _wrong_forms(params: Mapping[str, Json]) -> Iterator[tuple[str, dict[str, Json]]]:
    """Those of plain params come first, since a path has no way to leave an id out."""
    for name in sorted(params, key=lambda each: bool(references(params[each]))):
        yield f"{name} is needed", {key: value for key, value in params.items() if key != name}
        wrong = [[]] if isinstance(params[name], dict) else {"wrong": "type"}
        yield f"{name} has a type", {**params, name: wrong}


class RestProposer:
    def __init__(
        self, draft: ManifestDraft, openapi: OpenApiDocument, traced: Mapping[str, Json]
    ) -> None:
        self._draft, self._openapi, self._traced = draft, openapi, traced
        # By the route of the collection that each is made in.
        self._things: dict[str, _Thing] = {}
        self._writes: list[MethodCall] = []
        self.problems: list[str] = []

    def _guess_case(self, operations: list[ApiOperation]) -> None:
        names = [each.name for op in operations for each in self._openapi.parameters(op)]
        names += self._openapi.member_names()
        is_snake = any(MemberCase.SNAKE.to_camel(name) != name for name in names)
        if is_snake and not self._draft.data.manifest.entries:
            self._draft.mapping["case"] = MemberCase.SNAKE.value

    def _route_and_ids(self, method: str, route: RestRoute) -> tuple[RestRoute, dict[str, str]]:
        """The route with ACP's names in its path, and the value for each of those params."""
        ids: dict[str, str] = {}

        def renamed(match: re.Match[str]) -> str:
            thing = self._things.get(_collection_key(route.path[: match.start()]))
            name = thing.param if thing else MemberCase.SNAKE.to_camel(match[1])
            if method in standard_methods() and not ids:
                name = "sessionId"
            ids[name] = f"${{{thing.name}}}" if thing else "1"
            return f"{{{name}}}"

        return replace(route, path=PLACEHOLDER.sub(renamed, route.path)), ids

    def _learn_thing(self, call: MethodCall, route: RestRoute, result: Json) -> bool:
        """If the call made something that other routes name, note how to make one."""
        name, inside = subject_of(route), f"{_collection_key(route.path)}/{{}}".partition(" ")[2]
        if route.verb != "POST" or not any(inside in key for key in self._openapi.operations):
            return False
        ids = [(p, v) for p, v in places(result) if p and re.search("^id$|Id$|_id$", p[-1])]
        ids = [(p, v) for p, v in ids if type(v) in (str, int) and p[-1] not in call.params]
        if not ids:
            return False
        pointer, sample = min(ids, key=lambda pair: len(pair[0]))
        param = f"{name}Id" if pointer[-1] == "id" else pointer[-1]
        self._things[_collection_key(route.path)] = _Thing(name, param, sample)
        if name not in self._draft.data.scenarios.things:
            maker = {"method": call.method, "params": call.params, "save": pointer_text(pointer)}
            self._draft.things[name] = maker
        if not re.fullmatch(fresh_values.UUID, str(sample)):
            members = self._draft.mapping.setdefault("idMembers", [])
            members += [each for each in dict.fromkeys([pointer[-1], param]) if each not in members]
        return True

    def _add_scenario(self, call: MethodCall, name: str, covers: Covers, **members: Json) -> None:
        scenario = {"method": call.method, "name": name, "covers": covers.value}
        given = {key: value for key, value in members.items() if value}
        self._draft.scenarios.append(scenario | given | {"params": call.params})

    def _excuse(self, method: str, covers: Covers, reason: str) -> None:
        entry = self._draft.entries[method]
        entry.setdefault("notApplicable", {})[covers.value] = reason
        entry["guessed"].append(f"notApplicable: {covers}")

    def _add_refusals(self, call: MethodCall, acp_only: list[str]) -> None:
        shared = {name: value for name, value in call.params.items() if name not in acp_only}
        for name, params in _wrong_forms(shared):
            wrong = replace(call, params=params | {each: call.params[each] for each in acp_only})
            if self._draft.over_acp(wrong)[0] == INVALID:
                self._add_scenario(wrong, name, Covers.BAD_INPUT)
                break
        else:
            self._excuse(call.method, Covers.BAD_INPUT, "it needs no params")
        things = {f"${{{thing.name}}}": thing for thing in self._things.values()}
        named = [
            (k, things[v]) for k, v in call.params.items() if isinstance(v, str) and v in things
        ]
        if named:
            param, thing = named[-1]
            gone = replace(call, params={**call.params, param: thing.unused_id})
            self._add_scenario(gone, f"the {thing.name} does not exist", Covers.MISSING)
        else:
            self._excuse(call.method, Covers.MISSING, "it names nothing that could be missing")

    def _things_listed_by(self, route: RestRoute) -> list[str]:
        thing = self._things.get(_collection_key(route.path))
        return [thing.name] if thing else []

    def _start_entry(self, method: str, operation: ApiOperation) -> tuple[MethodCall, list[str]]:
        """Gives the call of its first scenario, and the params of it that only ACP takes."""
        route, ids = self._route_and_ids(method, operation.route)
        entry: dict[str, Json] = {"method": method, "route": str(route)}
        entry["guessed"] = ["route: from the words in its name"]
        if route.verb == "GET":
            entry["readOnly"] = True
        self._draft.entries[method] = entry
        translation = self._draft.comparer().data.manifest.translation
        parameters = self._openapi.parameters(operation)
        proposed = propose_params(method, parameters, ids, translation, self._traced.get(method))
        if proposed.mapping:
            entry["mapping"] = proposed.mapping
            entry["guessed"].append("mapping.params: from the two schemas")
        for name in proposed.acp_only:
            difference = guessed_difference("only ACP takes it", param=f"/{name}", when=["unusual"])
            entry.setdefault("differences", []).append(difference)
        return MethodCall(method, proposed.params), proposed.acp_only

    def _propose(self, method: str, operation: ApiOperation) -> None:
        announce(f"trying {method}")
        route, draft = operation.route, self._draft
        call, acp_only = self._start_entry(method, operation)
        is_a_read = route.verb == "GET"
        listed = self._things_listed_by(route) if is_a_read else []
        self._add_scenario(call, "it succeeds", Covers.SUCCESS, given=listed)
        outcome, answer = draft.over_acp(call)
        if outcome != SUCCESS:
            cause = f"over ACP, {call} ends in {outcome}: {show(answer, 200)}"
            self.problems.append(f"{cause}. Correct the params of its scenario.")
            return
        made_a_thing = self._learn_thing(call, route, answer)
        given: tuple[MethodCall, ...] = ()
        if is_a_read:
            given = (*draft.comparer().data.scenarios.with_makers(listed), *self._writes)
            draft.observe.append({"method": method, "params": call.params})
        elif route.verb != "DELETE" and not made_a_thing:
            self._writes.append(replace(call, may_fail=True))
        parameters = self._openapi.parameters(operation)
        if not AnswerMapper(draft, call, given).map_answer(parameters, self._openapi):
            cause = f"{draft.entries[method]['route']} refuses what {method} accepts"
            self.problems.append(f"{cause}. `wireproof parity` shows the request and the answer.")
        self._add_refusals(call, acp_only)
        self._add_scenario(call, "it is made twice", Covers.REPEAT, given=listed)

    def propose(self, pairs: Mapping[str, ApiOperation]) -> None:
        def order(method: str) -> tuple[bool, int, bool]:
            route = pairs[method].route
            return route.verb == "GET", len(route.path_names), route.verb != "POST"

        self._guess_case(list(pairs.values()))
        for method in sorted(pairs, key=order):
            self._propose(method, pairs[method])
            entry = self._draft.entries[method]
            entry["guessed"] = entry.pop("guessed")
