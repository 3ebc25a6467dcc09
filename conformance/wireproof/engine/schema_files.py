"""Lets `validate` judge files by the schemas of a suite's ops, with no Python in the suite."""

from functools import partial
from pathlib import Path, PurePosixPath

from wireproof.core.difference import name_at, pointer_to
from wireproof.core.files import read_records
from wireproof.core.interoperable import has_lone_surrogate
from wireproof.core.jsonvalue import Json, JsonError, clip, show
from wireproof.core.results import Finding, Requirement
from wireproof.engine.suite import Context, FileKind, Suite, gist
from wireproof.engine.tally import Tally


def _looks_like(suite: Suite, name: str, path: Path, record: Json) -> bool:
    """A first record that breaks the schema is still known by the names of its members."""
    if path.is_dir():
        return False
    schema = suite.schema(name)
    known = {key for branch in schema.branches() for key in branch.keywords.get("properties", {})}
    if isinstance(record, dict) and known:
        return 2 * len(known & record.keys()) >= max(len(record), 1)
    return schema.accepts(record)


def _judge(suite: Suite, name: str, rule: str, path: Path, _: Context, tally: Tally) -> None:
    schema = suite.schema(name)
    whole_arrays = any(branch.keywords.get("type") == "array" for branch in schema.branches())
    for place, record in read_records(path, split_array=not whole_arrays):
        if isinstance(record, JsonError):
            tally.broke(rule, Finding(str(record), place=place), "not JSON")
        elif schema.accepts(record):
            tally.held(rule)
        elif has_lone_surrogate(record):
            finding = Finding("holds a lone surrogate, so it cannot be checked", place=place)
            tally.broke(rule, finding, "lone surrogate", warn=True)
        else:
            steps, message = schema.errors(record)[0]
            finding = Finding(
                clip(message, 300), "", place, got=show(record), pointer=pointer_to(steps)
            )
            tally.broke(rule, finding, f"{name_at(steps)} {gist(message)}")


def schema_kinds(suite: Suite) -> list[FileKind]:
    """A kind of file for each schema that an op names in `args`: a record fits that schema."""
    kinds: dict[str, FileKind] = {}
    for name in dict.fromkeys(name for op in suite.ops.values() for name in op.args):
        file, _, pointer = name.partition("#")
        word = PurePosixPath(pointer or file).name.partition(".")[0].lower()
        while f"{suite.id}-{word}".lower() in kinds:
            word += "-2"
        rule = Requirement(f"{suite.id}.schema.{word}", f"Each record fits {name}.", source=name)
        kind = f"{suite.id}-{word}".lower()
        matches, judge = partial(_looks_like, suite, name), partial(_judge, suite, name, rule.id)
        kinds[kind] = FileKind(kind, f"Records that fit {name}", matches, judge, (rule,))
    return list(kinds.values())
