"""Each message by itself: its shape, its keys and its method's name."""

import re
from collections.abc import Iterable, Sequence

from wireproof.core.jsonvalue import Json, clip, member
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.evidence import Account, Line, RuleName, got
from wireproof.jsonrpc.names import RpcRule
from wireproof.jsonrpc.reading import integer_at, list_at, text_at, texts_in
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    PERMISSION,
    PROMPT,
    UPDATE,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Update,
)
from wireproof.suites.acp.fast_shapes import flaws_of
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.retired import retired_member, retired_method
from wireproof.suites.acp.schema import Schema, pinned_schema
from wireproof.suites.acp.shapes import MISSING, Flaw, Shape

NarrowerRules = list[tuple[re.Pattern[str], list[RuleName]]]


def narrower_rules(rows: Iterable[tuple[str, str, list[RuleName]]]) -> NarrowerRules:
    """Each row has a pattern for the message, one for the place in it, and the rules."""
    return [(re.compile(f"({subject}) ({place})"), rules) for subject, place, rules in rows]


_OPTIONS = "session/(new|load|resume|set_config_option) result|config_option_update params"
# A flaw at such a place breaks a narrower rule of the agent than the one on shapes. Where that
# rule is only assumed, the one on shapes is broken too.
_NARROWER = narrower_rules(
    [
        ("initialize result", "|/protocolVersion", [Rule.INITIALIZE_RETURNS_A_VERSION]),
        (
            "(auth/)?logout result",
            "",
            [Rule.LOGOUT_ENDS_THE_LOGIN, RpcRule.MESSAGES_FIT_THEIR_SHAPE],
        ),
        (
            "session/close result",
            "",
            [Rule.CLOSE_RETURNS_AN_OBJECT, RpcRule.MESSAGES_FIT_THEIR_SHAPE],
        ),
        ("session/list result", "|/sessions", [Rule.LIST_RETURNS_SESSIONS]),
        ("session/prompt result", "|/stopReason", [Rule.TURN_ENDS_WITH_A_STOP_REASON]),
        (
            "usage_update params",
            "/update/(used|size|cost.*)",
            [Rule.USAGE_HAS_ITS_FIGURES, RpcRule.MESSAGES_FIT_THEIR_SHAPE],
        ),
        ("tool_call(_update)? params", "/update/status", [Rule.TOOL_STATUS_IS_KNOWN]),
        (f"{PERMISSION} params", "/toolCall/status", [Rule.TOOL_STATUS_IS_KNOWN]),
        (f"{PERMISSION} params", r"/options/\*/kind", [Rule.PERMISSION_KINDS_ARE_KNOWN]),
        (
            "plan(_update)? params",
            r"/update(/plan)?/entries(/\*/status)?",
            [Rule.PLANS_LIST_ENTRIES_WITH_STATUS],
        ),
        (_OPTIONS, r"(/update)?/configOptions/\*/currentValue", [Rule.OPTIONS_HAVE_A_VALUE]),
        (
            "session/set_config_option result",
            "|/configOptions",
            [Rule.SETTING_AN_OPTION_RETURNS_ALL],
        ),
    ]
)
# The elicitation page has receivers ignore it on a refusal, so it is no custom key there.
_TOLERATED = {("elicitation/create result", "/content")}
_UNSTABLE = "an unstable or later schema has it"
_KEPT_BY_BOTH = (RpcRule.MESSAGES_FIT_THEIR_SHAPE, Rule.CUSTOM_DATA_GOES_IN_META)
_KEPT_BY_NO_FLAW = {
    Side.CLIENT: _KEPT_BY_BOTH,
    Side.AGENT: (*_KEPT_BY_BOTH, Rule.NAMES_KEEP_THEIR_CASE),
}
_SECRET_STEPS = {"env", "headers"}


