"""How an ACP call reads as a Service call. Everything is compared under its ACP names.

Params go out in three steps: content blocks become plain text, members are moved, and members are
renamed. A result comes back by the last two steps in reverse. So the moves always see ACP's names.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from wireproof.core.jsonvalue import Json
from wireproof.core.table import Table
from wireproof.parity.data.masking import FreshForms, Masker
from wireproof.parity.data.pointers import (
    ABSENT,
    Pointer,
    find,
    moved,
    parse_pointer,
    places,
    rewritten,
    without,
)

TRANSLATION_KEYS = (
    "case",
    "names",
    "verbatim",
    "params",
    "result",
    "blocks",
    "dropNulls",
    "ignore",
    "unordered",
)
FRESH_FORM_KEYS = ("idPatterns", "idMembers", "timeMembers")
_ROOTS = ("result", "error", "params", "updates", "state", "commands")


class MemberCase(StrEnum):
    """How the Service spells what ACP spells in camelCase."""

    INHERITED = ""
    CAMEL = "camel"
    SNAKE = "snake"
    PASCAL = "pascal"

    def from_camel(self, name: str) -> str:
        """Only a name that looks like an identifier changes. An id that is used as a key stays."""
        if not re.fullmatch("[a-z][a-zA-Z0-9]*", name):
            return name
        if self is MemberCase.SNAKE:
            return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
        return name[0].upper() + name[1:] if self is MemberCase.PASCAL else name

    def to_camel(self, name: str) -> str:
        if self is MemberCase.SNAKE and re.fullmatch("[a-z][a-z0-9]*(_[a-z][a-z0-9]*)+", name):
            return re.sub("_(.)", lambda letter: letter[1].upper(), name)
        if self is MemberCase.PASCAL and re.fullmatch("[A-Z][a-zA-Z0-9]*", name):
            return name[0].lower() + name[1:]
        return name


@dataclass(frozen=True)
class MemberMove:
    """ACP has at `acp` what the Service has at `service`. `inner` moves apply to each item."""

    acp: Pointer
    service: Pointer
    inner: tuple["MemberMove", ...] = ()

    def to_service(self, value: Json) -> Json:
        value = moved(value, self.acp, self.service)
        for move in self.inner:
            value = rewritten(value, (*self.service, "*"), move.to_service)
        return value

    def to_acp(self, value: Json) -> Json:
        for move in reversed(self.inner):
            value = rewritten(value, (*self.service, "*"), move.to_acp)
        return moved(value, self.service, self.acp)


def _nested_moves(pairs: Iterable[tuple[Pointer, Pointer]]) -> tuple[MemberMove, ...]:
    """Moves that reach into the same array become one move of that array, with inner moves."""
    inner: dict[tuple[Pointer, Pointer], list[tuple[Pointer, Pointer]]] = {}
    for acp, service in pairs:
        if "*" not in acp:
            inner.setdefault((acp, service), [])
            continue
        one, other = acp.index("*"), service.index("*")
        rest = acp[one + 1 :], service[other + 1 :]
        inner.setdefault((acp[:one], service[:other]), []).append(rest)
    return tuple(MemberMove(*outer, _nested_moves(rest)) for outer, rest in inner.items())


def _is_text_block(value: Json) -> bool:
    is_block = isinstance(value, dict) and value.keys() == {"type", "text"}
    return is_block and value["type"] == "text" and isinstance(value["text"], str)


def _text_of_blocks(value: Json) -> Json:
    blocks = value if isinstance(value, list) else [value]
    return "".join(each["text"] for each in blocks) if all(map(_is_text_block, blocks)) else value


def _without_nulls(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


@dataclass(frozen=True)
class Translation:
    """The `mapping` of a manifest or an entry. `dropped` are params that only ACP is sent."""

    case: MemberCase = MemberCase.INHERITED
    names: Mapping[str, str] = field(default_factory=dict)
    verbatim: frozenset[str] = frozenset()
    params: tuple[tuple[Pointer, Pointer], ...] = ()
    dropped: tuple[Pointer, ...] = ()
    result: tuple[tuple[Pointer, Pointer], ...] = ()
    blocks: tuple[Pointer, ...] = ()
    drop_nulls: bool = False
    ignore: tuple[Pointer, ...] = ()
    unordered: tuple[Pointer, ...] = ()

    def __or__(self, other: "Translation") -> "Translation":
        return Translation(
            other.case or self.case,
            {**self.names, **other.names},
            self.verbatim | other.verbatim,
            self.params + other.params,
            self.dropped + other.dropped,
            self.result + other.result,
            self.blocks + other.blocks,
            self.drop_nulls or other.drop_nulls,
            self.ignore + other.ignore,
            self.unordered + other.unordered,
        )

    def service_name(self, name: str) -> str:
        return self.names.get(name) or self.case.from_camel(name)

    @cached_property
    def _acp_names(self) -> dict[str, str]:
        return {theirs: ours for ours, theirs in self.names.items()}

    def acp_name(self, name: str) -> str:
        return self._acp_names.get(name) or self.case.to_camel(name)

    def _acp_name_in_an_answer(self, name: str) -> str:
        """A Service that answers under the ACP name must not pass for one that keeps to its own."""
        ours = self.acp_name(name)
        theirs = self.service_name(ours)
        return ours if theirs == name else f"{name} (not {theirs})"

    def _renamed(self, value: Json, to_service: bool) -> Json:
        if isinstance(value, list):
            return [self._renamed(item, to_service) for item in value]
        if not isinstance(value, dict) or not (self.names or self.case):
            return value
        renamed = {}
        for key, member in value.items():
            name = self.service_name(key) if to_service else self._acp_name_in_an_answer(key)
            is_verbatim = key in self.verbatim or name in self.verbatim
            renamed[name] = member if is_verbatim else self._renamed(member, to_service)
        return renamed

    def _moves(self, pairs: Iterable[tuple[Pointer, Pointer]]) -> tuple[MemberMove, ...]:
        """The Service's side of a move may be written in either side's names."""
        return _nested_moves((acp, tuple(map(self.acp_name, theirs))) for acp, theirs in pairs)

    def _blocks_under(self, root: str) -> list[Pointer]:
        return [pointer[1:] for pointer in self.blocks if pointer[0] == root]

    def keeps_meaning(self, params: Json) -> bool:
        """Whether plain text can say what these params' blocks say. It stands for just one."""
        for pointer in self._blocks_under("params"):
            value = find(params, pointer)
            block = value[0] if isinstance(value, list) and len(value) == 1 else None
            if value is not ABSENT and value is not None and not _is_text_block(block or value):
                return False
        return True

    def service_params(self, params: Json) -> Json:
        for pointer in self.dropped:
            params = without(params, pointer)
        for pointer in self._blocks_under("params"):
            params = rewritten(params, pointer, _text_of_blocks)
        for move in self._moves(self.params):
            params = move.to_service(params)
        return self._renamed(params, to_service=True)

    def under_service_names(self, value: Json) -> Json:
        return self._renamed(value, to_service=True)

    def acp_place_of(self, service_param: str) -> Pointer:
        """Where ACP's params hold what the Service takes under this name."""
        mark = object()
        params = {self.acp_name(service_param): mark}
        for move in reversed(self._moves(self.params)):
            params = move.to_acp(params)
        pointer = next(pointer for pointer, value in places(params) if value is mark)
        return (*pointer, "0", "text") if pointer in self._blocks_under("params") else pointer

    def under_acp_names(self, value: Json) -> Json:
        return self._renamed(value, to_service=False)

    def acp_result(self, result: Json) -> Json:
        result = self.under_acp_names(result)
        for move in reversed(self._moves(self.result)):
            result = move.to_acp(result)
        return result

    def levelled(self, result: Json) -> Json:
        """A result of either side, less the differences of form that the mapping allows."""
        for pointer in self._blocks_under("result"):
            result = rewritten(result, pointer, _text_of_blocks)
        return _without_nulls(result) if self.drop_nulls else result

    def steadied(self, document: Json, masker: Masker) -> Json:
        """Drop what is ignored and sort what is unordered. The masker only gives the order."""

        def in_order(items: Json) -> Json:
            return sorted(items, key=masker.sort_key) if isinstance(items, list) else items

        for pointer in self.ignore:
            document = without(document, pointer)
        for pointer in self.unordered:
            document = rewritten(document, pointer, in_order)
        return document


