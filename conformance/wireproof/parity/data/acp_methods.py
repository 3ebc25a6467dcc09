"""The methods that ACP's own schemas give an agent, and those that recorded traces show."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from wireproof.core.files import read_json
from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.engine.edges import JsonSchema
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.trace import Event, Side, read_trace
from wireproof.parity.data.manifest import MethodKind
from wireproof.suites import GOLDEN


@dataclass(frozen=True)
class StandardMethod:
    kind: MethodKind
    document: Json
    type_name: str

    def params_schema(self) -> JsonSchema:
        return JsonSchema(self.document, f"#/$defs/{self.type_name}")


@cache
def standard_methods() -> dict[str, StandardMethod]:
    """Of every pinned schema, stable or not. A method's shape is that of the first to have it."""
    methods: dict[str, StandardMethod] = {}
    files = (GOLDEN / "acp" / "schemas").glob("v[0-9]*.json")
    for file in sorted(files, key=lambda each: each.stem):
        document = read_json(file)
        for name, schema in document.get("$defs", {}).items():
            for kind in MethodKind:
                if member(schema, "x-side") == Side.AGENT and name.endswith(kind.title()):
                    methods.setdefault(schema["x-method"], StandardMethod(kind, document, name))
    return methods


def traced_methods(paths: Iterable[Path]) -> dict[str, MethodKind]:
    """The requests that an agent took in these traces, and the notifications that it was sent.

    A test client sends made-up notifications on purpose, so only its standard ones count.
    """
    methods: dict[str, MethodKind] = {}
    for path in paths:
        asked: dict[str, str] = {}
        from_a_test_client = False
        for _, event in read_trace(path):
            if not isinstance(event, Event) or not isinstance(message := event.message, dict):
                continue
            from_a_test_client |= event.probe is not None
            method, key = message.get("method"), dump_json(message.get("id"))
            if event.side is Side.AGENT and method is None and key in asked:
                requested = asked.pop(key)
                if member(message, "error", "code") != Code.METHOD_NOT_FOUND:
                    methods[requested] = MethodKind.REQUEST
            elif event.side is Side.CLIENT and isinstance(method, str):
                if "id" in message:
                    asked[key] = method
                elif method in standard_methods() or not from_a_test_client:
                    methods.setdefault(method, MethodKind.NOTIFICATION)
    # Names such as `$/cancel_request` belong to the connection, and no Service has them.
    return {name: kind for name, kind in methods.items() if not name.startswith("$/")}
