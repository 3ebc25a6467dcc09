"""Pairs each response with the request that it answers."""

from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

from wireproof.core.jsonvalue import Json, dump_json

_Request = TypeVar("_Request")


def id_key(request_id: Json) -> object:
    """An id as a key of a dict. 1 and 1.0 are one id; "1" and true are others."""
    return request_id if type(request_id) in (int, str, float) else (dump_json(request_id),)


class OpenRequests(Generic[_Request]):
    """The requests that await a response. Those that share an id are answered oldest first."""

    def __init__(self) -> None:
        self._by_id: dict[object, deque[_Request]] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[_Request]:
        return (request for waiting in self._by_id.values() for request in waiting)

    def newest_first(self) -> Iterator[_Request]:
        """For each id, the request that a response would answer."""
        return (waiting[0] for waiting in reversed(self._by_id.values()))

    def find(self, request_id: Json) -> _Request | None:
        """The request that a response with this id would answer."""
        waiting = self._by_id.get(id_key(request_id))
        return waiting[0] if waiting else None

    def open(self, request_id: Json, request: _Request) -> _Request | None:
        """Add a request. If its id is in use, return the latest other request that has it."""
        waiting = self._by_id.setdefault(id_key(request_id), deque())
        earlier = waiting[-1] if waiting else None
        waiting.append(request)
        self._count += 1
        return earlier

    def close(self, request_id: Json) -> _Request | None:
        """Remove and return the request that a response with this id answers."""
        key = id_key(request_id)
        if (waiting := self._by_id.get(key)) is None:
            return None
        if len(waiting) == 1:
            del self._by_id[key]
        self._count -= 1
        return waiting.popleft()

    def close_if_certain(self, request_id: Json) -> _Request | None:
        """Like `close`, for a log that does not say which side sent each message.

        Both sides choose ids. If two open requests share one, no response can be placed, so
        both are forgotten.
        """
        waiting = self._by_id.pop(id_key(request_id), deque())
        self._count -= len(waiting)
        return waiting[0] if len(waiting) == 1 else None
