"""A read that directly follows a write gives back what was written.

Only the last write is remembered, and it is forgotten as soon as anything else may have changed the
file: another tool, a terminal or the end of the turn. Line ends and trailing white space are free,
since editors tidy those. So is more, outside the tour, since an editor may format a file on saving.
"""

import re
from dataclasses import dataclass

from wireproof.core.jsonvalue import Json, dump_json, show
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import integer_at, text_at
from wireproof.suites.acp.conversation import AcpCall, AcpReply, Listener, SessionMoment
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.client_tour import (
    REPLACEMENT_CHARACTER,
    TourRule,
    delivery_of,
    probed,
)

_READ, _WRITE = "fs/read_text_file", "fs/write_text_file"
_RULE = Rule.FILES_ARE_CREATED_AND_CUT
_NO_SUCH_FILE = re.compile("ENOENT|no such file|not found|does not exist", re.IGNORECASE)


@dataclass(slots=True)
class _KnownFile:
    """`write` is None if the tour put the file on the disk itself."""

    path: str | None
    text: str
    write: AcpCall | None
    lines: tuple[Line, ...] = ()


def _lines_of(text: str) -> list[str]:
    return [line.rstrip(" \t\r") for line in text.rstrip("\r\n").split("\n")]


def _part_asked(text: str, params: Json) -> str:
    start = (integer_at(params, "line") or 1) - 1
    return "\n".join(text.split("\n")[start:][: integer_at(params, "limit")])


class ReadBackRules(Listener):
    def begin(self) -> None:
        self._file: _KnownFile | None = None
        self._last_write: AcpCall | None = None
        self._is_write_alone = False

    @on(Moment.CALL, "terminal/create")
    @on(SessionMoment.UPDATE, "tool_call")
    @on(SessionMoment.TURN_ENDED)
    def forget(self, _: object) -> None:
        self._file = None

    @on(Moment.CALL, _WRITE)
    def see_write(self, call: AcpCall) -> None:
        # Of two writes that are under way at once, either may be the one that lasts.
        others = self.connection.open_requests[call.side]
        earlier = self._last_write
        self._is_write_alone = not (earlier and others.find(earlier.id) is earlier)
        self._file, self._last_write = None, call

    @on(Moment.RESULT, _WRITE)
    def see_written(self, reply: AcpReply) -> None:
        call, text = reply.call, text_at(reply.call.params, "content")
        if call is self._last_write and self._is_write_alone and text is not None:
            self._file = _KnownFile(text_at(call.params, "path"), text, call, reply.lines)

    @on(Moment.RESULT, _READ)
    @on(Moment.ERROR, _READ)
    def judge_read(self, reply: AcpReply) -> None:
        call, file = reply.call, self._file
        path = text_at(call.params, "path")
        if type(held := probed(call, "fileHolds")) is str:
            file = _KnownFile(path, held, None)
        if file is None or file.path != path or call.defect:
            return
        if file.lines and call.line.number < file.lines[-1].number:
            return
        if reply.failed:
            self._judge_error(file, reply)
        elif (content := text_at(reply.result, "content")) is not None:
            self._judge_content(file, content, reply)

    def _judge_error(self, file: _KnownFile, reply: AcpReply) -> None:
        if not _part_asked(file.text, reply.call.params) and _has_range(reply.call):
            return  # Nothing says what lines past the end of a file give.
        is_missing = reply.code == Code.NOT_FOUND or _NO_SUCH_FILE.search(dump_json(reply.error))
        if is_missing and file.write:
            fault = "a write succeeds, and the read that follows finds no file"
            self.client.broke(_RULE, fault, *file.lines, *reply.lines)
        elif file.write and probed(reply.call, "patience"):
            fault = f"a file that was just written cannot be read: {reply.outcome}"
            self.client.broke(_RULE, fault, *file.lines, *reply.lines, warn=True)

    def _judge_content(self, file: _KnownFile, content: str, reply: AcpReply) -> None:
        call, expected = reply.call, _part_asked(file.text, reply.call.params)
        lines, detail = (*file.lines, *reply.lines), f"expected {show(expected, 80)}"
        delivery = delivery_of(file.write) if file.write else None
        is_tour = probed(call, "patience") is not None
        if _lines_of(content) == _lines_of(expected):
            self.client.held(_RULE)
        elif REPLACEMENT_CHARACTER in content and REPLACEMENT_CHARACTER not in expected:
            fault = "a character that was cut in two comes back as U+FFFD"
            self.client.broke(TourRule.BYTES_MAY_BE_CUT_ANYWHERE, fault, *lines)
        elif delivery:
            fault = f"the text of {delivery[1]} comes back changed"
            self.client.broke(delivery[0], fault, *lines, detail=detail)
        elif _has_range(call):
            if is_tour:
                fault = "a read does not give the lines that `line` and `limit` ask for"
                self.client.broke(_RULE, fault, *lines, detail=detail, warn=True)
        elif not content.strip() and file.write:
            self.client.broke(_RULE, "a write succeeds, and the file is then empty", *lines)
        elif is_tour:
            fault = "a read does not give what the file holds"
            self.client.broke(_RULE, fault, *lines, detail=detail, warn=not file.write)


def _has_range(read: AcpCall) -> bool:
    return any(integer_at(read.params, key) is not None for key in ("line", "limit"))
