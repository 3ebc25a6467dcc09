"""Keeps memory bounded however long a trace is."""

from collections import OrderedDict
from typing import TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

# Ids, tool calls, terminals or turns of one kind. With a quoted line each, that is about 10 MB.
REMEMBERED = 10_000


class Recent(OrderedDict[_Key, _Value]):
    """A map that drops its oldest entries. Once it `forgot`, a missing key proves nothing."""

    forgot = False

    def put(self, key: _Key, value: _Value) -> _Value:
        self[key] = value
        self.move_to_end(key)
        if len(self) > REMEMBERED:
            self.popitem(last=False)
            self.forgot = True
        return value

    def never_had(self, key: _Key) -> bool:
        return key not in self and not self.forgot
