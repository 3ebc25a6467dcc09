"""The driver protocol as pure functions: what a request looks like, and what a line means."""

import json
import re
from dataclasses import dataclass
from functools import cache

from wireproof.core.cases import AbridgedValue, Case, Fault, Refusal, Reply, Value
from wireproof.core.interoperable import has_lone_surrogate
from wireproof.core.jsonvalue import Json, JsonError, clip, dump_json, parse_json, show
from wireproof.core.large_json import has_many_values, parse_start

VERSION = 1
HELLO = "driver.hello"
_REFUSED = 1
_RESULT_KEYS = {"jsonrpc", "id", "result"}
_dump_op = cache(dump_json)


class BrokenProtocol(Exception):
    """The driver did something after which no reply can be trusted. `kind` holds no data."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True, slots=True)
class Hello:
    """What a driver says of itself.

    A module host also says why each `missing` op could not be offered, and what the module
    `exports`. A Python module has `other_names` too, which callers can use though they are not
    meant to. A driver whose strings cannot hold `lone_surrogates` says so.
    """

    name: str
    version: str
    ops: frozenset[str]
    reference: bool
    missing: dict[str, Json]
    exports: frozenset[str] | None = None
    lone_surrogates: bool = True
    other_names: frozenset[str] = frozenset()

    def can_hold(self, case: Case) -> bool:
        """Whether the driver can read the case's input, and write an outcome that it allows."""
        if self.lone_surrogates:
            return True
        values = [each.value if isinstance(each, Value) else None for each in case.allowed]
        unwritable = bool(values) and all(map(has_lone_surrogate, values))
        return not has_lone_surrogate(case.args) and not unwritable


def request_line(number: int, op: str, args: list[Json]) -> str:
    return f'{{"jsonrpc":"2.0","id":{number},"method":{_dump_op(op)},"params":{dump_json(args)}}}\n'


def quote(line: bytes) -> str:
    return clip(line.decode(errors="backslashreplace").rstrip("\r"), 300)


def _read_abridged(line: bytes) -> tuple[Json, Reply] | None:
    """A sound reply whose result is huge. Anything else is left to be read whole."""
    try:
        message, is_abridged = parse_start(line.decode())
    except (JsonError, UnicodeDecodeError):
        return None
    if is_abridged and type(message) is dict and message.keys() == _RESULT_KEYS:
        return (
            None
            if _envelope_flaw(message)
            else (message["id"], AbridgedValue(message["result"], line))
        )
    return None


def read_reply(line: bytes, abridge: bool = False) -> tuple[Json, Reply] | None:
    """The id that a line answers and its answer, or None for a stray line such as a log.

    With `abridge`, a huge answer is given as an `AbridgedValue`.
    """
    if abridge and has_many_values(line) and (answer := _read_abridged(line)):
        return answer
    flaw = ""
    try:
        message = parse_json(line.decode())
        if type(message) is dict and message.keys() == _RESULT_KEYS and message["jsonrpc"] == "2.0":
            return message["id"], Value(message["result"])
    except (JsonError, UnicodeDecodeError) as error:
        flaw = str(error) if isinstance(error, JsonError) else "not valid UTF-8"
        try:
            # A loose reading can still tell which case the broken reply belongs to.
            message = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            if b'"jsonrpc"' not in line:
                return None
            raise BrokenProtocol("broken reply", f"sent a reply ({flaw}): {quote(line)}") from None
    if type(message) is not dict or "method" in message:
        return None
    if "id" not in message and "jsonrpc" not in message:
        return None
    if "jsonrpc" not in message and "result" not in message and "error" not in message:
        return None
    if flaw := flaw or _envelope_flaw(message):
        # Request ids depend on scheduling, and a report must not.
        shown = re.sub(r'("id":\s*)\d+', r"\1N", quote(line), count=1)
        return message.get("id"), Fault("broken reply", f"broken reply ({flaw}): {shown}")
    if "result" in message:
        return message.get("id"), Value(message["result"])
    return message.get("id"), _read_error(message["error"])


def _envelope_flaw(message: dict[str, Json]) -> str:
    if message.get("jsonrpc") != "2.0":
        return '"jsonrpc" is not "2.0"'
    if ("result" in message) == ("error" in message):
        return 'it needs exactly one of "result" and "error"'
    if "error" in message:
        error = message["error"]
        if type(error) is not dict or type(error.get("code")) not in (int, float):
            return 'the error has no numeric "code"'
    return ""


def _read_error(error: dict[str, Json]) -> Refusal | Fault:
    words = clip(str(error.get("message", "")))
    if error["code"] != _REFUSED:
        return Fault(f"error {error['code']}", f"error {error['code']}, not a refusal: {words}")
    data = error.get("data")
    return Refusal(data.get("code") if isinstance(data, dict) else None, words)


def _names(listed: Json) -> frozenset[str] | None:
    return frozenset(map(str, listed)) if isinstance(listed, list) else None


def read_hello(reply: Reply) -> Hello:
    if not isinstance(reply, Value):
        raise BrokenProtocol("hello", f"answered {HELLO} with: {reply.message}")
    match reply.value:
        case {"driverProtocol": version} if version != VERSION or version is True:
            cause = f"speaks driver protocol {show(version, 40)}; this Wireproof speaks {VERSION}"
        case {"driverProtocol": _, "ops": list(ops)} if all(isinstance(op, str) for op in ops):
            members = reply.value
            missing = members.get("missing")
            return Hello(
                clip(str(members.get("name") or ""), 200),
                clip(str(members.get("version") or ""), 200),
                frozenset(ops),
                members.get("reference") is True,
                missing if isinstance(missing, dict) else {},
                _names(members.get("exports")),
                members.get("loneSurrogates") is not False,
                _names(members.get("otherNames")) or frozenset(),
            )
        case other:
            cause = f'answered {HELLO} without "driverProtocol" and a list of "ops": {show(other)}'
    raise BrokenProtocol("hello", cause)
