"""Compares what two commits hold their target to.

A commit can pass because its code is right, or because it changed the test. So each difference in
the terms (engine/terms.py) is listed, and sorted into one of three kinds: it changes the contract,
it demands less, or it does neither. A key that no table here knows is only listed.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, show
from wireproof.core.report import Report
from wireproof.core.results import Status
from wireproof.engine.registry import SUITES, Registry, plugins
from wireproof.engine.selection import demands_of, matches
from wireproof.engine.settings import Settings
from wireproof.engine.terms import CONTRACT_FILE_KEYS

_SHOWN_CHARACTERS = 80


class Effect(Enum):
    OTHER_CONTRACT = auto()
    DEMANDS_LESS = auto()
    NEITHER = auto()


@dataclass(frozen=True, slots=True)
class TermChange:
    name: str
    before: str
    after: str
    effect: Effect


def _items(value: Json) -> set[str]:
    """One text stands for a list of one."""
    return set(map(str, value if isinstance(value, list) else filter(None, [value])))


def _covers(patterns: set[str], names: set[str]) -> bool:
    return all(any(matches(pattern, name) for pattern in patterns) for name in names)


def _switched_off(before: Json, after: Json) -> bool:
    return bool(before) and not after


def _switched_on(before: Json, after: Json) -> bool:
    return bool(after) and not before


def _grew(before: Json, after: Json) -> bool:
    return not _items(after) <= _items(before)


def _shrank(before: Json, after: Json) -> bool:
    return len(_items(after)) < len(_items(before))


def _lowered(before: Json, after: Json) -> bool:
    """No value means no limit."""
    return isinstance(after, int) and (not isinstance(before, int) or after < before)


def _fewer_suites(before: Json, after: Json) -> bool:
    """Without a list, a target may leave out any suite. So to write one takes nothing away."""
    return not {name.lower() for name in _items(before)} <= {name.lower() for name in _items(after)}


def _fewer_protocols(before: Json, after: Json) -> bool:
    return before is not None and str(after) not in ("all", str(before))


# When a change of each key demands less, in whichever table it stands.
_DEMANDS_LESS: dict[str, Callable[[Json, Json], bool]] = {
    "baseline": _switched_off,
    "build_sha": _switched_off,
    "builtin": _switched_off,
    "commands": _switched_off,
    "corpus": _shrank,
    "depth": _lowered,
    "ignore_wording": _switched_on,
    "max_prompts": _lowered,
    "openapi": _switched_off,
    "protocol": _fewer_protocols,
    "refusals": _grew,
    "refuse_permission": _switched_on,
    "release": _switched_off,
    "skip": _grew,
    "state": _switched_off,
    "strict": _switched_off,
    "suites": _fewer_suites,
}
_STEERING_KEYS = ("scripted_model", "recipe")
Terms: TypeAlias = Mapping[str, Json]


def _demands(patterns: Json, base: Report) -> set[tuple[str, Status]]:
    """Each rule of the base that `require` covers, with each status that it turns to a failure."""
    found = set()
    for pattern in _items(patterns):
        # The pattern may name a rule that the base does not have yet.
        with suppress(InputError):
            demands = demands_of([pattern], base.requirements, Settings())
            found |= {(rule, status) for rule, statuses in demands.items() for status in statuses}
    return found


def _fewer_ops(before: Json, after: Json) -> bool:
    """No list means every op."""
    if not after:
        return False
    known = {op for suite in Registry() for op in suite.ops}
    wanted = set()
    for pattern in _items(before) or {"*"}:
        wanted |= {op for op in known if matches(pattern, op)} or {pattern}
    return not _covers(_items(after), wanted)


def _option(terms: Terms, name: str) -> Json:
    """A suite's option as the suite reads it: in any letter case, and with its default."""
    suite, _, key = name.removeprefix("suite.").rpartition(".")
    value = terms.get(name)
    if value is None and suite in plugins(SUITES):
        value = Registry().get(suite).option_defaults.get(key)
    return value.strip().lower() if isinstance(value, str) else value


def _effect(name: str, earlier: Terms, later: Terms, base: Report) -> Effect:
    before, after = earlier.get(name), later.get(name)
    table, _, key = name.partition(".")
    if table == "suite" or key in CONTRACT_FILE_KEYS:
        return Effect.OTHER_CONTRACT
    if not key:
        less = after is None
    elif key == "require":
        less = not _demands(before, base) <= _demands(after, base)
    elif key == "ops":
        less = _fewer_ops(before, after)
    elif key in _STEERING_KEYS:
        was, now = (
            [terms.get(f"{table}.{k}") for k in _STEERING_KEYS] for terms in (earlier, later)
        )
        less = any(was) and not any(now)
    else:
        less = key in _DEMANDS_LESS and _DEMANDS_LESS[key](before, after)
    return Effect.DEMANDS_LESS if less else Effect.NEITHER


def _shown(value: Json) -> str:
    return "not set" if value is None else show(value, _SHOWN_CHARACTERS)


def _terms_in(report: Report, other: Report) -> Terms:
    """A report of the first release holds no terms, so only what it does hold is compared."""
    if report.terms is not None and other.terms is not None:
        return report.terms
    return {"run.strict": report.strict, "target.ops": list(report.selection.ops) or None}


def _setting_changes(base: Report, head: Report) -> Iterator[TermChange]:
    earlier, later = _terms_in(base, head), _terms_in(head, base)
    for name in sorted(earlier.keys() | later.keys()):
        before, after = earlier.get(name), later.get(name)
        table, _, key = name.partition(".")
        if table == "suite":
            before, after = _option(earlier, name), _option(later, name)
        # A table that came or went is one change, and not one for each of its keys.
        if key and (table in earlier) != (table in later):
            continue
        is_list = isinstance(before, list) or isinstance(after, list)
        same = _items(before) == _items(after) if is_list else before == after
        if not same and {repr(before), repr(after)} != {"None", "False"}:
            effect = _effect(name, earlier, later, base)
            yield TermChange(f"config/{name}", _shown(before), _shown(after), effect)


def _rule_changes(base: Report, head: Report) -> Iterator[TermChange]:
    for name, before in sorted(base.requirements.items()):
        after = head.requirements.get(name)
        if after and before.binding and not after.binding:
            was, now = (f"{rule.level}, {rule.provenance}" for rule in (before, after))
            yield TermChange(f"rule/{name}", was, now, Effect.DEMANDS_LESS)


def _waiver_changes(base: Report, head: Report) -> Iterator[TermChange]:
    if base.parity is None or head.parity is None:
        return
    earlier, later = (
        {entry["method"]: entry.get("waiver") for entry in entries}
        for entries in (base.parity, head.parity)
    )
    for method in sorted(earlier.keys() | later.keys()):
        before, after = earlier.get(method), later.get(method)
        if before != after:
            effect = Effect.DEMANDS_LESS if _switched_on(before, after) else Effect.NEITHER
            yield TermChange(f"waiver/{method}", _shown(before), _shown(after), effect)


def term_changes(base: Report, head: Report) -> list[TermChange]:
    return [*_setting_changes(base, head), *_rule_changes(base, head), *_waiver_changes(base, head)]
