"""Reads a team's contract file, so that a slip in it is an error and never a wrong verdict."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from wireproof.core.errors import suggestion
from wireproof.core.files import read_json, read_toml
from wireproof.core.jsonvalue import Json
from wireproof.core.table import Table
from wireproof_reference.beeos import ATTESTED_FACTS
from wireproof_reference.beeos.contract import MORE
from wireproof_reference.beeos.shapes import PRIMITIVES, Declaration

FORMAT = 1
# Members of one shape with all that it holds. Each is tried with ten wrong values, in a whole copy.
MEMBERS_LIMIT = 200
DECLARATION_LIMIT = 200

TABLES = ("variants", "blocks", "shapes", "methods")
_KINDS = ("request", "notification")
_BUILT_IN = (*PRIMITIVES, "block", "update")


def _declared(table: Table) -> Iterator[Table]:
    """Every table of members in the file."""
    for title in TABLES:
        for name in (group := table.table(title)).members:
            if title != "methods":
                yield group.table(name)
                continue
            method = group.table(name).allow(("kinds", "params", "result"))
            for kind in method.texts("kinds"):
                if kind not in _KINDS:
                    raise method.error(f"unknown kind {kind!r}{suggestion(kind, _KINDS)}")
            yield from (method.table("params"), method.table("result"))


def _type_names(declaration: str) -> list[str]:
    choices = Declaration.read(declaration).type.split("|")
    return [re.sub(r"^block but [^][+]*", "block", each).rstrip("[]+") for each in choices]


def _check_members(members: Table, known: list[str]) -> None:
    for key in members.members:
        if len(text := members.text(key)) > DECLARATION_LIMIT:
            raise members.error(
                f"{key!r} is longer than the limit of {DECLARATION_LIMIT} characters"
            )
        for name in _type_names(text):
            if name not in known:
                raise members.error(
                    f"{key!r} has the unknown type {name!r}{suggestion(name, known)}"
                )
        declared = Declaration.read(text)
        if not re.fullmatch(r"(?:[^][+|]+(?:\[\]|\+)*(?:\||$))+", declared.type):
            raise members.error(f"{key!r} has a stray bracket: write T[] for an array of T")
        if declared.relation and (declared.relation == "unless") == bool(declared.equals):
            raise members.error(
                f"{key!r} must end `if KEY=VALUE`, `only if KEY=VALUE` or `unless KEY`"
            )


def _check_size(members: Table, facts: Mapping[str, Json]) -> None:
    """Walks every member that a value could hold, so a shape that holds itself ends here too."""
    waiting = list(members.members.values())
    for _ in range(MEMBERS_LIMIT + 1):
        if not waiting:
            return
        for name in _type_names(waiting.pop()):
            inner = {"block": facts["blocks"], "update": facts["variants"]}.get(name)
            for shape in inner.values() if inner else [facts["shapes"].get(name, {})]:
                waiting += shape.values()
    cause = f"holds itself, or more members than the limit of {MEMBERS_LIMIT}; use the type `any`"
    raise members.error(cause)


def _lists(table: Table, ours: Mapping[str, Json]) -> dict[str, list[str]]:
    """A list that is neither one of ours nor the type of a member can only be a misspelling."""
    texts = [each.text(key) for each in _declared(table) for key in each.members]
    used = [name for text in texts for name in _type_names(text)]
    group = table.table("lists").allow([*ours, *used])
    lists = {name: list(group.texts(name)) for name in group.members}
    for title in ("variants", "blocks", "methods"):
        for name in table.table(title).members:
            if MORE not in (listed := lists.get(title, [MORE])) and name not in listed:
                raise group.error(f"{title!r} lacks {name!r}, which [{title}] describes")
    return lists


def read_contract_file(path: Path, our_lists: Mapping[str, Json]) -> Table:
    """The file, checked as far as it can be alone; `check_against` does the rest."""
    table = Table(read_json(path) if path.suffix.lower() == ".json" else read_toml(path), str(path))
    table.allow(ATTESTED_FACTS).flag("null_is_absent")
    if table.integer("format", FORMAT) != FORMAT:
        raise table.error(f"format {table.integer('format')} is not the format {FORMAT} known here")
    facts = {**table.members, "lists": _lists(table, our_lists)}
    if "client_only" in table:
        facts["client_only"] = list(table.texts("client_only"))
    for name in table.table("renames").members:
        table.table("renames").text(name)
    return Table(facts, table.place)


def check_against(table: Table, facts: Mapping[str, Json]) -> None:
    """`facts` are the file's laid over ours."""
    known = [*_BUILT_IN, *facts["shapes"], *facts["lists"]]
    for members in _declared(table):
        _check_members(members, known)
    for members in _declared(table):
        _check_size(members, facts)
    listed = facts["lists"]["variants"]
    variants = [*listed, *facts["variants"]] if MORE in listed else listed
    for name in table.texts("client_only"):
        if name not in variants:
            raise table.error(
                f"'client_only' has the unknown variant {name!r}{suggestion(name, variants)}"
            )
