"""An `[[op]]` table of suite.toml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from wireproof.core.cases import unordered_from
from wireproof.core.matchers import Matcher, matcher_from_json
from wireproof.core.table import Table

_KEYS = (
    "name",
    "required",
    "summary",
    "args",
    "valid_only",
    "skip",
    "match",
    "unordered",
    "incremental",
    "chunks",
)


class Chunks(StrEnum):
    """How an incremental op takes a text: cut between characters, or between UTF-8 bytes."""

    TEXT = "text"
    BASE64 = "base64"


@dataclass(frozen=True, slots=True)
class Op:
    """`args` to `unordered` steer `wireproof freeze`; docs/freeze.md describes them.

    `incremental` names the op that takes, whole, what this one takes as a list of chunks.
    """

    name: str
    required: bool = True
    summary: str = ""
    args: tuple[str, ...] = ()
    valid_only: bool = False
    skip: tuple[str, ...] = ()
    matchers: Mapping[str, Matcher] = field(default_factory=dict)
    unordered: tuple[str, ...] = ()
    incremental: str = ""
    chunks: Chunks = Chunks.TEXT

    @property
    def short_name(self) -> str:
        return self.name.partition(".")[2]


def op_from(table: Table, suite_id: str) -> Op:
    name = table.allow(_KEYS).need("name").text("name")
    if not name.startswith(f"{suite_id}."):
        raise table.error(f"the op {name!r} must start with '{suite_id}.'")
    if table.flag("valid_only") and not table.texts("args"):
        raise table.error("'valid_only' needs the schemas in 'args'")
    match = table.table("match")
    for pointer in match.members:
        if pointer and not pointer.startswith("/"):
            raise match.error(f'{pointer!r} is no JSON Pointer, such as "/items/*/id"')
    return Op(
        name,
        table.flag("required", True),
        table.text("summary"),
        tuple(text.replace("\\", "/") for text in table.texts("args")),
        table.flag("valid_only"),
        table.texts("skip"),
        {key: matcher_from_json(written, match.place) for key, written in match.members.items()},
        unordered_from(table),
        table.text("incremental"),
        table.choice("chunks", Chunks.TEXT),
    )
