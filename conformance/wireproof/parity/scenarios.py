"""scenarios/*.json: what to call, on what state, and what should come of it.

A scenario is one call, made twice if it covers a repeat. A *thing* is a named id together with the
call that makes it; to write `${job}` in params is enough to have a job made first.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wireproof.core.errors import InputError, suggestion
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.table import Table
from wireproof.parity.documents import read_document
from wireproof.parity.manifest import Covers
from wireproof.parity.mapping import SUCCESS
from wireproof.parity.placeholders import references
from wireproof.parity.pointers import parse_pointer

ANY_ERROR, ANYTHING = "error", "anything"
_USUAL = {
    Covers.SUCCESS: SUCCESS,
    Covers.BAD_INPUT: "invalid",
    Covers.MISSING: "missing",
    Covers.REPEAT: ANYTHING,
}
_SCENARIO_KEYS = (
    *("method", "name", "covers", "given", "params"),
    *("notify", "expect", "result", "changes"),
)


@dataclass(frozen=True)
class Call:
    """With `makes`, the result holds at the pointer `save` the value of that thing."""

    method: str
    params: Mapping[str, Json] = field(default_factory=dict)
    notify: bool = False
    makes: str = ""
    save: str = ""

    def to_json(self) -> dict[str, Json]:
        members = {"notify": self.notify, "makes": self.makes, "save": self.save}
        given = {key: value for key, value in members.items() if value}
        return {"method": self.method, "params": self.params, **given}


def call_from(table: Table) -> Call:
    table.allow(("method", "params", "notify", "makes", "save")).need("method")
    if "makes" in table or "save" in table:
        parse_pointer(table.need("makes", "save").text("save"), table.place)
    params, notify = table.table("params").members, table.flag("notify")
    return Call(table.text("method"), params, notify, table.text("makes"), table.text("save"))


@dataclass(frozen=True)
class Script:
    """`given` sets the scene, always over ACP, so that one method's fault is not laid on others."""

    given: tuple[Call, ...]
    calls: tuple[Call, ...]

    @property
    def key(self) -> str:
        return dump_json([[call.to_json() for call in each] for each in (self.given, self.calls)])


@dataclass(frozen=True)
class Scenario:
    """`expect` and `result` are about the last call; `changes` is None unless the file says."""

    name: str
    covers: Covers
    given: tuple[Call | str, ...]
    call: Call
    expect: str
    result: Mapping[str, Json]
    changes: bool | None
    place: str


def _given_from(table: Table) -> tuple[Call | str, ...]:
    return tuple(
        item if isinstance(item, str) else call_from(Table(item, f"{table.place} [given {number}]"))
        for number, item in enumerate(table.array("given"), 1)
    )


def _scenario_from(table: Table) -> Scenario:
    covers = table.allow(_SCENARIO_KEYS).need("method", "name").choice("covers", Covers.SUCCESS)
    expect = table.text("expect", _USUAL[covers]).strip()
    if covers is Covers.SUCCESS and expect != SUCCESS:
        raise table.error(f"a scenario that covers success cannot expect {expect!r}")
    result = table.table("result").members
    for pointer in result:
        parse_pointer(pointer, f"{table.place} [result]")
    return Scenario(
        table.text("name"),
        covers,
        _given_from(table),
        Call(table.text("method").strip(), table.table("params").members, table.flag("notify")),
        expect,
        result,
        table.flag("changes") if "changes" in table else None,
        table.place,
    )


@dataclass
class Scenarios:
    """`opening` is called on each new connection, and `observe` to read the state."""

    opening: tuple[Call, ...] = (Call("initialize", {"protocolVersion": 1}),)
    observe: tuple[Call, ...] = ()
    things: dict[str, Call] = field(default_factory=dict)
    by_method: dict[str, dict[str, Scenario]] = field(default_factory=dict)

    def of(self, method: str) -> list[Scenario]:
        return list(self.by_method.get(method, {}).values())

    def with_makers(self, wanted: Iterable[Call | str], place: str = "") -> tuple[Call, ...]:
        """The calls, each led by those that make the things it names and nothing has made yet."""
        calls: list[Call] = []

        def add(item: Call | str, waiting: Sequence[str]) -> None:
            if isinstance(item, Call):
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

    def script(self, scenario: Scenario) -> Script:
        named = references(list(scenario.result.values()))
        *given, call = self.with_makers([*scenario.given, *named, scenario.call], scenario.place)
        return Script(tuple(given), (call,) * (2 if scenario.covers is Covers.REPEAT else 1))

    def read_folder(self, folder: Path) -> None:
        """Add a folder's files; what they name replaces what earlier folders had of that name."""
        places: dict[tuple[str, str], str] = {}
        observe: list[Call] = []

        def claim(method: str, name: str, table: Table) -> None:
            if (first := places.setdefault((method, name), table.place)) != table.place:
                raise table.error(f"the name {name!r} is taken by {first}")

        for path in sorted(p for p in folder.glob("*") if p.suffix.lower() == ".json"):
            table = read_document(path, ("open", "observe", "things", "scenarios"))
            if "open" in table:
                self.opening = tuple(map(call_from, table.tables("open")))
            observe += map(call_from, table.tables("observe"))
            for name in (things := table.table("things")).members:
                claim("", name, maker := things.table(name))
                self.things[name] = call_from(Table({**maker.members, "makes": name}, maker.place))
            for each in table.tables("scenarios"):
                scenario = _scenario_from(each)
                claim(scenario.call.method, scenario.name, each)
                self.by_method.setdefault(scenario.call.method, {})[scenario.name] = scenario
        self.observe += tuple(replace(call, notify=False) for call in observe)
        self.with_makers([*self.things, *self.observe], str(folder))
        if any(references(call.params) for call in self.opening):
            raise InputError(folder, "a call in 'open' cannot name a thing")
