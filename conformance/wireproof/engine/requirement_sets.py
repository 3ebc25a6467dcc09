"""Named sets of rules for `--require`, which a suite declares in `requirement_sets.toml`."""

import re
from dataclasses import dataclass

from wireproof.core.errors import suggestion
from wireproof.core.files import read_toml
from wireproof.core.table import Table
from wireproof.engine.suite import Suite

FILE_NAME = "requirement_sets.toml"
EVERY_MUST = "must"
_NAME = re.compile(r"[a-z][a-z0-9-]*")


@dataclass(frozen=True, slots=True)
class RequirementSet:
    """Each of `rules` must be put to the test. So must each of `if_offered`, where it applies."""

    name: str
    summary: str
    rules: tuple[str, ...]
    if_offered: tuple[str, ...]


def _rule_ids(table: Table, key: str, suite: Suite) -> list[str]:
    for name in table.texts(key):
        if name not in suite.requirements:
            raise table.error(f"unknown requirement {name!r}{suggestion(name, suite.requirements)}")
        if suite.requirements[name].unchecked:
            raise table.error(f"{name} has no check, so it cannot be required")
    return list(table.texts(key))


def requirement_sets(suite: Suite) -> list[RequirementSet]:
    file = suite.data / FILE_NAME
    if not file.is_file():
        return []
    sets: dict[str, RequirementSet] = {}
    for table in Table(read_toml(file), str(file)).allow(["set"]).tables("set"):
        table.allow(("name", "summary", "rules", "if_offered", "includes")).need("name")
        name = table.text("name")
        if not _NAME.fullmatch(name):
            raise table.error(f"the name {name!r} must be lower-case letters, digits and hyphens")
        if name in (*sets, EVERY_MUST, suite.id):
            raise table.error(f"the name {name!r} is taken")
        rules, if_offered = _rule_ids(table, "rules", suite), _rule_ids(table, "if_offered", suite)
        for included in table.texts("includes"):
            if included not in sets:
                raise table.error(f"'includes' names {included!r}, which is no set above this one")
            rules += sets[included].rules
            if_offered += sets[included].if_offered
        if not rules and not if_offered:
            raise table.error(f"the set {name!r} has no rules")
        sets[name] = RequirementSet(name, table.text("summary"), tuple(rules), tuple(if_offered))
    return list(sets.values())
