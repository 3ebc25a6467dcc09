"""fixtures/*.json: a method's recorded ACP exchanges, with placeholders for ids and times."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json
from wireproof.core.table import Table
from wireproof.parity.data.documents import document_text, read_document
from wireproof.parity.data.scripts import CallScript, MethodCall, call_from
from wireproof.parity.data.templates import references


@dataclass(frozen=True)
class FixtureExchange:
    """`messages` are {"from", "message"} in wire order, as in a trace file."""

    name: str
    script: CallScript
    messages: Sequence[Json]


@dataclass(frozen=True)
class GoldenFixture:
    method: str
    exchanges: tuple[FixtureExchange, ...]
    path: Path

    @property
    def text(self) -> str:
        exchanges = [
            {
                "name": each.name,
                "given": [call.to_json() for call in each.script.given],
                "messages": each.messages,
            }
            for each in self.exchanges
        ]
        return document_text({"method": self.method, "exchanges": exchanges})


def fixture_name(method: str) -> str:
    return quote(method.encode(errors="replace")).replace(".", "%2E").replace("/", ".") + ".json"


def _exchange_from(table: Table, method: str) -> FixtureExchange:
    table.allow(("name", "given", "messages")).need("name", "messages")
    given, calls = tuple(map(call_from, table.tables("given"))), []
    for line in table.tables("messages"):
        message = line.allow(("from", "message")).need("from", "message").table("message")
        if line.text("from") not in ("client", "agent"):
            raise line.error("'from' must be 'client' or 'agent'")
        if line.text("from") == "client":
            if message.text("method") != method:
                raise line.error(f"a fixture of {method} holds no call of another method")
            calls.append(MethodCall(method, message.table("params").members, "id" not in message))
    if not calls:
        raise table.error("no message is from the client")
    made = set()
    for call in [*given, *calls]:
        for name in references(call.params):
            if name not in made:
                raise table.error(f"no call in 'given' makes the thing {name!r}")
        made.add(call.makes)
    return FixtureExchange(
        table.text("name"), CallScript(given, tuple(calls)), table.array("messages")
    )


def read_fixtures(paths: Iterable[Path]) -> dict[str, GoldenFixture]:
    fixtures: dict[str, GoldenFixture] = {}
    for path in sorted(each for each in paths if each.suffix.lower() == ".json"):
        table = read_document(path, ("method", "exchanges")).need("method", "exchanges")
        if (method := table.text("method")) in fixtures:
            raise InputError(path, f"{fixtures[method].path} is the fixture of {method} already")
        exchanges = tuple(_exchange_from(each, method) for each in table.tables("exchanges"))
        fixtures[method] = GoldenFixture(method, exchanges, path)
    return fixtures