class ShapeRules(Listener):
    """The rules that the schema decides, and those on custom keys and methods."""

    narrower = _NARROWER

    @on(Moment.CALL)
    def judge_call(self, call: AcpCall) -> None:
        account, method = self.accounts[call.side], call.method
        if known := self.connection.schema.method(call.side, method):
            account.held(Rule.CUSTOM_METHODS_START_WITH_UNDERSCORE)
            self._judge_params(call, known.request if call.is_request else known.notification)
            return
        call.mark(Defect.IRREGULAR if call.is_known else Defect.UNKNOWN_METHOD)
        if type(call.params) not in (dict, list):
            call.mark(Defect.NO_JSON_RPC)
            fault = "params must be an object or an array"
            account.broke(
                RpcRule.MESSAGES_FIT_THEIR_SHAPE, fault, call.line, detail=got(call.params)
            )
        if method.startswith("_"):
            account.held(Rule.CUSTOM_METHODS_START_WITH_UNDERSCORE)
            self._judge_extension(call)
        elif self.connection.schema.method(call.side.peer, method):
            account.broke(
                RpcRule.MESSAGES_FIT_THEIR_SHAPE,
                f"{method} is not the {call.side}'s to call",
                call.line,
            )
        elif call.is_known:
            account.broke(
                Rule.CUSTOM_METHODS_START_WITH_UNDERSCORE,
                f"{method} is only in an unstable or later schema",
                call.line,
                warn=True,
            )
        else:
            rule = Rule.CUSTOM_METHODS_START_WITH_UNDERSCORE
            retired = retired_method(self.connection.dialect.version, method)
            fault = f"{clip(method, 60)} is no method of ACP"
            account.broke(rule, fault, call.line, detail=retired, warn=bool(retired))

    def _judge_extension(self, call: AcpCall) -> None:
        if offers := self.connection.capabilities:
            fault = "a custom method is used, but no capability has _meta"
            lines = (self.connection.hellos.get(call.side), call.line)
            self.accounts[call.side].expect(
                Rule.EXTENSIONS_ARE_ADVERTISED, any(map(_has_meta, offers.values())), fault, *lines
            )

    def _judge_params(self, call: AcpCall, shape: Shape | None) -> None:
        role = "request" if call.is_request else "notification"
        if shape is None:
            call.mark(Defect.IRREGULAR)
            self.accounts[call.side].broke(
                RpcRule.MESSAGES_FIT_THEIR_SHAPE, f"{call.method} is sent as a {role}", call.line
            )
        elif call.method == "initialize" and self._is_of_another_version(call.params):
            return
        elif flaws := self._judge(call, role, shape, call.params, call.line):
            # The official SDKs pass over a broken member that is optional, as the schema allows.
            is_vital = any(not (f.is_mild or f.optional) and len(f.path) < 2 for f in flaws)
            # A mild flaw excuses a refusal, but not what is done once the request is taken.
            call.has_custom_keys = any(flaw.is_mild for flaw in flaws)
            if not all(flaw.is_mild for flaw in flaws):
                call.mark(Defect.MALFORMED if is_vital else Defect.IRREGULAR)

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def see_custom_answer(self, reply: AcpReply) -> None:
        if reply.call.method.startswith("_"):
            self.accounts[reply.call.side.peer].held(Rule.CUSTOM_REQUESTS_ARE_ANSWERED)

    @on(Moment.RESULT)
    def judge_result(self, reply: AcpReply) -> None:
        call = reply.call
        if call.defect not in (None, Defect.IRREGULAR) and reply.result is None:
            return  # That it should have been an error is another rule's finding.
        if call.defect is Defect.UNADVERTISED and reply.result == {}:
            return  # The same, and the rules of a capability bind only those who advertise it.
        shape = _shape(self.connection.schema, call, "response")
        if shape and not (
            call.method == "initialize" and self._is_of_another_version(reply.result)
        ):
            self._judge(call, "response", shape, reply.result, reply.line)

    def _is_of_another_version(self, hello: Json) -> bool:
        """Whether the params or the result of `initialize` have the shape of another version."""
        return (integer_at(hello, "protocolVersion") or 0) > 1

    def _flaws(self, shape: Shape, value: Json) -> Sequence[Flaw]:
        return flaws_of(shape, value)

    def _judge(
        self, call: AcpCall, role: str, shape: Shape, value: Json, line: Line
    ) -> Sequence[Flaw]:
        side = call.side.peer if role == "response" else call.side
        account, flaws = self.accounts[side], self._flaws(shape, value)
        if not flaws:
            account.held_each(_KEPT_BY_NO_FLAW[side])
            return flaws
        subject = f"{_name(call)} {'result' if role == 'response' else 'params'}"
        lines = (call.line, line)
        if all(flaw.custom for flaw in flaws):
            account.held(RpcRule.MESSAGES_FIT_THEIR_SHAPE)
        unstable = _shape(pinned_schema(self.connection.dialect.unstable_file), call, role)
        standing = {flaw.path for flaw in (self._flaws(unstable, value) if unstable else flaws)}
        for flaw in flaws:
            if (subject, flaw.place) in _TOLERATED and flaw.custom:
                continue
            # Who names a release wants its types upheld, whatever the pinned unstable one allows.
            may_be_unstable = flaw.custom or self.connection.schema is pinned_schema(
                self.connection.dialect.stable_file
            )
            is_unstable = may_be_unstable and not any(_is_under(p, flaw.path) for p in standing)
            fault = f"{subject}{' at ' if flaw.path else ''}{clip(flaw.place, 120)} {flaw.kind}"
            excuse = _UNSTABLE if is_unstable else self._excuse(subject, flaw, shape)
            for judged, rule in self._rules_for(side, call, subject, flaw):
                judged.broke(rule, fault, *lines, detail=excuse or _detail(flaw), warn=bool(excuse))
            if side is Side.AGENT and (right := _right_spelling(flaw)):
                account.broke(
                    Rule.NAMES_KEEP_THEIR_CASE, f"{flaw.got!r} is spelt {right!r}", *lines
                )
        return flaws

    def _excuse(self, subject: str, flaw: Flaw, shape: Shape) -> str:
        """Why a flaw only warns, or nothing if it fails."""
        if flaw.has_default:
            return "got null, which the official readers take as the default"
        is_null_result = not flaw.path and flaw.got is None and subject.endswith(" result")
        if is_null_result and not shape.flaws({}):
            return "got null, which readers commonly take as {}"
        return retired_member(self.connection.dialect.version, subject, flaw)

    def _rules_for(
        self, side: Side, call: AcpCall, subject: str, flaw: Flaw
    ) -> list[tuple[Account, RuleName]]:
        if flaw.custom:
            return [(self.accounts[side], Rule.CUSTOM_DATA_GOES_IN_META)]
        if side is Side.CLIENT:
            return [
                (self.client, Rule.PERMISSION_REPLY_HAS_AN_OUTCOME)
                if call.method == PERMISSION
                else (self.accounts[side], RpcRule.MESSAGES_FIT_THEIR_SHAPE)
            ]
        where = f"{subject} {flaw.place}"
        fitting = (rules for pattern, rules in self.narrower if pattern.fullmatch(where))
        # Another version may lack the narrower rule.
        rules = [rule for rule in next(fitting, []) if self.agent.is_bound_by(rule)]
        rules = rules or [RpcRule.MESSAGES_FIT_THEIR_SHAPE]
        if rules == [Rule.LIST_RETURNS_SESSIONS] and text_at(call.params, "cwd") is not None:
            rules = [Rule.NO_MATCH_LISTS_NOTHING]
        return [(self.agent, rule) for rule in rules]


