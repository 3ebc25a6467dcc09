"""Each message by itself, where v2 differs: invented values, and the narrower rules of shapes."""

from collections.abc import Sequence
from dataclasses import replace

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Account, Line, RuleName
from wireproof.jsonrpc.names import RpcRule
from wireproof.jsonrpc.reading import integer_at, text_at, texts_in
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import PERMISSION, PROMPT, AcpCall, SessionMoment, Update
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.locations import PathRules
from wireproof.suites.acp.rules.messages import ShapeRules, narrower_rules
from wireproof.suites.acp.schema import pinned_schema
from wireproof.suites.acp.shapes import Flaw, Shape
from wireproof.suites.acp.v2.items import content_in
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.open_values import INVENTED, strict_flaws, strict_shapes

HIGHEST_VERSION_NUMBER = 2**16 - 1
_TOOL = f"(tool_call_update|tool_call_content_chunk|{PERMISSION}) params"
_NARROWER = narrower_rules(
    [
        ("initialize result", "/info(/name|/version)?", [Rule.AGENT_NAMES_ITSELF]),
        (f"{PROMPT} result", "|/messageId", [RuleV2.PROMPT_RETURNS_A_MESSAGE_ID]),
        (f"{PERMISSION} params", "/options", [RuleV2.PERMISSION_OPTIONS_ARE_DISTINCT]),
        (_TOOL, ".*/changes", [RuleV2.DIFF_HAS_A_CHANGE]),
        (
            _TOOL,
            r".*/locations/\*/line",
            [Rule.LINES_COUNT_FROM_ONE, RpcRule.MESSAGES_FIT_THEIR_SHAPE],
        ),
        ("elicitation/create params", "/(sessionId|requestId)", [RuleV2.ELICITATION_HAS_ONE_SCOPE]),
        ("plan_update params", "/update/plan/planId", [Rule.PLANS_LIST_ENTRIES_WITH_STATUS]),
    ]
)


def _is_empty_prompt(flaw: Flaw) -> bool:
    return flaw.path == ("prompt",) and flaw.got == []


class ShapeRulesV2(ShapeRules):
    narrower = _NARROWER + ShapeRules.narrower

    def _is_of_another_version(self, hello: Json) -> bool:
        version = integer_at(hello, "protocolVersion")
        return version is not None and version != 2 and 0 <= version <= HIGHEST_VERSION_NUMBER

    def _flaws(self, shape: Shape, value: Json) -> Sequence[Flaw]:
        strict = strict_shapes(self.connection.schema).get(shape)
        if strict is None:
            strict = strict_shapes(pinned_schema(self.connection.dialect.unstable_file))[shape]
        flaws = strict_flaws(shape, strict, value)
        # An agent may take an empty prompt, as it may pass over a broken member that is optional.
        return [replace(flaw, optional=True) if _is_empty_prompt(flaw) else flaw for flaw in flaws]

    def _judge(
        self, call: AcpCall, role: str, shape: Shape, value: Json, line: Line
    ) -> Sequence[Flaw]:
        flaws = super()._judge(call, role, shape, value, line)
        if not flaws:
            side = call.side.peer if role == "response" else call.side
            self.accounts[side].held(RuleV2.CUSTOM_VALUES_START_WITH_UNDERSCORE)
        return flaws

    def _rules_for(
        self, side: Side, call: AcpCall, subject: str, flaw: Flaw
    ) -> list[tuple[Account, RuleName]]:
        if flaw.kind == INVENTED:
            return [(self.accounts[side], RuleV2.CUSTOM_VALUES_START_WITH_UNDERSCORE)]
        if side is Side.CLIENT and _is_empty_prompt(flaw):
            return [(self.client, RuleV2.PROMPT_IS_NOT_EMPTY)]
        if side is Side.CLIENT and flaw.path[:1] == ("info",) and not flaw.custom:
            return [(self.client, Rule.CLIENT_NAMES_ITSELF)]
        return super()._rules_for(side, call, subject, flaw)


class PathRulesV2(PathRules):
    tolerates_mcp_command_on_path = False

    @on(Moment.CALL, PERMISSION)
    def judge_permission(self, call: AcpCall) -> None:
        subject = member(call.params, "subject")
        self._judge_tool(member(subject, "toolCall"), call.line)
        if text_at(subject, "type") == "command":
            self._judge(self.agent, texts_in([subject], "cwd"), "a command's cwd", call.line)

    @on(SessionMoment.UPDATE, "tool_call_content_chunk")
    def judge_tool_chunk(self, update: Update) -> None:
        self._judge_tool({"content": content_in(update.body)}, update.line)

    @on(SessionMoment.UPDATE, "terminal_update")
    def judge_terminal(self, update: Update) -> None:
        self._judge(self.agent, texts_in([update.body], "cwd"), "a terminal's cwd", update.line)
