"""Commands: the envelope, and the table from each of the 63 types to its payload."""

from wireproof_reference.kestrel import (
    checkpoints,
    operators,
    profiles,
    sessions,
    user_terminals,
    workspace,
)
from wireproof_reference.kestrel.attachments import ATTACHMENTS
from wireproof_reference.kestrel.conversations import cursor_text
from wireproof_reference.kestrel.errors import checked
from wireproof_reference.kestrel.jobs import job_command
from wireproof_reference.kestrel.names import Execution
from wireproof_reference.kestrel.parsed import RunnerCommand
from wireproof_reference.kestrel.profiles import NAMES_PROFILE, PROFILE
from wireproof_reference.kestrel.turns import ROUTED_BY_THE_RUNNER, TURNS
from wireproof_reference.kestrel.values import NAME, whole_number
from wireproof_reference.shapes import FLAG, OBJECT, TEXT, OneOf, Record, Shape, Tagged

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
    "mission_control.project.get": Record({"projectId": NAME}),
    "mission_control.action.execute": Record({"action": OBJECT}).closed(),
    **checkpoints.COMMANDS,
    **operators.COMMANDS,
    **profiles.COMMANDS,
    **sessions.COMMANDS,
    **user_terminals.COMMANDS,
    **workspace.COMMANDS,
}


def _payloads_under(execution: Execution) -> dict[str, Shape]:
    """Four commands carry a turn or attachments, and so depend on the execution contract."""
    turn = TURNS[execution]
    submit: dict[str, Shape] = {"threadId messageId": NAME, "turn": turn.plus(ROUTED_BY_THE_RUNNER)}
    return _PAYLOADS | {
        "run.start": NAMES_PROFILE.plus({"turn": turn}),
        "conversation.message.submit": NAMES_PROFILE.plus(submit).closed(),
        "job.run": job_command(turn),
        "operator.control": operators.CONTROL.plus({"attachments?": ATTACHMENTS[execution]}),
    }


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


def _command(execution: Execution) -> Tagged:
    payloads = _payloads_under(execution)
    variants = {name: _ENVELOPE.plus({"payload": payload}) for name, payload in payloads.items()}
    return Tagged("type", variants, "the name of a command")


COMMANDS = {execution: _command(execution) for execution in Execution}


def parse_runner_command_v2(value: object, *, execution: Execution = Execution.V3) -> RunnerCommand:
    """The command, less the unknown members of its actor and of a project action.

    A job's turn that has no `eventType` gains `job.run`.
    """
    command: RunnerCommand = checked(COMMANDS[execution], value)
    return command
