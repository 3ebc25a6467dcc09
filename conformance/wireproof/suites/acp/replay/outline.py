"""What an agent did in a trace, less all that may differ from run to run.

The agent's messages are sorted into lanes, within which order matters: one for the turns of each
session, one for each kind of update that may come at any moment, and one for each other answer.
Ids become numbers by first appearance, times and folders become fixed words, and the chunks of a
message are joined. Of a cancelled turn only the end is kept, since the rest depends on timing.
"""

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from wireproof.core.fresh_values import TIME, UUID
from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.core.secrets import masked
from wireproof.jsonrpc.trace import Entry, Event, Side

_THINGS_WITH_IDS = (
    "session",
    "toolCall",
    "terminal",
    "elicitation",
    "option",
    "plan",
    "compaction",
)
_IDS = {f"{thing}Id" for thing in _THINGS_WITH_IDS}
_FREE = {"_meta", "messageId", "updatedAt", "lastModified", "usage", "agentInfo"}
_WORDING = {"text", "title", "description", "message", "content", "newText"}
_TOOL_DATA = {"rawInput", "rawOutput"}
# Their answers depend on the user's account and history, not on the release.
LOGINS = ("authenticate", "logout", "auth/login", "auth/logout")
_UNCOMPARED = {*LOGINS, "session/list", "session/delete"}
_ANY_MOMENT = ("available_commands_update", "current_mode_update", "config_option_update")
_IGNORED_UPDATES = ("usage_update", "session_info_update")
INTERRUPTIONS = ("session/cancel", "session/close", "$/cancel_request")
_FRESH_VALUE = re.compile(f"{TIME}|{UUID}")
# A shorter id, such as "1", would be found in any text.
_SHORTEST_QUOTED_ID = 8


@dataclass
class OutlineItem:
    """`line` is where it begins in the trace."""

    line: int
    value: Json
    chunks: list[str] = field(default_factory=list)


def folders_in(params: Json) -> list[str]:
    extra = member(params, "additionalDirectories")
    named = [member(params, "cwd"), *(extra if isinstance(extra, list) else [])]
    return [folder for folder in named if isinstance(folder, str) and len(folder) > 1]


def _chunk_text(value: Json) -> Json:
    kind = str(member(value, "sessionUpdate"))
    is_chunk, text = kind.endswith("_chunk"), member(value, "content", "text")
    if kind == "terminal_output_chunk":
        with suppress(TypeError, ValueError):
            # One character for each byte, since a chunk may end in the middle of a character.
            text = base64.b64decode(value.get("data")).decode("latin-1")
    elif kind == "tool_call_content_chunk":
        text = member(value, "content", "content", "text")
    return text if is_chunk and isinstance(text, str) else None


class _Outliner:
    # The answers to these take their place among the session's updates.
    _answered_in_order: tuple[str, ...] = ("session/prompt", "session/load")

    def __init__(self, ignore_wording: bool) -> None:
        self.lanes: dict[str, list[OutlineItem]] = defaultdict(list)
        self._ignore_wording = ignore_wording
        self._requests: dict[str, tuple[str, Json, str, int]] = {}
        self._asked: Counter[str] = Counter()
        self._sessions: dict[str, str] = {}
        self._quoted: dict[str, str] = {}
        self._cancelled: set[str] = set()
        self._withdrawn: set[str] = set()

    def _lane(self, params: Json) -> str:
        return self._sessions.get(str(member(params, "sessionId")), "no session")

    def from_client(self, message: Json) -> None:
        method, params = str(message["method"]), message.get("params")
        lane = self._lane(params)
        for folder in folders_in(params):
            self._quoted[folder] = "<folder>"
        if method in INTERRUPTIONS:
            for key, (_, _, turn_lane, _) in self._requests.items():
                if turn_lane == lane or key == dump_json(member(params, "requestId")):
                    self._withdrawn.add(key)
        if "id" in message and method not in _UNCOMPARED:
            self._asked[method] += 1
            if method not in self._answered_in_order:
                lane = f"{method} {self._asked[method]}"
            self._requests[dump_json(message["id"])] = (method, params, lane, len(self.lanes[lane]))

    def answer(self, line: int, message: Json) -> None:
        if (key := dump_json(message.get("id"))) not in self._requests:
            return
        method, _, lane, start = self._requests.pop(key)
        if method == "session/new" and isinstance(
            made := member(message, "result", "sessionId"), str
        ):
            self._sessions[made] = lane.replace("session/new", "session")
            if len(made) >= _SHORTEST_QUOTED_ID:
                self._quoted[made] = "<session>"
        if key in self._withdrawn or (method == "session/load" and lane in self._cancelled):
            self._withdrawn.discard(key)
            self._cancelled.add(lane)
            del self.lanes[lane][start:]
        failed = {"error": member(message, "error", "code")}
        body = failed if "error" in message else {"result": message.get("result")}
        self.lanes[lane].append(OutlineItem(line, {"answer to": method, **body}))

    def from_agent(self, line: int, message: Json) -> None:
        params = message.get("params")
        session, value = self._lane(params), {"method": message["method"], "params": params}
        if message["method"] == "session/update":
            value = member(params, "update")
        if (kind := member(value, "sessionUpdate")) in _IGNORED_UPDATES:
            return
        lane = self.lanes[str(kind) if kind in _ANY_MOMENT else session]
        if (text := _chunk_text(value)) is None:
            lane.append(OutlineItem(line, value))
        elif lane and lane[-1].chunks and lane[-1].value["sessionUpdate"] == kind:
            lane[-1].chunks.append(text)
        elif text:
            lane.append(OutlineItem(line, {"sessionUpdate": kind}, [text]))

    def settled(self, value: Json, ids: dict[tuple[str, str], int], key: str = "") -> Json:
        is_wording = key in _TOOL_DATA or (key in _WORDING and isinstance(value, str))
        if self._ignore_wording and is_wording:
            return "<wording>"
        if isinstance(value, list):
            return [self.settled(item, ids) for item in value]
        if isinstance(value, dict):
            kept = [name for name in value if name not in _FREE and value[name] is not None]
            return {name: self.settled(value[name], ids, name) for name in sorted(kept)}
        if not isinstance(value, str):
            return value
        if key in _IDS:
            return f"<id {ids.setdefault((key, value), len(ids) + 1)}>"
        for quoted in sorted(filter(value.__contains__, self._quoted), key=len, reverse=True):
            value = value.replace(quoted, self._quoted[quoted])
        return _FRESH_VALUE.sub("<varies>", value)


