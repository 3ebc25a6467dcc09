"""The files that `freeze` owns in a suite's folder, and how new cases differ from those in them."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from wireproof.core.cases import Case, Refusal, case_to_json, json_lines, read_cases
from wireproof.core.files import read_text, write_text
from wireproof.core.jsonvalue import dump_json
from wireproof.core.output import remove_output
from wireproof.core.results import Requirement
from wireproof.engine.freezing.asking import TimedReply
from wireproof.engine.freezing.inference import fits
from wireproof.engine.judging import repeated_id
from wireproof.engine.suite import Suite

_CASE_FILE_PREFIX = "frozen-"
_RULES_HEADING = "# Written by `wireproof freeze`. Your own requirements go in another file.\n"


@dataclass
class CaseChanges:
    """`changed` has the stored case and the new one."""

    added: list[Case] = field(default_factory=list)
    changed: list[tuple[Case, Case]] = field(default_factory=list)
    removed: list[Case] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)


def is_frozen_file(file: Path) -> bool:
    return file.name.startswith(_CASE_FILE_PREFIX)


def rules_file(suite: Suite) -> Path:
    return suite.data / "requirements" / "frozen.toml"


def stored_cases(suite: Suite) -> dict[str, Case]:
    files = filter(is_frozen_file, suite.case_files)
    return {case.id: case for file in files for _, case in read_cases(file)}


def own_cases(suite: Suite) -> dict[str, list[Case]]:
    """The samples and cases that the team wrote, for each op."""
    by_op: dict[str, list[Case]] = {name: [] for name in suite.ops}
    for file in suite.case_files:
        for number, case in () if is_frozen_file(file) else read_cases(file, samples=True):
            suite.check_names_in(case, f"{file}:{number}")
            by_op[case.op].append(case)
    return by_op


def still_holds(stored: Case, new: Case, observations: Sequence[TimedReply]) -> bool:
    """Whether the stored case says what the new one does, if perhaps with other matchers."""
    if dump_json(case_to_json(replace(stored, allowed=new.allowed))) != dump_json(
        case_to_json(new)
    ):
        return False
    outcome, *others = stored.allowed
    if others or isinstance(outcome, Refusal):
        return isinstance(new.allowed[0], Refusal) and _codes(stored) == _codes(new)
    replies = [seen.reply for seen in observations if seen.process == 0]
    return all(fits(outcome, seen) for seen in observations) and not repeated_id(stored, replies)


def _codes(case: Case) -> list[object]:
    return [outcome.code if isinstance(outcome, Refusal) else outcome for outcome in case.allowed]


def compare_cases(stored: Mapping[str, Case], cases: Sequence[Case]) -> CaseChanges:
    changes = CaseChanges()
    for case in cases:
        if (before := stored.get(case.id)) is None:
            changes.added.append(case)
        elif dump_json(case_to_json(before)) != dump_json(case_to_json(case)):
            changes.changed.append((before, case))
    ids = {case.id for case in cases}
    changes.removed = [case for case in stored.values() if case.id not in ids]
    return changes


def case_texts(suite: Suite, cases: Iterable[Case]) -> dict[Path, str]:
    """A file for each op. Its cases keep their order, so that a change to it reads well."""
    by_file: dict[Path, list[Case]] = {}
    for case in cases:
        name = re.sub(r"[^\w.-]", "-", suite.ops[case.op].short_name)
        by_file.setdefault(suite.data / "cases" / f"{_CASE_FILE_PREFIX}{name}.jsonl", []).append(
            case
        )
    return {file: json_lines(map(case_to_json, each)) for file, each in by_file.items()}


def rules_text(rules: Iterable[Requirement]) -> str:
    lines = [_RULES_HEADING]
    for rule in rules:
        members = {key: value for key, value in asdict(rule).items() if value}
        lines.append("\n[[requirement]]\n")
        lines += [f"{key} = {json.dumps(v, ensure_ascii=False)}\n" for key, v in members.items()]
    return "".join(lines)


def write_files(suite: Suite, texts: Mapping[Path, str]) -> list[Path]:
    """Write the files that differ, and remove the cases of ops that are gone."""
    written = [f for f, text in texts.items() if not f.is_file() or read_text(f) != text]
    for file in written:
        write_text(file, texts[file])
    for file in filter(is_frozen_file, suite.case_files):
        if not any(file.samefile(each) for each in texts):
            remove_output(file)
    return written
