"""Requests that a v2 agent must refuse, because they hold a value that it does not support.

A custom value, which starts with `_`, may be one that the two peers have agreed on. It must be
refused only if a test client made it up.
"""

from dataclasses import dataclass

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.evidence import RuleName
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import NEW, PROMPT, RESUME, AcpCall, AcpReply, Listener
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.capabilities import RICH_BLOCKS
from wireproof.suites.acp.rules.handshake import VERSION_TOO_OLD
from wireproof.suites.acp.rules.refusals import RefusalRules
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.rules.capabilities import MCP_TRANSPORTS
from wireproof.suites.acp.v2.sessions import ITEM_CANCELS, SET_OPTION, is_child

_LONGEST_KEY = 255
_BASELINE_BLOCKS = ("text", "resource_link")
# These say that the request failed before its values were looked at.
_EARLIER_FAILURES = (Code.LOGIN_NEEDED, Code.NOT_FOUND, Code.CANCELLED, Code.METHOD_NOT_FOUND)


class RefusalRulesV2(RefusalRules):
    known_codes = RefusalRules.known_codes | {VERSION_TOO_OLD}
    optional_methods = (SET_OPTION, *ITEM_CANCELS)

    def _has_other_reason(self, reply: AcpReply) -> bool:
        # Any other custom method may be one that the receiver has.
        is_made_up = reply.call.method.startswith("_wireproof/")
        if is_made_up and reply.code != Code.LOGIN_NEEDED:
            return False
        return super()._has_other_reason(reply)


@dataclass(frozen=True, slots=True)
class _DueRefusal:
    """With `code` None, any error will do. Unless it `is_sure`, a result only warns."""

    rule: RuleName
    what: str
    code: Code | None = Code.INVALID_PARAMS
    is_sure: bool = True


class UnsupportedValueRules(Listener):
    def begin(self) -> None:
        self._due: dict[AcpCall, dict[RuleName, _DueRefusal]] = {}

    def _expect(self, call: AcpCall, refusal: _DueRefusal) -> None:
        call.mark(Defect.IRREGULAR)
        if call.is_request:
            self._due.setdefault(call, {})[refusal.rule] = refusal

    def _expect_if_made_up(self, call: AcpCall, value: str, refusal: _DueRefusal) -> None:
        if value.startswith("_") and not self.memory.by_tester:
            call.mark(Defect.IRREGULAR)
        else:
            self._expect(call, refusal)

    def _lacks(self, capability: str) -> bool:
        return self.connection.lacks(Side.AGENT, f"session.{capability}")

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: AcpCall) -> None:
        refusal = _DueRefusal(
            RuleV2.UNSUPPORTED_CONTENT_IS_INVALID, "an unsupported type of content"
        )
        for kind in texts_in(list_at(call.params, "prompt"), "type"):
            if kind in RICH_BLOCKS:
                if self._lacks(f"prompt.{RICH_BLOCKS[kind]}"):
                    self._expect(call, refusal)
            elif kind not in _BASELINE_BLOCKS:
                self._expect_if_made_up(call, kind, refusal)
        key = member(call.params, "idempotencyKey")
        if key is not None and not (type(key) is str and 1 <= len(key) <= _LONGEST_KEY):
            self._expect(call, _DueRefusal(RuleV2.BAD_KEY_IS_INVALID, "a malformed idempotencyKey"))

    @on(Moment.CALL, NEW, RESUME)
    def see_setup(self, call: AcpCall) -> None:
        rule = RuleV2.UNSUPPORTED_MCP_TRANSPORT_IS_INVALID
        for kind in texts_in(list_at(call.params, "mcpServers"), "type"):
            if kind not in MCP_TRANSPORTS or self._lacks(f"mcp.{kind}"):
                self._expect_if_made_up(
                    call, kind, _DueRefusal(rule, "an unsupported MCP transport")
                )
        if (system_prompt := member(call.params, "systemPrompt")) is not None:
            self._see_system_prompt(call, system_prompt)

    def _see_system_prompt(self, call: AcpCall, system_prompt: Json) -> None:
        rule, mode = RuleV2.UNUSABLE_SYSTEM_PROMPT_IS_REFUSED, text_at(system_prompt, "mode") or ""
        refusal = _DueRefusal(rule, "a system prompt with an unsupported mode or block", None)
        if self._lacks("systemPrompt"):
            # The agent may have applied it all the same.
            what = "a system prompt that was not advertised"
            self._expect(call, _DueRefusal(rule, what, None, is_sure=False))
            return
        if mode != "append" and (mode != "override" or self._lacks("systemPrompt.mode.override")):
            self._expect_if_made_up(call, mode, refusal)
        for kind in texts_in(list_at(system_prompt, "content"), "type"):
            if kind != "text":
                self._expect_if_made_up(call, kind, refusal)

    @on(Moment.CALL, RESUME)
    def see_replay_cursor(self, call: AcpCall) -> None:
        cursor = member(call.params, "replayFrom")
        if cursor is not None and (kind := text_at(cursor, "type") or "") != "start":
            rule = RuleV2.UNKNOWN_REPLAY_CURSOR_IS_INVALID
            self._expect_if_made_up(call, kind, _DueRefusal(rule, "an unknown replayFrom"))

    @on(Moment.CALL, SET_OPTION)
    def see_value_type(self, call: AcpCall) -> None:
        kind = text_at(call.params, "type")
        if kind is not None and kind not in ("id", "boolean"):
            refusal = _DueRefusal(Rule.UNKNOWN_SETTING_IS_INVALID, "an unknown type of value")
            self._expect_if_made_up(call, kind, refusal)

    @on(Moment.CALL)
    def see_request_for_a_child(self, call: AcpCall) -> None:
        is_barred = call.is_known and call.side is Side.CLIENT and call.method not in ITEM_CANCELS
        if is_barred and is_child(call.session):
            rule = RuleV2.REQUEST_FOR_A_CHILD_IS_INVALID
            self._expect(call, _DueRefusal(rule, f"{call.method} for a child session"))

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def judge(self, reply: AcpReply) -> None:
        due = self._due.pop(reply.call, {})
        if reply.call.defect not in (Defect.IRREGULAR, Defect.MALFORMED):
            return
        for refusal in due.values():
            is_for_a_child = refusal.rule == RuleV2.REQUEST_FOR_A_CHILD_IS_INVALID
            if reply.code in _EARLIER_FAILURES and not (
                is_for_a_child and reply.code == Code.NOT_FOUND
            ):
                continue
            if not reply.failed or refusal.code not in (None, reply.code):
                fault = f"{refusal.what} got {reply.outcome}, not {refusal.code or 'an error'}"
                self.agent.broke(refusal.rule, fault, *reply.lines, warn=not refusal.is_sure)
            elif len(due) == 1:
                # With two reasons to refuse, the error does not show which one was noticed.
                self.agent.held(refusal.rule)