def rooted_pointers(
    table: Table, key: str, least: int, roots: tuple[str, ...] = _ROOTS
) -> tuple[Pointer, ...]:
    """Pointers of at least so many steps, the first of which says what they point into."""
    pointers = {text: parse_pointer(text, f"{table.place} [{key}]") for text in table.texts(key)}
    for text, pointer in pointers.items():
        if len(pointer) < least or pointer[0] not in roots:
            listed = ", ".join(f"/{root}" for root in roots)
            raise table.error(f"{key!r} has {text!r}; it must point inside one of {listed}")
    return tuple(pointers.values())


def pointer_pairs(table: Table, keys: Iterable[str]) -> tuple[tuple[Pointer, Pointer], ...]:
    pairs = []
    for key in keys:
        acp, service = parse_pointer(key, table.place), parse_pointer(table.text(key), table.place)
        if acp.count("*") != service.count("*"):
            raise table.error(f"{key!r} and {table.text(key)!r} must have as many '*' steps")
        pairs.append((acp, service))
    return tuple(pairs)


def translation_from(table: Table) -> Translation:
    names = table.text_map("names")
    if len(set(names.values())) < len(names):
        raise table.error("'names' gives two ACP members the same Service name")
    params, result = table.table("params"), table.table("result")
    dropped = [key for key, value in params.members.items() if value is None]
    if "" in dropped:
        raise params.error("only a member can be kept from the Service, not all the params")
    return Translation(
        table.choice("case", MemberCase.INHERITED),
        names,
        frozenset(table.texts("verbatim")),
        pointer_pairs(params, [key for key in params.members if key not in dropped]),
        tuple(parse_pointer(key, params.place) for key in dropped),
        pointer_pairs(result, result.members),
        rooted_pointers(table, "blocks", 2, ("params", "result")),
        table.flag("dropNulls"),
        rooted_pointers(table, "ignore", 2),
        rooted_pointers(table, "unordered", 1),
    )


def fresh_forms_from(table: Table, inherited: FreshForms) -> FreshForms:
    for pattern in table.texts("idPatterns"):
        try:
            # As the masker will compile it: inside a larger pattern that has a group of this name.
            if re.fullmatch(f"(?P<time>x)|(?:{pattern})", ""):
                raise table.error(f"the id pattern {pattern!r} matches empty text")
        except re.error as error:
            raise table.error(f"{pattern!r} is no regular expression: {error.msg}") from None
    return FreshForms(
        inherited.id_patterns + table.texts("idPatterns"),
        inherited.id_members | set(table.texts("idMembers")),
        inherited.time_members | set(table.texts("timeMembers")),
    )
