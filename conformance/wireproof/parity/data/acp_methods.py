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
from wireproof.parity.data.scripts import MethodCall
from wireproof.parity.data.templates import escaped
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


def traced_calls(paths: Iterable[Path]) -> dict[str, MethodCall]:
    """One call of each method that an agent took in these traces, a success if there is one.

    A test client sends made-up notifications on purpose, so only its standard ones count.
    """
    calls: dict[str, MethodCall] = {}
    for path in paths:
        asked: dict[str, MethodCall] = {}
        from_a_test_client = False
        for _, event in read_trace(path):
            if not isinstance(event, Event) or not isinstance(message := event.message, dict):
                continue
            from_a_test_client |= event.probe is not None
            method, key = message.get("method"), dump_json(message.get("id"))
            if event.side is Side.AGENT and method is None and key in asked:
                call = asked.pop(key)
                if "error" not in message:
                    calls[call.method] = call
                elif member(message, "error", "code") != Code.METHOD_NOT_FOUND:
                    calls.setdefault(call.method, call)
            elif event.side is Side.CLIENT and isinstance(method, str):
                params = message["params"] if isinstance(message.get("params"), dict) else {}
                call = MethodCall(method, escaped(params), notify="id" not in message)
                if not call.notify:
                    asked[key] = call
                elif method in standard_methods() or not from_a_test_client:
                    calls.setdefault(method, call)
    # Names such as `$/cancel_request` belong to the connection, and no Service has them.
    return {name: call for name, call in calls.items() if not name.startswith("$/")}