def _shape(schema: Schema, call: AcpCall, role: str) -> Shape | None:
    shape: Shape | None = getattr(schema.method(call.side, call.method), role, None)
    return shape


def _name(call: AcpCall) -> str:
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


class EnumRules(Listener):
    """Counts the times that the narrower rules of the schema were kept."""

    @on(Moment.RESULT, PROMPT)
    def see_stop_reason(self, reply: AcpReply) -> None:
        if text_at(reply.result, "stopReason"):
            self.agent.held(Rule.TURN_ENDS_WITH_A_STOP_REASON)

    @on(SessionMoment.UPDATE, "tool_call", "tool_call_update")
    def see_status(self, update: Update) -> None:
        if text_at(update.body, "status"):
            self.agent.held(Rule.TOOL_STATUS_IS_KNOWN)

    @on(Moment.CALL, PERMISSION)
    def see_kinds(self, call: AcpCall) -> None:
        if list_at(call.params, "options"):
            self.agent.held(Rule.PERMISSION_KINDS_ARE_KNOWN)

    @on(SessionMoment.UPDATE, "plan", "plan_update")
    def see_plan(self, update: Update) -> None:
        if list_at(member(update.body, "plan") or update.body, "entries"):
            self.agent.held(Rule.PLANS_LIST_ENTRIES_WITH_STATUS)

    @on(SessionMoment.UPDATE, "usage_update")
    def see_usage(self, _: Update) -> None:
        self.agent.held(Rule.USAGE_HAS_ITS_FIGURES)
