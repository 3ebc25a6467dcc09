"""Each message by itself: its shape, its keys, its paths and its method's name."""

import re
from collections.abc import Iterator, Sequence

from wireproof.core.jsonvalue import Json, clip, member
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    PERMISSION,
    PROMPT,
    SETUPS,
    UPDATE,
    Call,
    Defect,
    Moment,
    Reply,
    Rules,
    Update,
    on,
)
from wireproof.suites.acp.evidence import Account, Line, got
from wireproof.suites.acp.reading import integer_at, is_absolute, list_at, text_at, texts_in
from wireproof.suites.acp.schema import UNSTABLE_FILE, Schema, pinned_schema
from wireproof.suites.acp.shapes import MISSING, Flaw, Shape

_OPTIONS = "session/(new|load|resume|set_config_option) result|config_option_update params"
# A flaw at such a place breaks a narrower rule of the agent than rule 11. Where that rule is only
# assumed, rule 11 is broken too.
_NARROWER = [
    (re.compile(f"({subject}) ({place})"), rules)
    for subject, place, rules in [
        ("initialize result", "|/protocolVersion", [28]),
        ("logout result", "", [36, 11]),
        ("session/close result", "", [52, 11]),
        ("session/list result", "|/sessions", [53]),
        ("session/prompt result", "|/stopReason", [64]),
        ("usage_update params", "/update/(used|size|cost.*)", [67, 11]),
        ("tool_call(_update)? params", "/update/status", [77]),
        (f"{PERMISSION} params", "/toolCall/status", [77]),
        (f"{PERMISSION} params", r"/options/\*/kind", [80]),
        ("plan(_update)? params", r"/update(/plan)?/entries(/\*/status)?", [82]),
        (_OPTIONS, r"(/update)?/configOptions/\*/currentValue", [84]),
        ("session/set_config_option result", "|/configOptions", [85]),
    ]
]
# The elicitation page has receivers ignore it on a refusal, so it is no custom key there.
_TOLERATED = {("elicitation/create result", "/content")}
_SECRET_STEPS = {"env", "headers"}