class _OutlinerV2(_Outliner):
    """In v2 a prompt's result has no fixed place, and an idle state is the end of the work."""

    _answered_in_order = ()

    def __init__(self, ignore_wording: bool) -> None:
        super().__init__(ignore_wording)
        self._states: dict[str, Json] = {}
        # For each session's lane: its length when its work, or its replay, began.
        self._work_start: dict[str, int] = {}
        self._replay_start: dict[str, int] = {}
        self._interrupted: set[str] = set()

    def from_client(self, message: Json) -> None:
        super().from_client(message)
        lane = self._lane(message.get("params"))
        if message["method"] in INTERRUPTIONS and lane in self._work_start:
            self._interrupted.add(lane)
        elif message["method"] == "session/resume":
            self._replay_start[lane] = len(self.lanes[lane])

    def answer(self, line: int, message: Json) -> None:
        if member(message, "result", "protocolVersion") is not None:
            # It holds the number of the release.
            message = {**message, "result": {**message["result"], "info": None}}
        super().answer(line, message)

    def from_agent(self, line: int, message: Json) -> None:
        lane, update = self._lane(message.get("params")), member(message, "params", "update")
        kind = member(update, "sessionUpdate")
        if kind == "replay_complete" and lane in self._cancelled:
            del self.lanes[lane][self._replay_start.get(lane, len(self.lanes[lane])) :]
        if kind == "state_update":
            is_repeat = self._states.get(lane, "idle") == update.get("state")
            if is_repeat and not update.get("stopReason"):
                return
            self._enter(lane, update.get("state"))
        super().from_agent(line, message)

    def _enter(self, lane: str, state: Json) -> None:
        self._states[lane] = state
        if state != "idle":
            self._work_start.setdefault(lane, len(self.lanes[lane]))
            return
        start = self._work_start.pop(lane, None)
        if start is not None and lane in self._interrupted:
            self._interrupted.remove(lane)
            self._cancelled.add(lane)
            del self.lanes[lane][start:]


def outline(
    entries: Iterable[tuple[int, Entry]], ignore_wording: bool, version: int = 1
) -> dict[str, list[OutlineItem]]:
    outliner = (_Outliner if version == 1 else _OutlinerV2)(ignore_wording)
    for line, entry in entries:
        if not isinstance(entry, Event) or not isinstance(entry.message, dict):
            continue
        message = masked(entry.message)
        if entry.side is Side.CLIENT:
            if "method" in message:
                outliner.from_client(message)
        elif "method" in message:
            outliner.from_agent(line, message)
        else:
            outliner.answer(line, message)
    for lane in outliner.lanes.values():
        ids: dict[tuple[str, str], int] = {}
        for item in lane:
            joined = {**item.value, "text": "".join(item.chunks)} if item.chunks else item.value
            item.value = outliner.settled(joined, ids)
    return dict(outliner.lanes)
