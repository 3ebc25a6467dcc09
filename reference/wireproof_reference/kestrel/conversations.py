"""Durable conversations: the cursor, and the page of messages that it points into."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any
from urllib.parse import quote, unquote

from wireproof_reference.kestrel.dates import INSTANT
from wireproof_reference.kestrel.errors import RunnerProtocolContractError, checked
from wireproof_reference.kestrel.parsed import MessageCursor
from wireproof_reference.kestrel.results import RUN_OUTPUT
from wireproof_reference.kestrel.text import collation_key
from wireproof_reference.kestrel.values import NAME
from wireproof_reference.shapes import (
    FLAG,
    NULL,
    TEXT,
    JsonObject,
    ListOf,
    OneOf,
    Record,
    Rule,
    Shape,
    ShapeError,
    Tagged,
)

_POSITION = Record({"completedAt": INSTANT, "turnId": NAME})
_CURSOR = re.compile(r"v1:([^:]*):([^:]*)")
_BROKEN_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")


def encode_conversation_message_cursor(position: Mapping[str, object]) -> str:
    """The cursor for a `completedAt` and a `turnId`, such as those of a message."""
    parts = checked(_POSITION, position)
    try:
        time, turn = (quote(parts[name], safe="!*'()") for name in _POSITION.fields)
    except UnicodeError:
        raise RunnerProtocolContractError("holds a lone surrogate", "/turnId") from None
    return f"v1:{time}:{turn}"


def _position_in(cursor: object) -> Any:
    match = _CURSOR.fullmatch(TEXT(cursor))
    if not match or _BROKEN_ESCAPE.search(match.string):
        raise ShapeError("must be v1:<completedAt>:<turnId>, percent-encoded")
    try:
        time, turn = (unquote(part, errors="strict") for part in match.groups())
    except UnicodeError:
        raise ShapeError("holds escapes that are not UTF-8") from None
    return _POSITION({"completedAt": time, "turnId": turn})


def parse_conversation_message_cursor(cursor: object) -> MessageCursor:
    position: MessageCursor = checked(_position_in, cursor)
    return position


def cursor_text(value: Any) -> Any:
    _position_in(value)
    return value


_ITEM = _POSITION.plus(
    {"messageId threadId sessionId runId": NAME},
    Rule(
        "/messageId",
        "must be terminal: and the runId",
        lambda it: it["messageId"] == f"terminal:{it['runId']}",
    ),
)


def _same_as_item(name: str) -> Rule:
    return Rule(
        f"/result/output/{name}",
        f"must equal the item's {name}",
        lambda it: it["result"]["output"][name] == it[name],
    )


def _with_result(item: Record, text: Shape, output: Record = RUN_OUTPUT) -> Record:
    """Unlike in a terminal event, the text is not trimmed and the status demands nothing."""
    result = Record({"assistantText": text, "output": output})
    return item.plus({"result": result}, _same_as_item("runId"), _same_as_item("sessionId"))


_MESSAGE = _with_result(_ITEM, NAME, RUN_OUTPUT.plus({"status": OneOf("COMPLETED")}))

_DELIVERED = _ITEM.plus(
    {"outcomeStatus": OneOf("completed", "failed", "cancelled", "contract_failure")}
)
_OUTCOME = Tagged(
    "handoffState",
    {
        "delivered": Tagged(
            "terminalStatus",
            {"COMPLETED": _with_result(_DELIVERED, NAME), "FAILED": _with_result(_DELIVERED, NULL)},
        ),
        "failed": _ITEM.plus(
            {
                "terminalStatus": OneOf("COMPLETED", "FAILED"),
                "outcomeStatus": OneOf("contract_failure"),
                "finalizationError": Record({"code message": NAME}),
            }
        ),
    },
)


def _rises(items: list[JsonObject]) -> bool:
    keys = ([collation_key(item[name]) for name in _POSITION.fields] for item in items)
    return all(earlier < later for earlier, later in pairwise(keys))


def _list_rules(name: str) -> tuple[Rule, Rule]:
    return (
        Rule(
            f"/{name}",
            "must all belong to the page's thread",
            lambda it: all(item["threadId"] == it["threadId"] for item in it.get(name, ())),
        ),
        Rule(
            f"/{name}",
            "must rise strictly by completedAt, then turnId",
            lambda it: _rises(it.get(name, ())),
        ),
    )


MESSAGE_PAGE = Record(
    {
        "threadId": NAME,
        "hasMore": FLAG,
        "nextCursor?": cursor_text,
        "messages": ListOf(_MESSAGE),
        "terminalOutcomes?": ListOf(_OUTCOME),
    },
    (*_list_rules("messages"), *_list_rules("terminalOutcomes")),
)
