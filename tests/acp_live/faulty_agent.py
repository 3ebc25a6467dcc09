"""The reference agent behind a filter that adds faults: `python faulty_agent.py FAULT...`."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

from wireproof_reference.acp import Agent, Script, serve
from wireproof_reference.acp.rpc import dig

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.acp_live.faults.hooks import HEARS, SAYS, asked, state, write


def through(hooks, item):
    items = [item]
    for hook in (hooks[name] for name in FAULTS if name in hooks):
        items = [out for each in items for out in hook(each)]
    return items


def send(message):
    state["last"] = message.get("method")
    for item in through(SAYS, message):
        write(item)
    if "method" not in message:
        asked.pop(message["id"], None)


class Filtered(Agent):
    def receive(self, line):
        try:
            message = json.loads(line)
        except ValueError:
            message = line
        if dig(message, "method") and "id" in message:
            asked[message["id"]] = message
        for item in through(HEARS, message):
            super().receive(item if isinstance(item, bytes) else json.dumps(item).encode())


def reads_decoded_one_by_one():
    """The fault `decodes_each_read`: a character that spans two reads is spoilt."""
    rest = ""
    while data := os.read(0, 2**16):
        *lines, rest = (rest + data.decode(errors="replace")).split("\n")
        yield from (line.encode() for line in lines)


def only_first_lines():
    """The fault `one_message_a_read`: what follows the first line of a read is lost."""
    rest = b""
    while data := os.read(0, 2**20):
        *lines, rest = (rest + data).split(b"\n")
        requests = [line for line in lines if b'"method"' in line and b'"id"' in line]
        yield from (line for line in lines if len(requests) < 3 or line == requests[0])


READERS = {"decodes_each_read": reads_decoded_one_by_one, "one_message_a_read": only_first_lines}
FAULTS = sys.argv[1:]

if __name__ == "__main__":
    for module in ("protocol", "trouble"):
        import_module(f"tests.acp_live.faults.{module}")
    assert set(FAULTS) <= {*SAYS, *HEARS, *READERS}, FAULTS
    reader = next((READERS[name] for name in FAULTS if name in READERS), None)
    serve(Filtered(send, Script()), reader() if reader else sys.stdin.buffer)
