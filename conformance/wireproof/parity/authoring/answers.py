"""Proposes how a route's answer maps to ACP's: its polling, pages, stream and members.

Each guess is tried on the running target, and kept only if it makes the two sides more alike.
"""

import re
from collections.abc import Iterator, Sequence

from wireproof.core.all_differences import all_differences
from wireproof.core.difference import same_json
from wireproof.core.jsonvalue import Json, member
from wireproof.parity.authoring.moves import result_moves
from wireproof.parity.authoring.trials import ManifestDraft
from wireproof.parity.data.openapi import ApiParameter, OpenApiDocument
from wireproof.parity.data.pointers import ABSENT, find, parse_pointer, places, pointer_text
from wireproof.parity.data.scripts import MethodCall
from wireproof.parity.proofs.masked_runs import MaskedCall
from wireproof.parity.proofs.updates import uncompared_updates

_CHUNK_TEXT = "/update/content/text"
_USUAL_CHUNK_MEMBERS = ("/text", "/delta", "/content", "/chunk", "/token", "/delta/text", "")
_PAGE_PARAMS = {
    "cursor": re.compile(r"(?i)cursor|after|page_?token|continuation"),
    "offset": re.compile("offset|skip"),
    "page": re.compile("page"),
}


def guessed_difference(reason: str, **members: Json) -> dict[str, Json]:
    return {**members, "reason": reason, "guessed": True}


def _first_array(value: Json) -> str | None:
    return next((pointer_text(p) for p, each in places(value) if isinstance(each, list)), None)


class AnswerMapper:
    """Fills in the entry of one method, whose `call` is known to succeed over ACP."""

    def __init__(self, draft: ManifestDraft, call: MethodCall, given: Sequence[MethodCall]) -> None:
        self._draft, self._call, self._given = draft, call, given
        self._entry = draft.entries[call.method]

    def _trial(self) -> tuple[MaskedCall, MaskedCall] | None:
        return self._draft.over_both(self._call, self._given)

    def _guess(self, key: str, value: Json, note: str) -> None:
        self._entry[key] = value
        self._entry["guessed"].append(f"{key}: {note}")

    def _declare(self, reason: str, **members: Json) -> None:
        self._entry.setdefault("differences", []).append(guessed_difference(reason, **members))

    def _map_polling(self, accepted: Json, openapi: OpenApiDocument) -> None:
        members = accepted if isinstance(accepted, dict) else {}
        urls = [f"/{key}" for key in members if re.search("(?i)url|href|location", key)]
        for operation in openapi.operations.values():
            route = operation.route
            if route.verb == "GET" and re.search(r"/(job|operation|task)s?/\{[^/]*$", route.path):
                for key in (each for each in members if each.lower().endswith("id")):
                    urls.append(re.sub(r"\{.*\}", f"{{{key}}}", str(route)))
        for poll in [{}, *({"url": url} for url in urls)]:
            self._entry["poll"] = poll
            if self._trial():
                self._guess("poll", poll, "the route answers 202")
                return
        del self._entry["poll"]

    def _map_pages(self, page: Json, parameters: Sequence[ApiParameter]) -> None:
        pages: dict[str, Json] = {}
        if self._call.method == "session/list":
            pages["acp"] = {"items": "/sessions", "next": "/nextCursor"}
        items = _first_array(page)
        nexts = [pointer_text(p) for p, _ in places(page) if p and "next" in p[-1].lower()]
        for style, pattern in _PAGE_PARAMS.items():
            names = [each.name for each in parameters if pattern.fullmatch(each.name)]
            if names and items is not None and (nexts or style != "cursor"):
                pages["service"] = {"by": style, "items": items, "param": names[0]}
                pages["service"] |= {"next": nexts[0]} if style == "cursor" else {}
                break
        if pages:
            self._guess("pages", pages, "from the names of the params")

    def _stream_guesses(self, answer: Json) -> Iterator[dict[str, Json]]:
        listed = _first_array(answer)
        for joined in ({}, {"joined": True}):
            for place in [{}, *([] if listed is None else [{"list": listed}])]:
                for pointer in _USUAL_CHUNK_MEMBERS:
                    yield {"members": {_CHUNK_TEXT: pointer}, **place, **joined}

    def _map_stream(self, updates: Sequence[Json], answer: Json) -> None:
        if any(find(each, parse_pointer(_CHUNK_TEXT)) is not ABSENT for each in updates):
            for stream in self._stream_guesses(answer):
                self._entry["stream"] = stream
                if (both := self._trial()) and same_json(*(each.seen["updates"] for each in both)):
                    self._guess("stream", stream, "the same text came on both sides")
                    break
            else:
                del self._entry["stream"]
        stream_mapping = self._draft.comparer().data.manifest.entry(self._call.method).stream
        if left := uncompared_updates(updates, stream_mapping):
            kind = member(left[0], "update", "sessionUpdate") or "notifications"
            self._declare(f"only ACP streams {kind}", stream=True)

    def _declare_one_sided_members(self, acp: Json, service: Json) -> None:
        declared = set()
        for difference in all_differences(acp, service):
            pointer = parse_pointer(difference.pointer)
            values = [find(side, pointer) for side in (acp, service)]
            place = "/result" + pointer_text("*" if s.isdecimal() else s for s in pointer)
            if ABSENT not in values or place in declared or place.endswith("*"):
                continue
            declared.add(place)
            if None in values:
                self._entry.setdefault("mapping", {})["dropNulls"] = True
            else:
                side = "the Service" if values[0] is ABSENT else "ACP"
                self._declare(f"only {side} gives it", at=place)

    def map_answer(self, parameters: Sequence[ApiParameter], openapi: OpenApiDocument) -> bool:
        """Gives whether the route succeeded, without which nothing can be learnt."""
        if not (both := self._trial()):
            return False
        acp, service = (each.recorded.answer for each in both)
        if service.wire[1].startswith("answered 202"):
            self._map_polling(service.as_sent, openapi)
        if self._entry.get("readOnly"):
            self._map_pages(service.as_sent, parameters)
        if acp.updates:
            self._map_stream(acp.updates, service.as_sent)
        both = self._trial()
        if both and (moves := result_moves(*(each.seen["result"] for each in both))):
            self._entry.setdefault("mapping", {})["result"] = moves
            self._entry["guessed"].append("mapping.result: from one answer of each side")
        # A thing that is newly made shows what each side does with a member that is not set.
        for given in (self._given, [call for call in self._given if call.makes]):
            if both := self._draft.over_both(self._call, given):
                self._declare_one_sided_members(*(each.seen["result"] for each in both))
        return True
