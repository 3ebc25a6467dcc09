"""scenarios/*.json: what to call, on what state, and what should come of it.

A scenario is one call, made twice if it covers a repeat. A *thing* is a named id together with the
call that makes it; to write `${job}` in params is enough to have a job made first.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wireproof.core.errors import InputError, suggestion
from wireproof.core.jsonvalue import Json
from wireproof.core.table import Table
from wireproof.parity.data.documents import read_document
from wireproof.parity.data.manifest import Covers
from wireproof.parity.data.outcomes import INVALID, SUCCESS
from wireproof.parity.data.pointers import parse_pointer
from wireproof.parity.data.scripts import CallScript, MethodCall, call_from
from wireproof.parity.data.templates import references

ANY_ERROR, ANYTHING = "error", "anything"
USUAL_OUTCOMES = {
    Covers.SUCCESS: SUCCESS,
    Covers.BAD_INPUT: INVALID,
    Covers.MISSING: "missing",
    Covers.REPEAT: ANYTHING,
    Covers.EDGE: ANYTHING,
}


@dataclass(frozen=True)
class ParityScenario:
    """`expect`, `result` and `changes` are about `call`, the second time if it is repeated.

    `changes` is None unless the file says. The calls in `then` follow, and are only compared.
    """

    name: str
    covers: Covers
    given: tuple[MethodCall | str, ...]
    call: MethodCall
    expect: str
    result: Mapping[str, Json]
    changes: bool | None
    place: str
    then: tuple[MethodCall, ...] = ()

    @property
    def own_calls(self) -> tuple[MethodCall, ...]:
        return (self.call, self.call) if self.covers is Covers.REPEAT else (self.call,)


def _given_from(table: Table) -> tuple[MethodCall | str, ...]:
    return tuple(
        item if isinstance(item, str) else call_from(Table(item, f"{table.place} [given {number}]"))
        for number, item in enumerate(table.array("given"), 1)
    )


def _scenario_from(table: Table) -> ParityScenario:
    keys = ("method", "name", "covers", "given", "params", "notify", "expect", "result", "changes")
    covers = table.allow((*keys, "then")).need("method", "name").choice("covers", Covers.SUCCESS)
    expect = table.text("expect", USUAL_OUTCOMES[covers]).strip()
    if covers is Covers.SUCCESS and expect != SUCCESS:
        raise table.error(f"a scenario that covers success cannot expect {expect!r}")
    result = table.table("result").members
    for pointer in result:
        parse_pointer(pointer, f"{table.place} [result]")
    return ParityScenario(
        table.text("name"),
        covers,
        _given_from(table),
        MethodCall(
            table.text("method").strip(), table.table("params").members, table.flag("notify")
        ),
        expect,
        result,
        table.flag("changes") if "changes" in table else None,
        table.place,
        tuple(map(call_from, table.tables("then"))),
    )


@dataclass
class ScenarioSet:
    """`opening` is called on each new connection, and `observe` to read the state."""

    opening: tuple[MethodCall, ...] = (MethodCall("initialize", {"protocolVersion": 1}),)
    observe: tuple[MethodCall, ...] = ()
    things: dict[str, MethodCall] = field(default_factory=dict)
    by_method: dict[str, dict[str, ParityScenario]] = field(default_factory=dict)

    def of(self, method: str) -> list[ParityScenario]:
        return list(self.by_method.get(method, {}).values())

    def successes(self, method: str) -> list[ParityScenario]:
        return [each for each in self.of(method) if each.covers is Covers.SUCCESS]

    def with_makers(
        self, wanted: Iterable[MethodCall | str], place: str = ""
    ) -> tuple[MethodCall, ...]:
        """The calls, each led by those that make the things it names and nothing has made yet."""
        calls: list[MethodCall] = []

        def add(item: MethodCall | str, waiting: Sequence[str]) -> None:
            if isinstance(item, MethodCall):
                for name in references(item.params):
                    add(name, waiting)
                calls.append(item)
            elif item in waiting:
                raise InputError(place, f"the thing {item!r} needs itself to be made")
            elif all(call.makes != item for call in calls):
                if item not in self.things:
                    cause = f"unknown thing {item!r}{suggestion(item, self.things)}"
                    raise InputError(place, cause)
                add(self.things[item], [*waiting, item])

        for each in wanted:
            add(each, [])
        return tuple(calls)

    def script(self, scenario: ParityScenario) -> CallScript:
        calls = (*scenario.own_calls, *scenario.then)
        named = references([list(scenario.result.values()), [call.params for call in calls]])
        return CallScript(self.with_makers([*scenario.given, *named], scenario.place), calls)

    def can_make(self, call: MethodCall) -> bool:
        """Whether all that the call names is among `things`."""
        return all(name in self.things for name in references(call.params))

    def script_of(self, given: Sequence[MethodCall], calls: Sequence[MethodCall]) -> CallScript:
        """A script of these calls, whose setup also makes the things that they name."""
        named = references([call.params for call in calls])
        return CallScript(self.with_makers([*given, *named]), tuple(calls))

    def read_folder(self, folder: Path) -> None:
        paths = sorted(path for path in folder.glob("*") if path.suffix.lower() == ".json")
        keys = ("open", "observe", "things", "scenarios")
        self.add([read_document(path, keys) for path in paths], str(folder))

    def add(self, documents: Iterable[Table], place: str) -> None:
        """Add a folder's files. What they name replaces what earlier folders had of that name."""
        places: dict[tuple[str, str], str] = {}

        def claim(method: str, name: str, table: Table) -> None:
            if (first := places.setdefault((method, name), table.place)) != table.place:
                raise table.error(f"the name {name!r} is taken by {first}")

        for table in documents:
            if "open" in table:
                self.opening = tuple(map(call_from, table.tables("open")))
            observers = map(call_from, table.tables("observe"))
            self.observe += tuple(replace(call, notify=False) for call in observers)
            for name in (things := table.table("things")).members:
                claim("", name, maker := things.table(name))
                self.things[name] = call_from(Table({**maker.members, "makes": name}, maker.place))
            for each in table.tables("scenarios"):
                scenario = _scenario_from(each)
                claim(scenario.call.method, scenario.name, each)
                self.by_method.setdefault(scenario.call.method, {})[scenario.name] = scenario
        # This raises if a thing is unknown, or needs itself.
        self.with_makers([*self.things, *self.observe], place)
        if any(references(call.params) for call in self.opening):
            raise InputError(place, "a call in 'open' cannot name a thing")
