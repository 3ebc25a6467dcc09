"""What the suites hold, for people: lists, explanations, and files for other test frameworks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from wireproof.core.cases import Case, Template, Value, case_to_json, json_lines
from wireproof.core.errors import InputError, suggestion
from wireproof.core.files import read_text, write_json, write_text
from wireproof.core.jsonvalue import show
from wireproof.core.matchers import matcher_to_json
from wireproof.core.results import Requirement
from wireproof.engine.judging import describe
from wireproof.engine.search import Effort, cases_of
from wireproof.engine.settings import Settings
from wireproof.engine.suite import Check, Property, Suite, ops_of
from wireproof.engine.validation import kinds_of

SCHEMAS = Path(__file__).parent.parent / "schemas"
# Not README.md, which `--out .` would write over.
KIT_GUIDE = Path(__file__).with_name("running-the-cases.md")
SUBJECTS = ("suites", "requirements", "ops", "checks", "kinds", "comparisons")
_CHECKS_NAMED = 10


def _checks(settings: Settings, suite: Suite) -> list[Check]:
    return list(suite.checks(settings.context(suite)))


def rows(settings: Settings, suite: Suite, subject: str) -> list[dict[str, str]]:
    """One row for each of the suite's `subject`; the first column is its id."""
    match subject:
        case "suites":
            sizes = f"{len(suite.requirements)} requirements, {len(suite.ops)} ops"
            return [{"id": suite.id, "size": sizes, "title": suite.title}]
        case "requirements":
            return [
                {"id": r.id, "level": r.level, "provenance": r.provenance, "statement": r.statement}
                for r in suite.requirements.values()
            ]
        case "ops":
            return [
                {
                    "id": op.name,
                    "need": "required" if op.required else "optional",
                    "summary": op.summary,
                }
                for op in suite.ops.values()
            ]
        case "comparisons":
            return [
                {"id": name, "meaning": text} for name, text in suite.comparison_meanings.items()
            ]
        case "checks":
            cited = {check.id: check.requirement for check in _checks(settings, suite)}
            cited |= suite.check_names()
            return [{"id": name, "requirement": rule} for name, rule in cited.items()]
    return [{"id": kind.name, "summary": kind.summary} for kind in kinds_of(suite)]


def _about_requirement(rule: Requirement) -> Iterator[tuple[str, str]]:
    yield "rule", f"{rule.id} ({rule.level}, {rule.provenance})"
    yield "", rule.statement
    yield "source", rule.source
    yield "a breach", "fails the run" if rule.binding else "only warns, unless --strict is given"
    yield "unchecked", rule.unchecked


def _about_comparison(suite: Suite, name: str) -> Iterator[tuple[str, str]]:
    """Its meaning, and that of each comparison which the meaning refers to."""
    meanings, waiting = suite.comparison_meanings, [name]
    for each in waiting:
        if each in meanings:
            yield "compared by" if each == name else "", f"{each}: {meanings[each]}"
            named = (word.rstrip(".") for word in re.findall(r"[\w.-]+", meanings[each]))
            waiting += [word for word in dict.fromkeys(named) if word not in waiting]


def _about_placeholders(case: Case) -> Iterator[tuple[str, str]]:
    for outcome in case.allowed:
        if isinstance(outcome, Template):
            for name, matcher in outcome.matchers.items():
                yield name, show(matcher_to_json(matcher))
            yield "any order", ", ".join(each or "the answer" for each in outcome.unordered)


def _about_check(suite: Suite, check: Check) -> Iterator[tuple[str, str]]:
    yield "op", ", ".join(ops_of(check))
    if isinstance(check, Case):
        yield "arguments", show(check.args)
        yield "expected", " or ".join(map(describe, check.allowed))
        yield "only warns", " or ".join(map(describe, check.tolerated))
        yield from _about_placeholders(check)
        if any(type(outcome) is Value for outcome in check.allowed):
            yield from _about_comparison(suite, check.compare or check.op)
    elif isinstance(check, Property):
        yield "inputs", f"{check.examples} generated examples, times --depth"
    else:
        yield "inputs", check.note or "enumerated"


def _named(checks: Sequence[Check]) -> Iterator[tuple[str, str]]:
    for index, check in enumerate(checks[:_CHECKS_NAMED]):
        yield "" if index else "checks", check.id
    if len(checks) > _CHECKS_NAMED:
        yield "", f"and {len(checks) - _CHECKS_NAMED} more"


def explain(settings: Settings, name: str) -> list[tuple[str, str]]:
    """Labelled lines about a requirement, a check, an op or a comparison."""
    known: list[str] = []
    for suite in sorted(settings.registry, key=lambda suite: not name.startswith(suite.id)):
        checks = _checks(settings, suite)
        if rule := suite.requirements.get(suite.check_names().get(name, name)):
            return [
                *_about_requirement(rule),
                *_named([c for c in checks if c.requirement == rule.id]),
            ]
        if op := suite.ops.get(name):
            need = "required" if op.required else "optional"
            using = [check for check in checks if name in ops_of(check)]
            about = [("op", f"{name} ({need})"), ("", op.summary)]
            return [*about, *_about_comparison(suite, name), *_named(using)]
        if name in suite.comparisons:
            using = [check for check in checks if isinstance(check, Case) and check.compare == name]
            return [*_about_comparison(suite, name), *_named(using)]
        for check in checks:
            if check.id == name:
                return [
                    *_about_requirement(suite.requirements[check.requirement]),
                    *_about_check(suite, check),
                ]
        known += [*suite.requirements, *suite.ops, *suite.check_names(), *(c.id for c in checks)]
        known += suite.comparisons
    raise InputError(name, f"no requirement, check or op has this id{suggestion(name, known)}")


def _frozen(settings: Settings, suite: Suite, check: Check) -> Iterator[Case]:
    if isinstance(check, Case):
        yield check
        return
    for number, case in enumerate(cases_of(check, Effort(settings.seed, settings.depth)), 1):
        yield replace(suite.under(check.requirement, case), id=f"{check.id}/{number}")


def _schema_files(suite: Suite) -> dict[Path, Path]:
    """From each place in the kit to the file that goes there."""
    named = [suite.data / name.partition("#")[0] for op in suite.ops.values() for name in op.args]
    files = [*named, *suite.data.glob("schemas/*.json")]
    return {Path("schemas", suite.id, file.name): file for file in files}


def export(
    settings: Settings, suites: Sequence[Suite], folder: Path, generated: bool
) -> Counter[str]:
    """Write each suite's cases, rules and schemas. Gives the number of cases in each case file."""
    written: Counter[str] = Counter()
    copies = {Path("schemas", file.name): file for file in SCHEMAS.glob("*.json")}
    copies[Path(KIT_GUIDE.name)] = KIT_GUIDE
    for suite in suites:
        checks = [c for c in _checks(settings, suite) if generated or isinstance(c, Case)]
        if cases := [case for check in checks for case in _frozen(settings, suite, check)]:
            write_text(folder / f"{suite.id}.jsonl", json_lines(map(case_to_json, cases)))
            written[f"{suite.id}.jsonl"] = len(cases)
        rules = list(map(asdict, suite.requirements.values()))
        for rule in rules:
            del rule["out_of_scope"]  # Only a run decides that.
        write_json(folder / f"{suite.id}.requirements.json", rules)
        if suite.comparisons:
            write_json(folder / f"{suite.id}.comparisons.json", suite.comparison_meanings)
        copies |= _schema_files(suite)
    for name, file in copies.items():
        write_text(folder / name, read_text(file))
    return written
