"""Writes one conversation as each kind of recorder would. Every log here is model-written.

A form takes the events of a trace, and gives the text of each record.
"""

import csv
import io
import json

from wireproof.jsonrpc.trace import Side


def _compact(value):
    return json.dumps(value, separators=(",", ":"))


def _pick(event, for_client, for_agent):
    return for_client if event.side is Side.CLIENT else for_agent


def _clock(index):
    return f"2026-03-01T10:{index // 600 % 60:02}:{index // 10 % 60:02}.{index % 10}00Z"


def bare(events):
    return [_compact(event.message) for event in events]


def zed(events):
    asked, items = {}, []
    for event in events:
        message = event.message
        if "method" in message:
            kind = "request" if "id" in message else "notification"
            method, body = message["method"], message.get("params")
            asked[event.side, _compact(message.get("id"))] = method
        else:
            kind, method = "response", asked.get((event.side.peer, _compact(message["id"])))
            body = message.get("error", message.get("result"))
        direction = _pick(event, "outgoing", "incoming")
        item = {"_direction": direction, "_type": kind, "id": message.get("id")}
        items.append(item | {"method": method, "params": body})
    noise = {"_direction": "stderr", "_type": "stderr", "id": None, "method": "stderr"}
    items.insert(1, noise | {"params": 'warming up {"jsonrpc":"2.0","method":"session/update"}'})
    texts = ["  " + json.dumps(item, indent=2).replace("\n", "\n  ") for item in items]
    return ["[", *(text + "," for text in texts[:-1]), texts[-1], "]"]


def acpx(events):
    return [
        _compact(
            {
                "seq": index,
                "at": _clock(index),
                "direction": _pick(event, "outbound", "inbound"),
                "message": event.message,
            }
        )
        for index, event in enumerate(events)
    ]


def kotlin(events):
    records = []
    for index, event in enumerate(events):
        message = {"type": "com.example.rpc.JsonRpcMessage", **event.message}
        time = _clock(index).replace("T", " ").replace(".", ",").removesuffix("Z")
        mark = _pick(event, "OUT", "IN")
        records.append(
            f"{time} [{index * 97:5}]   FINE - AcpTransport - {mark}: {_compact(message)}"
        )
    return records


def home_made(events):
    """Written by the agent, so "in" is from the client. The message is a string."""
    return [
        _compact({"ts": 1.77e9 + index, "dir": _pick(event, "in", "out"), "data": text})
        for index, (event, text) in enumerate(zip(events, bare(events), strict=True))
    ]


def logfmt(events):
    return [
        f"level=debug way={_pick(event, 'c2a', 'a2c')} line={json.dumps(text)} took=1ms"
        for event, text in zip(events, bare(events), strict=True)
    ]


def indented_with_arrows(events):
    return [
        _pick(event, "editor -> agent ", "agent -> editor ") + json.dumps(event.message, indent=4)
        for event in events
    ]


def stamped(events):
    """As a CI job or a container shows an indented log: a time before every line."""
    return [
        "\n".join(f"{_clock(index)} {line}" for line in record.splitlines())
        for index, record in enumerate(indented_with_arrows(events))
    ]


def document(events):
    """One object around all records, which say the direction by their key."""
    items = [_compact({_pick(event, "sent", "received"): event.message}) for event in events]
    return [
        '{\n"version": 1,\n"messages": [',
        *(f"{each}," for each in items[:-1]),
        items[-1],
        "]}",
    ]


def merged(events):
    return [_compact({"peer": _pick(event, "ide", "bot"), **event.message}) for event in events]


def spreadsheet(events):
    out = io.StringIO()
    rows = zip(events, bare(events), strict=True)
    csv.writer(out).writerows([_pick(event, "tx", "rx"), text] for event, text in rows)
    return ["way,message", *out.getvalue().splitlines()]


def minified(events):
    return [f"[{','.join(acpx(events))}]"]


FORMS = [
    bare,
    zed,
    acpx,
    kotlin,
    home_made,
    logfmt,
    indented_with_arrows,
    stamped,
    document,
    merged,
    spreadsheet,
    minified,
]