class Shapes(Rules):
    """Rules 11, 12, 22, 24 and 27, and the narrower rules that the schema decides."""

    @on(Moment.CALL)
    def judge_call(self, call: Call) -> None:
        account, method = self.shared[call.side], call.method
        if known := self.connection.schema.method(call.side, method):
            account.held(24)
            self._judge_params(call, known.request if call.is_request else known.notification)
            return
        call.mark(Defect.IRREGULAR if call.is_known else Defect.UNKNOWN_METHOD)
        if method.startswith("_"):
            account.held(24)
            self._judge_extension(call)
        elif self.connection.schema.method(call.side.peer, method):
            account.broke(11, f"{method} is not the {call.side}'s to call", call.line)
        elif call.is_known:
            account.broke(
                24, f"{method} is only in an unstable or later schema", call.line, warn=True
            )
        else:
            account.broke(24, f"{clip(method, 60)} is no method of ACP", call.line)

    def _judge_extension(self, call: Call) -> None:
        if offers := self.connection.capabilities:
            kind = "a custom method is used, but no capability has _meta"
            lines = (self.connection.hellos.get(call.side), call.line)
            self.shared[call.side].expect(27, any(map(_has_meta, offers.values())), kind, *lines)

    def _judge_params(self, call: Call, shape: Shape | None) -> None:
        role = "request" if call.is_request else "notification"
        if shape is None:
            call.mark(Defect.IRREGULAR)
            self.shared[call.side].broke(11, f"{call.method} is sent as a {role}", call.line)
        elif call.method == "initialize" and _is_past_v1(call.params):
            return
        elif flaws := self._judge(call, role, shape, call.params, call.line):
            # The official SDKs pass over a broken member that is optional, as the schema allows.
            is_vital = any(not (f.custom or f.optional) and len(f.path) < 2 for f in flaws)
            # A custom key excuses a refusal, but not what is done once the request is taken.
            call.has_custom_keys = any(flaw.custom for flaw in flaws)
            if not all(flaw.custom for flaw in flaws):
                call.mark(Defect.MALFORMED if is_vital else Defect.IRREGULAR)

    @on(Moment.RESULT)
    def judge_result(self, reply: Reply) -> None:
        call = reply.call
        if call.defect not in (None, Defect.IRREGULAR) and reply.result is None:
            return  # That it should have been an error is another rule's finding.
        if call.defect is Defect.UNADVERTISED and reply.result == {}:
            return  # The same, and the rules of a capability bind only those who advertise it.
        shape = _shape(self.connection.schema, call, "response")
        if shape and not (call.method == "initialize" and _is_past_v1(reply.result)):
            self._judge(call, "response", shape, reply.result, reply.line)

    def _judge(
        self, call: Call, role: str, shape: Shape, value: Json, line: Line
    ) -> Sequence[Flaw]:
        side = call.side.peer if role == "response" else call.side
        account, flaws = self.shared[side], shape.flaws(value)
        if not flaws:
            account.held(11)
            account.held(22)
            if side is Side.AGENT:
                account.held(12)
            return flaws
        subject = f"{_name(call)} {'result' if role == 'response' else 'params'}"
        lines = (call.line, line)
        if all(flaw.custom for flaw in flaws):
            account.held(11)
        unstable = _shape(pinned_schema(UNSTABLE_FILE), call, role)
        standing = {flaw.path for flaw in (unstable.flaws(value) if unstable else flaws)}
        for flaw in flaws:
            if (subject, flaw.place) in _TOLERATED and flaw.custom:
                continue
            # Who names a release wants its types upheld, whatever the pinned unstable one allows.
            may_be_unstable = flaw.custom or self.connection.schema is pinned_schema()
            is_unstable = may_be_unstable and not any(_is_under(p, flaw.path) for p in standing)
            kind = f"{subject}{' at ' if flaw.path else ''}{clip(flaw.place, 120)} {flaw.kind}"
            detail = "an unstable or later schema has it" if is_unstable else _detail(flaw)
            for judged, rule in self._rules_for(side, call, subject, flaw):
                judged.broke(rule, kind, *lines, detail=detail, warn=is_unstable)
            if side is Side.AGENT and (right := _right_spelling(flaw)):
                account.broke(12, f"{flaw.got!r} is spelt {right!r}", *lines)
        return flaws

    def _rules_for(
        self, side: Side, call: Call, subject: str, flaw: Flaw
    ) -> list[tuple[Account, int]]:
        if flaw.custom:
            return [(self.shared[side], 22)]
        if side is Side.CLIENT:
            return [(self.client, 10) if call.method == PERMISSION else (self.shared[side], 11)]
        where = f"{subject} {flaw.place}"
        rules = next((rules for pattern, rules in _NARROWER if pattern.fullmatch(where)), [11])
        if rules == [53] and text_at(call.params, "cwd") is not None:
            rules = [54]
        return [(self.agent, rule) for rule in rules]


def _shape(schema: Schema, call: Call, role: str) -> Shape | None:
    shape: Shape | None = getattr(schema.method(call.side, call.method), role, None)
    return shape


def _is_past_v1(hello: Json) -> bool:
    return (integer_at(hello, "protocolVersion") or 0) > 1


def _name(call: Call) -> str:
    kind = text_at(member(call.params, "update"), "sessionUpdate")
    return clip(kind, 60) if call.method == UPDATE and kind else call.method


def _is_under(path: tuple[str | int, ...], top: tuple[str | int, ...]) -> bool:
    return path[: len(top)] == top


def _detail(flaw: Flaw) -> str:
    is_quiet = flaw.custom or flaw.kind == MISSING or _SECRET_STEPS.intersection(flaw.path)
    return "" if is_quiet else got(flaw.got)


def _right_spelling(flaw: Flaw) -> str | None:
    def letters(name: str) -> str:
        return name.replace("_", "").replace("-", "").lower()

    if type(flaw.got) is not str:
        return None
    return next((n for n in texts_in(list(flaw.known)) if letters(n) == letters(flaw.got)), None)


def _has_meta(capabilities: Json) -> bool:
    level = [capabilities]
    while level := [each for each in level if type(each) is dict]:
        if any(each.get("_meta") for each in level):
            return True
        level = [inner for each in level for inner in each.values()]
    return False


