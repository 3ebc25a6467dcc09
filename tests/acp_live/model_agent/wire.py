"""The agent's side of JSON-RPC, and its list of faults."""

import json
import os
import queue
import select
import sys
import threading
from itertools import count

_writing = threading.Lock()
_ids = count(1)
_waiting = {}


def has(fault):
    return fault in sys.argv[1:]


class Refused(Exception):
    def __init__(self, code, message="refused", **data):
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


def send(may_fail=False, **members):
    """With `may_fail`, a full pipe that does not block raises `BlockingIOError`."""
    data = json.dumps({"jsonrpc": "2.0", **members}).encode() + b"\n"
    with _writing:
        while data:
            if not may_fail:
                select.select([], [1], [])
            data, may_fail = data[os.write(1, data) :], False


def ask(method, **params):
    request_id, reply = next(_ids), queue.SimpleQueue()
    _waiting[request_id] = reply
    send(id=request_id, method=method, params=params)
    return reply.get().get("result", {})


def answered(response):
    _waiting.pop(response["id"]).put(response)
