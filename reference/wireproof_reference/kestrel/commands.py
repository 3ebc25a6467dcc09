"""Commands: the envelope, and each payload that the published contract spells out."""

from dataclasses import replace

from wireproof_reference.kestrel.conversations import cursor_text
from wireproof_reference.kestrel.errors import KestrelError
from wireproof_reference.kestrel.names import RUNNER_COMMAND_TYPES, Execution
from wireproof_reference.kestrel.parsed import RunnerCommand
from wireproof_reference.kestrel.project_actions import PROJECT_ACTION
from wireproof_reference.kestrel.shapes import (
    ANY,
    COUNT,
    FLAG,
    NAME,
    OBJECT,
    TEXT,
    ListOf,
    OneOf,
    Record,
    Rule,
    Shape,
    Tagged,
    exactly_one,
    is_name,
    whole_number,
)
from wireproof_reference.kestrel.turns import (
    MISSION_LINK,
    MODES,
    PROFILE,
    ROUTED_BY_THE_RUNNER,
    TURNS,
)

_WRITES_FOLLOW_UP = ("enqueue_follow_up", "edit_follow_up")
_NAMES_FOLLOW_UP = (*_WRITES_FOLLOW_UP, "cancel_follow_up")
_OPERATOR_CONTROL = Record(
    {
        "threadId": NAME,
        "action": OneOf(
            *("approve", "reject", "reply", "steer", "retry", "continue_waiting", "focus_thread"),
            *("resolve_context_checkpoint", "approve_assembly_change", "reject_assembly_change"),
            *("spawn_child_thread", "supersede_child_thread", "resolve_fan_in_checkpoint"),
            *(*_NAMES_FOLLOW_UP, "resume_follow_up_queue"),
        ),
        "followUpId? requestId? recoveryOptionId? proposalId? checkpointId? delegationId?": NAME,
        "title? rolePrompt? goal? profileId? model?": NAME,
        "message?": TEXT,
        "attachmentIds?": ListOf(NAME),
        "maxTurns? maxRuntimeMs?": COUNT,
        "allowApprovalInheritance?": FLAG,
        **MODES,
        "completionMode?": OneOf("terminal", "accepted"),
        "actionValue?": OneOf(
            *("continue", "compact", "summarize_forward", "handoff", "split_into_child_thread"),
            *("operator_checkpoint", "accept", "defer"),
        ),
        "provider?": OneOf("openrouter", "openai", "anthropic", "ollama", "lmstudio"),
        "missionControl?": MISSION_LINK,
        "attachments?": ANY,
    },
    (
        Rule(
            "/recoveryOptionId",
            "goes only with the action reply",
            lambda it: "recoveryOptionId" not in it or it["action"] == "reply",
        ),
        Rule(
            "/followUpId",
            "is needed to enqueue, edit or cancel a follow-up, and goes with nothing else",
            lambda it: ("followUpId" in it) == (it["action"] in _NAMES_FOLLOW_UP),
        ),
        Rule(
            "/message",
            "must be a string that is not blank, to enqueue or edit a follow-up",
            lambda it: it["action"] not in _WRITES_FOLLOW_UP or is_name(it.get("message")),
        ),
    ),
).closed()

_PAYLOADS: dict[str, Shape] = {
    "runner.ping": Record({"nonce?": TEXT}),
    "run.cancel": Record({"sessionId runId? commandId?": NAME}),
    "conversation.messages.list": Record(
        {
            "threadId": NAME,
            "afterCursor?": cursor_text,
            "limit?": whole_number(1, 500),
            "includeFinalizedPayload? includeTerminalOutcomes?": FLAG,
        }
    ).closed(),
    "operator.control": _OPERATOR_CONTROL,
    "mission_control.project.get": Record({"projectId": NAME}),
    "mission_control.action.execute": Record({"action": OBJECT}).closed(),
    "project.snapshot.get": Record({"sessionId": NAME}),
    "project.action": PROJECT_ACTION,
    "task.graph.update": Record(
        {"sessionId threadId?": NAME, "graph": OBJECT, "expectedVersion?": COUNT}
    ),
    "workspace.validation.run": Record(
        {}, (replace(exactly_one("actionId", "suiteId"), error=KestrelError),)
    ),
}
_WITH_PROFILE = Record(
    {"profile?": PROFILE, "profileId?": NAME}, (exactly_one("profile", "profileId"),)
)

_ACTOR = Record(
    {
        "actorId displayName? tenantId?": NAME,
        "actorType": OneOf("end_user", "operator", "service"),
        "orgRole?": OneOf("member", "org_admin"),
    }
).rebuilt()
_METADATA = Record(
    {
        "actor?": _ACTOR,
        "tenantId?": NAME,
        "profile?": PROFILE,
        "durability?": OneOf("cancel_on_disconnect", "continue_on_disconnect"),
    }
)
_ENVELOPE = Record({"id": NAME, "metadata?": _METADATA})


def _command(turn: Record) -> Tagged:
    submit: dict[str, Shape] = {"threadId messageId": NAME, "turn": turn.plus(ROUTED_BY_THE_RUNNER)}
    payloads = _PAYLOADS | {
        "run.start": _WITH_PROFILE.plus({"turn": turn}),
        "conversation.message.submit": _WITH_PROFILE.plus(submit).closed(),
    }
    variants = {
        name: _ENVELOPE.plus({"payload": payloads.get(name, OBJECT)})
        for name in RUNNER_COMMAND_TYPES
    }
    return Tagged("type", variants, "the name of a command")


COMMANDS = {execution: _command(turn) for execution, turn in TURNS.items()}


def parse_runner_command_v2(value: object, *, execution: Execution = Execution.V3) -> RunnerCommand:
    """The command, less the unknown members of its actor and of a project action."""
    command: RunnerCommand = COMMANDS[execution](value)
    return command