def tool_paths(tool: Json) -> Iterator[str]:
    """The files that a tool call names, in its locations and its diffs."""
    yield from texts_in(list_at(tool, "locations"), "path")
    diffs = [item for item in list_at(tool, "content") if text_at(item, "type") == "diff"]
    yield from texts_in(diffs, "path")


def _roots(holder: Json) -> list[str]:
    return texts_in([member(holder, "cwd"), *list_at(holder, "additionalDirectories")])


class Paths(Rules):
    """Rules 20 and 21, and the client's rule 7."""

    def _judge(self, side: Side, paths: Sequence[str], what: str, line: Line) -> None:
        for path in paths:
            self.shared[side].expect(20, is_absolute(path), f"{what} is relative", line)

    def _judge_line_number(self, holder: Json, line: Line) -> None:
        if (number := integer_at(holder, "line")) is not None:
            self.agent.expect(21, number >= 1, "a line number is below 1", line)

    def _judge_tool(self, tool: Json, line: Line) -> None:
        if type(tool) is dict and ("locations" in tool or "content" in tool):
            self._judge(Side.AGENT, list(tool_paths(tool)), "a tool call's path", line)
            for location in list_at(tool, "locations"):
                self._judge_line_number(location, line)

    @on(Moment.CALL, "fs/read_text_file", "fs/write_text_file", "terminal/create")
    def judge_request(self, call: Call) -> None:
        key = "cwd" if call.method == "terminal/create" else "path"
        paths = texts_in([call.params], key)
        self._judge(Side.AGENT, paths, f"the {key} of {call.method}", call.line)
        self._judge_line_number(call.params, call.line)
        if not all(map(is_absolute, paths)):
            call.mark(Defect.IRREGULAR)

    @on(Moment.CALL, PERMISSION)
    def judge_permission(self, call: Call) -> None:
        self._judge_tool(member(call.params, "toolCall"), call.line)

    @on(Moment.UPDATE, "tool_call", "tool_call_update")
    def judge_tool_update(self, update: Update) -> None:
        self._judge_tool(update.body, update.line)

    @on(Moment.UPDATE, "plan_update", "subagent_update")
    def judge_other_update(self, update: Update) -> None:
        paths = texts_in([member(update.body, "plan")], "path") + _roots(update.body)
        self._judge(Side.AGENT, paths, f"a path in {update.kind}", update.line)

    @on(Moment.RESULT, "session/list")
    def judge_listing(self, reply: Reply) -> None:
        for session in list_at(reply.result, "sessions"):
            # Sessions that a careless client once made are listed as they were given.
            for path in _roots(session):
                kind = "a listed session's directory is relative"
                self.agent.expect(20, is_absolute(path), kind, reply.line, warn=True)

    @on(Moment.CALL, *SETUPS, "session/list")
    def judge_roots(self, call: Call) -> None:
        account = self.shared[Side.CLIENT]
        judged, rule = (account, 20) if call.method == "session/list" else (self.client, 7)
        for path in _roots(call.params):
            judged.expect(rule, is_absolute(path), "a directory is relative", call.line)
            if is_absolute(path):
                account.held(20)
            else:
                call.mark(Defect.IRREGULAR)
        # The page asks for an absolute path, but nearly every client sends a name on PATH.
        for command in texts_in(list_at(call.params, "mcpServers"), "command"):
            kind = "the command of an MCP server is relative"
            account.expect(20, is_absolute(command), kind, call.line, warn=True)


class Enums(Rules):
    """Counts the times that the narrower rules of the schema were kept."""

    @on(Moment.RESULT, PROMPT)
    def see_stop_reason(self, reply: Reply) -> None:
        if text_at(reply.result, "stopReason"):
            self.agent.held(64)

    @on(Moment.UPDATE, "tool_call", "tool_call_update")
    def see_status(self, update: Update) -> None:
        if text_at(update.body, "status"):
            self.agent.held(77)

    @on(Moment.CALL, PERMISSION)
    def see_kinds(self, call: Call) -> None:
        if list_at(call.params, "options"):
            self.agent.held(80)

    @on(Moment.UPDATE, "plan", "plan_update")
    def see_plan(self, update: Update) -> None:
        if list_at(member(update.body, "plan") or update.body, "entries"):
            self.agent.held(82)

    @on(Moment.UPDATE, "usage_update")
    def see_usage(self, _: Update) -> None:
        self.agent.held(67)
