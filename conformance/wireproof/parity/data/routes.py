"""What an entry says of its REST form: the route, its pages, its polling and its stream."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from wireproof.core.jsonvalue import Json
from wireproof.core.table import Table
from wireproof.parity.data.mapping import pointer_pairs
from wireproof.parity.data.outcomes import ACP, SERVICE
from wireproof.parity.data.pointers import Pointer, parse_pointer

VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
_SUCCEEDED = ("succeeded", "success", "done", "complete", "completed", "finished")
_FAILED = ("failed", "failure", "error", "cancelled", "canceled")


@dataclass(frozen=True)
class RestRoute:
    """`query` holds the pairs after a `?`, each value a constant or one `{name}`."""

    verb: str
    path: str
    query: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        query = "&".join(f"{name}={value}" for name, value in self.query)
        return f"{self.verb} {self.path}?{query}" if query else f"{self.verb} {self.path}"

    @property
    def path_names(self) -> list[str]:
        return PLACEHOLDER.findall(self.path)

    @property
    def has_body(self) -> bool:
        return self.verb not in ("GET", "DELETE")

    @property
    def key(self) -> str:
        """Equal for two spellings of one route, which may name its path's params differently."""
        return f"{self.verb} {PLACEHOLDER.sub('{}', self.path).rstrip('/')}"


def parse_route(text: str, table: Table) -> RestRoute:
    match text.split():
        case [verb, target] if verb.upper() in VERBS and target.startswith("/"):
            path, _, query = target.partition("?")
        case _:
            form = "a verb and a path, such as 'PUT /notes/{noteId}'"
            raise table.error(f"the route {text!r} must be {form}")
    if re.search("[{}#]", PLACEHOLDER.sub("", target)):
        raise table.error(f"the route {text!r} has a '#', or a brace that is not part of {{name}}")
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    return RestRoute(verb.upper(), path, tuple((name, value) for name, _, value in pairs))


class PagingStyle(StrEnum):
    CURSOR = "cursor"
    LINK = "link"
    OFFSET = "offset"
    PAGE = "page"


@dataclass(frozen=True)
class Paging:
    """How one side cuts a list into pages, in that side's own names.

    `next` leads to the cursor or URL of the next page; a link with none is in the Link header.
    `param` takes the cursor, the offset or the page's number, which starts at `first`.
    """

    style: PagingStyle
    items: Pointer
    next: Pointer | None
    param: str
    first: int


def _paging_from(table: Table, side: str) -> Paging:
    table.allow(("by", "items", "next", "param", "first")).need("items")
    style = table.choice("by", PagingStyle.CURSOR)
    if style is PagingStyle.CURSOR:
        table.need("next")
    if style is PagingStyle.LINK and side == ACP:
        raise table.error("only the Service can give its next page as a link")
    return Paging(
        style,
        parse_pointer(table.text("items"), table.place),
        parse_pointer(table.text("next"), table.place) if "next" in table else None,
        table.text("param", style),
        table.integer("first", 1),
    )


def pages_from(table: Table) -> Mapping[str, Paging]:
    sides = table.allow((ACP, SERVICE)).members
    return {side: _paging_from(table.table(side), side) for side in sides}


@dataclass(frozen=True)
class Polling:
    """How to wait for a call that was answered with 202.

    `url` is a pointer into that answer, or a route whose `{name}` takes a member of it. If it is
    empty, the Location header is used.
    """

    url: str
    status: Pointer
    succeeded: tuple[str, ...]
    failed: tuple[str, ...]
    result: Pointer
    error: Pointer

    @property
    def route(self) -> RestRoute | None:
        verb, _, path = self.url.partition(" ")
        return RestRoute(verb, path) if verb in VERBS else None


def polling_from(table: Table) -> Polling:
    table.allow(("url", "status", "succeeded", "failed", "result", "error"))
    if (url := table.text("url").strip()) and not url.startswith("/"):
        url = str(parse_route(url, table))

    def pointer(key: str) -> Pointer:
        return parse_pointer(table.text(key, f"/{key}"), table.place)

    return Polling(
        url,
        pointer("status"),
        tuple(word.lower() for word in table.texts("succeeded")) or _SUCCEEDED,
        tuple(word.lower() for word in table.texts("failed")) or _FAILED,
        pointer("result"),
        pointer("error"),
    )


@dataclass(frozen=True)
class StreamMapping:
    """Which of the Service's events stand for ACP's updates.

    `members` pairs a pointer into a notification's params with one into an event. `in_answer` leads
    to the events if they are a list in a JSON answer, and `event` is their name if they are
    server-sent. With `joined`, only the whole text counts, and not where it is cut. `only` holds
    the values by which the updates that are meant are known, if others have the same members.
    """

    members: tuple[tuple[Pointer, Pointer], ...]
    in_answer: Pointer | None = None
    event: str = ""
    joined: bool = False
    only: tuple[tuple[Pointer, Json], ...] = ()


def stream_from(table: Table) -> StreamMapping:
    table.allow(("members", "list", "event", "joined", "only")).need("members")
    members, only = table.table("members"), table.table("only")
    if not members.members:
        raise table.error("'members' must pair at least one member of an update with an event's")
    return StreamMapping(
        pointer_pairs(members, members.members),
        parse_pointer(table.text("list"), table.place) if "list" in table else None,
        table.text("event"),
        table.flag("joined"),
        tuple((parse_pointer(key, only.place), value) for key, value in only.members.items()),
    )
